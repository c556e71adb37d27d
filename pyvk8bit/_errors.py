"""The exceptions, and the words for what a driver returns."""

import sys


class Error(Exception):
    """The base of every error that pyvk8bit raises."""


class VulkanUnavailable(Error):
    """This machine has no Vulkan loader, or no driver that works."""


class Unsupported(Error):
    """The request cannot be met. `missing` has the Vulkan names of what is lacking."""

    def __init__(self, message: str, missing: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.missing = missing


class CannotLower(Unsupported):
    """`reason` has the cause and the remedy alone."""

    def __init__(self, message: str, missing: tuple[str, ...] = (), reason: str = "") -> None:
        super().__init__(message, missing)
        self.reason = reason


class VulkanError(Error):
    """A Vulkan call failed. `result` is its VkResult."""

    def __init__(self, message: str, result: int = -13) -> None:
        super().__init__(message)
        self.result = result


class FormatError(Error, ValueError):
    """A shader, a report or a host's create-info is malformed, or past a limit."""


class ArgumentError(Error, ValueError):
    """An argument has the right type, but a value that cannot work."""


_UPDATE = "Update the GPU driver, or choose another GPU."
_RESULTS = {
    5: ("VK_INCOMPLETE", "The driver's list kept changing. Try again."),
    -1: ("VK_ERROR_OUT_OF_HOST_MEMORY", "Free some memory, or use smaller buffers."),
    -2: ("VK_ERROR_OUT_OF_DEVICE_MEMORY", "Free some GPU memory, or use smaller buffers."),
    -3: ("VK_ERROR_INITIALIZATION_FAILED", _UPDATE),
    -4: ("VK_ERROR_DEVICE_LOST", "The GPU faulted or timed out. Create a new device."),
    -5: ("VK_ERROR_MEMORY_MAP_FAILED", "Free some memory, or use smaller buffers."),
    -6: ("VK_ERROR_LAYER_NOT_PRESENT", "Install the layer, or unset VK_INSTANCE_LAYERS."),
    -7: ("VK_ERROR_EXTENSION_NOT_PRESENT", f"The driver refused what it lists. {_UPDATE}"),
    -8: ("VK_ERROR_FEATURE_NOT_PRESENT", f"The driver refused what it reports. {_UPDATE}"),
    -9: ("VK_ERROR_INCOMPATIBLE_DRIVER", _UPDATE),
    -10: ("VK_ERROR_TOO_MANY_OBJECTS", "Close the devices that are no longer needed."),
    -13: ("VK_ERROR_UNKNOWN", "Run with the validation layer to learn more."),
}
_NO_DRIVER = {
    ("vkCreateInstance", -9): "no driver is installed, or its library is missing",
    ("vkCreateInstance", -3): "the driver could not start",
    ("vkCreateInstance", -1): "a driver's manifest is malformed, or memory ran out",
    ("vkEnumerateInstanceExtensionProperties", -1): "a manifest is malformed, or memory ran out",
    ("vkEnumeratePhysicalDevices", -3): "the installed drivers found no hardware",
}
_INSTALL = {
    "win32": "Install the graphics driver from your GPU's maker. It includes the Vulkan loader.",
    "darwin": "Install the loader and MoltenVK: brew install vulkan-loader molten-vk",
    "linux": "Install the loader and a driver. Mesa has one for machines without a GPU too.\n"
    "  Debian, Ubuntu: sudo apt install libvulkan1 mesa-vulkan-drivers\n"
    "  Fedora:         sudo dnf install vulkan-loader mesa-vulkan-drivers\n"
    "If they are installed, check VK_DRIVER_FILES and VK_ICD_FILENAMES.",
}


def unavailable(cause: str) -> VulkanUnavailable:
    remedy = _INSTALL.get(sys.platform, _INSTALL["linux"])
    return VulkanUnavailable(f"Vulkan is unavailable: {cause}.\n{remedy}")


def too_large(limit: str, size: int, most: int) -> Unsupported:
    """The extension module calls this."""
    return Unsupported(
        f"The buffers together exceed this GPU's {limit} (needs {size}, has {most}). "
        "Split the work into several calls.",
        (limit,),
    )


def call_failed(call: str, result: int) -> Error:
    """The exception for a failed call. The extension module calls this."""
    name, remedy = _RESULTS.get(result, (f"VkResult {result}", _RESULTS[-13][1]))
    if (call, result) in _NO_DRIVER:
        return unavailable(f"{_NO_DRIVER[call, result]} ({call} returned {name})")
    return VulkanError(f"{call} failed with {name}. {remedy}", result)
