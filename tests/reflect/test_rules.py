"""The table of rules is complete, and the validation layer agrees with its rows."""

import re
import runpy
from pathlib import Path

import pytest
from harness import Fake, gpu, python
from reports import gpuinfo
from spirv import ARITHMETIC, assemble, extensions, glsl, ran, saved

import pyvk8bit as vk8
from pyvk8bit._reflect.rules import RULES
from pyvk8bit._tables.vulkan import CAPABILITIES
from pyvk8bit._vulkan.facts import HOMES, is_feature

HERE = Path(__file__).parent
OUT_OF_REACH = runpy.run_path(str(HERE / "out_of_reach.py"))
OUT = "layout(binding = 0) buffer Out { uint word; float single; };"
ATOMICS = ARITHMETIC + extensions(
    "EXT_shader_atomic_float", "EXT_shader_atomic_float2", "EXT_shader_atomic_int64"
)
FLOATS = {16: "float16_t", 32: "float", 64: "double"}


def main(body, head="", **options):
    return lambda: glsl(f"{head}{OUT} void main() {{ {body} }}", **options)


def atomic(place, type, function):
    memory = (
        f"shared {type} x;"
        if place == "Shared"
        else f"layout(binding = 1) buffer B {{ {type} x; }};"
    )
    return main(f"{function}(x, {type}(1));", ATOMICS + memory)


def assembled(*parts, head="", modes="", model="GLCompute", **options):
    def make():
        code = assemble(*(parts or [""]), head=head, decorations=modes, **options)
        numbers = {
            "Fragment": 4,
            "TessellationEvaluation": 2,
            "MeshEXT": 5365,
            "TaskEXT": 5364,
            "MeshNV": 5268,
            "TaskNV": 5267,
        }
        entry = b"\x0f\0\5\0"
        return vk8.Shader(
            code.replace(entry + b"\5\0\0\0", entry + numbers.get(model, 5).to_bytes(4, "little"))
        )

    return make


def mode(name, extension, capability="Matrix", **options):
    return assembled(
        head=f'OpCapability {capability} OpExtension "SPV_{extension}"',
        modes=f"OpExecutionMode %main {name}",
        **options,
    )


def patched(make, old, new):
    """For what Debian's assembler does not know. The arguments are words."""
    return lambda: vk8.Shader(
        make().code.replace(*(b"".join(w.to_bytes(4, "little") for w in ws) for ws in (old, new)))
    )


def indexed(declaration, use):
    return main(
        f"single = {use.replace('#', 'things[word]')};",
        f"layout(binding = 1{declaration} things[2];",
    )


