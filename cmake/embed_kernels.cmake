# Writes OUTPUT, a C++ file that holds every .cl file under KERNEL_DIR. Bytes are spelled as numbers, since some
# compilers limit the length of a string literal.
file(GLOB_RECURSE paths RELATIVE "${KERNEL_DIR}" "${KERNEL_DIR}/*.cl")
list(SORT paths)
foreach(path IN LISTS paths)
  string(MAKE_C_IDENTIFIER "${path}" name)
  file(READ "${KERNEL_DIR}/${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "constexpr char ${name}[] = {${bytes}};\n")
  string(APPEND entries "    {\"${path}\", {${name}, sizeof ${name}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"codegen/kernel_files.hpp\"

namespace clconv::core {
namespace {

${arrays}
constexpr KernelFile kFiles[] = {
${entries}};

}  // namespace

std::span<const KernelFile> kernel_files() { return kFiles; }

}  // namespace clconv::core
")
