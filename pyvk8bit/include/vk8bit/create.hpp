// Creates a device with one queue, for hosts that have no vkCreateDevice call of their own.
#pragma once

#include <vector>

#include "enable.hpp"

namespace vk8 {

// What to enable besides the 8-bit features.
struct Extras {
  const void* next = nullptr;  // A chain of feature structs, without VkPhysicalDeviceFeatures2.
  VkPhysicalDeviceFeatures features{};
  uint32_t extension_count = 0;
  const char* const* extensions = nullptr;
  const VkAllocationCallbacks* allocator = nullptr;
};

// The caller owns `device`, and destroys it with vkDestroyDevice.
struct Created {
  VkResult result = VK_ERROR_INITIALIZATION_FAILED;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t queue_family = VK_QUEUE_FAMILY_IGNORED;
};

// The first family that can compute and draw, else the first that can compute, else
// VK_QUEUE_FAMILY_IGNORED.
inline uint32_t compute_family(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                               VkPhysicalDevice gpu) {
  const auto get_families = detail::load<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
      get_proc, instance, "vkGetPhysicalDeviceQueueFamilyProperties");
  uint32_t count = 0;
  get_families(gpu, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  get_families(gpu, &count, families.data());
  uint32_t chosen = VK_QUEUE_FAMILY_IGNORED;
  for (uint32_t i = 0; i < count; ++i) {
    if (!families[i].queueCount || !(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)) continue;
    if (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) return i;
    if (chosen == VK_QUEUE_FAMILY_IGNORED) chosen = i;
  }
  return chosen;
}

namespace detail {

inline constexpr char portability_extension[] = "VK_KHR_portability_subset";

// VkPhysicalDevicePortabilitySubsetFeaturesKHR, which only the beta header declares.
struct PortabilityFeatures {
  uint32_t sType = 1000163000;
  const void* pNext = nullptr;
  VkBool32 flags[15] = {};
};

// A portability driver's features are things that any other driver can do, so all are enabled.
inline bool ask_portability(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                            const Support& support, PortabilityFeatures& features) {
  const auto get = load_features2(get_proc, instance, support.api_version, support.get_properties);
  VkPhysicalDeviceFeatures2 head{};
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  head.pNext = &features;
  if (get) get(support.gpu, &head);
  return get != nullptr;
}

template <class Struct>
bool updates_buffers_after_bind(const void* chain, VkStructureType type) {
  const void* const node = find_node(chain, type);
  if (!node) return false;
  const auto features = read<Struct>(node, 0);
  return features.descriptorBindingUniformBufferUpdateAfterBind ||
         features.descriptorBindingStorageBufferUpdateAfterBind ||
         features.descriptorBindingUniformTexelBufferUpdateAfterBind ||
         features.descriptorBindingStorageTexelBufferUpdateAfterBind;
}

// VUID-VkDeviceCreateInfo-robustBufferAccess-10247
inline bool allows_robust_access(const void* chain, const Support& support) {
  if (!updates_buffers_after_bind<Vulkan12>(
          chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) &&
      !updates_buffers_after_bind<VkPhysicalDeviceDescriptorIndexingFeatures>(
          chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES)) {
    return true;
  }
  VkPhysicalDeviceDescriptorIndexingProperties properties{};
  properties.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES;
  return ask_properties(support, &properties) && properties.robustBufferAccessUpdateAfterBind;
}

// For callers that know already whether the GPU lists that extension. Listing is slow.
inline Created create_device(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                             VkPhysicalDevice gpu, const Support& support, Features wanted,
                             const Extras& extras, bool portability) {
  const uint32_t family = compute_family(get_proc, instance, gpu);
  if (family == VK_QUEUE_FAMILY_IGNORED) return {VK_ERROR_FEATURE_NOT_PRESENT};

  std::vector<const char*> names(extras.extensions, extras.extensions + extras.extension_count);
  if (portability && !lists(extras.extension_count, extras.extensions, portability_extension)) {
    names.push_back(portability_extension);  // VUID-VkDeviceCreateInfo-pProperties-04451
  }

  // Without robust access, an index out of range crashes a software driver's process.
  VkPhysicalDeviceFeatures offered{};
  load<PFN_vkGetPhysicalDeviceFeatures>(get_proc, instance, "vkGetPhysicalDeviceFeatures")(
      gpu, &offered);
  VkPhysicalDeviceFeatures features = extras.features;
  if (allows_robust_access(extras.next, support))
    features.robustBufferAccess = offered.robustBufferAccess;

  const void* chain = extras.next;
  PortabilityFeatures subset;
  if (portability && !find_node(chain, subset.sType) &&
      ask_portability(get_proc, instance, support, subset)) {
    subset.pNext = chain;
    chain = &subset;
  }

  const float priority = 1.0f;
  VkDeviceQueueCreateInfo queue{};
  queue.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO;
  queue.queueFamilyIndex = family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  VkDeviceCreateInfo info{};
  info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
  info.pNext = chain;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  info.enabledExtensionCount = static_cast<uint32_t>(names.size());
  info.ppEnabledExtensionNames = names.data();
  info.pEnabledFeatures = &features;

  const Enable enable(support, wanted, info);
  if (enable.refusal() == Refusal::unsupported) return {VK_ERROR_FEATURE_NOT_PRESENT};
  if (!enable) return {};

  Created created;
  created.result = load<PFN_vkCreateDevice>(get_proc, instance, "vkCreateDevice")(
      gpu, enable.create_info(), extras.allocator, &created.device);
  if (created.result != VK_SUCCESS) return {created.result};
  const auto get_device_proc =
      load<PFN_vkGetDeviceProcAddr>(get_proc, instance, "vkGetDeviceProcAddr");
  reinterpret_cast<PFN_vkGetDeviceQueue>(get_device_proc(created.device, "vkGetDeviceQueue"))(
      created.device, family, 0, &created.queue);
  created.queue_family = family;
  return created;
}

}  // namespace detail

// Enables `wanted`, the extras, robustBufferAccess where the GPU and the extras allow it, and
// VK_KHR_portability_subset with its features where listed. Gives VK_ERROR_FEATURE_NOT_PRESENT,
// without calling vkCreateDevice, if the GPU lacks a wanted feature or cannot compute.
inline Created create_device(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                             VkPhysicalDevice gpu, const Support& support, Features wanted,
                             const Extras& extras = {}) {
  if (support.result != VK_SUCCESS) return {support.result};
  if (!get_proc || !instance || !gpu) return {};
  std::vector<VkExtensionProperties> listed;
  const VkResult listing = detail::device_extensions(get_proc, instance, gpu, listed);
  if (listing != VK_SUCCESS) return {listing};
  return detail::create_device(get_proc, instance, gpu, support, wanted, extras,
                               detail::lists(listed, detail::portability_extension));
}

}  // namespace vk8
