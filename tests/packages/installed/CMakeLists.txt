# An application in C alone, which links an installed clconv in both ways.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

find_package(clconv 0.1 REQUIRED)
add_executable(app smallest.c)
target_link_libraries(app PRIVATE clconv::clconv)

add_executable(app_static smallest.c)
target_link_libraries(app_static PRIVATE clconv::static)
