# The native half of the Python package. pip builds it through pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(clconv_python NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(clconv_python PRIVATE clconv_core)
set_target_properties(clconv_python PROPERTIES OUTPUT_NAME _core)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Another copy of clconv in the process must not stand in for this one.
  target_link_options(clconv_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS clconv_python LIBRARY DESTINATION clconv COMPONENT wheel)
  if(CLCONV_BUILD_TOOL)
    install(TARGETS clconv_tool RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel)
  endif()
endif()
