"""Lowered shaders give the original's bytes, on devices that lack the features."""

import random
import struct

import pytest
from addresses import addressed
from harness import python
from hypothesis import given, settings
from hypothesis import strategies as st
from spirv import (
    ARITHMETIC,
    BUFFER,
    INCREMENT,
    NONE,
    PUSH,
    byte_buffer,
    disassemble,
    extensions,
    glsl,
    lowered,
    optimized,
    ran,
    saved,
)

import pyvk8bit as vk8
from pyvk8bit import Feature
from pyvk8bit._vulkan.feature import names

SB, UB, PC, INT8 = Feature
HALVES = extensions("EXT_shader_16bit_storage")
OUT = "layout(binding = 1) buffer Out { uint words[]; };\n"
DATA = bytes(byte & 0xBF for byte in random.Random(0).randbytes(1024))  # No float is a NaN.


def assert_same(original, buffers=None, available=NONE, **options):
    buffers = buffers or {0: DATA, 1: DATA[::-1]}
    expected = ran(original, buffers, **options)
    assert expected != buffers
    assert ran(lowered(original, available), buffers, **options) == expected


def test_a_shader_that_fits_is_untouched(lavapipe):
    for available in (SB, ~NONE, lavapipe):
        assert glsl(BUFFER).lower(available).code == glsl(BUFFER).code


def test_an_unused_capability_is_just_dropped():
    original = vk8.Shader(byte_buffer("UniformAndStorageBuffer8BitAccess"))
    assert lowered(original, SB).code == byte_buffer("StorageBuffer8BitAccess")


def test_a_buffer_block_is_just_moved():
    original = glsl(BUFFER, env="1.0")
    shader = lowered(original, SB)
    assert [(str(use), use.storage_class) for use in shader.uses] == [
        ("Data.a", "StorageBuffer"),
        ("Data.b", "StorageBuffer"),
    ]
    assert_same(original, {0: b"ab"}, SB)


def test_blocks_that_the_target_allows_stay():
    original = glsl("""layout(push_constant) uniform Push { uint8_t a; };
                       layout(binding = 0) buffer Data { uint8_t b; };
                       void main() { b = a; }""")
    assert list(map(str, lowered(original, SB).uses)) == ["Data.b"]
    assert "Atomic" not in disassemble(lowered(original, SB))
    assert_same(original, {0: b"a"}, SB, push=b"z")


def test_the_result_is_the_same_in_every_process(tmp_path):
    path = saved(glsl(DEQUANTIZE.format(32)), tmp_path / "s")
    code = f"print(vk8.Shader.load({str(path)!r}).lower(Feature(0)).code.hex())"
    assert len({python(code, {"PYTHONHASHSEED": seed}) for seed in "123"}) == 1


@pytest.mark.parametrize("size", [1, 4, 64])
def test_neighbours_write_one_word(size):
    shader = lowered(
        glsl(f"""layout(local_size_x = {size}) in;
                 layout(binding = 0) buffer Data {{ uint8_t bytes[]; }};
                 void main() {{
                     bytes[gl_GlobalInvocationID.x] = uint8_t(gl_GlobalInvocationID.x % 4 + 1);
                 }}""")
    )
    words = ran(shader, {0: b"\xff" * 65535 * size}, groups=65535)[0]
    assert words == (struct.pack("<I", 0x04030201) * 16384 * size)[: len(words)]


def test_a_whole_word_is_stored_plainly():
    original = glsl("""layout(binding = 0) buffer Data { uint n; u8vec4 quads[]; };
                       void main() { quads[n % 8] = quads[9]; }""")
    assert "Atomic" not in disassemble(lowered(original))
    assert_same(original, {0: DATA})


DEQUANTIZE = f"""{HALVES}
    layout(local_size_x = 16) in;
    struct Block {{{{ float16_t scale; int8_t q[{{0}}]; }}}};
    layout(binding = 0) readonly buffer In {{{{ Block blocks[]; }}}};
    layout(binding = 1) buffer Out {{{{ Block copies[]; }}}};
    void main() {{{{
        uint b = gl_WorkGroupID.x, i = gl_LocalInvocationID.x;
        copies[b].q[i] = int8_t(int(blocks[b].q[{{0}} - 1 - i]) / 2);
        if (i == 0) copies[b].scale = float16_t(float(blocks[b].scale) * int(blocks[b].q[1]));
    }}}}
"""


