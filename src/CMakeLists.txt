file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cl_kernels/*.cl")
add_custom_command(
  OUTPUT kernel_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DKERNEL_DIR=${PROJECT_SOURCE_DIR}/cl_kernels" -DOUTPUT=kernel_files.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake"
  DEPENDS ${kernel_files} "${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake"
  COMMENT "Embedding the kernels")

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")

# The whole library with its internals in sight, for the tool and the tests.
add_library(clconv_core STATIC ${library_sources} kernel_files.cpp)
target_compile_features(clconv_core PUBLIC cxx_std_20)
target_compile_definitions(clconv_core PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_include_directories(clconv_core PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(clconv_core PUBLIC OpenCL::OpenCL Threads::Threads clconv_warnings)

if(CLCONV_BUILD_TOOL)
  add_subdirectory(cli)
endif()
