# Finds a required package, or says how to get it. A third argument names the option that makes it unnecessary.
macro(clconv_find_package name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    set(remedy "Install it (on Debian or Ubuntu: apt install ${debian_package})")
    if(${ARGC} GREATER 2)
      string(APPEND remedy ", or configure with -D${ARGV2}=OFF")
    endif()
    message(FATAL_ERROR "clconv could not find ${name}. ${remedy}.")
  endif()
endmacro()

# Under CLCONV_PRECOMPILE, precompiles for a target the standard headers that most files use, and any others given.
function(clconv_precompile target)
  if(CLCONV_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <mutex>
                              <numeric> <optional> <set> <span> <stdexcept> <string> <vector> ${ARGN})
  endif()
endfunction()

# Under CMAKE_UNITY_BUILD, compiles a target's files of each folder as one. The families of algorithms and their tests
# stay apart, since each gives its own parts the same names.
function(clconv_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    cmake_path(GET path PARENT_PATH folder)
    if(folder MATCHES "^(src|tests)/(algorithms/common|[a-z]+)$" AND NOT folder MATCHES "algorithms$")
      string(MAKE_C_IDENTIFIER "${folder}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

add_library(clconv_warnings INTERFACE)
if(MSVC)
  target_compile_options(clconv_warnings INTERFACE /W3 /utf-8 $<$<BOOL:${CLCONV_WERROR}>:/WX>)
else()
  target_compile_options(clconv_warnings INTERFACE -Wall -Wextra -Wshadow $<$<BOOL:${CLCONV_WERROR}>:-Werror>)
endif()
