"""The output is valid for every subset of features, and needs nothing that the input did not."""

import itertools

import pytest
from harness import run, scratch
from spirv import (
    ARITHMETIC,
    assemble,
    buffers,
    disassemble,
    extensions,
    glsl,
    lowered,
    optimized,
    plain,
    ran,
    saved,
    slang,
    tool,
)

import pyvk8bit as vk8
from pyvk8bit._lower.target import Target
from pyvk8bit._shader import reflection_of

SUBGROUPS = Target(frozenset(), has_subgroups=True)
MIXED = """struct Pair { half h; uint8_t q; }; RWStructuredBuffer<Pair> pairs;
    RWStructuredBuffer<half> halves; RWStructuredBuffer<uint16_t> shorts;
    [numthreads(4, 1, 1)] void main(uint3 t : SV_DispatchThreadID) {
        half scale = halves[t.x]; uint16_t count = shorts[t.x];
        half result = half(float(scale) * uint(count)); pairs[t.x].h = result; }"""
CASTS = """struct Params { uint16_t* shorts; uint* out; }; [[vk::push_constant]] Params params;
    [numthreads(1, 1, 1)] void main() { *params.out = 1; ((uint8_t*)&params.shorts[2])[1] = 3; }"""
MEMBER_CAST = """struct Row { uint16_t v[4]; }; struct Params { Row* row; };
    [[vk::push_constant]] Params params;
    [numthreads(1, 1, 1)] void main() {
        uint16_t* p = &params.row.v[2]; *p *= 3; *(uint8_t*)p = 1; }"""


def rounded_half(mode="RTZ"):
    text = disassemble(
        glsl(f"""{ARITHMETIC}layout(binding = 0) buffer B {{ float f; float16_t h; uint8_t q; }};
        void main() {{ h = float16_t(f); q = uint8_t(h * h > 1.0hf); }}""")
    )
    result = next(line.split()[0] for line in text.splitlines() if "OpFConvert %half" in line)
    text = text.replace("OpDecorate", f"OpDecorate {result} FPRoundingMode {mode}\nOpDecorate", 1)
    return vk8.Shader(
        tool("spirv-as", "--target-env", "vulkan1.1", "-o", "out", data=text.encode())
    )


def undefined_values():
    """spirv-opt leaves such a pointer for the debug information of a variable that it removes."""
    return buffers(
        """%inside = OpUndef %Link %p = OpAccessChain %p8 %a %0u %0u
           %x = OpCompositeExtract %u8 %inside 0 %y = OpCompositeExtract %u8 %outside 0
           %z = OpIAdd %u8 %x %y OpStore %p %z""",
        """%far = OpTypePointer PhysicalStorageBuffer %u32 %Link = OpTypeStruct %u8 %far
           %outside = OpUndef %Link %local = OpTypePointer Function %u8 %gone = OpUndef %local""",
        capabilities="PhysicalStorageBufferAddresses",
        head="OpMemoryModel PhysicalStorageBuffer64 GLSL450",
        version="1.5",
        interface="%gid %a %b",
    )


SHADERS = {
    "named values": lambda: slang(MIXED, "-profile", "spirv_1_3"),
    "debug values": lambda: optimized(
        glsl(
            f"""{ARITHMETIC}layout(binding = 0) buffer B {{ float16_t h; float f; uint16_t s; }};
        void main() {{ float16_t x = h; uint16_t y = s; f = float(x) + uint(y); }}""",
            flags=("-gVS",),
        )
    ),
    "a cast of a pointer": lambda: slang(CASTS, "-profile", "spirv_1_5"),
    "a cast of a member's address": lambda: slang(MEMBER_CAST, "-profile", "spirv_1_5"),
    "undefined pointers": undefined_values,
    "a shader record": lambda: glsl(
        f"""{ARITHMETIC}{extensions("EXT_ray_tracing")}layout(location = 0) rayPayloadInEXT float p;
        layout(shaderRecordEXT) buffer R {{ uint8_t q; float16_t h; }};
        void main() {{ p = float(q) * float(h); }}""",
        stage="rchit",
        env="1.2",
    ),
    "a rounding mode": rounded_half,
}


@pytest.mark.parametrize("name", SHADERS)
def test_every_subset_of_features(name):
    original = SHADERS[name]()
    needed = sorted(reflection_of(original).narrow_features)
    subsets = (c for size in range(len(needed)) for c in itertools.combinations(needed, size))
    results = {lowered(original, target) for target in {Target.of(subset) for subset in subsets}}
    assert len(results) > 1


def test_a_rounding_mode_holds_where_halves_stay_and_their_storage_goes():
    shader = lowered(rounded_half(), ["shaderFloat16"])
    just_under_two = b"\xff\xff\xff\x3f"
    assert ran(shader, {0: just_under_two + bytes(4)})[0][4:] == b"\xff\x3f\1\0"
    with pytest.raises(vk8.Unsupported, match="FPRoundingMode RTP"):
        rounded_half("RTP").lower(["shaderFloat16"])


