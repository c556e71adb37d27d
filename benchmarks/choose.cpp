// Times vk8::choose where every variant but the last must be turned down. fleet.py builds it.
#include <chrono>
#include <cstdio>

#include "blocks.hpp"

int main() {
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &head};
  const VkDeviceCreateInfo* volatile opaque = &info;

  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.apiVersion = VK_API_VERSION_1_3;
  const VkInstanceCreateInfo wanted{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0,
                                    &application};
  VkInstance instance;
  VkPhysicalDevice gpu;
  uint32_t count = 1;
  if (vkCreateInstance(&wanted, nullptr, &instance)) return 1;
  if (vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0) return 1;
  const vk8::Support support = vk8::query(vkGetInstanceProcAddr, instance, gpu, VK_API_VERSION_1_3);

  constexpr int calls = 1000000;
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) {
    if (!vk8::choose(blocks::read_blocks, support, *opaque)) return 1;
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("vk8::choose, on a chain of four: %.0f ns\n", time.count() / calls);
}
