// Plain Vulkan calls on pyvk8bit's own handles: the floor that the benchmarks compare with.
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <cstring>
#include <vk8bit.hpp>

#define CHECK(call) ((call) == VK_SUCCESS ? void() : std::abort())

namespace {

const float priority = 1;
const VkDeviceQueueCreateInfo one_queue{
    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};

struct {
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;
  VkFence fence;
  char* mapped;
} recorded;

constexpr VkDeviceSize bytes = 256;

VkBuffer host_buffer(VkPhysicalDevice gpu, VkDevice device) {
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 2 * bytes,
                                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device, &info, nullptr, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(gpu, &offered);
  VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
  const VkFlags wanted = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  while (~offered.memoryTypes[allocation.memoryTypeIndex].propertyFlags & wanted) {
    if (++allocation.memoryTypeIndex == offered.memoryTypeCount) std::abort();
  }
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &allocation, nullptr, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void**)&recorded.mapped));
  return buffer;
}

}  // namespace

extern "C" void create_device(VkPhysicalDevice gpu, VkDevice* device) {
  VkPhysicalDevice8BitStorageFeatures storage{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, nullptr, VK_TRUE};
  const VkPhysicalDeviceFeatures robust{VK_TRUE};
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &storage, 0, 1, &one_queue};
  info.pEnabledFeatures = &robust;
  CHECK(vkCreateDevice(gpu, &info, nullptr, device));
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

// Records one workgroup over 256 bytes of mapped memory. Nothing here is ever destroyed.
extern "C" void record(VkPhysicalDevice gpu, const uint32_t* code, size_t code_size) {
  create_device(gpu, &recorded.device);
  const VkDevice device = recorded.device;
  vkGetDeviceQueue(device, 0, 0, &recorded.queue);
  const VkBuffer buffer = host_buffer(gpu, device);

  constexpr auto storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  constexpr auto compute = VK_SHADER_STAGE_COMPUTE_BIT;
  const VkDescriptorSetLayoutBinding bindings[] = {{0, storage, 1, compute},
                                                   {1, storage, 1, compute}};
  const VkDescriptorSetLayoutCreateInfo set_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2, bindings};
  VkDescriptorSetLayout set_layout;
  CHECK(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               nullptr, 0, 1, &set_layout};
  VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
  CHECK(vkCreatePipelineLayout(device, &layout_info, nullptr, &info.layout));
  info.stage = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, compute, {}, "main"};
  const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code_size, code};
  CHECK(vkCreateShaderModule(device, &module, nullptr, &info.stage.module));
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, {}, 1, &info, nullptr, &pipeline));

  const VkDescriptorPoolSize two{storage, 2};
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &two};
  VkDescriptorSetAllocateInfo sets{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, {}, 1, &set_layout};
  CHECK(vkCreateDescriptorPool(device, &pool, nullptr, &sets.descriptorPool));
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &sets, &set));
  const VkDescriptorBufferInfo ranges[] = {{buffer, 0, bytes}, {buffer, bytes, bytes}};
  const VkWriteDescriptorSet write{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 2, storage, nullptr, ranges};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);

  const VkCommandPoolCreateInfo family{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO};
  one.commandBufferCount = 1;
  CHECK(vkCreateCommandPool(device, &family, nullptr, &one.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &one, &recorded.commands));
  const VkCommandBuffer commands = recorded.commands;
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout, 0, 1, &set, 0,
                          nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, nullptr, 0, nullptr);
  CHECK(vkEndCommandBuffer(commands));
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  CHECK(vkCreateFence(device, &fence, nullptr, &recorded.fence));
}

extern "C" void submit(const char* source, char* result) {
  std::memcpy(recorded.mapped, source, bytes);
  VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO};
  info.commandBufferCount = 1;
  info.pCommandBuffers = &recorded.commands;
  CHECK(vkQueueSubmit(recorded.queue, 1, &info, recorded.fence));
  CHECK(vkWaitForFences(recorded.device, 1, &recorded.fence, VK_TRUE, UINT64_MAX));
  CHECK(vkResetFences(recorded.device, 1, &recorded.fence));
  std::memcpy(result, recorded.mapped + bytes, bytes);
}
