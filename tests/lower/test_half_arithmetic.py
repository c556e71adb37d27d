"""Half arithmetic in 32-bit floats, against NumPy's float16."""

import numpy as np
import pytest
from spirv import (
    ARITHMETIC,
    assemble,
    disassemble,
    extensions,
    glsl,
    lowered,
    optimized,
    plain,
    ran,
    tool,
    validate,
)

import pyvk8bit as vk8

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
EDGES = np.array([0, -0.0, 2**-24, 2**-14, 0.5, 1, 1.001, -3, 2048, 65504, np.inf], np.float16)
DRIVERS = ["llvmpipe", "SwiftShader"]
SUBGROUPS = extensions(
    "KHR_shader_subgroup_arithmetic", "EXT_shader_subgroup_extended_types_float16"
)
HEAD = f"""{ARITHMETIC}{SUBGROUPS}
    layout(local_size_x = 64) in;
    #define i gl_GlobalInvocationID.x
"""


def kernel(expression, *, type="float16_t", source=None, before=""):
    return glsl(f"""{HEAD}layout(binding = 0) buffer A {{ {source or type} a[]; }};
        layout(binding = 1) buffer B {{ {source or type} b[]; }};
        layout(binding = 2) buffer R {{ {type} r[]; }}; {before}
        void main() {{ r[i] = {expression}; }}""")


def computed(shader, a, b, on="SwiftShader", lanes=1, **options):
    buffers = {0: a.tobytes(), 1: b.tobytes(), 2: bytes(2 * len(a))}
    if "Binding 1" not in disassemble(shader):
        del buffers[1]
    result = ran(shader, buffers, groups=len(a) // 64 // lanes, on=on, **options)[2]
    return np.frombuffer(result, np.float16)


def assert_same_bits(result, expected):
    is_nan = np.isnan(expected)
    assert np.array_equal(np.isnan(result), is_nan)
    assert np.array_equal(result.view(np.uint16)[~is_nan], expected.view(np.uint16)[~is_nan])


@pytest.mark.parametrize("on", DRIVERS)
@pytest.mark.parametrize(("type", "lanes"), [("float16_t", 1), ("f16vec4", 4)])
@pytest.mark.parametrize("formula", ["a + b", "a - b", "a * b", "a * b + a", "-(a * b) - b"])
def test_every_half_with_edges_and_with_random_halves(formula, type, lanes, on):
    shuffled = np.random.default_rng(0).permutation(EVERY_HALF)
    a = np.tile(EVERY_HALF, len(EDGES) + 3)
    b = np.concatenate([np.repeat(EDGES, 1 << 16), shuffled, EVERY_HALF, np.roll(-EVERY_HALF, 1)])
    in_glsl = formula.replace("a", "a[i]").replace("b", "b[i]")
    shader = plain(kernel(in_glsl, type=type))
    with np.errstate(all="ignore"):
        assert_same_bits(computed(shader, a, b, on, lanes), eval(formula))


@pytest.mark.parametrize("on", DRIVERS)
@pytest.mark.parametrize("source", ["float", "int"])
def test_conversions_round_once(source, on):
    finite = EVERY_HALF[:0x7C00].astype(np.float32)
    ties = (finite + np.append(finite[1:], np.float32(65536))) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), ties * 3e30])
    if source == "int":
        values = np.arange(-65536, 65536, dtype=np.int32) | 1 << 30 * (np.arange(1 << 17) % 99 == 0)
        values = values.astype(np.int32)
    shader = plain(kernel("-float16_t(a[i]) * float16_t(b[i])", source=source))
    with np.errstate(all="ignore"):
        expected = -values.astype(np.float16)
    assert_same_bits(computed(shader, values, np.ones_like(values), on), expected)


FUNCTIONS = {
    "a / b": np.divide,
    "sqrt(a)": lambda a, b: np.sqrt(a),
    "exp(a)": lambda a, b: np.exp(a),
    "pow(a, b)": np.power,
    "min(a, b)": np.minimum,
    "floor(a)": lambda a, b: np.floor(a),
    "fract(-a)": lambda a, b: -a - np.floor(-a),
    "fma(a, b, a)": lambda a, b: a * b + a,
    "(a < b ? a : -b)": lambda a, b: np.where(a < b, a, -b),
    "float16_t(int(a * 2.0hf))": lambda a, b: np.trunc(a * 2),
    "dot(f16vec2(a, b), f16vec2(b))": lambda a, b: a * b + b * b,
    "length(f16vec2(a, b))": np.hypot,
    "(transpose(f16mat2(a, 0, b, 1) * f16mat2(b)) * f16vec2(1, 0)).y": lambda a, b: b * b,
    "uint16BitsToHalf(halfBitsToUint16(a + a) ^ uint16_t(32768))": lambda a, b: -2 * a,
    "subgroupMin(a) * 0.0hf + subgroupExclusiveAdd(0.0hf * a) + b": lambda a, b: b,
    "twice(a)": lambda a, b: 2 * a,
}
TWICE = """shared float16_t s[64];
    float16_t twice(float16_t x) {
        float16_t parts[2] = {x, x}, whole, total = modf(x, whole) * 0.0hf;
        s[gl_LocalInvocationIndex] = x;
        for (int k = 0; k < 2; ++k) total += parts[k];
        return total + (s[gl_LocalInvocationIndex] - x); }"""


