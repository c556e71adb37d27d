"""What cibuildwheel runs on each wheel. It needs a loader and a driver, with or without 8-bit."""

import os
import struct
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import pyvk8bit as vk8

EXAMPLE = Path(__file__).parent.parent / "examples" / "dequantize.spv"


def check_files() -> None:
    """Repair tools put the libraries that they bundle in the package, or in pyvk8bit.libs."""
    shipped = [path.name for path in Path(vk8.__file__).parent.parent.glob("pyvk8bit*/**/*")]
    assert {"vk8bit.hpp", "vk8bitConfig.cmake"} <= set(shipped)
    assert not [name for name in shipped if name.startswith(("libvulkan", "vulkan-1"))]


def check_extension() -> None:
    if sys.platform == "win32" and "VULKAN_SDK" in os.environ:  # Python does not search PATH.
        os.add_dll_directory(str(Path(os.environ["VULKAN_SDK"], "bin")))
    import_module("pyvk8bit._core")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        assert not sys._is_gil_enabled()


def check_driver() -> None:
    gpu = vk8.gpus()[0]
    print(gpu)
    original = vk8.Shader.load(EXAMPLE)
    for shader in (original.lower(gpu), original.lower(())):
        weights, values = struct.pack("3b", -128, 0, 127), bytearray(12)
        with vk8.create_device(shader, gpu=gpu) as device:
            device.run(shader, {0: weights, 1: values}, groups=1, push=struct.pack("f", 0.5))
        assert struct.unpack("3f", values) == (-64, 0, 63.5)


if __name__ == "__main__":
    check_files()
    check_extension()
    check_driver()
