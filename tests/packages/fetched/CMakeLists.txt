# An application that fetches clconv from the git repository at CLCONV_URL.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(clconv GIT_REPOSITORY "${CLCONV_URL}" GIT_TAG "${CLCONV_COMMIT}")
FetchContent_MakeAvailable(clconv)
add_executable(app smallest.c)
target_link_libraries(app PRIVATE clconv::clconv)

add_executable(app_static smallest.c)
target_link_libraries(app_static PRIVATE clconv::static)
