find_package(doctest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/tests/fuzz/")
add_executable(clconv_tests ${test_sources})
target_include_directories(clconv_tests PRIVATE .)
target_link_libraries(clconv_tests PRIVATE clconv_core doctest::doctest)
add_test(NAME clconv_tests COMMAND clconv_tests)
