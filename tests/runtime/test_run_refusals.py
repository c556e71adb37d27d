"""A call that cannot work is refused before the driver sees it, and changes nothing."""

import numpy as np
import pytest
from spirv import INCREMENT, PUSH, glsl, tool

import pyvk8bit as vk8
from pyvk8bit import Feature, Unsupported

SIZED = """
    layout(constant_id = 0) const uint count = 4;
    layout(local_size_x_id = 1) in;
    layout(binding = 0) uniform In { uint first; };
    layout(binding = 1) buffer Out { uint words[count]; };
    layout(constant_id = 2) const uint room = 1;
    shared uint scratch[room];
    void main() { scratch[0] = first; words[0] = scratch[0]; }
"""
IMAGE = """layout(binding = 0, r8) uniform image2D picture;
           void main() { imageStore(picture, ivec2(0), vec4(0)); }"""
ARRAY = """layout(binding = 0) buffer B { uint word; } each[2];
           layout(binding = 1) buffer Out { uint word; };
           void main() { word = each[1].word; }"""
FAR_SET = "layout(set = 40, binding = 0) buffer B { uint a; }; void main() { a = 1; }"
HALVES = """#extension GL_EXT_shader_16bit_storage : require
            layout(binding = 0) buffer B { uint16_t a, b; }; void main() { a = b; }"""
WORD = bytes(4)


@pytest.mark.parametrize(
    ("source", "buffers", "options", "error", "cause"),
    [
        (PUSH, {}, {}, Unsupported, r"storagePushConstant8 for Params\.radius.*not have enabled"),
        (HALVES, {}, {}, Unsupported, "storageBuffer16BitAccess.*not have enabled"),
        (IMAGE, {}, {}, Unsupported, "picture, which is an image"),
        (FAR_SET, {}, {}, Unsupported, "maxBoundDescriptorSets"),
        (INCREMENT, {}, {}, ValueError, r"uses binding 0 \(In\)\. Add it"),
        (INCREMENT, {0: WORD, 5: WORD}, {}, ValueError, "no binding 5"),
        (INCREMENT, {0: WORD, (0, 0): WORD}, {}, ValueError, "given twice"),
        (INCREMENT, {0: WORD, 1: WORD}, {}, ValueError, r"1 \(Out\) is read-only"),
        (INCREMENT, {0: [1, 2]}, {}, TypeError, "not list"),
        (INCREMENT, {0: np.array([None])}, {}, TypeError, "Python objects"),
        (INCREMENT, {0: np.zeros(8, np.int8)[::2]}, {}, ValueError, "ascontiguousarray"),
        (
            INCREMENT,
            {0: WORD, 1: np.zeros(8, np.int8)[::2]},
            {},
            ValueError,
            "contiguous. The shader writes",
        ),
        (INCREMENT, {0: b""}, {}, ValueError, "0 bytes.*at least 1"),
        (INCREMENT, {0: WORD}, {"groups": 1 << 31}, Unsupported, r"WorkGroupCount\[0\]"),
        (INCREMENT, {0: WORD}, {"groups": (1, -1)}, ValueError, "none negative"),
        (INCREMENT, {0: WORD}, {"groups": (1, 1, 1, 1)}, ValueError, "one to three"),
        (INCREMENT, {0: WORD}, {"groups": 1.5}, TypeError, "integers"),
        (INCREMENT, {0: WORD}, {"push": WORD}, ValueError, "no push constants"),
        (INCREMENT, {0: WORD}, {"entry": "mian"}, ValueError, "no compute entry point 'mian'"),
        (ARRAY, {0: [WORD]}, {}, ValueError, "a list of 2"),
        (SIZED, {0: b"abc"}, {}, ValueError, "3 bytes.*at least 4"),
        (SIZED, {0: bytes(1 << 20)}, {}, Unsupported, "maxUniformBufferRange"),
        (SIZED, {0: WORD}, {"constants": {"count": 5}}, ValueError, "16 bytes.*at least 20"),
        (SIZED, {0: WORD}, {"constants": {"count": 0}}, ValueError, "would have 0 elements"),
        (SIZED, {0: WORD}, {"constants": {"count": -1}}, ValueError, "unsigned integer"),
        (SIZED, {0: WORD}, {"constants": {"cuont": 1}}, ValueError, "Did you mean.*count"),
        (SIZED, {0: WORD}, {"constants": {1: 0}}, ValueError, "workgroup size"),
        (SIZED, {0: WORD}, {"constants": {1: 99999}}, Unsupported, r"WorkGroupSize\[0\]"),
        (SIZED, {0: WORD}, {"constants": {2: 1 << 20}}, Unsupported, "SharedMemorySize"),
    ],
)
def test_refusals(source, buffers, options, error, cause):
    result = bytearray(b"sixteen bytes...")
    with vk8.create_device(Feature.STORAGE_BUFFER_8BIT_ACCESS) as device:
        with pytest.raises(error, match=cause):
            device.run(glsl(source), {1: result} | buffers, **{"groups": 1} | options)
        assert result == b"sixteen bytes..."
        device.run(glsl(INCREMENT), {0: b"R", 1: result}, groups=1)  # The device is none the worse.
        assert result == b"Sixteen bytes..."


def test_short_push_data():
    with vk8.create_device(glsl(PUSH)) as device, pytest.raises(ValueError, match="needs 1"):
        device.run(glsl(PUSH), {0: bytearray(4)}, groups=1)


def test_outputs_that_share_memory():
    shader = glsl("""layout(binding = 0) buffer A { uint a; };
                     layout(binding = 1) buffer B { uint b; };
                     void main() { a = 1; b = 2; }""")
    data = memoryview(bytearray(8))
    with vk8.create_device(shader) as device:
        with pytest.raises(ValueError, match="share memory"):
            device.run(shader, {0: data[:5], 1: data[4:]}, groups=1)
        assert data == bytes(8)
        device.run(shader, {0: data[:4], 1: data[4:]}, groups=1)
    assert data.cast("I").tolist() == [1, 2]


def test_other_stages_and_closed_devices():
    with vk8.create_device(Feature(0)) as device:
        with pytest.raises(Unsupported, match="not a compute shader"):
            device.run(glsl("void main() {}", stage="frag"), {}, groups=1)
        device.run(glsl("void main() {}"), {}, groups=1)
    with pytest.raises(vk8.Error, match="closed"):
        device.run(glsl("void main() {}"), {}, groups=1)


def test_several_entry_points_need_a_choice(tmp_path):
    source = "layout(binding = 0) buffer B {{ uint a; }}; void main() {{ a = {}; }}"
    flags = ("--source-entrypoint", "main", "-e")
    one, two = (glsl(source.format(n), flags=(*flags, f"store{n}")) for n in (1, 2))
    (tmp_path / "one").write_bytes(one.code)
    both = vk8.Shader(tool("spirv-link", tmp_path / "one", "-o", "out", data=two.code))
    result = bytearray(4)
    with vk8.create_device(both) as device:
        with pytest.raises(ValueError, match=r"several entry points.*'store1', 'store2'"):
            device.run(both, {0: result}, groups=1)
        for number in (1, 2):
            device.run(both, {0: result}, groups=1, entry=f"store{number}")
            assert result[0] == number
