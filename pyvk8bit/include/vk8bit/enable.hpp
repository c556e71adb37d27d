// Merges features into a host's VkDeviceCreateInfo without writing to the host's memory.
#pragma once

#include <cstdio>
#include <vector>

#include "chain.hpp"
#include "query.hpp"

namespace vk8 {

enum class Refusal {
  none,
  unsupported,     // The GPU lacks a feature that is wanted, or that the host set: see missing().
  invalid_chain,   // The host's create-info already breaks a rule.
  unknown_struct,  // A struct of unknown size stands before one that must change.
};

// Owns the merged create-info. It shares the rest with the host's, so keep both alive until
// vkCreateDevice returns.
class Enable {
 public:
  static constexpr size_t max_chain = detail::max_chain;

  Enable(const Support& support, Features wanted, const VkDeviceCreateInfo& host)
      : info_(host), missing_(wanted & ~support.supported) {
    Chain chain;
    if (read_chain(chain) && check_chain(chain, support) && check_support(chain, support) &&
        merge(chain, wanted)) {
      add_extensions(support.api_version, wanted);
    }
  }
  Enable(const Enable&) = delete;
  Enable& operator=(const Enable&) = delete;
  Enable(Enable&&) = default;
  Enable& operator=(Enable&&) = default;

  explicit operator bool() const { return refusal_ == Refusal::none; }
  const VkDeviceCreateInfo* create_info() const& { return *this ? &info_ : nullptr; }
  const VkDeviceCreateInfo* create_info() const&& = delete;  // It would dangle.
  Refusal refusal() const { return refusal_; }
  Features missing() const { return missing_; }
  const char* message() const { return message_; }  // The cause and the remedy, or "".

 private:
  using Chain = std::vector<const void*>;
  static constexpr VkStructureType vulkan12 = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;

  // The index of the first node of that type, or chain.size().
  static size_t find(const Chain& chain, uint32_t type) {
    size_t at = 0;
    while (at < chain.size() && detail::type_of(chain[at]) != type) ++at;
    return at;
  }
  static bool has(const Chain& chain, uint32_t type) { return find(chain, type) < chain.size(); }

  void say(const char* text) {
    const size_t used = std::strlen(message_);
    std::snprintf(message_ + used, sizeof message_ - used, "%s", text);
  }
  void say(uint32_t number) {
    char digits[16];
    std::snprintf(digits, sizeof digits, "%u", static_cast<unsigned>(number));
    say(digits);
  }
  template <class... Parts>
  bool refuse(Refusal refusal, Parts... parts) {
    refusal_ = refusal;
    (say(parts), ...);
    return false;
  }

  bool read_chain(Chain& chain) {
    if (detail::type_of(&info_) != VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO) {
      return refuse(Refusal::invalid_chain, "The create-info has sType ", detail::type_of(&info_),
                    ". Pass a VkDeviceCreateInfo whose sType is "
                    "VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO (VUID-VkDeviceCreateInfo-sType-sType).");
    }
    for (const void* node = info_.pNext; node; node = detail::next_of(node)) {
      for (const void* earlier : chain) {
        if (earlier != node) continue;
        return refuse(Refusal::invalid_chain, "The pNext chain has a cycle at sType ",
                      detail::type_of(node),
                      ". End it with a null pNext (VUID-VkDeviceCreateInfo-pNext-pNext).");
      }
      if (chain.size() == max_chain) {
        return refuse(Refusal::invalid_chain, "The pNext chain has more than ",
                      static_cast<uint32_t>(max_chain), " structs. End it with a null pNext.");
      }
      chain.push_back(node);
    }
    return true;
  }

