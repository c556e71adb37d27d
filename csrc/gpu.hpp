// A physical device, and what it says about itself.
#pragma once

#include <string>
#include <vector>

#include "chain.hpp"
#include "instance.hpp"

namespace core {

struct Gpu {
  Gpu(Instance from, VkPhysicalDevice physical);

  // Fills in feature or property structs. The caller names only those that the GPU provides.
  Structs features(const Structs& wanted) const;
  Structs more_properties(const Structs& wanted) const;
  // The limits on the size of one buffer with its memory, by their Vulkan names.
  std::map<std::string, VkDeviceSize> allocation_limits() const;

  Instance instance;
  VkPhysicalDevice handle;
  vk8::Support support;
  VkPhysicalDeviceProperties properties{};
  std::vector<std::string> extensions;
  std::string driver;  // Empty, like `uuid`, where the GPU does not tell.
  std::string uuid;
  bool can_compute = false;
  bool portability = false;

 private:
  bool chain_properties(void* chain) const;
  void identify(bool names_its_driver);
};

}  // namespace core