CLOCKS = extensions("ARB_shader_clock", "EXT_shader_realtime_clock")
SUBGROUPS = extensions("KHR_shader_subgroup_quad", "EXT_shader_subgroup_extended_types_int8")
IMAGE = "layout(binding = 1, r32f) uniform image2D picture;"
WITH_MODE = mode("SubgroupUniformControlFlowKHR", "KHR_subgroup_uniform_control_flow")
# For each need that no capability announces by itself, a module that has it.
EXAMPLES = {
    **{
        f"shader{place}Float{width}{suffix}": atomic(place, type, function)
        for place in ("Buffer", "Shared")
        for width, type in FLOATS.items()
        for suffix, function in (
            ("Atomics", "atomicExchange"),
            ("AtomicAdd", "atomicAdd"),
            ("AtomicMinMax", "atomicMin"),
        )
    },
    "shaderBufferInt64Atomics": atomic("Buffer", "uint64_t", "atomicAdd"),
    "shaderSharedInt64Atomics": atomic("Shared", "uint64_t", "atomicAdd"),
    "shaderImageFloat32Atomics": main(
        "imageAtomicExchange(picture, ivec2(0), 1.0);", ATOMICS + IMAGE
    ),
    "shaderImageFloat32AtomicAdd": main("imageAtomicAdd(picture, ivec2(0), 1.0);", ATOMICS + IMAGE),
    **{
        f"shader{name}Float{width}": mode(f"{name} {width}", "KHR_float_controls", name)
        for name in (
            "DenormPreserve",
            "DenormFlushToZero",
            "SignedZeroInfNanPreserve",
            "RoundingModeRTE",
            "RoundingModeRTZ",
        )
        for width in FLOATS
    },
    "shaderSubgroupClock": main("word = clock2x32ARB().x;", CLOCKS),
    "shaderDeviceClock": main("word = clockRealtime2x32EXT().x;", CLOCKS),
    "maintenance9": assembled(
        "%u64 = OpTypeInt 64 0 %n = OpConstant %u64 5",
        "%c = OpBitCount %u32 %n",
        head="OpCapability Int64",
    ),
    "maintenance4": main("", "layout(local_size_x_id = 0) in;", env="1.3"),
    "shaderZeroInitializeWorkgroupMemory": main(
        "word = x;", extensions("EXT_null_initializer") + "shared uint x = {};"
    ),
    "shaderSubgroupExtendedTypes": main(
        "word = subgroupQuadSwapVertical(uint8_t(word));", ARITHMETIC + SUBGROUPS
    ),
    "subgroupQuadOperationsInAllStages": main(
        "word = subgroupQuadSwapVertical(word);", SUBGROUPS, stage="vert"
    ),
    "shaderSubgroupRotateClustered": assembled(
        "%3u = OpConstant %u32 3",
        "%r = OpGroupNonUniformRotateKHR %u32 %3u %1u %1u %1u",
        head='OpCapability GroupNonUniformRotateKHR OpExtension "SPV_KHR_subgroup_rotate"',
    ),
    "shaderSubgroupUniformControlFlow": WITH_MODE,
    "shaderMaximalReconvergence": patched(WITH_MODE, [4421], [6023]),
    "shaderEarlyAndLateFragmentTests": patched(WITH_MODE, [4421], [5017]),
    "tessellationIsolines": patched(WITH_MODE, [4421], [25]),
    "tessellationPointMode": patched(WITH_MODE, [4421], [10]),
    "shaderTerminateInvocation": main(
        "terminateInvocation;", extensions("EXT_terminate_invocation"), stage="frag"
    ),
    "shaderRelaxedExtendedInstruction": patched(
        assembled(
            "",
            "%x = OpExtInst %void %set 1",
            head='OpExtension "SPV_KHR_non_semantic_info" %set = OpExtInstImport "NonSemantic.X"',
        ),
        [5 << 16 | 12],
        [5 << 16 | 4433],
    ),
    "shaderSampleRateInterpolationFunctions": main(
        "single = interpolateAtCentroid(x);", "layout(location = 0) in float x;", stage="frag"
    ),
    "fragmentStoresAndAtomics": lambda: glsl(
        IMAGE + "void main() { imageStore(picture, ivec2(0), vec4(0)); }", stage="frag"
    ),
    "vertexPipelineStoresAndAtomics": lambda: glsl(
        IMAGE + "void main() { imageStore(picture, ivec2(0), vec4(0)); }", stage="vert"
    ),
    "meshShader": assembled(model="MeshEXT"),
    "taskShader": assembled(model="TaskEXT"),
    "meshShaderNV": assembled(model="MeshNV"),
    "taskShaderNV": assembled(model="TaskNV"),
    "meshAndTaskShaderDerivatives": mode(
        "DerivativeGroupLinearNV", "NV_compute_shader_derivatives", model="MeshEXT"
    ),
    "primitiveFragmentShadingRateMeshShader": assembled(
        "%out = OpTypePointer Output %u32 %rate = OpVariable %out Output",
        model="MeshEXT",
        head="OpCapability FragmentShadingRateKHR",
        modes="OpDecorate %rate BuiltIn PrimitiveShadingRateKHR",
    ),
    "cooperativeMatrixWorkgroupScope": assembled(  # Debian's assembler lacks the opcode.
        "%2u = OpConstant %u32 2 !0x71168 %t %u32 %2u %1u %1u %0u"
    ),
    "shaderUniformBufferUnsizedArray": assembled(
        "%a = OpTypeRuntimeArray %u32 %U = OpTypeStruct %a %p = OpTypePointer Uniform %U %u "
        "= OpVariable %p Uniform",
        modes="OpDecorate %U Block OpDecorate %a ArrayStride 16",
    ),
    "workgroupMemoryExplicitLayoutScalarBlockLayout": main(
        "single = v[word].x;",
        extensions("EXT_shared_memory_block", "EXT_scalar_block_layout")
        + "layout(scalar) shared S { vec3 v[3]; };",
        env="1.2",
    ),
    "shaderStorageBufferArrayDynamicIndexing": indexed(") buffer B { float f; }", "#.f"),
    "shaderUniformBufferArrayDynamicIndexing": indexed(") uniform U { float f; }", "#.f"),
    "shaderSampledImageArrayDynamicIndexing": indexed(
        ") uniform sampler2D", "textureLod(#, vec2(0), 0).x"
    ),
    "shaderStorageImageArrayDynamicIndexing": indexed(
        ", r32f) uniform image2D", "imageLoad(#, ivec2(0)).x"
    ),
    "shaderUniformTexelBufferArrayDynamicIndexing": indexed(
        ") uniform samplerBuffer", "texelFetch(#, 0).x"
    ),
    "shaderStorageImageWriteWithoutFormat": main(
        "", "layout(binding = 1) uniform writeonly image2D picture;"
    ),
}


