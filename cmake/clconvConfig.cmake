# Defines clconv::clconv, which is shared unless it was built otherwise, and clconv::static.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/clconvTargets.cmake")