  bool check_chain(const Chain& chain, const Support& support) {
    for (size_t at = 0; at < chain.size(); ++at) {
      const uint32_t type = detail::type_of(chain[at]);
      const detail::ChainStruct* known = detail::find_struct(type);
      if (!known) continue;  // It may be one that is allowed to repeat.
      if (!known->repeats && find(chain, type) != at) {
        return refuse(Refusal::invalid_chain, "The pNext chain has sType ", type,
                      " twice. Merge the two structs (VUID-VkDeviceCreateInfo-sType-unique).");
      }
      if (known->absorbed_by && has(chain, known->absorbed_by)) {
        // The aggregates of Vulkan 1.1 to 1.4 have the sTypes 49, 51, 53 and 55.
        const uint32_t minor = (known->absorbed_by - 47u) / 2;
        const char* const rules[] = {"02829", "02830", "06532", "10360"};
        return refuse(
            Refusal::invalid_chain, "The pNext chain has sType ", type,
            " beside VkPhysicalDeviceVulkan1", minor,
            "Features. Move its flags there and remove it (VUID-VkDeviceCreateInfo-pNext-",
            minor <= 4 ? rules[minor - 1] : "pNext", ").");
      }
    }
    if (info_.pEnabledFeatures && has(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
      return refuse(Refusal::invalid_chain,
                    "The create-info has both pEnabledFeatures and VkPhysicalDeviceFeatures2. Set "
                    "pEnabledFeatures to null (VUID-VkDeviceCreateInfo-pNext-00373).");
    }
    if (support.api_version && support.api_version < VK_API_VERSION_1_2 && has(chain, vulkan12)) {
      return refuse(Refusal::invalid_chain,
                    "The pNext chain has VkPhysicalDeviceVulkan12Features, but the instance or the "
                    "GPU is older than Vulkan 1.2. Ask for 1.2 or remove the struct "
                    "(VUID-VkDeviceCreateInfo-pNext-pNext).");
    }
    return true;
  }

  static Features set_by_host(const Chain& chain) {
    Features found = 0;
    for (const void* node : chain) {
      for (const detail::Home& home : detail::homes) {
        const uint32_t type = detail::type_of(node);
        if (type != home.type && type != vulkan12) continue;
        found |= detail::flags_in(node, type == vulkan12 ? vulkan12 : home.type, home.features);
      }
    }
    return found;
  }

  bool check_support(const Chain& chain, const Support& support) {
    const Features theirs = set_by_host(chain) & ~support.supported & ~support.unknown;
    missing_ |= theirs;
    if (!missing_) return true;
    if (missing_ & ~all_features) {
      return refuse(Refusal::unsupported, "The wanted set has bits that are no vk8 feature.");
    }
    const bool unknown = (missing_ & support.unknown) != 0;
    say(unknown ? "The instance cannot be asked about " : "The GPU lacks ");
    for (Features rest = missing_; rest; rest &= rest - 1) {
      say(rest == missing_ ? "" : ", ");
      say(name(rest));
    }
    return refuse(
        Refusal::unsupported,
        theirs     ? ". The create-info itself asks for it: clear the flag, or choose another GPU."
        : !unknown ? ". Choose another GPU, or do without."
        : support.result != VK_SUCCESS
            ? ". The query failed: see Support::result."
            : ". Enable VK_KHR_get_physical_device_properties2 on it, or Vulkan 1.1.");
  }

  // A zeroed node that lives, at a fixed address, as long as this object.
  void* allocate(size_t size) { return nodes_.emplace_back((size + 7) / 8).data(); }

  bool merge(const Chain& chain, Features wanted) {
    const bool aggregated = has(chain, vulkan12);
    const auto holder = [&](const detail::Home& home) { return aggregated ? vulkan12 : home.type; };

    size_t must_copy = 0;
    for (const detail::Home& home : detail::homes) {
      const Features ours = wanted & home.features;
      const size_t at = find(chain, holder(home));
      if (at < chain.size() && detail::flags_in(chain[at], holder(home), ours) != ours &&
          at >= must_copy) {
        must_copy = at + 1;
      }
    }
    size_t can_copy = 0;
    while (can_copy < chain.size() && detail::find_struct(detail::type_of(chain[can_copy]))) {
      ++can_copy;
    }
    if (must_copy > can_copy) {
      return refuse(Refusal::unknown_struct, "The struct with sType ",
                    detail::type_of(chain[must_copy - 1]), " must change, but sType ",
                    detail::type_of(chain[can_copy]),
                    " stands before it and has no known size, so the chain cannot be copied. Move "
                    "unknown structs to the end of the chain, or set the wanted flags yourself.");
    }
    // The loader briefly rewrites the pNext that leads to a device group, so that one must be ours.
    const size_t group = find(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    const bool copy_to_group = group < chain.size() && group > must_copy && group <= can_copy;
    const size_t copies = copy_to_group ? group : must_copy;

    void* previous = &info_;
    for (size_t at = 0; at < copies; ++at) {
      const size_t size = detail::find_struct(detail::type_of(chain[at]))->size();
      void* const copy = std::memcpy(allocate(size), chain[at], size);
      detail::write(previous, detail::next_offset, copy);
      previous = copy;
    }
    for (const detail::Home& home : detail::homes) {
      const Features ours = wanted & home.features;
      const size_t at = find(chain, holder(home));
      if (at < copies) {
        detail::set_flags(nodes_[at].data(), holder(home), ours);
      } else if (ours && at == chain.size()) {
        void* const node = allocate(home.size);
        detail::write(node, 0, home.type);
        detail::write(node, detail::next_offset, info_.pNext);
        detail::set_flags(node, home.type, ours);
        info_.pNext = node;
      }
    }
    return true;
  }

  void add_extensions(uint32_t api_version, Features wanted) {
    if (api_version >= VK_API_VERSION_1_2) return;
    for (const detail::Home& home : detail::homes) {
      if (wanted & home.features) add_extension(home.extension);
    }
    if (api_version < VK_API_VERSION_1_1 && (wanted & all_storage)) {
      add_extension("VK_KHR_storage_buffer_storage_class");
    }
  }

  void add_extension(const char* extension) {
    const char* const* names = info_.ppEnabledExtensionNames;
    if (detail::lists(info_.enabledExtensionCount, names, extension)) return;
    if (extensions_.empty()) extensions_.assign(names, names + info_.enabledExtensionCount);
    extensions_.push_back(extension);
    info_.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
    info_.ppEnabledExtensionNames = extensions_.data();
  }

  VkDeviceCreateInfo info_;
  Features missing_;
  Refusal refusal_ = Refusal::none;
  std::vector<std::vector<uint64_t>> nodes_;  // The copies first, in the chain's order.
  std::vector<const char*> extensions_;
  char message_[320] = "";
};

}  // namespace vk8
