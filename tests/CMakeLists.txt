clconv_find_package(doctest doctest-dev CLCONV_BUILD_TESTS)
set(CLCONV_TEST_FILES . CACHE STRING "A regular expression: only the files of test cases that match it are built")

# Optimising thousands of assertions takes far longer than running them.
if(NOT MSVC)
  add_compile_options($<$<CONFIG:Release>:-O0>)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/tests/(fuzz|packages|process|snapshot)/")
if(NOT CLCONV_BUILD_TOOL)
  list(FILTER test_sources EXCLUDE REGEX "/tests/(cli|inspect)/")
endif()
add_executable(clconv_tests ../bench/plausible_layers.cpp)
target_include_directories(clconv_tests PRIVATE . ../bench)
target_link_libraries(clconv_tests PRIVATE clconv_core OpenCL::OpenCL doctest::doctest)
set_source_files_properties(support/device.cpp PROPERTIES COMPILE_DEFINITIONS "CLCONV_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
clconv_precompile(clconv_tests <doctest/doctest.h>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Each file of test cases is one CTest test, such as api/plan, so that they can run side by side.
foreach(source IN LISTS test_sources)
  file(RELATIVE_PATH path "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  file(STRINGS "${source}" has_cases REGEX "^TEST_CASE" LIMIT_COUNT 1)
  if(NOT has_cases)
    target_sources(clconv_tests PRIVATE "${source}")
  elseif(path MATCHES "${CLCONV_TEST_FILES}")
    target_sources(clconv_tests PRIVATE "${source}")
    string(REGEX REPLACE "(_test)?\\.cpp$" "" name "${path}")
    add_test(NAME ${name} COMMAND clconv_tests "--source-file=*tests?${path}")
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 " SKIP_RETURN_CODE 77)
    if(name MATCHES "^(algorithms|convolution|device)/")
      set_tests_properties(${name} PROPERTIES COST 30)  # they compile the most kernels, and so start first
    endif()
  endif()
endforeach()

add_subdirectory(snapshot)

# These replace OpenCL's functions when they are linked.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CLCONV_LOAD_OPENCL)
  add_subdirectory(process)
endif()

if(CLCONV_BUILD_TOOL)
  target_link_libraries(clconv_tests PRIVATE clconv_cli)
  add_subdirectory(cli)
else()
  target_sources(clconv_tests PRIVATE ../src/cli/network_trial.cpp)
endif()
clconv_unite_folders(clconv_tests)
