# The measuring programs. Each peer's is built only where that peer is installed.
add_library(clconv_bench_harness STATIC harness.cpp)
target_link_libraries(clconv_bench_harness PUBLIC clconv_cli OpenCL::OpenCL)

function(add_measuring_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE clconv_bench_harness ${ARGN})
endfunction()

clconv_find_package(CLI11 libcli11-dev CLCONV_BUILD_BENCH)
add_measuring_program(find_cliffs CLI11::CLI11)
target_sources(find_cliffs PRIVATE plausible_layers.cpp)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CLCONV_LOAD_OPENCL)
  add_measuring_program(overhead)
  target_link_options(overhead PRIVATE LINKER:--wrap=clSetKernelArg LINKER:--wrap=clEnqueueNDRangeKernel)
endif()

foreach(peer IN ITEMS clblast dnnl)
  find_path(CLCONV_${peer}_HEADERS ${peer}.h)
  find_library(CLCONV_${peer}_LIBRARY ${peer})
  if(CLCONV_${peer}_HEADERS AND CLCONV_${peer}_LIBRARY)
    string(REPLACE dnnl onednn program ${peer}_times)
    add_measuring_program(${program} "${CLCONV_${peer}_LIBRARY}")
    target_include_directories(${program} SYSTEM PRIVATE "${CLCONV_${peer}_HEADERS}")
  endif()
endforeach()