def test_an_unused_writer_does_not_make_a_block_writable():
    original = glsl(
        f"""{ARITHMETIC}layout(binding = 0) buffer Unused {{ uint16_t shorts[]; }};
        layout(binding = 0) readonly buffer A {{ int8_t a[]; }};
        void main() {{ gl_Position = vec4(a[gl_VertexIndex]); }}""",
        stage="vert",
    )
    assert "NonWritable" in disassemble(plain(original))


def linked(*shaders):
    folder = scratch()
    paths = [saved(shader, folder / str(number)) for number, shader in enumerate(shaders)]
    run("spirv-link", "--target-env", "vulkan1.1", *paths, "-o", folder / "out")
    return vk8.Shader.load(folder / "out")


@pytest.mark.parametrize("stage", ["comp", "vert"])
def test_another_entry_points_writer_does_not_make_a_block_writable(stage):
    block = ARITHMETIC + "layout(binding = 0) {} buffer A {{ uint8_t a[]; }};"
    vertex = glsl(block.format("readonly") + "void main() { gl_Position.x = a[0]; }", stage="vert")
    flags = "-e", "writer", "--source-entrypoint", "main"
    writer = glsl(block.format("") + "void main() { a[0] = uint8_t(1); }", stage=stage, flags=flags)
    text = disassemble(plain(linked(vertex, writer)))
    assert (text.count("Binding 0"), text.count("NonWritable")) == (2, 1)


def twins(source, stage):
    names = [("-e", name, "--source-entrypoint", "main") for name in ("first", "second")]
    return linked(*(glsl(source, stage=stage, flags=flags) for flags in names))


def test_entry_points_with_built_ins_of_their_own():
    head = f"""{ARITHMETIC}{extensions("KHR_shader_subgroup_basic")}
        layout(binding = 0) buffer A {{ uint8_t a[]; }};"""
    compute = twins(head + "void main() { a[gl_SubgroupInvocationID] = uint8_t(1); }", "comp")
    assert "Shuffle" not in disassemble(plain(compute, SUBGROUPS))
    fragment = twins(head + "void main() { a[0] = uint8_t(gl_HelperInvocation); }", "frag")
    with pytest.raises(vk8.Unsupported, match="Lower them before linking"):
        fragment.lower(())


def test_a_capability_that_was_only_implied_stays():
    code = buffers(
        "%p = OpAccessChain %p8 %a %0u %i %v = OpLoad %u8 %p", capabilities="VariablePointers"
    )
    text = disassemble(code).replace("OpCapability Shader", "")
    original = vk8.Shader(
        tool("spirv-as", "--target-env", "vulkan1.1", "-o", "out", data=text.encode())
    )
    assert "variablePointers" not in plain(original).also_requires


def test_int8_that_only_a_dot_product_implied_stays():
    original = vk8.Shader(
        assemble(
            "%v4 = OpTypeVector %u8 4 %zeros = OpConstantNull %v4",
            "%sum = OpIAdd %v4 %zeros %zeros %dot = OpUDot %u32 %sum %sum",
            head="""OpCapability DotProduct OpCapability DotProductInput4x8Bit
                    OpExtension "SPV_KHR_integer_dot_product\"""",
        )
    )
    assert lowered(original, ["shaderInt8"]).requires == vk8.Feature.SHADER_INT8


def test_a_copy_of_a_null_pointer():
    original = buffers(
        "%copy = OpCopyObject %p8 %null %p = OpAccessChain %p8 %a %0u %i %v = OpLoad %u8 %p",
        "%null = OpConstantNull %p8",
        capabilities="VariablePointers",
    )
    assert (
        not lowered(original, ["storageBuffer16BitAccess", "shaderInt8"]).requires
        & ~vk8.Feature.SHADER_INT8
    )
    assert "OpTypeInt 8" not in disassemble(plain(original))


def test_a_store_that_a_fragment_shader_shares_with_another_stage():
    original = buffers(
        "%p = OpAccessChain %p8 %a %0u %0u %v = OpLoad %u8 %p OpStore %p %v",
        head='OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main "other"',
    )
    with pytest.raises(vk8.Unsupported, match="shares with another stage"):
        original.lower(())


def test_a_copy_loop_between_a_sampled_image_and_its_use():
    original = glsl(
        f"""{ARITHMETIC}layout(binding = 0) buffer B {{ uint8_t row[50]; vec4 colour; }};
        layout(binding = 1) uniform texture2D picture; layout(binding = 2) uniform sampler how;
        vec2 ends(uint8_t v[50]) {{ return vec2(v[0], v[49]); }}
        void main() {{ colour = textureLod(sampler2D(picture, how), ends(row), 0); }}""",
        env="1.2",
    )
    assert disassemble(plain(original)).count("OpSampledImage") == 2
