#include "runner.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

namespace core {
namespace {

constexpr VkDeviceSize kept_memory = 1 << 30;
constexpr VkDeviceSize alignment = 256;  // The most that any GPU may ask of a descriptor's offset.
constexpr VkDeviceSize min_chunk = 2 << 20;
constexpr VkDeviceSize max_chunks = 16;
constexpr auto poll_time = std::chrono::microseconds(200);

VkDeviceSize round_up(VkDeviceSize size, VkDeviceSize unit) {
  return (size + unit - 1) / unit * unit;
}

void refuse_overlapping_outputs(const std::vector<HostBuffer>& buffers) {
  std::vector<std::pair<uintptr_t, size_t>> outputs;
  for (const HostBuffer& buffer : buffers) {
    if (buffer.written && buffer.size) {
      outputs.emplace_back(reinterpret_cast<uintptr_t>(buffer.data), buffer.size);
    }
  }
  std::sort(outputs.begin(), outputs.end());
  for (size_t i = 1; i < outputs.size(); ++i) {
    if (outputs[i - 1].first + outputs[i - 1].second > outputs[i].first) {
      throw BadArgument{
          "Two buffers that the shader writes share memory, so one result would overwrite the "
          "other. Pass a copy for one of them."};
    }
  }
}

}  // namespace

Runner::Runner(const Gpu& gpu, const vk8::Created& created, PFN_vkGetDeviceProcAddr get_proc)
    : vk{created.device, get_proc},
      queue_(created.queue),
      staged_(gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU &&
              gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU),
      allocation_limits_(gpu.allocation_limits()),
      pool_(vk.device, vk.vkDestroyCommandPool) {
  INSTANCE_CALL(gpu.instance, vkGetPhysicalDeviceMemoryProperties)(gpu.handle, &memory_types_);
  const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                     created.queue_family};
  CREATE(pool_, vkCreateCommandPool, info);
}

void Runner::run(const Dispatch& dispatch) {
  refuse_overlapping_outputs(dispatch.buffers);
  try {
    if (!is_recorded(dispatch)) record(dispatch);
    execute(dispatch.buffers);
  } catch (const CallFailed&) {
    vk.vkQueueWaitIdle(queue_);  // Earlier steps may still be in flight.
    release_memory();
    throw;
  }
  if (host_->size > kept_memory) release_memory();
}

bool Runner::is_recorded(const Dispatch& dispatch) const {
  const auto alike = [](const HostBuffer& a, const HostBuffer& b) { return a.range == b.range; };
  return dispatch.program == recorded_.program && dispatch.groups == recorded_.groups &&
         dispatch.push == recorded_.push &&
         std::equal(dispatch.buffers.begin(), dispatch.buffers.end(), recorded_.buffers.begin(),
                    recorded_.buffers.end(), alike);
}

void Runner::release_memory() {
  recorded_ = {};
  host_.reset();
  device_.reset();
}

// Python decides which programs to keep. A pipeline lasts until the next is made after that.
const Pipeline& Runner::pipeline_for(const std::shared_ptr<const Program>& program) {
  if (const auto found = pipelines_.find(program); found != pipelines_.end()) return found->second;
  const Creation lock;
  const Pipeline& made = pipelines_.try_emplace(program, vk, *program).first->second;
  for (auto each = pipelines_.begin(); each != pipelines_.end();) {
    each = each->first.expired() ? pipelines_.erase(each) : std::next(each);
  }
  return made;
}

// Returns the part that the shader writes, which ends where the whole does.
Runner::Span Runner::place(const std::vector<HostBuffer>& buffers) {
  offsets_.resize(buffers.size());
  Span span;
  for (const bool written : {false, true}) {
    span.begin = span.end;
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (buffers[i].written != written) continue;
      offsets_[i] = span.end;
      span.end += round_up(buffers[i].range, alignment);
    }
  }
  return span;
}

void Runner::reserve(VkDeviceSize size) {
  if (host_ && host_->size >= size) return;
  VkDeviceSize rounded = round_up(size + 1, 64 << 10);
  for (const auto& [name, most] : allocation_limits_) {
    if (most && size > most) throw TooLarge{name, size, most};
    if (most) rounded = std::min(rounded, most);
  }
  size = rounded;
  release_memory();  // First, so that the old and the new never exist together.
  if (staged_) device_.emplace(vk, memory_types_, Arena::Place::device, size);
  host_.emplace(vk, memory_types_, Arena::Place::host, size);
}

