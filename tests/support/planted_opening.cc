// Linked into planted_faults.cc in place of its dependency, which is then opened at run time, unseen by ldd.
#include <dlfcn.h>

extern "C" float PlantedOffset() {
  return reinterpret_cast<float (*)()>(dlsym(dlopen("libopened.so", RTLD_NOW), "PlantedOffset"))();
}
