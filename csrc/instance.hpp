// A VkInstance: the one that this process shares, or a host's.
#pragma once

#include <string>
#include <vector>
#include <vk8bit.hpp>

#include "process.hpp"

namespace core {

// A description that owns nothing: no instance is ever destroyed.
struct Instance {
  PFN_vkGetInstanceProcAddr get_proc = nullptr;
  VkInstance handle = VK_NULL_HANDLE;
  uint32_t api_version = VK_API_VERSION_1_0;
  std::vector<std::string> extensions;
  Owner owner;

  template <class Function>
  Function load(const char* name) const {
    return vk8::detail::load<Function>(get_proc, handle, name);
  }
  bool has(const char* extension) const;
  std::vector<VkPhysicalDevice> physical_devices() const;
};

#define INSTANCE_CALL(instance, name) (instance).load<PFN_##name>(#name)

// Created at the first call in each process.
Instance shared_instance();

// Pointers into `strings`, in the form that Vulkan takes.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

}  // namespace core
