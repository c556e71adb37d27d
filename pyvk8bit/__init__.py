"""8-bit storage in Vulkan: what a GPU supports, what a shader requires, and a device for both."""

from ._device import Device, create_device
from ._errors import Error, FormatError, Unsupported, VulkanError, VulkanUnavailable
from ._feature import Feature
from ._gpu import Gpu, borrow, gpus
from ._info import GpuInfo
from ._paths import get_cmake_dir, get_include

__version__ = "0.1.0"
__all__ = [
    "Device",
    "Error",
    "Feature",
    "FormatError",
    "Gpu",
    "GpuInfo",
    "Unsupported",
    "VulkanError",
    "VulkanUnavailable",
    "borrow",
    "create_device",
    "get_cmake_dir",
    "get_include",
    "gpus",
]
