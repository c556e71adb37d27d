// A compute pipeline with its descriptor sets.
#pragma once

#include <list>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "calls.hpp"

namespace core {

// What Python worked out from a shader, and checked against the device.
struct Program {
  using Binding = std::tuple<uint32_t, uint32_t, bool, uint32_t>;  // Set, binding, uniform, count.

  std::string code;
  std::string entry;
  std::vector<Binding> bindings;
  uint32_t push_size;
  std::map<uint32_t, std::string> constants;  // Their bytes, by SpecId.
};

// Hold a Creation while one is made or destroyed.
class Pipeline {
 public:
  Pipeline(const Calls& calls, const Program& program);

  // `ranges` has one entry for each descriptor, in the order of the program's bindings.
  void record(VkCommandBuffer commands, const std::vector<VkDescriptorBufferInfo>& ranges,
              const std::string& push) const;

 private:
  void create_layout(const Program& program);
  void create_pipeline(const Program& program);

  const Calls& vk;
  std::list<Owned<VkDescriptorSetLayout>> set_layouts_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkDescriptorPool> pool_;
  Owned<VkPipeline> pipeline_;
  std::vector<VkDescriptorSet> sets_;
  std::vector<VkWriteDescriptorSet> writes_;
};

}  // namespace core
