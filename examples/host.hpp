// What a render tool has before vk8bit arrives: an instance, a GPU and a create-info.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>
#include <vk8bit.hpp>

[[noreturn]] inline void fail(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  std::exit(1);
}

#define CHECK(call) ((call) < VK_SUCCESS ? fail(#call " failed") : void())

struct Host {
  explicit Host(uint32_t api_version) {
    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = api_version;
    VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    info.pApplicationInfo = &application;
    CHECK(vkCreateInstance(&info, nullptr, &instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
    if (count == 0) fail("There is no GPU.");

    queue_info.queueFamilyIndex = vk8::compute_family(vkGetInstanceProcAddr, instance, gpu);
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;
  }
  Host(const Host&) = delete;
  ~Host() {
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  // The caller destroys the stage's module.
  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, const uint32_t* code,
                                        size_t size) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        size, code};
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, nullptr, &module));
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module, "main"};
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice gpu = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  const float priority = 1.0f;
  VkDeviceQueueCreateInfo queue_info{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
  VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
};

// One storage buffer, and four bytes of push constants.
struct Layout {
  Layout(VkDevice owner, VkShaderStageFlags stage) : device(owner) {
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stage};
    const VkDescriptorSetLayoutCreateInfo set_info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding};
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set));
    const VkPushConstantRange push{stage, 0, 4};
    const VkPipelineLayoutCreateInfo info{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &push};
    CHECK(vkCreatePipelineLayout(device, &info, nullptr, &pipeline));
  }
  Layout(const Layout&) = delete;
  ~Layout() {
    vkDestroyPipelineLayout(device, pipeline, nullptr);
    vkDestroyDescriptorSetLayout(device, set, nullptr);
  }

  VkDevice device;
  VkDescriptorSetLayout set;
  VkPipelineLayout pipeline;
};
