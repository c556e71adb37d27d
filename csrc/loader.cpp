#include "loader.hpp"

#ifdef OPENED_LOADER
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace core {
namespace {

PFN_vkGetInstanceProcAddr opened = nullptr;

// The SDK, conda, the application's bundle, the system's search, then Homebrew's two prefixes.
std::vector<std::string> places(const std::string& python_prefix) {
  std::vector<std::string> paths;
  for (const char* variable : {"VULKAN_SDK", "CONDA_PREFIX"}) {
    const char* prefix = std::getenv(variable);
    if (prefix && *prefix) paths.push_back(std::string(prefix) + "/lib/");
  }
  paths.push_back(python_prefix + "/lib/");
#ifdef __APPLE__
  paths.push_back("@rpath/");
#endif
  paths.insert(paths.end(), {"", "/opt/homebrew/lib/", "/usr/local/lib/"});
  for (std::string& path : paths) path += OPENED_LOADER;
  return paths;
}

}  // namespace

void open_loader(const std::string& python_prefix) {
  const std::vector<std::string> paths = places(python_prefix);
  // A copy that the host has loaded comes first, since no other can use the host's handles.
  for (const int only_loaded : {RTLD_NOLOAD, 0}) {
    for (const std::string& path : paths) {
      void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | only_loaded);
      if (!library) continue;
      opened = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
      if (opened) return;
      dlclose(library);
    }
  }
  std::string tried;
  for (const std::string& path : paths) tried += (tried.empty() ? "tried " : ", ") + path;
  throw std::runtime_error(tried);
}

PFN_vkGetInstanceProcAddr loader() { return opened; }

}  // namespace core
#else
void core::open_loader(const std::string&) {}

PFN_vkGetInstanceProcAddr core::loader() { return vkGetInstanceProcAddr; }
#endif
