# Applications for a clconv that was built with CLCONV_LOAD_OPENCL, and what stands in for a machine without OpenCL.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
add_link_options(LINKER:--no-as-needed)  # so that a loader among the libraries would show

find_package(clconv 0.1 REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE clconv::clconv)

find_package(OpenCL REQUIRED)
add_executable(smallest smallest.c)
target_link_libraries(smallest PRIVATE clconv::static OpenCL::OpenCL)

add_library(hide_loader MODULE hide_loader.c)
add_library(empty_platform MODULE empty_platform.c)
target_include_directories(empty_platform PRIVATE ${OpenCL_INCLUDE_DIRS})
