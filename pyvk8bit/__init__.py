"""8-bit storage in Vulkan: what a GPU supports, what a shader requires, and a device for both."""

from ._device import Device, create_device
from ._errors import Error, FormatError, Unsupported, VulkanError, VulkanUnavailable
from ._feature import Feature
from ._gpu import Gpu, borrow, gpus
from ._info import GpuInfo
from ._paths import get_cmake_dir, get_include
from ._startup import first_use as _first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._report import load_report
    from ._shader import Shader

__version__ = "0.1.0"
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
# Imported at first use: a program that only asks about GPUs should not wait for them.
_LAZY = {"Shader": "_shader", "load_report": "_report"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _first_use:
            module = __import__(f"{__name__}.{_LAZY[name]}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
