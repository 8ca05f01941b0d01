/* For LD_AUDIT: the dynamic linker finds no file for an OpenCL loader, wherever it looks. This needs no privilege. */
#include <stdint.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

const char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  (void)cookie, (void)flag;
  return strstr(name, "/libOpenCL.so") != NULL ? "/dev/null/absent" : name;
}
