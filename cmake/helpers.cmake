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

add_library(clconv_warnings INTERFACE)
if(MSVC)
  target_compile_options(clconv_warnings INTERFACE /W3 /utf-8 $<$<BOOL:${CLCONV_WERROR}>:/WX>)
else()
  target_compile_options(clconv_warnings INTERFACE -Wall -Wextra -Wshadow $<$<BOOL:${CLCONV_WERROR}>:-Werror>)
endif()
