// Asks a physical device which of the features it supports.
#pragma once

#include <vector>

#include "features.hpp"

namespace vk8 {

struct Support {
  Features supported = 0;
  Features unknown = all_features;  // What this instance cannot be asked about.
  uint32_t api_version = 0;         // The lower of the instance's and the device's, without patch.
  VkResult result = VK_SUCCESS;     // Why the query failed, if it did.

  // What choose() judges a shader's limits and properties by.
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceSubgroupProperties subgroups{};  // Zero before Vulkan 1.1.
  VkPhysicalDevice gpu = VK_NULL_HANDLE;
  PFN_vkGetPhysicalDeviceProperties2 get_properties = nullptr;
};

namespace detail {

inline constexpr char properties2_extension[] = "VK_KHR_get_physical_device_properties2";

template <class Function>
Function load(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance, const char* function) {
  return reinterpret_cast<Function>(get_proc(instance, function));
}

// Runs a count-then-fill call. VK_INCOMPLETE means that the list grew in between.
template <class T, class Call>
VkResult enumerate(std::vector<T>& items, Call call) {
  VkResult result = VK_INCOMPLETE;
  for (int attempt = 0; attempt < 16 && result == VK_INCOMPLETE; ++attempt) {
    uint32_t count = 0;
    result = call(&count, nullptr);
    items.resize(count);
    if (result >= 0 && count > 0) result = call(&count, items.data());
    items.resize(result == VK_SUCCESS ? count : 0);
  }
  return result;
}

inline VkResult device_extensions(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                                  VkPhysicalDevice gpu, std::vector<VkExtensionProperties>& found) {
  const auto list = load<PFN_vkEnumerateDeviceExtensionProperties>(
      get_proc, instance, "vkEnumerateDeviceExtensionProperties");
  if (!list) return VK_ERROR_INITIALIZATION_FAILED;
  return enumerate(found, [&](uint32_t* count, VkExtensionProperties* items) {
    return list(gpu, nullptr, count, items);
  });
}

inline bool lists(const std::vector<VkExtensionProperties>& extensions, const char* wanted) {
  for (const VkExtensionProperties& extension : extensions) {
    if (std::strcmp(extension.extensionName, wanted) == 0) return true;
  }
  return false;
}

inline bool lists(uint32_t count, const char* const* names, const char* wanted) {
  for (uint32_t i = 0; i < count; ++i) {
    if (std::strcmp(names[i], wanted) == 0) return true;
  }
  return false;
}

// The entry point that fills a chain, or null where none may be called. The version decides: on
// Vulkan 1.0 the core name still resolves, to an emulation that ignores the chain.
template <class Function>
Function load_chained(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance, uint32_t version,
                      bool has_properties2, const char* core, const char* khr) {
  if (version >= VK_API_VERSION_1_1) return load<Function>(get_proc, instance, core);
  return has_properties2 ? load<Function>(get_proc, instance, khr) : nullptr;
}

inline PFN_vkGetPhysicalDeviceFeatures2 load_features2(PFN_vkGetInstanceProcAddr get_proc,
                                                       VkInstance instance, uint32_t version,
                                                       bool has_properties2) {
  return load_chained<PFN_vkGetPhysicalDeviceFeatures2>(
      get_proc, instance, version, has_properties2, "vkGetPhysicalDeviceFeatures2",
      "vkGetPhysicalDeviceFeatures2KHR");
}

// Fills in a chain of property structs. False if the instance cannot be asked.
inline bool ask_properties(const Support& support, void* chain) {
  if (!support.get_properties) return false;
  VkPhysicalDeviceProperties2 head{};
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
  head.pNext = chain;
  support.get_properties(support.gpu, &head);
  return true;
}

}  // namespace detail

// Vulkan cannot tell what an instance was created with, so pass that on: `api_version` from its
// VkApplicationInfo (0 if it had none) and its enabled extensions, which matter on 1.0 only.
inline Support query(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance, VkPhysicalDevice gpu,
                     uint32_t api_version, uint32_t instance_extension_count = 0,
                     const char* const* instance_extensions = nullptr) {
  using namespace detail;
  Support support;
  const auto get_properties = get_proc && instance && gpu
                                  ? load<PFN_vkGetPhysicalDeviceProperties>(
                                        get_proc, instance, "vkGetPhysicalDeviceProperties")
                                  : nullptr;
  if (!get_properties) {
    support.result = VK_ERROR_INITIALIZATION_FAILED;
    return support;
  }
  VkPhysicalDeviceProperties properties{};
  get_properties(gpu, &properties);
  const uint32_t asked = api_version ? api_version : VK_API_VERSION_1_0;
  support.api_version = (asked < properties.apiVersion ? asked : properties.apiVersion) & ~0xFFFu;

  const bool has_properties2 =
      lists(instance_extension_count, instance_extensions, properties2_extension);
  support.limits = properties.limits;
  support.gpu = gpu;
  support.get_properties = load_chained<PFN_vkGetPhysicalDeviceProperties2>(
      get_proc, instance, support.api_version, has_properties2, "vkGetPhysicalDeviceProperties2",
      "vkGetPhysicalDeviceProperties2KHR");
  support.subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
  if (support.api_version >= VK_API_VERSION_1_1) ask_properties(support, &support.subgroups);

  const auto get_features =
      load_features2(get_proc, instance, support.api_version, has_properties2);
  if (!get_features) return support;

  const bool core = support.api_version >= VK_API_VERSION_1_2;
  std::vector<VkExtensionProperties> extensions;
  if (!core) support.result = device_extensions(get_proc, instance, gpu, extensions);
  if (support.result != VK_SUCCESS) return support;

  Storage storage{};
  Arithmetic arithmetic{};
  void* const nodes[] = {&storage, &arithmetic};
  VkPhysicalDeviceFeatures2 head{};
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  for (size_t i = 0; i < 2; ++i) {
    if (!core && !lists(extensions, homes[i].extension)) continue;  // Chaining it is invalid.
    write(nodes[i], 0, homes[i].type);
    write(nodes[i], next_offset, head.pNext);
    head.pNext = nodes[i];
  }
  get_features(gpu, &head);
  for (size_t i = 0; i < 2; ++i) {
    support.supported |= flags_in(nodes[i], homes[i].type, homes[i].features);
  }
  support.unknown = 0;
  return support;
}

}  // namespace vk8