def listed(table):
    return [word for words in table.values() for word in words.split()]


def test_every_runtime_vuid_is_a_row_or_out_of_reach():
    ours = re.findall(r"VUID-RuntimeSpirv-\S*?(\d{5})\b", (HERE / "runtime_vuids.txt").read_text())
    judged = {number for rule in RULES for number in rule.vuids.split()}
    excused = listed(OUT_OF_REACH["VUIDS"])
    assert len(ours) > 300
    assert set(ours) - judged - set(excused) == set()
    assert judged.isdisjoint(excused)
    assert len(set(excused)) == len(excused) and set(excused) <= set(ours)


def test_every_shader_feature_has_a_capability_an_example_or_a_reason():
    about_shaders = {
        n
        for n in HOMES
        if is_feature(n) and re.search("[sS]hader|^storage|^workgroup|^coop|Stores", n)
    }
    by_capability = {name for _, _, names in CAPABILITIES.values() for name in names}
    assert about_shaders - by_capability - EXAMPLES.keys() == set(listed(OUT_OF_REACH["FEATURES"]))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_need_is_found_and_none_of_its_siblings(name):
    found = EXAMPLES[name]().also_requires
    assert name in found
    if family := re.search("Atomic|Clock|Denorm|Rounding|SignedZero|Indexing", name):
        assert [each for each in found if family[0] in each] == [name]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_layer_accepts_the_device_that_we_make_for_it(name, lavapipe):
    """Where lavapipe can run it. Otherwise there must be no device."""
    shader = EXAMPLES[name]()
    text, is_compute = shader.code, shader.code.partition(b"\x0f\0\5\0")[2][:4] == b"\5\0\0\0"
    is_made_up = name.startswith(
        ("tess", "coop", "shaderEarly", "shaderMaximal", "shaderRelaxed", "shaderUniformBufferUn")
    )
    if lavapipe.missing(shader):
        with pytest.raises(vk8.Unsupported):
            vk8.create_device(shader, gpu=lavapipe)
    elif is_compute and not is_made_up and not re.search("Image|Texel", name):
        array = [bytes(16)] * 2 if b"things" in text else bytes(16)
        given = {0: bytes(16)} if b"Out" in text else {}
        assert (
            ran(
                shader, given | ({1: array} if b"things" in text or "Buffer" in name else {})
            ).keys()
            >= given.keys()
        )
    else:
        vk8.create_device(shader, gpu=lavapipe).close()


