find_package(CLI11 REQUIRED)

# All of the tool but `main`, so that the tests can drive it in their own process.
file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(clconv_cli STATIC ${cli_sources})
target_link_libraries(clconv_cli PUBLIC clconv_core PRIVATE CLI11::CLI11)

add_executable(clconv_tool main.cpp)
target_link_libraries(clconv_tool PRIVATE clconv_cli)
set_target_properties(clconv_tool PROPERTIES OUTPUT_NAME clconv)
