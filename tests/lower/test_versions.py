"""Newer SPIR-V becomes what the target accepts, or stays with its reason."""

import json
import pickle
import random
import struct

import pytest
from harness import scratch
from spirv import (
    ARITHMETIC,
    assemble,
    buffers,
    disassemble,
    extensions,
    glsl,
    optimized,
    ran,
    validate,
)

import pyvk8bit as vk8
from pyvk8bit._reflect.narrow import NARROW

DATA = random.Random(0).randbytes(2048)
OLD = [*NARROW, "VK_VERSION_1_1"]
SHUFFLE = "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"


def profile(version, *names, **features):
    """A GPU that has those extensions and features, and is known to have nothing else."""
    offers = {"extensions": dict.fromkeys(names, 1), "features": features}
    path = scratch() / "profile.json"
    one = {"version": 1, "api-version": f"{version}.0", "capabilities": ["gpu"]}
    path.write_text(json.dumps({"capabilities": {"gpu": offers}, "profiles": {"VP_TEST": one}}))
    return vk8.load_report(path)[0]


def minor(shader):
    return shader.code[5]


def older(original, available=OLD, to=3):
    shader = original.lower(available)
    assert (minor(shader), shader.kept) == (to, {})
    validate(shader)
    return shader


def stays(original, available=OLD):
    """The reason."""
    shader = original.lower(available)
    validate(shader)
    ((name, reason),) = shader.kept.items()
    assert name in shader.also_requires
    return reason


WORDS = "layout(binding = 0) buffer W { uint w[]; };"
NESTED = """layout(constant_id = 0) const int N = 3;
    struct Inner { uint few[2], many[40]; mat2 m; }; struct Outer { Inner inner[2]; uvec3 v; };
    layout(binding = 0) buffer B { Outer from, to; uint pick; };"""
PROGRAMS = {
    "a logical copy": NESTED
    + "void main() { Outer o = from; o.inner[1].many[pick % 40]++; to = o; }",
    "a selection of composites": NESTED
    + """void main() { Outer a = from, b = to; uvec3 c = a.v, d = b.v; bool p = pick > 9;
        to = p ? a : b; from.v = p ? d : c; }""",
    "a workgroup size": "layout(local_size_x = 5, local_size_y = 2) in;"
    + WORDS
    + "void main() { w[gl_LocalInvocationIndex] = gl_WorkGroupSize.y; }",
    "a quad broadcast": extensions("KHR_shader_subgroup_quad")
    + "layout(local_size_x = 4) in;"
    + WORDS
    + """void main() { uint i = gl_SubgroupInvocationID;
        w[i] = subgroupQuadBroadcast(uvec2(w[i]), w[9] % 4).y; }""",
    "bytes": ARITHMETIC
    + "layout(binding = 0) buffer B { uint8_t b[]; }; void main() { b[1] += b[2]; }",
}


