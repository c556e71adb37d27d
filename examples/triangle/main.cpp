// A renderer with its own pNext chain adds whatever 8-bit features the GPU has to its
// vkCreateDevice call, picks the shaders that fit, and draws a triangle from bytes.
#include "draw.hpp"
#include "shaders.hpp"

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
  const vk8::Enable enable(support, support.supported, host.device_info);
  if (!enable) fail(enable.message());
  CHECK(vkCreateDevice(host.gpu, enable.create_info(), nullptr, &host.device));

  const vk8::Variant* vertex = vk8::choose(shaders::triangle_vert, support, *enable.create_info());
  const vk8::Variant* fragment =
      vk8::choose(shaders::triangle_frag, support, *enable.create_info());
  if (!vertex || !fragment) fail("No variant of the shaders fits this GPU.");
  std::printf("%s shaders: ", vertex->features && fragment->features ? "8-bit" : "lowered");

  Pixel palette{255, 128};
  const Image image = draw(host, {*vertex, *fragment}, palette, 2, {7, 255, 1});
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
