"""A host written with the `vulkan` package: its instance, and its chains in read-only memory."""

import contextlib
import ctypes
import mmap
import struct

import vulkan as vk
from harness import FLOAT16_INT8, S8, VULKAN12

import pyvk8bit as vk8

UNKNOWN = 1999999000
FEATURES2, VULKAN11, VULKAN13, STORAGE16 = 1000059000, 49, 53, 1000083000
DEVICE_GROUP, PRIVATE_DATA, LOADER = 1000070001, 1000295001, 48
# How many 32-bit members follow pNext.
WORDS = {S8: 3, FLOAT16_INT8: 2, VULKAN12: 47, VULKAN11: 12, VULKAN13: 15, FEATURES2: 55}
WORDS |= {STORAGE16: 4, DEVICE_GROUP: 4, PRIVATE_DATA: 1, LOADER: 4, UNKNOWN: 6}
# Which member holds each Feature bit.
PLACES = {S8: {1: 0, 2: 1, 4: 2}, FLOAT16_INT8: {8: 1}, VULKAN12: {1: 2, 2: 3, 4: 4, 8: 8}}
INFO = struct.Struct("IPIIPIPIPP")


def number(handle):
    return int(vk.ffi.cast("uintptr_t", handle))


@contextlib.contextmanager
def instance(minor, extensions=()):
    """The host's VkInstance and first VkPhysicalDevice, and the Gpu that borrows them."""
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, minor, 0))
    info = vk.VkInstanceCreateInfo(
        pApplicationInfo=application, ppEnabledExtensionNames=list(extensions)
    )
    handle = vk.vkCreateInstance(info, None)
    physical = vk.vkEnumeratePhysicalDevices(handle)[0]
    options = {"api_version": (1, minor), "instance_extensions": extensions}
    try:
        yield physical, vk8.borrow(number(handle), number(physical), **options)
    finally:
        vk.vkDestroyInstance(handle, None)


def node(stype, bits=0, fill=0):
    """(sType, members), with the Feature `bits` that it can hold, and `fill` in the others."""
    words = [fill] * WORDS[stype]
    for bit, place in PLACES.get(stype, {}).items():
        words[place] = int(bool(bits & bit))
    return stype, words


class CreateInfo:
    """A VkDeviceCreateInfo and all that it points to, on a page that cannot be written."""

    def __init__(self, nodes=(), extensions=(), *, stype=3, cycle=False, old_features=False):
        self.page = mmap.mmap(-1, 1 << 16)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.page))
        chain = self.base if cycle else 0  # The last node is written first.
        for kind, words in reversed(nodes):
            chain = self.put(struct.pack(f"IP{len(words)}I", kind, chain, *words))
        names = [self.put(name.encode() + b"\0") for name in extensions]
        table = self.put(struct.pack(f"{len(names)}P", *names)) if names else 0
        queue = self.put(struct.pack("IPIIIP", 2, 0, 0, 0, 1, self.put(struct.pack("f", 1))))
        features = self.put(bytes(220)) if old_features else 0
        self.address = self.put(
            INFO.pack(stype, chain, 0, 1, queue, 0, 0, len(names), table, features)
        )
        size = ctypes.c_size_t(len(self.page))
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(self.base), size, mmap.PROT_READ) == 0

    def put(self, data):
        address = self.base + self.page.tell()
        self.page.write(data + bytes(-len(data) % 8))
        return address


def read(address):
    """The nodes and the extension names of the VkDeviceCreateInfo at an address."""
    _, chain, *_, count, table, _ = INFO.unpack(ctypes.string_at(address, INFO.size))
    nodes = []
    while chain:
        stype, following = struct.unpack("IP", ctypes.string_at(chain, 16))
        nodes.append((stype, list((ctypes.c_uint32 * WORDS[stype]).from_address(chain + 16))))
        chain = following
    return nodes, [name.decode() for name in (ctypes.c_char_p * count).from_address(table)]


def create_and_destroy(physical, address):
    info = vk.ffi.cast("VkDeviceCreateInfo*", address)[0]
    vk.vkDestroyDevice(vk.vkCreateDevice(physical, info, None), None)
