// A Vulkan driver that runs nothing. It plays the GPUs that the environment describes, and records
// what it is asked as lines of JSON.
//
//   FAKE_GPUS        a line a GPU: name|type|version|features|extensions|queue flags|driver
//   FAKE_LOG         the file to record in
//   FAKE_FAIL        "vkCreateDevice -3" makes that call return that result
//   FAKE_INCOMPLETE  how many extension listings return VK_INCOMPLETE
#define VK_ENABLE_BETA_EXTENSIONS
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Handle {
  uintptr_t loader_data = ICD_LOADER_MAGIC;
};

struct Gpu : Handle {
  std::string name, driver;
  uint32_t type, version, features;
  std::vector<std::string> extensions, queues;
};

struct Instance : Handle {
  std::vector<Gpu> gpus;
};

struct Device : Handle {
  Handle queue;
};

std::string env(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

VkResult outcome(const std::string& call) {
  const auto words = split(env("FAKE_FAIL"), ' ');
  return static_cast<VkResult>(words.size() == 2 && words[0] == call ? std::stoi(words[1]) : 0);
}

void record(const std::string& line) {
  std::ofstream(env("FAKE_LOG"), std::ios::app) << line << "\n";
}

Gpu& as_gpu(VkPhysicalDevice handle) { return *reinterpret_cast<Gpu*>(handle); }

template <class T>
VkResult fill(const std::vector<T>& items, uint32_t* count, T* out) {
  *count = out ? std::min<size_t>(*count, items.size()) : items.size();
  if (out) std::copy_n(items.begin(), *count, out);
  return *count < items.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult fill_names(const std::vector<std::string>& names, uint32_t* count,
                    VkExtensionProperties* out) {
  std::vector<VkExtensionProperties> items(names.size());
  for (size_t i = 0; i < names.size(); ++i) names[i].copy(items[i].extensionName, 255);
  return fill(items, count, out);
}

// Calls visit(bit, flag) for each feature flag that we play in the chain, and returns the sTypes as
// JSON.
template <class Visit>
std::string walk(const void* chain, Visit visit) {
  std::string types;
  for (auto* node = (VkBaseOutStructure*)chain; node; node = node->pNext) {
    if (node->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO) continue;
    types += (types.empty() ? "" : ",") + std::to_string(node->sType);
    const auto storage = [&](auto* features) {
      visit(1, features->storageBuffer8BitAccess);
      visit(2, features->uniformAndStorageBuffer8BitAccess);
      visit(4, features->storagePushConstant8);
    };
    if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES) {
      storage((VkPhysicalDevice8BitStorageFeatures*)node);
    } else if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES) {
      visit(8, ((VkPhysicalDeviceShaderFloat16Int8Features*)node)->shaderInt8);
    } else if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
      storage((VkPhysicalDeviceVulkan12Features*)node);
      visit(8, ((VkPhysicalDeviceVulkan12Features*)node)->shaderInt8);
    } else if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES) {
      visit(32, ((VkPhysicalDeviceDescriptorIndexingFeatures*)node)
                    ->descriptorBindingStorageBufferUpdateAfterBind);
    } else if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR) {
      visit(64, ((VkPhysicalDevicePortabilitySubsetFeaturesKHR*)node)->tessellationPointMode);
    }
  }
  return "[" + types + "]";
}

VkResult CreateInstance(const VkInstanceCreateInfo*, const VkAllocationCallbacks*,
                        VkInstance* out) {
  if (const VkResult result = outcome("vkCreateInstance")) return result;
  auto* instance = new Instance;
  for (const std::string& line : split(env("FAKE_GPUS"), '\n')) {
    const auto field = split(line, '|');
    const auto number = [&](int at) { return static_cast<uint32_t>(std::stoul(field[at])); };
    instance->gpus.push_back({{},
                              field[0],
                              field[6],
                              number(1),
                              number(2),
                              number(3),
                              split(field[4], ','),
                              split(field[5], ',')});
  }
  record(R"({"call": "vkCreateInstance"})");
  *out = reinterpret_cast<VkInstance>(instance);
  return VK_SUCCESS;
}

void DestroyInstance(VkInstance instance, const VkAllocationCallbacks*) {
  delete reinterpret_cast<Instance*>(instance);
}

VkResult EnumerateInstanceVersion(uint32_t* version) {
  *version = VK_MAKE_API_VERSION(0, 1, 4, 0);
  return VK_SUCCESS;
}

VkResult EnumerateInstanceExtensionProperties(const char*, uint32_t* count,
                                              VkExtensionProperties* out) {
  return fill_names({"VK_KHR_get_physical_device_properties2"}, count, out);
}

VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t* count, VkPhysicalDevice* out) {
  if (const VkResult result = outcome("vkEnumeratePhysicalDevices")) return result;
  std::vector<VkPhysicalDevice> handles;
  for (Gpu& gpu : reinterpret_cast<Instance*>(instance)->gpus) {
    handles.push_back(reinterpret_cast<VkPhysicalDevice>(&gpu));
  }
  return fill(handles, count, out);
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice gpu, const char*, uint32_t* count,
                                            VkExtensionProperties* out) {
  static int incomplete = std::atoi(env("FAKE_INCOMPLETE").c_str());
  if (const VkResult result = outcome("vkEnumerateDeviceExtensionProperties")) return result;
  if (out && incomplete > 0 && incomplete--) *count = 1;
  return fill_names(as_gpu(gpu).extensions, count, out);
}

