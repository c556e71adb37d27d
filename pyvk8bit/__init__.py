"""8-bit storage in Vulkan: what a GPU supports, what a shader requires, and a device for both."""

from ._errors import Error, FormatError, Unsupported, VulkanError, VulkanUnavailable
from ._lazy import LazyModule as _LazyModule
from ._vulkan.feature import Feature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._paths import get_cmake_dir, get_include
    from ._report import load_report
    from ._runtime.device import Device, create_device
    from ._runtime.gpu import Gpu, borrow, gpus
    from ._shader import Shader
    from ._vulkan.info import GpuInfo

__version__ = "0.2.0"
__all__ = [
    "Device",
    "Error",
    "Feature",
    "FormatError",
    "Gpu",
    "GpuInfo",
    "Shader",
    "Unsupported",
    "VulkanError",
    "VulkanUnavailable",
    "borrow",
    "create_device",
    "get_cmake_dir",
    "get_include",
    "gpus",
    "load_report",
]
_HOMES = {
    "Device": "_runtime.device",
    "Gpu": "_runtime.gpu",
    "GpuInfo": "_vulkan.info",
    "Shader": "_shader",
    "borrow": "_runtime.gpu",
    "create_device": "_runtime.device",
    "get_cmake_dir": "_paths",
    "get_include": "_paths",
    "gpus": "_runtime.gpu",
    "load_report": "_report",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(_LazyModule(_HOMES[name]), name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
