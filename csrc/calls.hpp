// One device's entry points. They differ between devices, so none is cached globally.
#pragma once

#include <vulkan/vulkan_core.h>

#include "error.hpp"

namespace core {

// clang-format off
#define DEVICE_CALLS(X) \
  X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkAllocateMemory) \
  X(vkBeginCommandBuffer) X(vkBindBufferMemory) X(vkCmdBindDescriptorSets) X(vkCmdBindPipeline) \
  X(vkCmdCopyBuffer) X(vkCmdDispatch) X(vkCmdPipelineBarrier) X(vkCmdPushConstants) \
  X(vkCreateBuffer) X(vkCreateCommandPool) X(vkCreateComputePipelines) X(vkCreateDescriptorPool) \
  X(vkCreateDescriptorSetLayout) X(vkCreateFence) X(vkCreatePipelineLayout) \
  X(vkCreateShaderModule) X(vkDestroyBuffer) X(vkDestroyCommandPool) X(vkDestroyDescriptorPool) \
  X(vkDestroyDescriptorSetLayout) X(vkDestroyFence) X(vkDestroyPipeline) \
  X(vkDestroyPipelineLayout) X(vkDestroyShaderModule) X(vkEndCommandBuffer) X(vkFreeMemory) \
  X(vkGetBufferMemoryRequirements) X(vkGetFenceStatus) X(vkMapMemory) X(vkQueueSubmit) \
  X(vkQueueWaitIdle) X(vkResetCommandPool) X(vkResetFences) X(vkUpdateDescriptorSets) \
  X(vkWaitForFences)
// clang-format on

struct Calls {
  VkDevice device;
  PFN_vkGetDeviceProcAddr get_proc;
#define LOAD(name) PFN_##name name = reinterpret_cast<PFN_##name>(get_proc(device, #name));
  DEVICE_CALLS(LOAD)
#undef LOAD
};

#define CHECKED(name, ...) check(#name, vk.name(__VA_ARGS__))

// Destroys a device's child object. Vulkan's destroy calls accept null.
template <class Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);
  Owned(VkDevice device, Destroy destroy) : device_(device), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  ~Owned() { destroy_(device_, handle, nullptr); }

  // A failed call leaves its output undefined, so the handle is kept only after a success.
  template <class Create, class Info>
  void create(const char* name, Create call, const Info& info) {
    Handle made;
    check(name, call(device_, &info, nullptr, &made));
    handle = made;
  }

  Handle handle = VK_NULL_HANDLE;

 private:
  VkDevice device_;
  Destroy destroy_;
};

#define CREATE(owned, name, info) (owned).create(#name, vk.name, info)

}  // namespace core
