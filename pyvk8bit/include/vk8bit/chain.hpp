// What is known about the structs that may extend VkDeviceCreateInfo.
#pragma once

#include "features.hpp"

namespace vk8::detail {

struct ChainStruct {
  uint32_t type;
  uint16_t size32;
  uint16_t size64;
  uint8_t absorbed_by;  // The sType of the VkPhysicalDeviceVulkanXXFeatures that excludes it.
  bool repeats;

  size_t size() const { return sizeof(void*) == 8 ? size64 : size32; }
};

inline constexpr ChainStruct chain_structs[] = {
    {48, 16, 32, 0, true},  // VkLayerDeviceCreateInfo, which the loader adds for layers.
#include "chain_structs.inc"
};

// Null for a struct newer than the table.
inline const ChainStruct* find_struct(uint32_t type) {
  for (const ChainStruct& entry : chain_structs) {
    if (entry.type >= type) return entry.type == type ? &entry : nullptr;
  }
  return nullptr;
}

}  // namespace vk8::detail
