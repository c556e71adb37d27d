"""What cibuildwheel runs on each wheel. Its machines may have neither a loader nor a driver."""

from importlib.metadata import files
from importlib.util import find_spec

import pyvk8bit as vk8

if __name__ == "__main__":
    shipped = [path.name for path in files("pyvk8bit")]
    assert "vk8bit.hpp" in shipped
    assert not [name for name in shipped if name.startswith(("libvulkan", "vulkan-1"))]
    assert find_spec("pyvk8bit._core")
    try:
        print(vk8.gpus())
    except vk8.VulkanUnavailable as error:
        assert "symbol" not in str(error).lower(), error
        print(error)
