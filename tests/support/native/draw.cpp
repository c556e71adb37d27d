// Draws the example's triangle with any two shaders: draw VERTEX.spv FRAGMENT.spv
// It prints the palette's four bytes afterwards, and then the first pixel.
#include "triangle/draw.hpp"

#include <fstream>
#include <vector>

static std::vector<uint32_t> load(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<uint32_t> words(static_cast<size_t>(file.tellg()) / 4);
  file.seekg(0).read(reinterpret_cast<char*>(words.data()), 4 * words.size());
  return words;
}

int main(int, char** arguments) {
  Host host(VK_API_VERSION_1_3);
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v13};
  v13.dynamicRendering = v13.shaderDemoteToHelperInvocation = VK_TRUE;
  features.features.fragmentStoresAndAtomics = VK_TRUE;
  features.features.vertexPipelineStoresAndAtomics = VK_TRUE;
  host.device_info.pNext = &features;
  CHECK(vkCreateDevice(host.gpu, &host.device_info, nullptr, &host.device));

  const std::vector<uint32_t> vertex = load(arguments[1]), fragment = load(arguments[2]);
  const vk8::Variant first{vertex.data(), 4 * vertex.size()};
  const vk8::Variant second{fragment.data(), 4 * fragment.size()};
  Pixel palette{1, 2, 3, 4};
  const Pixel corner = draw(host, {first, second}, palette, 4, {7, 255, 1})[0];
  for (const Pixel& bytes : {palette, corner}) {
    for (const int byte : bytes) std::printf("%d ", byte);
  }
}