@pytest.mark.parametrize("build", [lambda shader: shader, optimized], ids=["as is", "spirv-opt"])
@pytest.mark.parametrize("expression", FUNCTIONS)
def test_other_operations_are_within_one_step(expression, build):
    a, b = np.random.default_rng(1).uniform(0.1, 4, (2, 1024)).astype(np.float16)
    before = f"{TWICE} float16_t f(float16_t a, float16_t b) {{ return {expression}; }}"
    result = computed(plain(build(kernel("f(a[i], b[i])", before=before))), a, b)
    exact = FUNCTIONS[expression](a.astype(float), b.astype(float))
    assert np.all(abs(result - exact) <= np.spacing(abs(exact).astype(np.float16)))


def test_halves_stay_floats_between_operations():
    shader = plain(kernel("(a[i] + b[i]) * b[i] - a[i] * a[i]", type="f16vec4"))
    assert disassemble(shader).count("OpFunctionCall %v4float %round_4_to_half") == 4


def test_storage_that_the_gpu_has_stays_where_halves_are_only_converted():
    original = kernel("float16_t(float(a[i]) + float(float16_t(float(b[i])) * 3.0hf))")
    shader, ones = lowered(original, ["storageBuffer16BitAccess"]), np.ones(64, np.float16)
    assert shader.also_requires == ("storageBuffer16BitAccess", "VK_VERSION_1_1")
    assert np.all(computed(shader, ones, ones, "llvmpipe") == 4)


def test_specialization_constants():
    before = """layout(constant_id = 3) const float16_t scale = 1.5hf;
        const float widened = float(scale);
        float16_t shifted(float16_t x) { return x + scale; }"""
    shader, ones = (
        plain(kernel("shifted(a[i] * float16_t(widened)) * 2.0hf", before=before)),
        np.ones(64, "f2"),
    )
    assert np.all(computed(shader, ones, ones) == 6)
    assert np.all(computed(shader, ones, ones, constants={3: 2**-24}) == 2**-22)


def with_modes(*modes):
    head = "".join(f"OpCapability {mode.split()[0]}\n" for mode in modes)
    head += 'OpExtension "SPV_KHR_float_controls"\n%1 = '
    text = disassemble(kernel("a[i] + b[i]")).replace("%1 = ", head, 1)
    lines = "".join(f"OpExecutionMode %main {mode}\n" for mode in modes)
    text = text.replace("OpSource ", lines + "OpSource ", 1)
    return vk8.Shader(
        tool("spirv-as", "--target-env", "vulkan1.1", "-o", "out", data=text.encode())
    )


@pytest.mark.parametrize(
    "modes",
    [
        ["DenormPreserve 16", "RoundingModeRTE 16"],
        ["SignedZeroInfNanPreserve 16", "SignedZeroInfNanPreserve 32"],
    ],
)
def test_float_controls_that_are_honoured(modes):
    assert not plain(with_modes(*modes)).kept


@pytest.mark.parametrize(
    "mode", ["RoundingModeRTZ", "DenormFlushToZero", "SignedZeroInfNanPreserve"]
)
def test_float_controls_that_keep_the_feature(mode):
    validate(with_modes(f"{mode} 16"))
    assert mode in with_modes(f"{mode} 16").lower(()).kept["shaderFloat16"]


def test_an_interpolated_half_keeps_the_feature():
    source = f"""{ARITHMETIC}{extensions("AMD_gpu_shader_half_float")}
        layout(location = 0) in float16_t h;
        layout(location = 0) out float o; void main() {{ o = interpolateAtCentroid(h) * h; }}"""
    assert "InterpolateAtCentroid" in glsl(source, stage="frag").lower(()).kept["shaderFloat16"]


@pytest.mark.parametrize("on", DRIVERS)
def test_a_copy_keeps_every_bit_beside_arithmetic(on):
    shader = plain(kernel("b[i] * b[i] < 0.0hf ? b[i] : a[i]"))
    assert (
        computed(shader, EVERY_HALF, np.ones_like(EVERY_HALF), on).tobytes() == EVERY_HALF.tobytes()
    )


def test_a_specialization_constant_with_debug_information():
    source = f"""{ARITHMETIC}layout(constant_id = 0) const float16_t scale = 1.5hf;
        layout(binding = 0) buffer A {{ float16_t a; }}; void main() {{ a *= scale; }}"""
    assert "DebugGlobalVariable" in disassemble(plain(glsl(source, flags=("-gV",))))


def test_modf_into_a_buffer_that_keeps_its_halves():
    original = vk8.Shader(
        assemble(
            """%half = OpTypeFloat 16 %x = OpConstant %half 1.5 %B = OpTypeStruct %half
               %pB = OpTypePointer StorageBuffer %B %p = OpTypePointer StorageBuffer %half
               %b = OpVariable %pB StorageBuffer""",
            "%whole = OpAccessChain %p %b %0u %part = OpExtInst %half %glsl Modf %x %whole",
            head="""OpCapability Float16 OpCapability StorageBuffer16BitAccess
                    %glsl = OpExtInstImport "GLSL.std.450\"""",
            decorations="""OpDecorate %B Block OpMemberDecorate %B 0 Offset 0
                OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 0""",
        )
    )
    assert "Modf" in original.lower(["storageBuffer16BitAccess"]).kept["shaderFloat16"]


@pytest.mark.parametrize(("operator", "function"), [("*", np.multiply), ("+", np.add)])
def test_a_constant_zero_is_not_simplified_away(operator, function):
    """Lavapipe still does that, as Vulkan lets it without SignedZeroInfNanPreserve."""
    shader = plain(kernel(f"a[i] {operator} 0.0hf"))
    with np.errstate(all="ignore"):
        assert_same_bits(computed(shader, EVERY_HALF, EVERY_HALF), function(EVERY_HALF, 0))
