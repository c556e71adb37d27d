// A renderer with its own pNext chain adds 8-bit storage to its vkCreateDevice call, then draws a
// triangle whose colour comes from bytes.
#include "draw.hpp"

int main() {
  Host host(VK_API_VERSION_1_3);

  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  features.features.robustBufferAccess = VK_TRUE;
  v11.multiview = VK_TRUE;
  v12.timelineSemaphore = VK_TRUE;
  v13.dynamicRendering = VK_TRUE;
  host.device_info.pNext = &features;

  const vk8::Support support =
      vk8::query(vkGetInstanceProcAddr, host.instance, host.gpu, VK_API_VERSION_1_3);
  const vk8::Enable enable(support, vk8::storage_buffer_8bit_access | vk8::storage_push_constant_8,
                           host.device_info);
  if (!enable) fail(enable.message());
  CHECK(vkCreateDevice(host.gpu, enable.create_info(), nullptr, &host.device));

  const Image image = draw(host, 255, 128, 7);
  const Pixel inside = image[0], outside = image.back();
  std::printf("inside %d %d %d, outside %d %d %d\n", inside[0], inside[1], inside[2], outside[0],
              outside[1], outside[2]);
  for (uint32_t y = 0; y < side; ++y) {
    for (uint32_t x = 0; x < side; ++x) {
      const Pixel expected = x + y < side - 1 ? Pixel{255, 128, 7, 255} : Pixel{};
      if (x + y != side - 1 && image[y * side + x] != expected) fail("A pixel is wrong.");
    }
  }
}
