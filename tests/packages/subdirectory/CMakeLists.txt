# An application that holds clconv's sources in a folder of its own.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

add_subdirectory(clconv)
add_executable(app smallest.c)
target_link_libraries(app PRIVATE clconv::clconv)
