#include "arena.hpp"

#include <cstdint>
#include <initializer_list>

namespace core {
namespace {

constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags visible =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// Vulkan lists types so that the first with the wanted flags is the best.
uint32_t choose(const VkPhysicalDeviceMemoryProperties& offered, const VkMemoryRequirements& needs,
                std::initializer_list<VkMemoryPropertyFlags> preferences) {
  for (const VkMemoryPropertyFlags wanted : preferences) {
    for (uint32_t index = 0; index < offered.memoryTypeCount; ++index) {
      const VkMemoryType& type = offered.memoryTypes[index];
      if ((needs.memoryTypeBits >> index & 1) && (type.propertyFlags & wanted) == wanted &&
          needs.size <= offered.memoryHeaps[type.heapIndex].size) {
        return index;
      }
    }
  }
  throw CallFailed{"Finding a memory heap for the buffers", VK_ERROR_OUT_OF_DEVICE_MEMORY};
}

}  // namespace

Arena::Arena(const Calls& vk, const VkPhysicalDeviceMemoryProperties& offered, Place place,
             VkDeviceSize bytes)
    : size(bytes), memory_(vk.device, vk.vkFreeMemory), buffer_(vk.device, vk.vkDestroyBuffer) {
  VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO};
  info.size = size;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  CREATE(buffer_, vkCreateBuffer, info);

  VkMemoryRequirements needs;
  vk.vkGetBufferMemoryRequirements(vk.device, buffer(), &needs);
  // Reading results from uncached memory is many times slower.
  const uint32_t type = place == Place::host ? choose(offered, needs, {visible | cached, visible})
                                             : choose(offered, needs, {local});
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                        type};
  CREATE(memory_, vkAllocateMemory, allocation);
  CHECKED(vkBindBufferMemory, vk.device, buffer(), memory_.handle, 0);
  if (place == Place::host) {
    void* address;
    CHECKED(vkMapMemory, vk.device, memory_.handle, 0, VK_WHOLE_SIZE, 0, &address);
    // Mesa 26 reports success with mmap's failure as the address when memory is capped.
    if (!address || reinterpret_cast<intptr_t>(address) == -1) {
      throw CallFailed{"vkMapMemory", VK_ERROR_MEMORY_MAP_FAILED};
    }
    mapped = static_cast<char*>(address);
  }
}

}  // namespace core
