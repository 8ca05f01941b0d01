# Tests that need a process of their own: they replace the driver's functions, fork, change the locale or end.
add_executable(clconv_process_tests
  driver.cpp environment_test.cpp faults_test.cpp limits_test.cpp verdicts_test.cpp resources_test.cpp
  ../main.cpp ../api/rig.cpp ../support/device.cpp ../support/outcomes.cpp ../support/scratch_folder.cpp
  ../support/shards.cpp)
target_include_directories(clconv_process_tests PRIVATE ..)
target_compile_definitions(clconv_process_tests PRIVATE "CLCONV_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(clconv_process_tests PRIVATE clconv_core doctest::doctest ${CMAKE_DL_LIBS})
clconv_precompile(clconv_process_tests <doctest/doctest.h>)
set_source_files_properties(../main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
clconv_unite_folders(clconv_process_tests)
foreach(area environment faults limits resources verdicts)
  add_test(NAME process/${area} COMMAND clconv_process_tests --source-file=*${area}_test.cpp)
  set_tests_properties(process/${area} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(process/resources PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")  # two in one context

add_executable(clconv_ending ending.cpp)
add_library(clconv_module MODULE ending.cpp)
foreach(target clconv_ending clconv_module)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_link_libraries(${target} PRIVATE clconv::clconv)
endforeach()
foreach(ending return exit static)
  add_test(NAME process/ending_${ending} COMMAND clconv_ending ${ending})
endforeach()

add_executable(clconv_unloading unloading.c)
target_link_libraries(clconv_unloading PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME process/ending_dlclose COMMAND clconv_unloading $<TARGET_FILE:clconv_module>)