void GetPhysicalDeviceProperties(VkPhysicalDevice handle, VkPhysicalDeviceProperties* out) {
  const Gpu& gpu = as_gpu(handle);
  *out = {gpu.version, 1, 0x1234, 0x5678, static_cast<VkPhysicalDeviceType>(gpu.type)};
  gpu.name.copy(out->deviceName, sizeof out->deviceName);
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2* out) {
  GetPhysicalDeviceProperties(gpu, &out->properties);
  for (auto* node = (VkBaseOutStructure*)out->pNext; node; node = node->pNext) {
    if (node->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES) {
      ((VkPhysicalDeviceDescriptorIndexingProperties*)node)->robustBufferAccessUpdateAfterBind =
          !!(as_gpu(gpu).features & 128);
    }
    if (node->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) continue;
    as_gpu(gpu).driver.copy(((VkPhysicalDeviceDriverProperties*)node)->driverName, 255);
  }
}

void GetPhysicalDeviceFeatures(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures* out) {
  *out = {};
  out->robustBufferAccess = (as_gpu(gpu).features & 16) != 0;
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2* out) {
  GetPhysicalDeviceFeatures(gpu, &out->features);
  const auto answer = [&](uint32_t bit, VkBool32& flag) { flag = !!(as_gpu(gpu).features & bit); };
  record(R"({"call": "vkGetPhysicalDeviceFeatures2", "chain": )" + walk(out->pNext, answer) + "}");
}

void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice gpu, uint32_t* count,
                                            VkQueueFamilyProperties* out) {
  std::vector<VkQueueFamilyProperties> families;
  for (const auto& flags : as_gpu(gpu).queues) families.push_back({(VkFlags)std::stoul(flags), 1});
  fill(families, count, out);
}

VkResult CreateDevice(VkPhysicalDevice, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks*, VkDevice* out) {
  uint32_t features = 0;
  std::ostringstream line;
  line << R"({"call": "vkCreateDevice", "chain": )"
       << walk(info->pNext, [&](uint32_t bit, VkBool32 flag) { features |= flag ? bit : 0; });
  line << R"(, "features": )" << features << R"(, "robust": )"
       << (info->pEnabledFeatures && info->pEnabledFeatures->robustBufferAccess)
       << R"(, "family": )" << info->pQueueCreateInfos->queueFamilyIndex << R"(, "extensions": [)";
  for (uint32_t i = 0; i < info->enabledExtensionCount; ++i) {
    line << (i ? "," : "") << '"' << info->ppEnabledExtensionNames[i] << '"';
  }
  record(line.str() + "]}");
  if (const VkResult result = outcome("vkCreateDevice")) return result;
  *out = reinterpret_cast<VkDevice>(new Device);
  return VK_SUCCESS;
}

void DestroyDevice(VkDevice device, const VkAllocationCallbacks*) {
  record(R"({"call": "vkDestroyDevice"})");
  delete reinterpret_cast<Device*>(device);
}

void GetDeviceQueue(VkDevice device, uint32_t, uint32_t, VkQueue* out) {
  *out = reinterpret_cast<VkQueue>(&reinterpret_cast<Device*>(device)->queue);
}

VkResult DeviceWaitIdle(VkDevice) { return VK_SUCCESS; }

// The loader insists that these exist. Nothing calls them.
void Unused() { std::abort(); }

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice, const char* name) {
#define AS(name, function) {"vk" #name, reinterpret_cast<PFN_vkVoidFunction>(function)}
#define ENTRY(name) AS(name, name)
  static const auto& entries = *new std::map<std::string, PFN_vkVoidFunction>{
      ENTRY(CreateInstance),
      ENTRY(DestroyInstance),
      ENTRY(EnumerateInstanceVersion),
      ENTRY(EnumerateInstanceExtensionProperties),
      ENTRY(EnumeratePhysicalDevices),
      ENTRY(EnumerateDeviceExtensionProperties),
      ENTRY(GetPhysicalDeviceProperties),
      ENTRY(GetPhysicalDeviceProperties2),
      ENTRY(GetPhysicalDeviceFeatures),
      ENTRY(GetPhysicalDeviceFeatures2),
      ENTRY(GetPhysicalDeviceQueueFamilyProperties),
      ENTRY(CreateDevice),
      ENTRY(DestroyDevice),
      ENTRY(GetDeviceQueue),
      ENTRY(DeviceWaitIdle),
      ENTRY(GetDeviceProcAddr),
      AS(GetPhysicalDeviceProperties2KHR, GetPhysicalDeviceProperties2),
      AS(GetPhysicalDeviceFeatures2KHR, GetPhysicalDeviceFeatures2),
      AS(GetPhysicalDeviceMemoryProperties, Unused),
      AS(GetPhysicalDeviceFormatProperties, Unused),
      AS(GetPhysicalDeviceImageFormatProperties, Unused),
      AS(GetPhysicalDeviceSparseImageFormatProperties, Unused),
  };
  const auto found = entries.find(name);
  return found == entries.end() ? nullptr : found->second;
}

}  // namespace

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance, const char* name) {
  return GetDeviceProcAddr(nullptr, name);
}

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5u);
  return VK_SUCCESS;
}
