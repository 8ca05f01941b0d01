/* Loads a module that holds clconv, uses it and unloads it, twice. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  for (int round = 0; round < 2; ++round) {
    void* module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (module == NULL) {
      puts(argc == 2 ? dlerror() : "name the module");
      return 1;
    }
    int (*use_clconv)(const char*) = NULL;
    *(void**)&use_clconv = dlsym(module, "use_clconv");
    if (use_clconv == NULL || use_clconv("static") != 0 || dlclose(module) != 0) return 1;
  }
  return 0;
}