@pytest.mark.parametrize("build", [lambda shader: shader, optimized], ids=["as is", "spirv-opt"])
@pytest.mark.parametrize("env", ["1.2", "1.3"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_older_code_gives_the_same(name, env, build):
    original = build(glsl(PROGRAMS[name], env=env))
    assert "maintenance4" not in older(original).also_requires
    assert ran(older(original), {0: DATA}) == ran(original, {0: DATA}) != {0: DATA}


def test_a_workgroup_size_can_still_be_specialized():
    source = f"layout(local_size_x_id = 7) in; {WORDS} void main() {{ atomicAdd(w[0], 1); }}"
    shader = older(glsl(source, env="1.3"))
    assert ran(shader, {0: bytes(4)}, constants={7: 24})[0] == struct.pack("I", 24)


def test_entry_points_whose_sizes_cannot_share_the_built_in():
    original = vk8.Shader(
        assemble(
            "%n = OpSpecConstant %u32 4",
            head='OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %other "other"',
            decorations="OpExecutionModeId %other LocalSizeId %n %1u %1u OpDecorate %n SpecId 0",
            functions="%other = OpFunction %void None %fn %start = OpLabel OpReturn OpFunctionEnd",
            version="1.6",
        )
    )
    assert "different workgroup sizes" in original.lower(OLD).kept["maintenance4"]


def test_the_newest_version_that_the_target_accepts():
    original = glsl("void main() {}", env="1.3")
    assert original.lower(NARROW) is original.lower([*NARROW, "VK_VERSION_1_3"]) is original
    older(original, ["VK_VERSION_1_1", "VK_VERSION_1_2"], to=5)
    older(original, profile("1.2"), to=5)
    older(original, profile("1.1", "VK_KHR_spirv_1_4"))  # The host need not enable it then.
    assert "no further than SPIR-V 1.3" in stays(original, profile("1.0"))


def test_what_needs_1_4_goes_no_further():
    original = glsl(extensions("EXT_ray_tracing") + "void main() {}", stage="rgen", env="1.3")
    assert stays(original).startswith("SPV_KHR_ray_tracing needs SPIR-V 1.4")
    older(original, profile("1.1", "VK_KHR_spirv_1_4"), to=4)


def test_a_broadcast_from_any_lane_becomes_a_shuffle():
    original = glsl(
        f"""{extensions("KHR_shader_subgroup_ballot")}layout(local_size_x = 4) in; {WORDS}
        void main() {{ uint i = gl_SubgroupInvocationID;
            w[i] = subgroupBroadcast(w[i], w[9] % 4); }}""",
        env="1.2",
    )
    assert SHUFFLE in stays(original)
    assert ran(older(original, [*OLD, SHUFFLE]), {0: DATA}) == ran(original, {0: DATA})


@pytest.mark.parametrize(
    ("statement", "extension"),
    [
        ("terminateInvocation", "VK_KHR_shader_terminate_invocation"),
        ("demote", "VK_EXT_shader_demote_to_helper_invocation"),
    ],
)
def test_an_older_form_may_need_an_extension(statement, extension):
    names = extensions("EXT_terminate_invocation", "EXT_demote_to_helper_invocation")
    body = f"for (float x = gl_FragCoord.x; x != 0; x -= 1) if (x < 0) {statement};"
    original = glsl(f"{names}void main() {{ {body} }}", stage="frag", env="1.3")
    older(original, profile("1.2", extension), to=5)
    assert f"needs SPIR-V 1.6, or else {extension}" in stays(original, profile("1.2"))


def test_terminating_becomes_a_kill_where_nothing_can_tell():
    source = extensions("EXT_terminate_invocation") + "void main() { terminateInvocation; }"
    shader = older(glsl(source, stage="frag", env="1.3"), profile("1.1"))
    assert ("OpKill" in disassemble(shader), profile("1.1").missing(shader)) == (True, ())


def test_the_helper_flag_still_shows_a_demotion():
    source = f"""{extensions("EXT_demote_to_helper_invocation")}layout(location = 0) out float o;
        void main() {{ if (gl_FragCoord.x > 1) demote; o = float(gl_HelperInvocation); }}"""
    assert "OpIsHelperInvocationEXT" in disassemble(older(glsl(source, stage="frag", env="1.3")))


def test_capabilities_that_became_core():
    names = extensions(
        "EXT_buffer_reference", "EXT_nonuniform_qualifier", "ARB_shader_viewport_layer_array"
    )
    source = f"""{names}layout(buffer_reference) buffer Ref {{ int layer; }};
        layout(binding = 0) buffer B {{ Ref ref; }} b[];
        void main() {{ gl_Layer = b[nonuniformEXT(gl_VertexIndex)].ref.layer; }}"""
    text = disassemble(older(glsl(source, stage="vert", env="1.2")))
    for name in (
        "KHR_physical_storage_buffer",
        "EXT_descriptor_indexing",
        "EXT_shader_viewport_index_layer",
    ):
        assert f'"SPV_{name}"' in text
    assert "layer or viewport" in stays(
        glsl(source, stage="vert", env="1.2"),
        profile("1.1", "VK_EXT_descriptor_indexing", "VK_KHR_buffer_device_address"),
    )


def assembled(body, declarations="", **options):
    return buffers(
        body,
        declarations,
        version="1.6",
        interface="%gid %a %b " + options.pop("also", ""),
        **options,
    )


def test_operands_decorations_and_constants_of_1_4():
    original = assembled(
        """%pa = OpAccessChain %p8 %a %0u %wide %pb = OpAccessChain %p8 %b %0u %i
           %sum = OpIAdd %u32 %i %i OpCopyMemory %pb %pa Volatile Nontemporal""",
        """%byte = OpSpecConstant %u8 200 %wide = OpSpecConstantOp %u32 UConvert %byte
           %own = OpTypePointer Private %u32 %table = OpVariable %own Private %1u""",
        decorations="OpDecorate %sum NoSignedWrap OpDecorate %table NonWritable",
    )
    assert ran(older(original), {0: DATA, 1: bytes(1)})[1] == DATA[200:201]


def test_loop_controls():
    original = assembled(
        """OpBranch %head %head = OpLabel %more = OpIEqual %bool %i %9u
           OpLoopMerge %end %head DependencyLength|MinIterations|PeelCount 7 1 2
           OpBranchConditional %more %head %end %end = OpLabel"""
    )
    assert " DependencyLength 7\n" in disassemble(older(original))


def test_what_has_no_older_form():
    compared = "%p = OpAccessChain %p8 %a %0u %i %same = OpPtrEqual %bool %p %p"
    original = assembled(compared, capabilities="VariablePointers")
    assert stays(original).startswith("OpPtrEqual needs SPIR-V 1.4")
    older(original, ["VK_VERSION_1_1"])  # Offsets take the place of the pointers.
    unknown = assembled("", head='OpExtension "SPV_XYZ_unheard_of"')
    assert "SPV_XYZ_unheard_of" in unknown.lower(OLD).kept["VK_VERSION_1_3"]


@pytest.mark.parametrize(
    ("operand", "moves"), [("ZeroExtend|Nontemporal", True), ("SignExtend", False)]
)
def test_image_operands(operand, moves):
    original = assembled(
        f"%loaded = OpLoad %Image %image %texel = OpImageRead %v4 %loaded %i {operand}",
        """%v4 = OpTypeVector %u32 4 %Image = OpTypeImage %u32 1D 0 0 0 2 R32ui
           %pImage = OpTypePointer UniformConstant %Image
           %image = OpVariable %pImage UniformConstant""",
        decorations="OpDecorate %image DescriptorSet 0 OpDecorate %image Binding 2",
        capabilities="Image1D",
        also="%image",
    )
    assert minor(original.lower(OLD)) == (3 if moves else 4)
    assert "Nontemporal" not in disassemble(original.lower(OLD))
    if moves:
        older(original)


def test_debug_information_stays_only_where_the_target_takes_it():
    original = glsl(WORDS + "void main() { w[0] = 1; }", env="1.3", flags=("-gVS",))
    with_it = older(original, profile("1.1", "VK_KHR_shader_non_semantic_info"))
    assert "DebugLine" in disassemble(with_it)
    assert "NonSemantic" not in disassemble(older(original, profile("1.1")))


def test_hints_go_where_the_target_lacks_them():
    original = buffers(
        """%small = OpULessThan %bool %i %8u OpAssumeTrueKHR %small %j = OpExpectKHR %u32 %i %0u
           %p = OpAccessChain %p8 %a %0u %j OpStore %p %nine""",
        "%nine = OpConstant %u8 9",
        capabilities="ExpectAssumeKHR",
        head='OpExtension "SPV_KHR_expect_assume"',
    )
    target = profile("1.1")
    assert target.missing(older(original, target)) == ()
    assert ran(older(original, target), {0: bytes(1)})[0] == b"\x09"
    having = profile(
        "1.1",
        "VK_KHR_shader_expect_assume",
        VkPhysicalDeviceShaderExpectAssumeFeatures={"shaderExpectAssume": True},
    )
    assert "shaderExpectAssume" in original.lower(having).also_requires


@pytest.mark.parametrize(
    ("capability", "declarations", "body"),
    [
        ("Int64", "%long = OpTypeInt 64 0", ""),
        ("Float64", "%double = OpTypeFloat 64", ""),
        ("Image1D", "%Image = OpTypeImage %u32 1D 0 0 0 2 R32ui", ""),
        ("GroupNonUniformShuffle", "", "%x = OpGroupNonUniformShuffle %u32 %3u %1u %1u"),
        ("GroupNonUniform", "", "OpControlBarrier %3u %3u %0u"),
        (
            "VariablePointers",
            "%p = OpTypePointer Workgroup %u32 %pp = OpTypePointer Private %p",
            "",
        ),
    ],
)
def test_a_capability_goes_only_if_it_is_unused(capability, declarations, body):
    head, target = f"OpCapability {capability}", profile("1.1")
    unused = vk8.Shader(assemble("", head=head))
    assert target.missing(unused.lower(target)) == ()
    assert unused.lower(NARROW) is unused
    used = vk8.Shader(assemble(f"%3u = OpConstant %u32 3 {declarations}", body, head=head))
    assert used.lower(target) is used


def test_a_built_in_uses_its_capability():
    source = "void main() { gl_Position = vec4(gl_DrawID); }"
    assert "DrawParameters" in disassemble(glsl(source, stage="vert").lower(profile("1.1")))


@pytest.mark.parametrize("type", ["uint8_t", "uint16_t", "float16_t"])
def test_narrow_views_of_shared_memory_become_words(type):
    original = glsl(
        f"""{ARITHMETIC}{extensions("EXT_shared_memory_block")}layout(local_size_x = 8) in;
        shared Narrow {{ {type} narrow[8]; }}; shared Wide {{ uint wide[2]; }}; {WORDS}
        void main() {{ uint i = gl_LocalInvocationIndex; narrow[i] = {type}(i + 1); barrier();
            if (i < 2) w[i] = wide[i]; }}""",
        env="1.2",
    )
    target = profile(
        "1.2",
        "VK_KHR_workgroup_memory_explicit_layout",
        VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR={
            "workgroupMemoryExplicitLayout": True
        },
    )
    shader = older(original, target, to=5)
    assert target.missing(shader) == ()
    assert disassemble(shader).count(" Workgroup\n") == 1
    assert original.lower(()) == shader
    assert "OpAtomicCompareExchange" in disassemble(shader)


def test_a_result_says_what_stayed_and_what_to_round():
    original = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer A {{ float16_t h[]; }};
        layout(set = 1, binding = 2) uniform U {{ uint8_t q; }};
        layout(binding = 3) buffer B {{ uint8_t b; }};
        void main() {{ b = q + uint8_t(h.length()); }}""")
    shader = original.lower(())
    assert (original.kept, original.round_up) == ({}, {})
    assert shader.round_up == vk8.Shader(shader.code).round_up == {(0, 3): 4, (1, 2): 16}
    assert "OpArrayLength on A.h" in shader.kept["storageBuffer16BitAccess"]
    assert pickle.loads(pickle.dumps(shader)).kept == shader.kept


def test_an_8_bit_input_is_named_as_the_cause():
    source = f"""{ARITHMETIC}layout(location = 0) in uint8_t shade;
        void main() {{ gl_PointSize = shade; }}"""
    with pytest.raises(vk8.Unsupported, match="shaderInt8: shade is an 8-bit input or output"):
        glsl(source, stage="vert").lower(())


def test_a_capability_that_only_an_uncalled_function_uses():
    dead = """%dead = OpFunction %void None %fn %start = OpLabel
        %x = OpGroupNonUniformShuffle %u32 %3u %1u %1u OpReturn OpFunctionEnd"""
    code = assemble(
        "%3u = OpConstant %u32 3", head="OpCapability GroupNonUniformShuffle", functions=dead
    )
    assert profile("1.1").missing(older(vk8.Shader(code), profile("1.1"))) == ()


@pytest.mark.parametrize(
    ("capability", "declarations", "decorations"),
    [
        ("WorkgroupMemoryExplicitLayout8BitAccessKHR", "%byte = OpTypeInt 8 0", ""),
        (
            "WorkgroupMemoryExplicitLayoutKHR",
            "%A = OpTypeArray %u32 %1u %p = OpTypePointer Workgroup %A "
            "%s = OpVariable %p Workgroup",
            "OpDecorate %A ArrayStride 4",
        ),
    ],
)
def test_uses_of_explicit_layout_without_a_block(capability, declarations, decorations):
    head = f'OpCapability {capability} OpExtension "SPV_KHR_workgroup_memory_explicit_layout"'
    original = vk8.Shader(assemble(declarations, head=head, decorations=decorations, version="1.5"))
    assert original.lower(profile("1.2")) is original


def test_words_replace_a_layout_that_the_target_lacks():
    original = glsl(f"""{ARITHMETIC}{extensions("EXT_scalar_block_layout")}
        layout(binding = 0, scalar) buffer B {{ u8vec3 rgb[]; }};
        void main() {{ rgb[0] = rgb[1]; }}""")
    target = profile("1.2", VkPhysicalDeviceVulkan12Features={"storageBuffer8BitAccess": True})
    assert target.missing(original) == ("scalarBlockLayout",)
    assert target.missing(older(original, target)) == ()


def test_a_logical_copy_of_references_to_bytes():
    original = glsl(
        f"""{ARITHMETIC}{extensions("EXT_buffer_reference")}
        layout(buffer_reference) buffer Ref {{ uint8_t v; }};
        layout(push_constant) uniform P {{ Ref given[2]; }};
        void main() {{ Ref own[2] = given; own[gl_WorkGroupID.x].v = uint8_t(1); }}""",
        env="1.2",
    )
    shader = original.lower(["VK_VERSION_1_1"])
    assert (minor(shader), shader.requires, shader.kept) == (3, vk8.Feature(0), {})
    validate(shader)
