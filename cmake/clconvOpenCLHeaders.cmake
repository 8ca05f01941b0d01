# Defines clconv::opencl_headers, or says why not. FindOpenCL finds the headers even where there is no loader to link.
find_package(OpenCL QUIET)
if(NOT OpenCL_INCLUDE_DIR)
  set(clconv_FOUND FALSE)
  set(clconv_NOT_FOUND_MESSAGE
      "clconv could not find OpenCL's headers. Install them (on Debian or Ubuntu: apt install opencl-c-headers).")
elseif(NOT TARGET clconv::opencl_headers)
  add_library(clconv::opencl_headers INTERFACE IMPORTED)
  target_include_directories(clconv::opencl_headers INTERFACE "${OpenCL_INCLUDE_DIR}")
endif()
