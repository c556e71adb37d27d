// The failures that the bindings turn into Python exceptions.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

namespace core {

struct CallFailed {
  const char* call;
  VkResult result;
};

// The object is closed, or came from the parent of a fork.
struct Unusable {
  const char* message;
};

// The buffers of one call exceed a limit.
struct TooLarge {
  std::string limit;
  VkDeviceSize size, most;
};

struct BadArgument {
  const char* message;
};

inline void check(const char* call, VkResult result) {
  if (result != VK_SUCCESS) throw CallFailed{call, result};
}

}  // namespace core
