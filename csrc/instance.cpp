#include "instance.hpp"

#include <algorithm>

#include "error.hpp"
#include "loader.hpp"

namespace core {
namespace {

// Spelled as numbers and strings so that the build does not depend on the headers' age.
constexpr uint32_t newest_version = VK_MAKE_API_VERSION(0, 1, 4, 0);
constexpr char portability[] = "VK_KHR_portability_enumeration";
constexpr VkInstanceCreateFlags enumerate_portability = 1;

// Enabled where offered. After the first two come those that device extensions depend on.
constexpr const char* wanted_extensions[] = {
    vk8::detail::properties2_extension,    portability,
    "VK_KHR_external_memory_capabilities", "VK_KHR_external_semaphore_capabilities",
    "VK_KHR_external_fence_capabilities",  "VK_KHR_surface",
    "VK_KHR_get_surface_capabilities2",
};

Instance create_instance() {
  Instance instance;
  instance.get_proc = loader();
  // A 1.0 loader lacks this call and refuses newer versions. Later loaders accept any.
  if (INSTANCE_CALL(instance, vkEnumerateInstanceVersion)) instance.api_version = newest_version;

  std::vector<VkExtensionProperties> offered;
  const auto list = INSTANCE_CALL(instance, vkEnumerateInstanceExtensionProperties);
  check("vkEnumerateInstanceExtensionProperties",
        vk8::detail::enumerate(offered, [&](uint32_t* count, VkExtensionProperties* items) {
          return list(nullptr, count, items);
        }));
  for (const char* extension : wanted_extensions) {
    if (vk8::detail::lists(offered, extension)) instance.extensions.emplace_back(extension);
  }

  const std::vector<const char*> names = c_strings(instance.extensions);
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.pEngineName = "pyvk8bit";
  application.apiVersion = instance.api_version;
  VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  info.flags = instance.has(portability) ? enumerate_portability : 0;
  info.pApplicationInfo = &application;
  info.enabledExtensionCount = static_cast<uint32_t>(names.size());
  info.ppEnabledExtensionNames = names.data();
  const auto create = INSTANCE_CALL(instance, vkCreateInstance);
  check("vkCreateInstance", create(&info, nullptr, &instance.handle));
  return instance;
}

}  // namespace

bool Instance::has(const char* extension) const {
  return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  const Creation lock;
  const auto list = INSTANCE_CALL(*this, vkEnumeratePhysicalDevices);
  std::vector<VkPhysicalDevice> found;
  check("vkEnumeratePhysicalDevices",
        vk8::detail::enumerate(found, [&](uint32_t* count, VkPhysicalDevice* items) {
          return list(handle, count, items);
        }));
  return found;
}

Instance shared_instance() {
  static Instance& shared = *new Instance;  // A static destructor would run after the driver's.
  const Creation lock;
  if (!shared.handle || !shared.owner.is_this_process()) shared = create_instance();
  return shared;
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace core
