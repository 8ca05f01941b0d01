cmake_minimum_required(VERSION 3.22)
project(clconv VERSION 0.1.0 DESCRIPTION "Convolution for every OpenCL device" LANGUAGES C CXX)

option(CLCONV_BUILD_TOOL "Build the clconv command" ${PROJECT_IS_TOP_LEVEL})
option(CLCONV_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CLCONV_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

add_library(clconv_warnings INTERFACE)
if(NOT MSVC)
  target_compile_options(clconv_warnings INTERFACE -Wall -Wextra -Wshadow $<$<BOOL:${CLCONV_WERROR}>:-Werror>)
endif()

add_subdirectory(src)
if(CLCONV_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
