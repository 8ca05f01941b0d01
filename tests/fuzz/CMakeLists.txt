# A libFuzzer program for each parser. scripts/fuzz builds and runs them.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "CLCONV_BUILD_FUZZERS needs libFuzzer: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

set(src "${PROJECT_SOURCE_DIR}/src")
file(GLOB parser_sources CONFIGURE_DEPENDS "${src}/problem/*.cpp" "${src}/formats/*.cpp")
list(APPEND parser_sources "${src}/base/text.cpp" "${src}/cli/console.cpp" "${src}/cli/npy.cpp"
     "${src}/reference/convert.cpp" "${src}/runtime/disk_cache.cpp" "${src}/runtime/files.cpp"
     "${src}/select/tuning_table.cpp" "${src}/engine/manifest.cpp" "${src}/runtime/bundle_format.cpp"
     "${src}/recipe/parts.cpp")
add_library(clconv_parsers STATIC ${parser_sources})
set_target_properties(clconv_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # or clang-tidy reads each file twice
target_compile_features(clconv_parsers PUBLIC cxx_std_20)
target_compile_options(clconv_parsers PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(clconv_parsers PUBLIC -fsanitize=fuzzer,address,undefined)
target_include_directories(clconv_parsers PUBLIC "${src}")
clconv_precompile(clconv_parsers <filesystem> <fstream> <sstream>)
clconv_unite_folders(clconv_parsers)

add_custom_target(clconv_fuzzers)
set(CLCONV_FUZZ_SECONDS 10 CACHE STRING "How long each fuzzer runs under CTest")

# Makes the program and the test fuzz_<name>, which starts from seeds/<name>.
function(clconv_add_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE clconv_parsers)
  add_dependencies(clconv_fuzzers fuzz_${name})
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -max_total_time=${CLCONV_FUZZ_SECONDS} -timeout=30 -rss_limit_mb=1024
                                     corpus/${name} "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
endfunction()

clconv_add_fuzzer(problem_text problem_text.cpp)
clconv_add_fuzzer(benchdnn problem_list.cpp)
clconv_add_fuzzer(miopen problem_list.cpp)
clconv_add_fuzzer(onednn_log problem_list.cpp)
clconv_add_fuzzer(tuning_table tuning_table.cpp)
clconv_add_fuzzer(cache_entry cache_entry.cpp)
clconv_add_fuzzer(bundle bundle.cpp)
clconv_add_fuzzer(manifest manifest.cpp)
clconv_add_fuzzer(npy npy.cpp)
