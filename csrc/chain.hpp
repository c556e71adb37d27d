// A pNext chain of structs that hold only 32-bit members, as feature structs do.
#pragma once

#include <map>
#include <vector>
#include <vk8bit.hpp>

namespace core {

// sType to members. The key 0 stands for VkPhysicalDeviceFeatures, which has no sType.
using Structs = std::map<uint32_t, std::vector<uint32_t>>;

class Chain {
 public:
  explicit Chain(const Structs& structs) : structs_(structs) {
    for (const auto& [type, members] : structs) {
      if (type == 0) {
        if (members.size() * 4 == sizeof core) std::memcpy(&core, members.data(), sizeof core);
        continue;
      }
      std::vector<uint64_t>& node = nodes_[type];
      node.resize((header + members.size() * 4 + 7) / 8);
      vk8::detail::write(node.data(), 0, type);
      vk8::detail::write(node.data(), vk8::detail::next_offset, head);
      std::memcpy(payload(type), members.data(), members.size() * 4);
      head = node.data();
    }
  }
  Chain(const Chain&) = delete;

  // The members as they are now, after a driver has filled them in.
  const Structs& read() {
    for (auto& [type, members] : structs_) {
      if (type == 0) members.resize(sizeof core / 4);
      std::memcpy(members.data(), type ? payload(type) : &core, members.size() * 4);
    }
    return structs_;
  }

  VkPhysicalDeviceFeatures core{};
  void* head = nullptr;

 private:
  static constexpr size_t header = sizeof(VkBaseInStructure);
  void* payload(uint32_t type) { return reinterpret_cast<char*>(nodes_[type].data()) + header; }

  Structs structs_;
  std::map<uint32_t, std::vector<uint64_t>> nodes_;
};

}  // namespace core