@pytest.mark.parametrize("flags", [(), ("-g0",), ("-g",), ("-gVS",), ("-Os",)])
@pytest.mark.parametrize("env", ["1.0", "1.1", "1.3"])
@pytest.mark.parametrize("stride", [18, 34])
def test_records_that_mix_8_and_16_bits(stride, env, flags):
    original = glsl(DEQUANTIZE.format(stride - 2), env=env, flags=flags)
    assert_same(original, {0: DATA[: 7 * stride], 1: DATA[-7 * stride :]}, groups=7)


EXAMPLES = {
    "two blocks on one binding": f"""{OUT}
        layout(binding = 0) coherent buffer Bytes {{ uint8_t bytes[]; }};
        layout(binding = 0) coherent buffer Words {{ uint same[]; }};
        void main() {{ bytes[5] = bytes[99]; memoryBarrierBuffer(); words[0] = same[1]; }}""",
    "an atomic beside bytes": """
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data { uint8_t step; uint total; };
        layout(binding = 1) buffer Out { uint8_t last; };
        void main() { atomicAdd(total, uint(step)); last = step; }""",
    "a length in whole words": f"""{OUT}
        layout(binding = 0) buffer Data {{ uint8_t head[5]; u8vec4 rest[]; }};
        void main() {{ words[0] = rest.length() + uint(head[4]); }}""",
    "a length that a constant sets": f"""{OUT}
        layout(constant_id = 0) const uint n = 3;
        layout(binding = 0) uniform Data {{ uint8_t bytes[n]; }};
        void main() {{ words[0] = uint(bytes[n - 1]); }}""",
    "whole structs and arrays": f"""{ARITHMETIC}
        struct Inner {{ i8vec3 v; int16_t h; }};
        struct Item {{ uint8_t a[3]; Inner inner[2]; mat2 m; }};
        layout(binding = 0) buffer In {{ Item items[4]; }};
        layout(binding = 1) buffer Out {{ Item copies[4]; }};
        Item changed(Item item) {{ item.a[1] = uint8_t(item.inner[1].v.y); return item; }}
        void main() {{ copies = items; copies[2] = changed(items[1]); }}""",
    "shared bytes and conversions": f"""{ARITHMETIC}{OUT}
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer In {{ int8_t bytes[]; }};
        shared int8_t passed[8];
        void main() {{
            uint i = gl_LocalInvocationID.x;
            passed[i] = i == 3 ? int8_t(-128) : bytes[i];
            barrier();
            i8vec4 four = unpack8(int(words[i + 8]));
            words[i] = uint(float(passed[7 - i]) * 3 + 500) + pack32(u8vec4(four.wzyx));
        }}""",
}


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("available", [NONE, INT8])
@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name, available, optimize):
    original = glsl(EXAMPLES[name])
    if optimize:
        original = optimized(original)
    assert_same(original, None, available, constants={0: 9} if "constant" in name else None)


