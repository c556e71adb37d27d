// The least that a process can do to print a GPU's 8-bit storage features.
#include <stdio.h>
#include <vulkan/vulkan.h>

int main(void) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.apiVersion = VK_API_VERSION_1_2;
  VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, NULL, 0, &application};
  VkInstance instance;
  VkPhysicalDevice gpu;
  uint32_t count = 1;
  if (vkCreateInstance(&info, NULL, &instance)) return 1;
  if (vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0) return 1;
  VkPhysicalDevice8BitStorageFeatures storage = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &storage};
  vkGetPhysicalDeviceFeatures2(gpu, &features);
  printf("%u\n", storage.storageBuffer8BitAccess);
}
