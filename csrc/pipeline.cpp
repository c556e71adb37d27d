#include "pipeline.hpp"

#include <cstring>

namespace core {
namespace {

constexpr VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;

VkDescriptorType descriptor_type(bool uniform) {
  return uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

}  // namespace

Pipeline::Pipeline(const Calls& calls, const Program& program)
    : vk(calls),
      layout_(vk.device, vk.vkDestroyPipelineLayout),
      pool_(vk.device, vk.vkDestroyDescriptorPool),
      pipeline_(vk.device, vk.vkDestroyPipeline) {
  create_layout(program);
  create_pipeline(program);
}

void Pipeline::create_layout(const Program& program) {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> by_set;  // A gap gets an empty set.
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto& [set, binding, uniform, count] : program.bindings) {
    if (set >= by_set.size()) by_set.resize(set + 1);
    by_set[set].push_back({binding, descriptor_type(uniform), count, stage});
    sizes.push_back({descriptor_type(uniform), count});
  }
  std::vector<VkDescriptorSetLayout> layouts;
  for (const auto& bindings : by_set) {
    const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               nullptr, 0, static_cast<uint32_t>(bindings.size()),
                                               bindings.data()};
    auto& layout = set_layouts_.emplace_back(vk.device, vk.vkDestroyDescriptorSetLayout);
    CREATE(layout, vkCreateDescriptorSetLayout, info);
    layouts.push_back(layout.handle);
  }
  const auto set_count = static_cast<uint32_t>(layouts.size());
  const VkPushConstantRange push{stage, 0, program.push_size};
  VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  info.setLayoutCount = set_count;
  info.pSetLayouts = layouts.data();
  info.pushConstantRangeCount = program.push_size ? 1 : 0;
  info.pPushConstantRanges = &push;
  CREATE(layout_, vkCreatePipelineLayout, info);
  if (layouts.empty()) return;

  VkDescriptorPoolCreateInfo pool{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO};
  pool.maxSets = set_count;
  pool.poolSizeCount = static_cast<uint32_t>(sizes.size());
  pool.pPoolSizes = sizes.data();
  CREATE(pool_, vkCreateDescriptorPool, pool);
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               nullptr, pool_.handle, set_count, layouts.data()};
  sets_.resize(set_count);
  CHECKED(vkAllocateDescriptorSets, vk.device, &allocation, sets_.data());
  for (const auto& [set, binding, uniform, count] : program.bindings) {
    writes_.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, sets_[set], binding, 0,
                       count, descriptor_type(uniform)});
  }
}

void Pipeline::create_pipeline(const Program& program) {
  std::vector<VkSpecializationMapEntry> entries;
  std::string data;
  for (const auto& [id, bytes] : program.constants) {
    entries.push_back({id, static_cast<uint32_t>(data.size()), bytes.size()});
    data += bytes + std::string(8 - bytes.size(), '\0');
  }
  const VkSpecializationInfo constants{static_cast<uint32_t>(entries.size()), entries.data(),
                                       data.size(), data.data()};
  std::vector<uint32_t> words(program.code.size() / 4);
  std::memcpy(words.data(), program.code.data(), words.size() * 4);
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                      words.size() * 4, words.data()};

  Owned<VkShaderModule> module(vk.device, vk.vkDestroyShaderModule);
  CREATE(module, vkCreateShaderModule, code);
  VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
  info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  info.stage.stage = stage;
  info.stage.module = module.handle;
  info.stage.pName = program.entry.c_str();
  info.stage.pSpecializationInfo = entries.empty() ? nullptr : &constants;
  info.layout = layout_.handle;
  CHECKED(vkCreateComputePipelines, vk.device, VK_NULL_HANDLE, 1, &info, nullptr,
          &pipeline_.handle);
}

void Pipeline::record(VkCommandBuffer commands, const std::vector<VkDescriptorBufferInfo>& ranges,
                      const std::string& push) const {
  constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
  vk.vkCmdBindPipeline(commands, compute, pipeline_.handle);
  if (!sets_.empty()) {
    std::vector<VkWriteDescriptorSet> writes = writes_;
    const VkDescriptorBufferInfo* next = ranges.data();
    for (VkWriteDescriptorSet& write : writes) {
      write.pBufferInfo = next;
      next += write.descriptorCount;
    }
    vk.vkUpdateDescriptorSets(vk.device, static_cast<uint32_t>(writes.size()), writes.data(), 0,
                              nullptr);
    vk.vkCmdBindDescriptorSets(commands, compute, layout_.handle, 0,
                               static_cast<uint32_t>(sets_.size()), sets_.data(), 0, nullptr);
  }
  if (!push.empty()) {
    vk.vkCmdPushConstants(commands, layout_.handle, stage, 0, static_cast<uint32_t>(push.size()),
                          push.data());
  }
}

}  // namespace core
