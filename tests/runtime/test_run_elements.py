"""An array whose elements cannot be what the block holds is refused, lowered or not."""

import base64
import zlib

import numpy as np
import pytest
from harness import ROOT, python, wrapped
from spirv import INCREMENT, glsl, saved

import pyvk8bit as vk8

ORIGINAL = vk8.Shader.load(ROOT / "examples" / "dequantize.spv")
GOOD = {
    "weights": np.array([-128, 0, 127], np.int8),
    "values": np.zeros(3, np.float32),
    "push": np.float32(0.5),
}
# examples/dequantize.spv as version 0.1.0 lowered it for a GPU with no features. Never change it.
STORED_BY_0_1 = """
eNpdlF1PE1EQhg+7pRQrQikICJQCelMMVvmqIAgIKQ0kmuiFd5sFKjYpbNIWjAm3/h9/A5r4k/xIjM6cfRaPbHN6zrwz887X
2fW92R7jd5msyZh9Ez8545ku2bMmbffqweuD+XbneH5xqaz6O8a3dqrrF5tu2VOyTsPGmbF+xgwInrJcxmxiq8uXnyf7VZf6
ZIQ72H37Jmi/D4/rraBy2OgE7U7UCk/qRnhT//F2i29G9oY9Z2yck2ZQbUaHYbN2dhEdhZ1GdFbbwTYv+8vzjs0wT20XYfO8
3o71w2Aapyj7q7AVnopO7Yvo2kdhsw7fzLW9b0qc05JHhfOHqHXcDt5FraAcHH7saBhrq/qaVFCVOFn6M2FiedByxP3bk/8k
zzEr/8t7lr1KXR7+WsPMtS6Wp+n1nlOH6190/JfJZwx5xcmnSu4eXJUbXJpvgo3iX7qRT4l89BkWWbmTnPLC7Fm9b2+UZ3Up
0yN7D3mMiNzL2Ud/i/oUX0POgs0R4zYx1L4PneJ3hSVHDpNyHuSOFujrID5DcOSJMWTzjzGtYwQO5R2SzO8Re8RyxU+BXufg
nCbnIpzT9KoX/SznxP4J8XJOXYu8T4m8RA4PRVLfZWyWWFpjMtMC81yB/yn8FYdv1ZnDM/RpR/+cOSTylqwp6lG+Ej6JflfW
H0eucleW5T553DMD5w9BuuHS+We4B1uC9tnvTjxn5V+Hrx98g29Dv6MbgGNH/OPZm+t3/pJZjYJf4jMG9ll8dKbj8Cj+XWJM
4v9L7Md5jyfJfcKJPUVszV3nep9ZF7DRmT4AT3zm8Lki3zWwVcuTtvNYd3q85vhuoPuK7ya+Oq9vYNvgW06MF/huO3bz4LsO
3x64zu8LWA286vTzEXhEjWWwT+Kj8mPqLlOT3vEF5lKgbzrLBWx/Sl+T/ur+W257RdZfLM9lIQ==
"""


def run(shader, **changes):
    given = {name: value.copy() for name, value in GOOD.items()} | changes
    with vk8.create_device(shader) as device:
        device.run(shader, {0: given["weights"], 1: given["values"]}, groups=1, push=given["push"])
    return np.frombuffer(given["values"], np.float32).tolist()


@pytest.mark.parametrize("shader", [ORIGINAL, ORIGINAL.lower(())], ids=["original", "lowered"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": np.array([-128, 0, 127])}, "binding 0 .* of int64, but the shader has int8"),
        ({"weights": np.zeros(3, np.uint32)}, "of uint32, but the shader has int8"),
        ({"weights": np.array([b"a", b"b", b"c"])}, "of strings"),
        ({"weights": np.array(["a", "b", "c"])}, "of strings"),
        (
            {"values": np.zeros(3)},
            r"of float64, but the shader has float32.*astype\(numpy.float32\)",
        ),
        ({"values": np.zeros(3, np.int32)}, "of int32, but the shader has float32"),
        ({"values": np.zeros(3, ">f4")}, "of big-endian float32"),
        ({"push": np.float64(0.5)}, "push is an array of float64"),
    ],
)
def test_refusals(shader, change, message):
    with pytest.raises(ValueError, match=message):
        run(shader, **change)


@pytest.mark.parametrize("shader", [ORIGINAL, ORIGINAL.lower(())], ids=["original", "lowered"])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"weights": b"\x80\0\x7f"},
        {"values": np.zeros(12, np.uint8)},
        {"values": np.zeros(1, "f4,>f4,i4")},
    ],
)
def test_raw_data_always_passes(shader, change):
    assert run(shader, **change) == [-64, 0, 63.5]


def test_a_shader_that_an_earlier_release_lowered():
    shader = vk8.Shader(zlib.decompress(base64.b64decode(STORED_BY_0_1)))
    assert b"words_for_0_bytes" in shader.code
    assert run(shader) == [-64, 0, 63.5]


@pytest.mark.parametrize(
    ("lie", "message"),
    [
        (
            {"allocation": 1 << 20},
            "Unsupported .* maxMemoryAllocationSize (needs 1200128, has 1048576)",
        ),
        ({"bad_mapping": 1}, "VulkanError vkMapMemory failed with VK_ERROR_MEMORY_MAP_FAILED"),
    ],
)
def test_memory_that_cannot_be_had(lie, message, tmp_path):
    code = f"""
        shader = vk8.Shader.load({str(saved(glsl(INCREMENT), tmp_path / "s"))!r})
        try:
            buffers = {{0: bytes(600_000), 1: bytearray(600_000)}}
            vk8.create_device(shader).run(shader, buffers, groups=1)
        except vk8.Error as error:
            print(type(error).__name__, error)
    """
    start, _, end = message.partition(" .* ")
    printed = python(code, wrapped(**lie))
    assert printed.startswith(start)
    assert end in printed