def test_a_constant_index_needs_no_feature():
    shader = main("single = things[1].f;", "layout(binding = 1) buffer B { float f; } things[2];")()
    assert shader.also_requires == ("VK_VERSION_1_1",)


def test_a_sibling_feature_does_not_stand_in(tmp_path):
    extension = "VK_EXT_shader_atomic_float"
    rows = [
        (extension, "shaderSharedFloat32AtomicAdd", True),
        (extension, "shaderBufferFloat32AtomicAdd", False),
    ]
    (tmp_path / "r").write_text(gpuinfo(extended=rows, extensions=[extension]))
    (info,) = vk8.load_report(tmp_path / "r")
    assert info.missing(EXAMPLES["shaderSharedFloat32AtomicAdd"]()) == ()
    assert info.missing(EXAMPLES["shaderBufferFloat32AtomicAdd"]()) == (
        "shaderBufferFloat32AtomicAdd",
    )


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (
            assembled(
                "",
                "%sum = OpIAdd %u32 %1u %1u",
                modes="OpDecorate %sum NoSignedWrap",
                version="1.0",
            ),
            "extension SPV_KHR_no_integer_wrap_decoration",
        ),
        (
            assembled(
                "", "%sum = OpIAdd %u32 %1u %1u", modes="OpDecorate %sum NonUniform", version="1.5"
            ),
            "capability ShaderNonUniform",
        ),
        (assembled("%h = OpTypeFloat 16"), "capability Float16"),
        (
            assembled(
                "%s = OpTypeInt 16 0 %n = OpConstant %s 1",
                head="OpCapability StorageBuffer16BitAccess",
            ),
            "capability Int16",
        ),
        (assembled(head="OpCapability StorageBuffer8BitAccess"), "extension SPV_KHR_8bit_storage"),
        (
            assembled(
                "%3u = OpConstant %u32 3", "%r = OpGroupNonUniformBroadcastFirst %u32 %3u %1u"
            ),
            "capability GroupNonUniformBallot",
        ),
    ],
)
def test_what_is_used_but_not_declared_is_never_met(make, name, lavapipe):
    assert lavapipe.missing(make()) == (f"undeclared SPIR-V {name}",)


def test_a_portability_driver_gets_its_features_and_is_judged_by_them(tmp_path):
    fake = Fake(gpu(extensions=["VK_KHR_portability_subset"], features=15 | 64), portability=True)
    paths = [
        str(saved(EXAMPLES[name](), tmp_path / name))
        for name in ("tessellationIsolines", "tessellationPointMode")
    ]
    code = f"""
        lacks = [str(vk8.gpus()[0].missing(vk8.Shader.load(path))) for path in {paths}]
        print(["tessellationIso" in each or "tessellationPoint" in each for each in lacks])
        vk8.create_device(Feature(1), also=["tessellationPointMode"])
    """
    assert python(code, fake.env) == "[True, False]"
    assert fake.calls("vkCreateDevice")[0]["features"] == 1 | 64


@pytest.mark.parametrize(("offered", "robust"), [(0, 0), (128, 1)])
def test_robust_access_gives_way_to_update_after_bind(offered, robust):
    fake = Fake(gpu(features=16 | 32 | offered))
    code = """
        also = ["descriptorBindingStorageBufferUpdateAfterBind"]
        vk8.create_device(Feature(0), also=also)
        try:
            vk8.create_device(Feature(0), also=[*also, "robustBufferAccess"])
        except vk8.Unsupported as error:
            print(*error.missing)
    """
    assert python(code, fake.env) == ("" if robust else "robustBufferAccessUpdateAfterBind")
    assert fake.calls("vkCreateDevice")[0]["robust"] == robust
