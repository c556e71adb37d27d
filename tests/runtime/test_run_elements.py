"""An array whose elements cannot be what the block holds is refused, lowered or not."""

import base64
import zlib

import numpy as np
import pytest
from harness import ROOT, python, wrapped
from spirv import INCREMENT, glsl, ran, saved, tool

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


WORDS = "layout(binding = 0) buffer W { uint w[]; }; void main() { w[0] >>= 8; }"


def test_packed_data_in_a_block_of_words():
    with vk8.create_device(glsl(WORDS)) as device:
        packed = np.array([1, -2, 3, 4], np.int8)
        device.run(glsl(WORDS), {0: packed}, groups=1)
        assert packed.tolist() == [-2, 3, 4, 0]
        with pytest.raises(ValueError, match=r"unpacks it .*\.view\(.*\.astype\("):
            device.run(glsl(WORDS), {0: np.zeros(2, np.float16)}, groups=1)


def test_a_lowered_shader_without_its_names():
    code = tool("spirv-opt", "--strip-debug", "-o", "out", data=ORIGINAL.lower(()).code)
    assert run(vk8.Shader(code), weights=np.array([-128, 0, 127, 0], np.int8)) == [-64, 0, 63.5]


PARAMS = """layout(push_constant) uniform P { uint count; float scale; uint8_t shift; };
    layout(binding = 0) buffer R { float r; };
    void main() { r = (count << uint(shift)) * scale; }"""


def record(types):
    return np.array([(3, 2.5, 1)], types)


@pytest.mark.parametrize("available", [~vk8.Feature(0), ()], ids=["original", "lowered"])
def test_push_constants_are_checked_member_by_member(available):
    shader = glsl(PARAMS).lower(available)
    result = ran(shader, {0: bytes(4)}, push=record("u4,f4,u1"))[0]
    assert result == np.float32(15).tobytes()
    wrong = [record("i8,f8,u1"), record("u4,>f4,u1"), np.array([3, 2, 1], np.uint32)]
    for push in wrong + ([record("f4,u4,u1")] if available else []):
        with pytest.raises(ValueError, match=r"push.* but the shader has"):
            ran(shader, {0: bytes(4)}, push=push)


def test_a_word_may_carry_a_byte_and_its_padding():
    shader = glsl(PARAMS)
    assert ran(shader, {0: bytes(4)}, push=record("u4,f4,u4"))[0] == np.float32(15).tobytes()
