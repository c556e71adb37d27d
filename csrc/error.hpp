// The failures that the bindings turn into Python exceptions.
#pragma once

#include <vulkan/vulkan_core.h>

namespace core {

struct CallFailed {
  const char* call;
  VkResult result;
};

// The object is closed, or came from the parent of a fork.
struct Unusable {
  const char* message;
};

struct BadArgument {
  const char* message;
};

inline void check(const char* call, VkResult result) {
  if (result != VK_SUCCESS) throw CallFailed{call, result};
}

}  // namespace core
