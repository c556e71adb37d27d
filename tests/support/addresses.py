"""Memory with a device address, which Device.run does not provide. The `vulkan` package does."""

import contextlib
import ctypes

import vulkan as vk

# The package lacks these two flags, and cannot make this call.
USAGE_ADDRESS, ALLOCATE_ADDRESS = 0x20000, 0x2
get_address = ctypes.CDLL("libvulkan.so.1").vkGetBufferDeviceAddress
get_address.argtypes, get_address.restype = [ctypes.c_void_p] * 2, ctypes.c_uint64


@contextlib.contextmanager
def addressed(device, data):
    """Yields the address of a copy of `data` on lavapipe, and that copy."""
    handle = vk.ffi.cast("VkDevice", device.vk_device)
    usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | USAGE_ADDRESS
    buffer = vk.vkCreateBuffer(handle, vk.VkBufferCreateInfo(size=len(data), usage=usage), None)
    flags = vk.VkMemoryAllocateFlagsInfo(flags=ALLOCATE_ADDRESS)
    size = vk.vkGetBufferMemoryRequirements(handle, buffer).size
    allocation = vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=size, memoryTypeIndex=0)
    memory = vk.vkAllocateMemory(handle, allocation, None)
    vk.vkBindBufferMemory(handle, buffer, memory, 0)
    mapped = vk.vkMapMemory(handle, memory, 0, len(data), 0)
    mapped[:] = data
    try:
        info = vk.VkBufferDeviceAddressInfo(buffer=buffer)
        yield (
            get_address(device.vk_device, int(vk.ffi.cast("size_t", vk.ffi.addressof(info)))),
            mapped,
        )
    finally:
        vk.vkDestroyBuffer(handle, buffer, None)
        vk.vkFreeMemory(handle, memory, None)
