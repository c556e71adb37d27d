"""Device.run gives the right bytes."""

import array
import ctypes
import struct

import numpy as np
import pytest
from spirv import ARITHMETIC, INCREMENT, extensions, glsl, ran

import pyvk8bit as vk8


@pytest.fixture(scope="module")
def device():
    with vk8.create_device(~vk8.Feature(0)) as made:
        yield made


@pytest.mark.parametrize("size", [1, 2, 3, 5, 255, 256, 257, (1 << 20) + 1])
def test_any_size(device, size):
    source = np.arange(size).astype(np.uint8)
    guarded = np.full(size + 2, 7, np.uint8)
    device.run(glsl(INCREMENT), {0: source, 1: guarded[1:-1]}, groups=size // 64 + 1)
    assert np.array_equal(guarded, [7, *(source + 1), 7])


@pytest.mark.parametrize(
    "source",
    [
        b"\1\2\3\4",
        bytearray(b"\1\2\3\4"),
        memoryview(b".\1\2\3\4")[1:],
        array.array("b", [1, 2, 3, 4]),
        np.array([0x0201, 0x0403], np.uint16).view(np.uint8),
        ctypes.create_string_buffer(b"\1\2\3\4", 4),
        np.array([[1, 2], [3, 4]], np.int8),
        np.array([(1, 2, 0x0403)], [("Offset", "u1"), ("b", "u1"), ("c", "<u2")]),
    ],
)
def test_any_contiguous_buffer(device, source):
    result = bytearray(4)
    device.run(glsl(INCREMENT), {0: source, (0, 1): result}, groups=1)
    assert result == b"\2\3\4\5"


def test_one_buffer_as_source_and_result(device):
    data = bytearray(b"abc")
    device.run(glsl(INCREMENT), {0: data, 1: data}, groups=1)
    assert data == b"bcd"


def test_what_the_shader_leaves_alone_stays(device):
    for filler in (b"x", b"y"):  # The second call reuses the first one's commands and memory.
        result = bytearray(filler * 5)
        device.run(glsl(INCREMENT), {0: b"ab", 1: result}, groups=1)
        assert result == b"bc" + filler * 3
    device.run(glsl(INCREMENT), {0: b"12", 1: result}, groups=0)
    assert result == b"bcyyy"


def test_padding_never_shows_an_earlier_call():
    shader = glsl("""layout(binding = 0) buffer In { uint words[]; };
                     layout(binding = 1) buffer Out { uint first; };
                     void main() { first = words[0]; }""")
    with vk8.create_device(shader) as device:
        for source in (b"\xff" * 4, b"\1", b""):
            result = bytearray(4)
            device.run(shader, {0: source, 1: result}, groups=1)
            assert result == source.ljust(4, b"\0")


def test_uniforms_push_constants_and_sets():
    shader = glsl("""
        layout(set = 2, binding = 7) uniform Small { u8vec3 three; };
        layout(push_constant) uniform Push { layout(offset = 4) int8_t minus; uint8_t plus; };
        layout(binding = 0) buffer Out { ivec4 result; };
        layout(binding = 1) buffer Unused { uint nothing; };
        void main() { result = ivec4(uvec3(three), int(minus) * int(uint(plus))); }""")
    with vk8.create_device(shader) as device:
        for plus, extra in ((200, {}), (3, {1: b""})):
            result = np.zeros(4, np.int32)
            push = struct.pack("4xbB", -2, plus)
            device.run(shader, {(2, 7): b"\1\2\3", 0: result, **extra}, groups=1, push=push)
            assert result.tolist() == [1, 2, 3, -2 * plus]


@pytest.mark.parametrize(
    ("groups", "seen"),
    [(2, [2, 1, 1]), ((2, 3), [2, 3, 1]), ([2, 3, 4], [2, 3, 4]), (np.int64(5), [5, 1, 1])],
)
def test_group_counts(device, groups, seen):
    shader = glsl(
        "layout(binding = 0) buffer B { uvec3 n; }; void main() { n = gl_NumWorkGroups; }"
    )
    result = np.zeros(3, np.uint32)
    device.run(shader, {0: result}, groups=groups)
    assert result.tolist() == seen


def test_specialization_constants():
    shader = glsl(f"""{ARITHMETIC}
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int8_t tiny = int8_t(1);
        layout(constant_id = 2) const float scale = 1;
        layout(constant_id = 3) const bool flag = false;
        layout(binding = 0) buffer Out {{ vec4 result; }};
        void main() {{ result = vec4(gl_WorkGroupSize.x, tiny, scale, flag); }}""")
    with vk8.create_device(shader) as device:
        for constants, seen in (
            (None, [1, 1, 1, 0]),
            ({0: 8, "tiny": -128, 2: 0.5, "flag": True}, [8, -128, 0.5, 1]),
            ({"scale": np.float32(3)}, [1, 1, 3, 0]),
        ):
            result = np.zeros(4, np.float32)
            device.run(shader, {0: result}, groups=1, constants=constants)
            assert result.tolist() == seen


def test_an_array_of_descriptors_takes_a_list():
    shader = glsl("""layout(binding = 0) buffer B { uint8_t byte; } each[2];
                     void main() { each[1].byte = each[0].byte; }""")
    assert ran(shader, {0: [b"a", b"b"]}) == {0: [b"a", b"a"]}


@pytest.mark.parametrize("size", [1, 6, 8])
def test_a_measured_buffer_keeps_its_length(size):
    shader = glsl("""layout(binding = 0) buffer B { uint8_t bytes[]; };
                     void main() { bytes[0] = uint8_t(bytes.length()); }""")
    assert ran(shader, {0: bytes(size)})[0][0] == size


def test_a_shader_with_needs_beyond_bytes():
    shader = glsl(f"""{extensions("EXT_shader_16bit_storage", "EXT_scalar_block_layout")}
        layout(binding = 0, scalar) buffer B {{ uint8_t a; uint16_t b; vec3 c[2]; }};
        void main() {{ b = uint16_t(uint(a) + uint(c[1].z)); }}""")
    data = struct.pack("BxH6f", 255, 0, *range(6))
    assert ran(shader, {0: data})[0][2:4] == struct.pack("H", 260)
