// Prints the file in which the extension's search finds the loader: open_loader PREFIX [LOADED]
#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

#include "loader.hpp"

int main(int count, char** arguments) {
  if (count > 2) dlopen(arguments[2], RTLD_NOW);
  try {
    core::open_loader(arguments[1]);
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
    return 1;
  }
  Dl_info found;
  if (dladdr(reinterpret_cast<void*>(core::loader()), &found)) std::puts(found.dli_fname);
}
