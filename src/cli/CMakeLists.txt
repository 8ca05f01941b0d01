clconv_find_package(CLI11 libcli11-dev CLCONV_BUILD_TOOL)

# All of the tool but `main`, so that the tests can drive it in their own process.
file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp ../inspect/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(clconv_cli STATIC ${cli_sources})
target_link_libraries(clconv_cli PUBLIC clconv_core PRIVATE CLI11::CLI11)
clconv_precompile(clconv_cli)
clconv_unite_folders(clconv_cli)

add_executable(clconv_tool main.cpp)
target_link_libraries(clconv_tool PRIVATE clconv_cli)
set_target_properties(clconv_tool PROPERTIES OUTPUT_NAME clconv)
if(MINGW)
  target_link_options(clconv_tool PRIVATE -municode)
endif()
