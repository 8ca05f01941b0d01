# What needs a process of its own. The rest of the tool's tests are in clconv_tests.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/no_vendors")
  add_test(NAME tool_without_platform
           COMMAND sh -c "unset OCL_ICD_FILENAMES; \"$0\" check c=1 k=1 in=1 filter=1; echo status $?"
                   $<TARGET_FILE:clconv_tool>)
  set_tests_properties(tool_without_platform PROPERTIES
                       ENVIRONMENT "OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no_vendors"
                       PASS_REGULAR_EXPRESSION "no OpenCL .*install.*status 1")
  add_test(NAME tool_limits COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/limits_test.sh" $<TARGET_FILE:clconv_tool>)
  add_test(NAME tool_bundle COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/bundle_test.sh" $<TARGET_FILE:clconv_tool>
                                    "${PROJECT_SOURCE_DIR}/bench/workloads/networks/mobilenet-v3-b1.txt")
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME bench_compare COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compare_test.py")
  set_tests_properties(bench_compare PROPERTIES ENVIRONMENT "CLCONV_BUILD_DIR=$<TARGET_FILE_DIR:clconv_tool>")
  add_test(NAME bench_trace COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/trace_test.py"
                                    $<TARGET_FILE:clconv_tool>)
  add_test(NAME layout_lint COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/scripts/check_layout_test.py")
  add_test(NAME offline_checks COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/scripts/offline_checks_test.py")
else()
  message(STATUS "Python was not found, so bench/compare.py and the scripts are not tested")
endif()
