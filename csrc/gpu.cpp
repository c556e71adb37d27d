#include "gpu.hpp"

#include <algorithm>

#include "error.hpp"

namespace core {
namespace {

template <size_t size>
std::string text(const char (&field)[size]) {
  return {field, std::find(field, field + size, '\0')};
}

}  // namespace

Gpu::Gpu(Instance from, VkPhysicalDevice physical) : instance(std::move(from)), handle(physical) {
  const std::vector<const char*> enabled = c_strings(instance.extensions);
  support = vk8::query(instance.get_proc, instance.handle, handle, instance.api_version,
                       static_cast<uint32_t>(enabled.size()), enabled.data());
  check("Querying the physical device", support.result);
  INSTANCE_CALL(instance, vkGetPhysicalDeviceProperties)(handle, &properties);
  properties.deviceName[sizeof properties.deviceName - 1] = '\0';

  std::vector<VkExtensionProperties> listed;
  check("vkEnumerateDeviceExtensionProperties",
        vk8::detail::device_extensions(instance.get_proc, instance.handle, handle, listed));
  for (const VkExtensionProperties& item : listed) extensions.push_back(text(item.extensionName));
  can_compute =
      vk8::compute_family(instance.get_proc, instance.handle, handle) != VK_QUEUE_FAMILY_IGNORED;
  portability = vk8::detail::lists(listed, vk8::detail::portability_extension);
  identify(vk8::detail::lists(listed, "VK_KHR_driver_properties"));
}

void Gpu::identify(bool names_its_driver) {
  VkPhysicalDeviceDriverProperties names{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  if ((support.api_version >= VK_API_VERSION_1_2 || names_its_driver) && chain_properties(&names)) {
    driver = text(names.driverName) + " " + text(names.driverInfo);
  }
  VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  if (support.api_version >= VK_API_VERSION_1_1 && chain_properties(&ids)) {
    uuid.assign(std::begin(ids.deviceUUID), std::end(ids.deviceUUID));
  }
}

bool Gpu::chain_properties(void* chain) const {
  return vk8::detail::ask_properties(support, chain);
}

std::map<std::string, VkDeviceSize> Gpu::allocation_limits() const {
  std::map<std::string, VkDeviceSize> limits;
  const auto offers = [&](uint32_t version, const char* extension) {
    return support.api_version >= version ||
           std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
  };
  VkPhysicalDeviceMaintenance3Properties memory{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  if (offers(VK_API_VERSION_1_1, "VK_KHR_maintenance3") && chain_properties(&memory)) {
    limits["maxMemoryAllocationSize"] = memory.maxMemoryAllocationSize;
  }
  VkPhysicalDeviceMaintenance4Properties buffers{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
  if (offers(VK_API_VERSION_1_3, "VK_KHR_maintenance4") && chain_properties(&buffers)) {
    limits["maxBufferSize"] = buffers.maxBufferSize;
  }
  return limits;
}

Structs Gpu::features(const Structs& wanted) const {
  instance.owner.require();
  Chain chain(wanted);
  INSTANCE_CALL(instance, vkGetPhysicalDeviceFeatures)(handle, &chain.core);
  if (chain.head) {
    const auto get =
        vk8::detail::load_features2(instance.get_proc, instance.handle, support.api_version,
                                    instance.has(vk8::detail::properties2_extension));
    if (!get) return {};
    VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, chain.head};
    get(handle, &head);
  }
  return chain.read();
}

Structs Gpu::more_properties(const Structs& wanted) const {
  instance.owner.require();
  Chain chain(wanted);
  return chain_properties(chain.head) ? chain.read() : Structs{};
}

}  // namespace core
