// Plain Vulkan calls on pyvk8bit's own handles: the floor for creating a device.
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <vk8bit.hpp>

namespace {

const float priority = 1;
const VkDeviceQueueCreateInfo one_queue{
    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};

}  // namespace

extern "C" void create_device(VkPhysicalDevice gpu, VkDevice* device) {
  VkPhysicalDevice8BitStorageFeatures storage{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, nullptr, VK_TRUE};
  const VkPhysicalDeviceFeatures robust{VK_TRUE};
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &storage, 0, 1, &one_queue};
  info.pEnabledFeatures = &robust;
  if (vkCreateDevice(gpu, &info, nullptr, device)) std::abort();
}

extern "C" void destroy_device(VkDevice device) { vkDestroyDevice(device, nullptr); }

// The worst case for a merge: three structs to copy.
extern "C" void query_and_merge(VkInstance instance, VkPhysicalDevice gpu) {
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &head, 0, 1, &one_queue};
  const vk8::Support support = vk8::query(vkGetInstanceProcAddr, instance, gpu, VK_API_VERSION_1_2);
  if (!vk8::Enable(support, vk8::all_features, info)) std::abort();
}
