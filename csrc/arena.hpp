// One VkBuffer with its own memory, which holds all the buffers of a dispatch.
#pragma once

#include "calls.hpp"

namespace core {

class Arena {
 public:
  enum class Place { host, device };
  Arena(const Calls& vk, const VkPhysicalDeviceMemoryProperties& offered, Place place,
        VkDeviceSize bytes);

  VkBuffer buffer() const { return buffer_.handle; }
  const VkDeviceSize size;
  char* mapped = nullptr;  // Coherent. Null in Place::device.

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
};

}  // namespace core