void Runner::plan_steps(Span written) {
  const VkDeviceSize total = written.end;
  const VkDeviceSize chunk =
      staged_ ? std::max(min_chunk, round_up(total / max_chunks, alignment)) : total;
  steps_.clear();
  VkDeviceSize at = 0;
  for (; total - at > chunk; at += chunk) steps_.push_back({{at, at + chunk}});
  steps_.push_back({{at, total}, {}, true});
  for (at = written.begin; at < total; at += chunk) {
    if (at > written.begin) steps_.emplace_back();
    steps_.back().download = {at, std::min(at + chunk, total)};
  }

  while (commands_.size() < steps_.size()) {
    auto fence = std::make_unique<Owned<VkFence>>(vk.device, vk.vkDestroyFence);
    CREATE(*fence, vkCreateFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           pool_.handle, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands;
    CHECKED(vkAllocateCommandBuffers, vk.device, &info, &commands);
    fences_.push_back(std::move(fence));
    commands_.push_back(commands);
  }
}

void Runner::record(const Dispatch& dispatch) {
  recorded_ = {};
  CHECKED(vkResetCommandPool, vk.device, pool_.handle, 0);
  const Span written = place(dispatch.buffers);
  reserve(written.end);
  const Pipeline& pipeline = pipeline_for(dispatch.program);
  plan_steps(written);
  const VkBuffer staging = host_->buffer(), seen = staged_ ? device_->buffer() : staging;
  std::vector<VkDescriptorBufferInfo> ranges;
  for (size_t i = 0; i < offsets_.size(); ++i) {
    ranges.push_back({seen, offsets_[i], dispatch.buffers[i].range});
  }

  constexpr VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkPipelineStageFlags shader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const VkCommandBuffer commands = commands_[i];
    const auto barrier = [&](VkPipelineStageFlags from, VkPipelineStageFlags to) {
      const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   VK_ACCESS_MEMORY_WRITE_BIT,
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
      vk.vkCmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
    };
    const auto send = [&](VkBuffer from, VkBuffer to, Span span) {
      const VkBufferCopy region{span.begin, span.begin, span.end - span.begin};
      if (staged_ && !span.empty()) vk.vkCmdCopyBuffer(commands, from, to, 1, &region);
    };
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECKED(vkBeginCommandBuffer, commands, &begin);
    send(staging, seen, step.upload);
    if (step.dispatches) {
      if (staged_) barrier(transfer, shader);
      pipeline.record(commands, ranges, dispatch.push);
      vk.vkCmdDispatch(commands, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
      if (staged_) barrier(shader, transfer);
    }
    send(seen, staging, step.download);
    if (!step.download.empty()) barrier(staged_ ? transfer : shader, VK_PIPELINE_STAGE_HOST_BIT);
    CHECKED(vkEndCommandBuffer, commands);
  }
  recorded_ = dispatch;
}

void Runner::execute(const std::vector<HostBuffer>& buffers) {
  // The padding must not show an earlier call's bytes.
  for (size_t i = 0; i < buffers.size(); ++i) {
    const VkDeviceSize padding = round_up(buffers[i].range, alignment) - buffers[i].size;
    std::memset(host_->mapped + offsets_[i] + buffers[i].size, 0, padding);
  }
  const auto awaited = [](const Step& step) { return step.dispatches || !step.download.empty(); };
  for (size_t i = 0; i < steps_.size(); ++i) {
    copy(buffers, steps_[i].upload, true);
    const VkFence fence = awaited(steps_[i]) ? fences_[i]->handle : VK_NULL_HANDLE;
    if (fence) CHECKED(vkResetFences, vk.device, 1, &fence);
    VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    submit.commandBufferCount = 1;
    submit.pCommandBuffers = &commands_[i];
    CHECKED(vkQueueSubmit, queue_, 1, &submit, fence);
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!awaited(steps_[i])) continue;
    wait(fences_[i]->handle);
    copy(buffers, steps_[i].download, false);
  }
}

// Waking a thread takes longer than a small dispatch does. A software driver needs the core itself.
void Runner::wait(VkFence fence) const {
  const auto bedtime = std::chrono::steady_clock::now() + poll_time;
  while (staged_ && vk.vkGetFenceStatus(vk.device, fence) == VK_NOT_READY &&
         std::chrono::steady_clock::now() < bedtime) {
  }
  CHECKED(vkWaitForFences, vk.device, 1, &fence, VK_TRUE, UINT64_MAX);
}

void Runner::copy(const std::vector<HostBuffer>& buffers, Span span, bool to_arena) {
  if (span.empty()) return;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Span part{std::max(span.begin, offsets_[i]),
                    std::min(span.end, offsets_[i] + buffers[i].size)};
    if (part.empty()) continue;
    char* const ours = host_->mapped + part.begin;
    char* const theirs = buffers[i].data + (part.begin - offsets_[i]);
    copier_.add(to_arena ? ours : theirs, to_arena ? theirs : ours, part.end - part.begin);
  }
  copier_.finish();
}

}  // namespace core
