file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cl_kernels/*.cl")
add_custom_command(
  OUTPUT kernel_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DKERNEL_DIR=${PROJECT_SOURCE_DIR}/cl_kernels" -DOUTPUT=kernel_files.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake"
  DEPENDS ${kernel_files} "${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake"
  COMMENT "Embedding the kernels")

file(GLOB_RECURSE internal_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER internal_sources EXCLUDE REGEX "/src/(api|cli|inspect)/[^/]*$")
file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)

# How to compile against the library's internals.
add_library(clconv_internals INTERFACE)
target_compile_features(clconv_internals INTERFACE cxx_std_20)
target_compile_definitions(clconv_internals INTERFACE CL_TARGET_OPENCL_VERSION=120)
target_include_directories(clconv_internals INTERFACE . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(clconv_internals INTERFACE ${clconv_opencl} Threads::Threads clconv_warnings)
if(CLCONV_LOAD_OPENCL)
  target_compile_definitions(clconv_internals INTERFACE CLCONV_LOAD_OPENCL)
endif()

function(clconv_compile_as_library target)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:clconv_internals>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  clconv_unite_folders(${target})
endfunction()

# Only the entry points differ between the shared and the static library, so the rest is compiled once.
add_library(clconv_objects OBJECT ${internal_sources} kernel_files.cpp)
clconv_compile_as_library(clconv_objects)
clconv_precompile(clconv_objects)

function(clconv_add_library target kind)
  add_library(${target} ${kind} ${api_sources} $<TARGET_OBJECTS:clconv_objects>)
  clconv_compile_as_library(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC ${clconv_opencl} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME clconv)
endfunction()

clconv_add_library(clconv_static STATIC)
add_library(clconv::static ALIAS clconv_static)
target_compile_definitions(clconv_static PUBLIC CLCONV_STATIC)
if(MSVC)
  set_target_properties(clconv_static PROPERTIES OUTPUT_NAME clconv_static)  # clconv.lib is the DLL's
endif()

# A project that enables only C links with the C compiler, which leaves out the C++ runtime.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
foreach(library IN LISTS cxx_runtime)
  target_link_libraries(clconv_static INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
endforeach()
set_target_properties(clconv_static PROPERTIES EXPORT_NAME static CLCONV_CXX_RUNTIME "${cxx_runtime}")

if(BUILD_SHARED_LIBS)
  clconv_add_library(clconv_library SHARED)
  set_target_properties(clconv_library PROPERTIES DEFINE_SYMBOL CLCONV_BUILDING VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR})
  if(APPLE)
    target_link_options(clconv_library PRIVATE LINKER:-exported_symbol,_clconv_*)
  elseif(NOT WIN32)
    target_link_options(clconv_library PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  endif()
else()
  add_library(clconv_library INTERFACE)
  target_link_libraries(clconv_library INTERFACE clconv_static)
endif()
add_library(clconv::clconv ALIAS clconv_library)
set_target_properties(clconv_library PROPERTIES EXPORT_NAME clconv)

# The static library with its internals in sight, for the tool and the tests.
add_library(clconv_core INTERFACE)
target_link_libraries(clconv_core INTERFACE clconv_static clconv_internals)

if(CLCONV_BUILD_TOOL)
  add_subdirectory(cli)
endif()
