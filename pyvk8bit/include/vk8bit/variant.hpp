// Picks the variant of a shader that fits a device. `pyvk8bit bundle` writes the variants.
#pragma once

#include "query.hpp"

// A bundle checks this. It changes whenever the structs below do.
#define VK8BIT_BUNDLE_FORMAT 1

namespace vk8 {

template <class T>
struct Span {
  const T* data = nullptr;
  size_t count = 0;

  constexpr const T* begin() const { return data; }
  constexpr const T* end() const { return data + count; }
  constexpr size_t size() const { return count; }
  constexpr const T& operator[](size_t index) const { return data[index]; }
};

namespace detail {

enum class Test : uint8_t { at_least, at_most, has_bits, one_of };

// One way to meet a need. A clause is a run of these that ends with `end_of_clause`.
struct Condition {
  enum Kind : uint8_t { end_of_clause, version, extension, feature, limit, property } kind;
  bool expected = true;
  Test test = Test::at_least;
  uint32_t type = 0;  // The sType of the struct. VkPhysicalDeviceFeatures has 0.
  uint32_t at = 0;    // The member's offset, from after pNext.
  int64_t amount = 0;
  const char* name = nullptr;
};

// What a bundle's rows are written with.
namespace rows {
using detail::Test;
constexpr Condition end_of_clause() { return {Condition::end_of_clause}; }
constexpr Condition version(uint32_t, uint32_t minor_version) {
  return {Condition::version, true, Test::at_least, 0, 0, VK_API_VERSION_1_0 | minor_version << 12};
}
constexpr Condition extension(const char* name, bool enabled = true) {
  return {Condition::extension, enabled, Test::at_least, 0, 0, 0, name};
}
constexpr Condition feature(uint32_t type, uint32_t member, bool enabled = true) {
  return {Condition::feature, enabled, Test::at_least, type, 4 * member};
}
constexpr Condition limit(size_t offset, Test test, int64_t amount) {
  return {Condition::limit, true, test, 0, static_cast<uint32_t>(offset), amount};
}
constexpr Condition property(uint32_t type, uint32_t member, Test test, int64_t amount) {
  return {Condition::property, true, test, type, 4 * member, amount};
}
}  // namespace rows
}  // namespace detail

// The range that is bound there must be a multiple of so many bytes.
struct RoundedBinding {
  uint32_t set;
  uint32_t binding;
  uint32_t multiple;
};

struct Variant {
  const uint32_t* code;
  size_t size;        // In bytes.
  Features features;  // The 8-bit features that it requires.
  Span<RoundedBinding> bindings;
  uint32_t push_multiple;     // What the push constant range must be a multiple of.
  uint32_t address_multiple;  // The same for memory behind buffer references and shader records.
  Span<uint32_t> constants;   // The SpecIds whose map entries must have a size of 4.
  Span<detail::Condition> conditions;

  // The range to bind for `bytes` of data.
  constexpr VkDeviceSize range(uint32_t set, uint32_t binding, VkDeviceSize bytes) const {
    for (const RoundedBinding& each : bindings) {
      if (each.set != set || each.binding != binding) continue;
      return (bytes + each.multiple - 1) / each.multiple * each.multiple;
    }
    return bytes;
  }
};

using Variants = Span<Variant>;

namespace detail {

inline bool passes(const Condition& condition, const void* members) {
  const uint32_t value = read<uint32_t>(members, condition.at);
  switch (condition.test) {
    case Test::at_least:
      return value >= condition.amount;
    case Test::at_most:
      return read<int32_t>(members, condition.at) <= condition.amount;
    case Test::has_bits:
      return (value & condition.amount) == condition.amount;
    case Test::one_of:
      return value < 32 && (condition.amount >> value & 1);
  }
  return false;
}

inline bool has_property(const Condition& condition, const Support& support) {
  if (condition.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) {
    return passes(condition, members_of(&support.subgroups));
  }
  // Few shaders need any other struct, so it is asked for only now.
  uint64_t node[64] = {};
  write(node, 0, condition.type);
  return ask_properties(support, node) && passes(condition, members_of(node));
}

inline bool is_enabled(const Condition& condition, const VkDeviceCreateInfo& info) {
  const uint32_t core = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  const void* members = condition.type ? nullptr : info.pEnabledFeatures;
  if (!members) {
    const void* node = find_node(info.pNext, condition.type ? condition.type : core);
    if (!node) return false;
    members = members_of(node);
  }
  return read<VkBool32>(members, condition.at) != VK_FALSE;
}

inline bool holds(const Condition& condition, const Support& support,
                  const VkDeviceCreateInfo& info) {
  switch (condition.kind) {
    case Condition::version:
      return support.api_version >= condition.amount;
    case Condition::extension:
      return lists(info.enabledExtensionCount, info.ppEnabledExtensionNames, condition.name);
    case Condition::feature:
      return is_enabled(condition, info);
    case Condition::limit:
      return passes(condition, &support.limits);
    case Condition::property:
      return has_property(condition, support);
    case Condition::end_of_clause:
      break;
  }
  return false;
}

inline bool fits(const Variant& variant, const Support& support, const VkDeviceCreateInfo& info) {
  bool met = false;
  for (const Condition& condition : variant.conditions) {
    if (condition.kind != Condition::end_of_clause) {
      met = met || holds(condition, support, info) == condition.expected;
    } else if (met) {
      met = false;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace detail

// The first variant that a device made from `info` can run, or null. Features and extensions count
// only if `info` enables them. The version, limits and properties come from `support`.
inline const Variant* choose(Variants variants, const Support& support,
                             const VkDeviceCreateInfo& info) {
  if (support.result != VK_SUCCESS) return nullptr;
  for (const Variant& variant : variants) {
    if (detail::fits(variant, support, info)) return &variant;
  }
  return nullptr;
}

}  // namespace vk8
