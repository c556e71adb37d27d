// The four features, and where Vulkan keeps each.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifndef VK_VERSION_1_2
#error "vk8bit needs Vulkan headers 1.2 or later"
#endif

namespace vk8 {

using Features = uint32_t;
inline constexpr Features storage_buffer_8bit_access = 1;
inline constexpr Features uniform_and_storage_buffer_8bit_access = 2;
inline constexpr Features storage_push_constant_8 = 4;
inline constexpr Features shader_int8 = 8;
inline constexpr Features all_storage = 7;
inline constexpr Features all_features = all_storage | shader_int8;

namespace detail {

using Storage = VkPhysicalDevice8BitStorageFeatures;
using Arithmetic = VkPhysicalDeviceShaderFloat16Int8Features;
using Vulkan12 = VkPhysicalDeviceVulkan12Features;

// A struct that holds some of the features, and the extension that brings it before Vulkan 1.2.
struct Home {
  Features features;
  VkStructureType type;
  size_t size;
  const char* extension;
};

inline constexpr Home homes[] = {
    {all_storage, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, sizeof(Storage),
     "VK_KHR_8bit_storage"},
    {shader_int8, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
     sizeof(Arithmetic), "VK_KHR_shader_float16_int8"},
};

struct Flag {
  Features feature;
  const char* name;
  size_t in_home;
  size_t in_vulkan12;

  size_t offset(VkStructureType holder) const {
    return holder == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES ? in_vulkan12 : in_home;
  }
};

#define VK8_FLAG(feature, home, member) \
  {feature, #member, offsetof(home, member), offsetof(Vulkan12, member)}
inline constexpr Flag flags[] = {
    VK8_FLAG(storage_buffer_8bit_access, Storage, storageBuffer8BitAccess),
    VK8_FLAG(uniform_and_storage_buffer_8bit_access, Storage, uniformAndStorageBuffer8BitAccess),
    VK8_FLAG(storage_push_constant_8, Storage, storagePushConstant8),
    VK8_FLAG(shader_int8, Arithmetic, shaderInt8),
};
#undef VK8_FLAG

// Chain nodes are read and written as bytes: casting them to VkBaseInStructure would break C++'s
// aliasing rule once this header is inlined into the code that filled them in.
template <class T>
T read(const void* node, size_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(node) + offset, sizeof value);
  return value;
}

template <class T>
void write(void* node, size_t offset, T value) {
  std::memcpy(static_cast<char*>(node) + offset, &value, sizeof value);
}

inline constexpr size_t next_offset = offsetof(VkBaseInStructure, pNext);
inline uint32_t type_of(const void* node) { return read<uint32_t>(node, 0); }
inline const void* next_of(const void* node) { return read<const void*>(node, next_offset); }
inline const void* members_of(const void* node) {
  return static_cast<const char*>(node) + sizeof(VkBaseInStructure);
}

inline constexpr size_t max_chain = 1024;

// The first node of that type from `node` on, or null. A cycle does not hang it.
inline const void* find_node(const void* node, uint32_t type) {
  for (size_t count = 0; node && count < max_chain; ++count, node = next_of(node)) {
    if (type_of(node) == type) return node;
  }
  return nullptr;
}

// Which of `among` are true in a struct of type `holder`.
inline Features flags_in(const void* node, VkStructureType holder, Features among) {
  Features found = 0;
  for (const Flag& flag : flags) {
    if ((among & flag.feature) && read<VkBool32>(node, flag.offset(holder))) found |= flag.feature;
  }
  return found;
}

inline void set_flags(void* node, VkStructureType holder, Features features) {
  for (const Flag& flag : flags) {
    if (features & flag.feature) write<VkBool32>(node, flag.offset(holder), VK_TRUE);
  }
}

}  // namespace detail

// Vulkan's name for the first feature in the set, or "" if there is none.
inline const char* name(Features features) {
  for (const detail::Flag& flag : detail::flags) {
    if (features & flag.feature) return flag.name;
  }
  return "";
}

}  // namespace vk8
