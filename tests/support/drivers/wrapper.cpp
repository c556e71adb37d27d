// A Vulkan driver that passes everything to lavapipe, apart from the lies that it is told to tell.
//
//   WRAP_LIBRARY   lavapipe's library
//   WRAP_MINOR     claim to be Vulkan 1.<this>
//   WRAP_FEATURES  claim only these 8-bit features
//   WRAP_DISCRETE  claim to be a discrete GPU, which makes Device.run use staging copies
//   WRAP_CORRUPT   after each wait, flip a bit at this offset of the last buffer that was bound
//   WRAP_FAIL      "vkQueueSubmit -4" makes that call return that result. Read at each call.
//   WRAP_ALLOCATION  claim this maxMemoryAllocationSize
//   WRAP_BAD_MAPPING report success, and map at the address -1
//   WRAP_PIPELINES a file that gets a + for each pipeline made, and a - for each one destroyed
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>

namespace {

template <class Function>
Function lavapipe(const char* symbol) {
  static void* const library = dlopen(std::getenv("WRAP_LIBRARY"), RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(library, symbol));
}

auto& originals = *new std::map<std::string, PFN_vkVoidFunction>;
#define ORIGINAL(name) reinterpret_cast<PFN_##name>(originals[#name])

char* mapped;
VkDeviceSize last_bound;

VkResult injected(const char* call) {
  const char* fail = std::getenv("WRAP_FAIL");
  const bool hit = fail && std::strncmp(fail, call, std::strlen(call)) == 0;
  return static_cast<VkResult>(hit ? std::atoi(fail + std::strlen(call)) : 0);
}

void disguise(VkPhysicalDeviceProperties& properties) {
  if (const char* minor = std::getenv("WRAP_MINOR")) {
    properties.apiVersion = VK_MAKE_API_VERSION(0, 1, std::atoi(minor), 0);
  }
  if (std::getenv("WRAP_DISCRETE")) properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void GetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties* out) {
  ORIGINAL(vkGetPhysicalDeviceProperties)(gpu, out);
  disguise(*out);
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2* out) {
  ORIGINAL(vkGetPhysicalDeviceProperties2)(gpu, out);
  disguise(out->properties);
  const char* most = std::getenv("WRAP_ALLOCATION");
  for (auto* node = (VkBaseOutStructure*)out->pNext; most && node; node = node->pNext) {
    if (node->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES) continue;
    ((VkPhysicalDeviceMaintenance3Properties*)node)->maxMemoryAllocationSize = std::atoi(most);
  }
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2* out) {
  ORIGINAL(vkGetPhysicalDeviceFeatures2)(gpu, out);
  const int keep = std::getenv("WRAP_FEATURES") ? std::atoi(std::getenv("WRAP_FEATURES")) : 15;
  for (auto* node = (VkBaseOutStructure*)out->pNext; node; node = node->pNext) {
    if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES) {
      auto* flags = &((VkPhysicalDevice8BitStorageFeatures*)node)->storageBuffer8BitAccess;
      for (int i = 0; i < 3; ++i) flags[i] &= keep >> i;
    } else if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES) {
      ((VkPhysicalDeviceShaderFloat16Int8Features*)node)->shaderInt8 &= keep >> 3;
    }
  }
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                        const VkAllocationCallbacks* allocator, VkDeviceMemory* out) {
  if (const VkResult result = injected("vkAllocateMemory")) return result;
  return ORIGINAL(vkAllocateMemory)(device, info, allocator, out);
}

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  if (const VkResult result = injected("vkQueueSubmit")) return result;
  return ORIGINAL(vkQueueSubmit)(queue, count, infos, fence);
}

VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                   VkMemoryMapFlags flags, void** out) {
  const VkResult result = ORIGINAL(vkMapMemory)(device, memory, offset, size, flags, out);
  mapped = static_cast<char*>(*out);
  if (std::getenv("WRAP_BAD_MAPPING")) *out = reinterpret_cast<void*>(-1);
  return result;
}

void UpdateDescriptorSets(VkDevice device, uint32_t count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  if (count) last_bound = writes[count - 1].pBufferInfo->offset;
  ORIGINAL(vkUpdateDescriptorSets)(device, count, writes, copy_count, copies);
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  const VkResult result = ORIGINAL(vkWaitForFences)(device, count, fences, all, timeout);
  if (const char* at = std::getenv("WRAP_CORRUPT")) mapped[last_bound + std::atoi(at)] ^= 0x10;
  return result;
}

void count_pipeline(char sign) {
  if (const char* path = std::getenv("WRAP_PIPELINES")) std::ofstream(path, std::ios::app) << sign;
}

VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo* infos,
                                const VkAllocationCallbacks* allocator, VkPipeline* out) {
  count_pipeline('+');
  return ORIGINAL(vkCreateComputePipelines)(device, cache, count, infos, allocator, out);
}

void DestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks* allocator) {
  count_pipeline('-');
  ORIGINAL(vkDestroyPipeline)(device, pipeline, allocator);
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name);

PFN_vkVoidFunction wrap(std::string name, PFN_vkVoidFunction original) {
#define ENTRY(name)                                        \
  {                                                        \
    "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(name) \
  }
  static const auto& entries = *new std::map<std::string, PFN_vkVoidFunction>{
      ENTRY(GetPhysicalDeviceProperties),
      ENTRY(GetPhysicalDeviceProperties2),
      ENTRY(GetPhysicalDeviceFeatures2),
      ENTRY(AllocateMemory),
      ENTRY(QueueSubmit),
      ENTRY(MapMemory),
      ENTRY(UpdateDescriptorSets),
      ENTRY(WaitForFences),
      ENTRY(CreateComputePipelines),
      ENTRY(DestroyPipeline),
      ENTRY(GetDeviceProcAddr),
  };
  const auto found = entries.find(name.substr(0, name.rfind("KHR")));
  if (!original || found == entries.end()) return original;
  originals[found->first] = original;
  return found->second;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  return wrap(name, ORIGINAL(vkGetDeviceProcAddr)(device, name));
}

}  // namespace

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return wrap(name, lavapipe<PFN_vkGetInstanceProcAddr>(__func__)(instance, name));
}

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  if (*version > 5) *version = 5;
  return lavapipe<PFN_vkNegotiateLoaderICDInterfaceVersion>(__func__)(version);
}
