// One blocking compute dispatch over host buffers.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "arena.hpp"
#include "copier.hpp"
#include "gpu.hpp"
#include "pipeline.hpp"

namespace core {

struct HostBuffer {
  char* data;
  size_t size;
  VkDeviceSize range;  // What the shader sees: `size`, and perhaps some zeros.
  bool written;
};

struct Dispatch {
  std::shared_ptr<const Program> program;
  std::vector<HostBuffer> buffers;  // One for each descriptor.
  std::array<uint32_t, 3> groups;
  std::string push;
};

// Buffers are laid out in one arena, those that the shader writes last. A GPU that shares the
// host's memory uses that arena directly. Any other gets a copy, sent in chunks so that the host's
// copying overlaps the bus's. Not thread-safe: the device's queue lock covers it.
class Runner {
 public:
  Runner(const Gpu& gpu, const vk8::Created& created, PFN_vkGetDeviceProcAddr get_proc);
  void run(const Dispatch& dispatch);

 private:
  struct Span {
    VkDeviceSize begin = 0, end = 0;
    bool empty() const { return begin >= end; }
  };
  // One submission: the host fills `upload` before it, and reads `download` after it.
  struct Step {
    Span upload, download;
    bool dispatches = false;
  };

  bool is_recorded(const Dispatch& dispatch) const;
  const Pipeline& pipeline_for(const std::shared_ptr<const Program>& program);
  Span place(const std::vector<HostBuffer>& buffers);
  void reserve(VkDeviceSize size);
  void plan_steps(Span written);
  void record(const Dispatch& dispatch);
  void execute(const std::vector<HostBuffer>& buffers);
  void wait(VkFence fence) const;
  void copy(const std::vector<HostBuffer>& buffers, Span span, bool to_arena);
  void release_memory();

  const Calls vk;
  const VkQueue queue_;
  const bool staged_;
  VkPhysicalDeviceMemoryProperties memory_types_;
  const std::map<std::string, VkDeviceSize> allocation_limits_;
  std::map<std::weak_ptr<const Program>, Pipeline, std::owner_less<>> pipelines_;
  std::optional<Arena> host_, device_;
  Owned<VkCommandPool> pool_;
  std::vector<VkCommandBuffer> commands_;  // By step, as are the fences.
  std::vector<std::unique_ptr<Owned<VkFence>>> fences_;
  Copier copier_;

  Dispatch recorded_;  // The commands are reused while a call differs only in its buffers' bytes.
  std::vector<VkDeviceSize> offsets_;
  std::vector<Step> steps_;
};

}  // namespace core