INDICES = st.recursive(
    st.sampled_from(["i", "1u", "2u", "4u", "7u", "12u"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+*&"), inner),
        st.builds("({} << {})".format, inner, st.sampled_from(["0", "1", "2", "3", "(i & 1)"])),
        st.builds("({} + 0xFFFFFFFFu + 2u)".format, inner),
    ),
    max_leaves=5,
)


@settings(max_examples=25)
@given(st.lists(INDICES, min_size=12, max_size=12), st.sampled_from(["buffer", "uniform"]))
def test_what_is_inferred_about_indices_holds(indices, storage):
    def within(index):
        return max(eval(index.replace("u", ""), {"i": i}) % 2**32 for i in range(7)) < 250

    reads = [
        f"words[{7 * n} + i] = uint(bytes[{index}]) + (uint(pairs[{index}].y) << 8);"
        for n, index in enumerate(["i", *filter(within, indices)])
    ]
    original = glsl(f"""{extensions("EXT_scalar_block_layout")}{OUT}
        layout(local_size_x = 7) in;
        layout(binding = 0, std430) {storage} In {{ uint8_t lead, bytes[250]; u8vec2 pairs[250]; }};
        void main() {{ uint i = gl_LocalInvocationID.x; {"".join(reads)} }}""")
    assert_same(original)


def test_an_aligned_index_needs_no_shift_at_run_time():
    original = glsl(f"""{OUT}layout(binding = 0) buffer In {{ uint8_t bytes[]; }};
        void main() {{ words[0] = uint(bytes[gl_LocalInvocationID.x * 4 + 1]); }}""")
    assert "OpShiftLeftLogical" not in disassemble(lowered(original))


def test_arithmetic_stays_where_the_target_has_it():
    source = ARITHMETIC + "layout(binding = 0) buffer B { i8vec2 v; }; void main() { v *= v.yx; }"
    assert_same(glsl(source), {0: b"\x90\x07"}, INT8)


def test_bytes_pass_between_invocations_without_arithmetic():
    subgroups = extensions("KHR_shader_subgroup_ballot", "EXT_shader_subgroup_extended_types_int8")
    original = glsl(f"""{ARITHMETIC}{subgroups}{OUT}
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer In {{ int8_t bytes[]; }};
        void main() {{
            words[gl_LocalInvocationID.x] = subgroupBroadcast(bytes[gl_LocalInvocationID.x], 2);
        }}""")
    assert_same(original, {0: b"ab\x80d", 1: bytes(16)})


def test_arrays_of_descriptors():
    original = glsl("""layout(binding = 0) buffer B { uint8_t a; u8vec2 b[]; } each[3];
                       layout(binding = 1) uniform U { u8vec2 a; } fixed_[2];
                       void main() { each[2].b[1] = fixed_[1].a; each[0].a = each[1].a; }""")
    assert_same(original, {0: [b"a.", b"b.", b"cdefgh"], 1: [b"12", b"34"]})


def test_push_constants_at_an_offset_and_by_lane():
    original = glsl(f"""{ARITHMETIC}{OUT}
        layout(local_size_x = 3) in;
        layout(push_constant) uniform Push {{ layout(offset = 9) int8_t a; u8vec3 v; }};
        void main() {{ words[gl_LocalInvocationID.x] = int(a) + v[gl_LocalInvocationID.x]; }}""")
    assert_same(original, {1: bytes(12)}, push=DATA[:15])


def test_run_still_refuses_short_data():
    with pytest.raises(ValueError, match="needs 1"):
        ran(lowered(glsl(PUSH)), {0: bytes(4)})


def test_a_list_of_buffer_references():
    original = glsl(f"""{extensions("EXT_buffer_reference")}{OUT}
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node {{
            Node next; uint8_t tag; int8_t value;
        }};
        layout(push_constant) uniform Push {{ Node first; uint8_t count; }};
        void main() {{
            Node node = first;
            for (uint i = 0; i < uint(count); ++i, node = node.next) {{
                words[i] = int(node.value);
                node.tag = uint8_t(i + 1);
            }}
        }}""")
    for shader in (original, lowered(original)):
        with vk8.create_device(shader) as device, addressed(device, bytes(32)) as (start, memory):
            memory[:] = struct.pack("Qxb6xQxb6x", start + 16, -5, start, 6)
            words = bytearray(12)
            device.run(shader, {1: words}, groups=1, push=struct.pack("QB", start, 3))
            assert struct.unpack("3i", words) == (-5, 6, -5)
            assert struct.unpack("8xBb14xBb6x", memory) == (3, -5, 2, 6)


@pytest.mark.parametrize(
    ("stage", "block"),
    [
        ("rgen", "layout(shaderRecordEXT) buffer"),
        ("vert", "layout(push_constant) uniform"),
        ("frag", "layout(binding = 0) uniform"),
    ],
)
def test_other_stages(stage, block):
    source = f"""{extensions("EXT_ray_tracing") * (stage == "rgen")}{OUT}
        {block} Data {{ float f; u8vec2 bytes[3]; }};
        void main() {{ words[0] = uint(bytes[words[1]].y) + uint(f); }}"""
    assert not lowered(glsl(source, stage=stage, env="1.2")).uses


REFUSALS = [
    (INCREMENT, NONE, r"OpArrayLength on In\.source would change", SB),
    (
        f"""{OUT}layout(binding = 0) buffer Bytes {{ uint8_t bytes[]; }};
            layout(binding = 0) buffer Words {{ uint same[]; }};
            void main() {{ words[0] = uint(bytes[0]) + same.length(); }}""",
        NONE,
        "OpArrayLength measures the binding of Bytes",
        SB,
    ),
    (
        f"""{ARITHMETIC}{extensions("EXT_ray_tracing")}
        layout(location = 0) rayPayloadInEXT uint8_t hit;
            void main() {{ hit = uint8_t(1); }}""",
        NONE,
        "the layout of hit must match another shader's",
        INT8,
    ),
]


@pytest.mark.parametrize(("source", "available", "cause", "missing"), REFUSALS)
def test_what_cannot_be_exact_is_refused(source, available, cause, missing):
    with pytest.raises(vk8.Unsupported, match=cause) as refusal:
        glsl(source, **{"stage": "rmiss", "env": "1.2"} if "Payload" in source else {}).lower(
            available
        )
    assert refusal.value.missing == names(missing)


def test_the_limit_on_ids():
    code = bytearray(glsl(BUFFER).code)
    struct.pack_into("I", code, 12, 0x3FFFFF - 2)
    with pytest.raises(vk8.Unsupported, match="limit on ids"):
        vk8.Shader(code).lower(NONE)
