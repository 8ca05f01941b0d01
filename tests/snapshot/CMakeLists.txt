add_executable(clconv_snapshot EXCLUDE_FROM_ALL snapshot.cpp ../support/random_problem.cpp)
target_include_directories(clconv_snapshot PRIVATE ..)
target_link_libraries(clconv_snapshot PRIVATE clconv_core)
