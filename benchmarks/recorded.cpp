// One dispatch, recorded once with plain Vulkan calls. recorded.py describes the arguments.
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) ((call) == VK_SUCCESS ? void() : std::abort())

struct Bytes {
  const void* data;
  size_t size;
};

struct Dispatch {
  VkPhysicalDevice gpu;
  VkDevice device;
  Bytes code, push, constants;
  const Bytes* buffers;
  uint32_t buffer_count, family, groups[3], timed;
};

// Makes the objects, and destroys them.
class Recorded {
 public:
  explicit Recorded(const Dispatch& dispatch) : gpu_(dispatch.gpu), device_(dispatch.device) {
    vkGetDeviceQueue(device_, dispatch.family, 0, &queue_);
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(device_, &fence, nullptr, &fence_));
    const VkQueryPoolCreateInfo two{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                    VK_QUERY_TYPE_TIMESTAMP, 2};
    CHECK(vkCreateQueryPool(device_, &two, nullptr, &stamps_));
    begin(dispatch.family);
    std::vector<VkDescriptorBufferInfo> ranges;
    for (uint32_t at = 0; at < dispatch.buffer_count; ++at) {
      ranges.push_back({upload(dispatch.buffers[at], dispatch.timed), 0, VK_WHOLE_SIZE});
    }
    make_pipeline(dispatch);
    bind(ranges);
    if (const Bytes& push = dispatch.push; push.size) {
      vkCmdPushConstants(commands_, layout_, compute, 0, push.size, push.data);
    }
    if (dispatch.timed) {
      vkCmdResetQueryPool(commands_, stamps_, 0, 2);
      barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
      vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_, 0);
    }
    vkCmdDispatch(commands_, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
    if (dispatch.timed) {
      vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_, 1);
    }
    barrier(VK_PIPELINE_STAGE_HOST_BIT);
    CHECK(vkEndCommandBuffer(commands_));
  }

  ~Recorded() {
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyPipeline(device_, pipeline_, nullptr);
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyDescriptorSetLayout(device_, set_layout_, nullptr);
    vkDestroyQueryPool(device_, stamps_, nullptr);
    vkDestroyFence(device_, fence_, nullptr);
    for (VkBuffer each : buffers_) vkDestroyBuffer(device_, each, nullptr);
    for (VkDeviceMemory each : memories_) vkFreeMemory(device_, each, nullptr);
  }

  void submit() {
    VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands_;
    CHECK(vkQueueSubmit(queue_, 1, &info, fence_));
    CHECK(vkWaitForFences(device_, 1, &fence_, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device_, 1, &fence_));
  }

  double seconds() const {
    uint64_t ticks[2];
    CHECK(vkGetQueryPoolResults(device_, stamps_, 0, 2, sizeof ticks, ticks, sizeof *ticks,
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpu_, &properties);
    return 1e-9 * properties.limits.timestampPeriod * double(ticks[1] - ticks[0]);
  }

  std::vector<void*> mapped;  // By binding.

 private:
  static constexpr auto storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  static constexpr auto compute = VK_SHADER_STAGE_COMPUTE_BIT;

  void begin(uint32_t family) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                       family};
    CHECK(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                          command_pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    CHECK(vkAllocateCommandBuffers(device_, &one, &commands_));
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands_, &info));
  }

  VkBuffer make_buffer(VkDeviceSize size, VkMemoryPropertyFlags wanted) {
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                                  VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(device_, &info, nullptr, &buffers_.emplace_back()));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device_, buffers_.back(), &needs);
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(gpu_, &offered);
    VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
    for (uint32_t& type = allocation.memoryTypeIndex;
         ~offered.memoryTypes[type].propertyFlags & wanted || ~needs.memoryTypeBits >> type & 1;) {
      if (++type == offered.memoryTypeCount) std::abort();
    }
    CHECK(vkAllocateMemory(device_, &allocation, nullptr, &memories_.emplace_back()));
    CHECK(vkBindBufferMemory(device_, buffers_.back(), memories_.back(), 0));
    return buffers_.back();
  }

  // A timed kernel works in the GPU's own memory, and each submission starts from the same data.
  VkBuffer upload(const Bytes& bytes, bool to_device) {
    const VkBufferCopy whole{0, 0, (bytes.size + 3) / 4 * 4};
    const VkBuffer host = make_buffer(
        whole.size, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    CHECK(vkMapMemory(device_, memories_.back(), 0, VK_WHOLE_SIZE, 0, &mapped.emplace_back()));
    std::memcpy(mapped.back(), bytes.data, bytes.size);
    if (!to_device) return host;
    const VkBuffer local = make_buffer(whole.size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    vkCmdCopyBuffer(commands_, host, local, 1, &whole);
    return local;
  }

  void make_pipeline(const Dispatch& dispatch) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (uint32_t at = 0; at < dispatch.buffer_count; ++at) {
      bindings.push_back({at, storage, 1, compute});
    }
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              nullptr, 0, dispatch.buffer_count, bindings.data()};
    CHECK(vkCreateDescriptorSetLayout(device_, &set, nullptr, &set_layout_));
    const VkPushConstantRange push{compute, 0, 128};
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_, 1, &push};
    CHECK(vkCreatePipelineLayout(device_, &layout, nullptr, &layout_));

    std::vector<VkSpecializationMapEntry> entries;
    for (uint32_t id = 0; id < dispatch.constants.size / 4; ++id)
      entries.push_back({id, 4 * id, 4});
    const VkSpecializationInfo constants{uint32_t(entries.size()), entries.data(),
                                         dispatch.constants.size, dispatch.constants.data};
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
    info.layout = layout_;
    info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  nullptr,
                  0,
                  compute,
                  {},
                  "main",
                  &constants};
    const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          dispatch.code.size,
                                          static_cast<const uint32_t*>(dispatch.code.data)};
    CHECK(vkCreateShaderModule(device_, &module, nullptr, &info.stage.module));
    CHECK(vkCreateComputePipelines(device_, {}, 1, &info, nullptr, &pipeline_));
    vkDestroyShaderModule(device_, info.stage.module, nullptr);
  }

  void bind(const std::vector<VkDescriptorBufferInfo>& ranges) {
    const VkDescriptorPoolSize all{storage, uint32_t(ranges.size())};
    const VkDescriptorPoolCreateInfo pool{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &all};
    CHECK(vkCreateDescriptorPool(device_, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo sets{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           descriptor_pool_, 1, &set_layout_};
    VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET};
    CHECK(vkAllocateDescriptorSets(device_, &sets, &write.dstSet));
    write.descriptorCount = all.descriptorCount;
    write.descriptorType = storage;
    write.pBufferInfo = ranges.data();
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &write.dstSet,
                            0, nullptr);
  }

  void barrier(VkPipelineStageFlags before) {
    const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, before, 0, 1, &all, 0,
                         nullptr, 0, nullptr);
  }

  VkPhysicalDevice gpu_;
  VkDevice device_;
  VkQueue queue_;
  VkFence fence_;
  VkQueryPool stamps_;
  VkCommandPool command_pool_;
  VkCommandBuffer commands_;
  VkDescriptorPool descriptor_pool_;
  VkDescriptorSetLayout set_layout_;
  VkPipelineLayout layout_;
  VkPipeline pipeline_;
  std::vector<VkBuffer> buffers_;
  std::vector<VkDeviceMemory> memories_;
};

extern "C" Recorded* record(const Dispatch* dispatch) { return new Recorded(*dispatch); }

extern "C" void destroy(Recorded* recorded) { delete recorded; }

extern "C" double gpu_seconds(Recorded* recorded) {
  recorded->submit();
  return recorded->seconds();
}

extern "C" void round_trip(Recorded* recorded, const void* source, void* result, size_t size) {
  std::memcpy(recorded->mapped[0], source, size);
  recorded->submit();
  std::memcpy(result, recorded->mapped[1], size);
}
