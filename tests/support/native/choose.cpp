// Prints which variant of each shader in shaders.hpp fits some create-infos, and checks that
// choosing allocates nothing.
#include <cstdlib>
#include <new>

#include "shaders.hpp"

static bool may_allocate = true;
void* operator new(size_t size) {
  return may_allocate ? std::malloc(size) : (std::abort(), nullptr);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

static void show(const char* name, const vk8::Support& support, const VkDeviceCreateInfo& info) {
  std::printf("%s:", name);
  for (const vk8::Variants variants :
       {shaders::push, shaders::fill, shaders::wide, shaders::shorts}) {
    may_allocate = false;
    const vk8::Variant* variant = vk8::choose(variants, support, info);
    may_allocate = true;
    std::printf(" %d", variant ? static_cast<int>(variant - variants.begin()) : -1);
  }
  std::printf("\n");
}

int main() {
  vk8::Support support{vk8::all_features, 0, VK_API_VERSION_1_2};
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
  show("supported only", support, info);

  support.subgroups.supportedOperations = 0x1F;
  support.limits.maxComputeWorkGroupInvocations = support.limits.maxComputeWorkGroupSize[0] = 200;
  show("properties", support, info);

  VkPhysicalDeviceFeatures core{};
  core.shaderInt16 = VK_TRUE;
  info.pEnabledFeatures = &core;
  VkPhysicalDevice8BitStorageFeatures own{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
                                          nullptr, 1, 0, 1};
  VkBaseOutStructure unknown{static_cast<VkStructureType>(1999999000),
                             reinterpret_cast<VkBaseOutStructure*>(&own)};
  info.pNext = &unknown;
  show("own struct", support, info);

  support.api_version = VK_API_VERSION_1_1;
  show("without its extension", support, info);
  const char* extension = "VK_KHR_8bit_storage";
  info.enabledExtensionCount = 1;
  info.ppEnabledExtensionNames = &extension;
  show("with its extension", support, info);

  support.api_version = VK_API_VERSION_1_2;
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12, core};
  v12.storagePushConstant8 = v12.vulkanMemoryModel = VK_TRUE;
  info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features};
  show("no Device scope", support, info);

  support.api_version = VK_API_VERSION_1_0;
  show("too old", support, info);

  const vk8::Variant &plain = shaders::fill[2], &original = shaders::fill[0];
  std::printf("%d %d %u\n", int(original.range(0, 0, 5)), int(plain.range(0, 0, 5)),
              shaders::push[1].push_multiple);
}
