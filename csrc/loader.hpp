// The system's Vulkan loader. It is linked, unless the build defines OPENED_LOADER as its file
// name. macOS needs that: the loader has no fixed place there, and a link would record the
// builder's.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

namespace core {

// Call once, before loader(). Throws std::runtime_error, which names the places that it tried.
void open_loader(const std::string& python_prefix);

PFN_vkGetInstanceProcAddr loader();

}  // namespace core
