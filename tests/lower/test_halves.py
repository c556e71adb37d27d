"""Halves load exactly, and store as IEEE 754 rounds, on a driver that has none."""

import numpy as np
import pytest
from spirv import ARITHMETIC, disassemble, extensions, glsl, lowered, plain, ran, slang, tool

import pyvk8bit as vk8

HALVES = (
    extensions("EXT_shader_16bit_storage")
    + "layout(local_size_x = 64) in;\n#define i gl_GlobalInvocationID.x\n"
)
ALL = np.arange(1 << 16, dtype=np.uint16)
FINITE = ALL.view(np.float16)[:0x7C00].astype(np.float64)
BUT_UNIFORMS = [
    "storageBuffer8BitAccess",
    "storageBuffer16BitAccess",
    "shaderInt8",
    "shaderFloat16",
]


def converter(source, target, head=HALVES):
    return glsl(f"""{head}layout(binding = 0) readonly buffer In {{ {source} a[]; }};
                    layout(binding = 1) buffer Out {{ {target} b[]; }};
                    void main() {{ b[i] = {target * (source != target)}(a[i]); }}""")


def converted(shader, values, type, on="SwiftShader"):
    buffers = {0: np.resize(values, len(values) + -len(values) % 64).tobytes()}
    buffers[1] = bytes(len(buffers[0]) // values.itemsize * np.dtype(type).itemsize)
    return np.frombuffer(ran(shader, buffers, groups=-(-len(values) // 64), on=on)[1], type)[
        : len(values)
    ]


def around_every_half(type):
    """Each half, each point half-way to the next, and the numbers beside those."""
    middles = ((FINITE + np.append(FINITE[1:], 65536)) / 2).astype(type)
    sizes = [FINITE.astype(type), middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf)]
    sizes = np.concatenate([*sizes, np.array([1e-40, 1e30, np.finfo(type).max, np.inf], type)])
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize("on", ["SwiftShader", "llvmpipe"])
def test_every_half_loads_exactly(on):
    floats = converted(plain(converter("float16_t", "float")), ALL, np.float32, on)
    expected = ALL.view(np.float16).astype(np.float32)
    numbers = ~np.isnan(expected)
    assert floats[numbers].tobytes() == expected[numbers].tobytes()
    assert np.isnan(floats[~numbers]).all()


def test_a_copy_keeps_every_bit():
    assert np.array_equal(
        converted(plain(converter("float16_t", "float16_t")), ALL, np.uint16), ALL
    )


def test_a_copy_from_words_into_a_buffer_that_could_keep_halves():
    original = glsl(f"""{HALVES}layout(binding = 0) uniform In {{ float16_t h; }};
        layout(binding = 1) buffer Out {{ float16_t copy; }};
        void main() {{ if (i == 0) copy = h; }}""")
    for bits in (b"\x01\x7c", b"\x01\x00"):  # A signalling NaN, and a subnormal number.
        assert ran(lowered(original, BUT_UNIFORMS[:2]), {0: bits, 1: bytes(2)})[1] == bits


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("type", "name", "on"), [("f4", "float", "SwiftShader"), ("f8", "double", "llvmpipe")]
)
def test_stores_round_to_nearest_even(type, name, on):
    values, shader = (
        around_every_half(type),
        plain(converter(name, "float16_t", ARITHMETIC + HALVES)),
    )
    assert (
        converted(shader, values, np.float16, on).tobytes() == values.astype(np.float16).tobytes()
    )
    assert np.isnan(converted(shader, np.array([np.nan, -np.nan], type), np.float16, on)).all()


def with_rounding(how):
    text = disassemble(converter("float", "float16_t"))
    result = next(line.split()[0] for line in text.splitlines() if "OpFConvert" in line)
    if how.startswith("FP"):
        text = text.replace("OpDecorate", f"OpDecorate {result} {how}\nOpDecorate", 1)
    else:
        head = f'OpCapability {how}\nOpExtension "SPV_KHR_float_controls"\n%1 = OpExtInstImport'
        text = text.replace("%1 = OpExtInstImport", head).replace(
            "OpSource ", f"OpExecutionMode %main {how} 16\nOpSource "
        )
    return vk8.Shader(
        tool("spirv-as", "--target-env", "vulkan1.1", "-o", "out", data=text.encode())
    )


@pytest.mark.parametrize("how", ["FPRoundingMode RTZ", "RoundingModeRTZ"])
def test_stores_round_towards_zero_when_told(how):
    values = around_every_half("f4")
    below = np.searchsorted(FINITE, abs(values), side="right") - 1
    expected = np.where(np.isinf(values), 0x7C00, below) | np.signbit(values) << 15
    assert np.array_equal(converted(plain(with_rounding(how)), values, np.uint16), expected)


@pytest.mark.parametrize("how", ["FPRoundingMode RTP", "DenormFlushToZero"])
def test_other_modes_keep_the_feature(how):
    assert "storageBuffer16BitAccess" in with_rounding(how).lower(()).also_requires


def test_half_arithmetic_stays_where_the_target_has_it():
    original = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer B {{ float16_t h; int8_t q; }};
                        void main() {{ h *= float16_t(q); }}""")
    shader = lowered(original, ["shaderFloat16"])
    assert shader.also_requires == ("shaderFloat16", "VK_VERSION_1_1")
    assert ran(shader, {0: b"\x00\x3e\xfe."})[0] == b"\x00\xc2\xfe."


def test_stage_inputs_and_outputs_stay():
    source = f"""{ARITHMETIC}layout(location = 0) in f16vec2 a; layout(location = 0) out f16vec2 b;
        layout(binding = 0) uniform U {{ float16_t h; }}; void main() {{ b = f16vec2(a.y, h); }}"""
    assert lowered(glsl(source, stage="frag"), ()).also_requires == (
        "storageInputOutput16",
        "VK_VERSION_1_1",
    )


def test_flags_leave_the_16_bit_features_alone():
    original = converter("float16_t", "float")
    assert original.lower(vk8.Feature(0)) is original


def test_buffer_block_halves_just_move():
    source = (
        f"{HALVES}layout(binding = 0) buffer B {{ float16_t h; }}; void main() "
        f"{{ h = float16_t(float(h) * 2); }}"
    )
    shader = lowered(glsl(source, env="1.0"), BUT_UNIFORMS)
    assert "Atomic" not in disassemble(shader)
    assert "uniformAndStorageBuffer16BitAccess" not in shader.also_requires


def test_slang_declares_a_uniform_capability_that_it_does_not_use():
    original = slang("""struct Group { half scale; int8_t q[6]; };
        [vk::binding(0)] StructuredBuffer<Group> groups;
        [vk::binding(1)] RWStructuredBuffer<float> values;
        [numthreads(6, 1, 1)] void main(uint i : SV_DispatchThreadID) {
            values[i] = float(groups[0].scale) * float(int(groups[0].q[i])); }""")
    assert "uniformAndStorageBuffer16BitAccess" in original.also_requires
    shader = lowered(original, BUT_UNIFORMS)
    assert "uniformAndStorageBuffer16BitAccess" not in shader.also_requires
    assert shader.uses
    results = ran(
        plain(original), {0: b"\x00\x38\x02\x04\x06\x08\x0a\xfe", 1: bytes(24)}, on="SwiftShader"
    )[1]
    assert np.frombuffer(results, np.float32).tolist() == [1, 2, 3, 4, 5, -1]
