import array
import struct

import pytest
from harness import Fake, gpu, python, without_loader, wrapped
from spirv import ARITHMETIC, BUFFER, PUSH, assemble, byte_buffer, extensions, glsl, saved, validate

import pyvk8bit as vk8
from pyvk8bit import Feature

SB, UB, PC, INT8 = Feature
OUT = "layout(binding = 1) buffer Out { uint word; };\n"
UNIFORM = OUT + "layout(binding = 0) uniform U { uint8_t a; }; void main() { word = uint(a); }"
REFERENCE = f"""{extensions("EXT_buffer_reference")}{OUT}
    layout(buffer_reference) buffer Bytes {{ uint8_t v[]; }};
    layout(push_constant) uniform Push {{ Bytes bytes; }};
    void main() {{ word = uint(bytes.v[3]); }}"""
RECORD = f"""{extensions("EXT_ray_tracing")}{OUT}
    layout(shaderRecordEXT) buffer Record {{ uint8_t a; }};
    void main() {{ word = uint(a); }}"""
SHARED = ARITHMETIC + OUT + "shared uint8_t s[4]; void main() { word = s[word]; }"
NESTED = """
    struct Inner { float scale; i8vec4 q[2]; };
    layout(binding = 3) buffer Weights { uint n; uint8_t tag; Inner blocks[]; } w;
    void main() { w.n = uint(w.tag); }
"""


@pytest.mark.parametrize("flags", [(), ("-g0",), ("-g",)])
@pytest.mark.parametrize(
    ("source", "options", "requires", "storage"),
    [
        (BUFFER, {"env": "1.0"}, SB | UB, "Uniform"),
        ("#pragma use_storage_buffer\n" + BUFFER, {"env": "1.0"}, SB, "StorageBuffer"),
        *((BUFFER, {"env": env}, SB, "StorageBuffer") for env in ("1.1", "1.2", "1.3")),
        *((BUFFER, {"stage": s}, SB, "StorageBuffer") for s in ("vert", "frag")),
        (UNIFORM, {}, SB | UB, "Uniform"),
        (PUSH, {}, PC, "PushConstant"),
        (REFERENCE, {}, SB, "PhysicalStorageBuffer"),
        (RECORD, {"stage": "rgen", "env": "1.2"}, SB | INT8, "ShaderRecordBufferKHR"),
        (SHARED, {}, INT8, "Workgroup"),
        (OUT + "void main() { word = 1; }", {}, Feature(0), None),
    ],
)
def test_requires(source, options, requires, storage, flags):
    shader = glsl(source, flags=flags, **options)
    assert shader.requires == requires
    assert {use.storage_class for use in shader.uses} == {storage} - {None}


def test_uses_name_the_members():
    assert [tuple(use) for use in glsl(NESTED).uses] == [
        ("Weights", "tag", "StorageBuffer", SB),
        ("Weights", "blocks[].q[]", "StorageBuffer", SB),
    ]
    assert str(glsl(NESTED, flags=("-g0",)).uses[1]) == "(set 0, binding 3).2[].1[]"


def test_declarations_alone_are_not_trusted():
    assert vk8.Shader(byte_buffer("Int8")).requires == SB | INT8
    assert vk8.Shader(byte_buffer("UniformAndStorageBuffer8BitAccess")).requires == SB | UB
    assert vk8.Shader(assemble("", head="OpCapability DotProductInput4x8Bit")).requires == INT8


def test_decoration_groups():
    group = "OpDecorate %g BufferBlock\n%g = OpDecorationGroup\nOpGroupDecorate %g %block"
    shader = vk8.Shader(
        byte_buffer("StorageBuffer8BitAccess", storage="Uniform", decorations=group)
    )
    assert shader.requires == SB | UB
    assert shader.lower(SB).uses[0].storage_class == "StorageBuffer"


def test_8_bit_floats_count_as_storage():
    as_int, as_float = (struct.pack("I", 4 << 16 | op) for op in (21, 22))
    code = byte_buffer().replace(as_int, as_float, 1)
    assert vk8.Shader(code).requires == SB


def test_byte_swapped():
    words = array.array("I", glsl(NESTED).code)
    words.byteswap()
    assert vk8.Shader(words) == glsl(NESTED)
    assert vk8.Shader(words).uses == glsl(NESTED).uses


SCALAR = extensions("EXT_scalar_block_layout") + OUT
SUBGROUP = extensions("KHR_shader_subgroup_arithmetic", "EXT_shader_subgroup_extended_types_int8")
BEYOND = [
    (BUFFER, {}, {"VK_VERSION_1_1"}),
    (BUFFER, {"env": "1.0"}, set()),
    ("#pragma use_storage_buffer\n" + BUFFER, {"env": "1.0"}, set()),
    (
        "layout(local_size_x_id = 0) in;" + BUFFER,
        {"env": "1.3"},
        {"maintenance4", "VK_VERSION_1_3"},
    ),
    (BUFFER, {"stage": "frag", "env": "1.0"}, {"fragmentStoresAndAtomics"}),
    (REFERENCE, {"env": "1.2"}, {"bufferDeviceAddress", "VK_VERSION_1_2"}),
    (
        ARITHMETIC + "layout(binding = 0) buffer B { float16_t h; }; void main() { h *= h; }",
        {},
        {"shaderFloat16", "storageBuffer16BitAccess", "VK_VERSION_1_1"},
    ),
    (
        ARITHMETIC + "layout(binding = 0) buffer B { int16_t a, b; }; void main() { a = b; }",
        {"env": "1.0"},
        {"storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
    ),
    (
        ARITHMETIC + SUBGROUP + OUT + "void main() { word = subgroupAdd(uint8_t(word)); }",
        {},
        {"VK_SUBGROUP_FEATURE_BASIC_BIT", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"}
        | {"shaderSubgroupExtendedTypes", "VK_VERSION_1_1"},
    ),
    (
        SCALAR + "layout(binding = 0, scalar) buffer B { u8vec3 v[]; };"
        "void main() { word = uint(v[1].x); }",
        {"env": "1.0"},
        {"scalarBlockLayout"},
    ),
    (
        SCALAR + "layout(binding = 0, std430) uniform B { uint8_t v[4]; };"
        "void main() { word = uint(v[1]); }",
        {"env": "1.0"},
        {"uniformBufferStandardLayout"},
    ),
]


@pytest.mark.parametrize(("source", "options", "also"), BEYOND)
def test_also_requires(source, options, also, lavapipe):
    shader = glsl(source, **options)
    assert set(shader.also_requires) == also
    assert lavapipe.missing(shader) == ()
    validate(shader)


@pytest.mark.parametrize("minor", range(7))
def test_spirv_versions(minor, tmp_path):
    path = saved(vk8.Shader(assemble("", version=f"1.{minor}")), tmp_path / "s.spv")
    gpus = [gpu(minor=0), gpu(minor=1), gpu(minor=1, extensions=["VK_KHR_spirv_1_4"]), gpu(minor=2)]
    code = f"print(sum(not g.missing(vk8.Shader.load({str(path)!r})) for g in vk8.gpus()))"
    assert python(code, Fake(*gpus).env) == "4333210"[minor]


def test_what_the_tables_lack_is_never_met(lavapipe):
    code = assemble("", head='OpCapability Kernel\nOpCapability Matrix\nOpExtension "SPV_NEW_x"')
    shader = vk8.Shader(
        code.replace(struct.pack("II", 0x20011, 0), struct.pack("II", 0x20011, 9999))
    )
    unknown = ("SPIR-V capability Kernel", "SPIR-V capability 9999", "SPIR-V extension SPV_NEW_x")
    assert lavapipe.missing(shader) == unknown
    with pytest.raises(vk8.Unsupported, match="unknown: SPIR-V capability Kernel"):
        vk8.create_device(shader)


def test_8_bit_inputs_are_forbidden(lavapipe):
    source = ARITHMETIC + "layout(location = 0) in uint8_t a; void main() { gl_PointSize = a; }"
    assert "Input or Output" in lavapipe.missing(glsl(source, stage="vert"))[0]


def test_a_refusal_names_the_member(tmp_path):
    path = saved(glsl(PUSH), tmp_path / "blur.spv")
    code = """
        try:
            vk8.create_device(vk8.Shader.load("blur.spv"))
        except vk8.Unsupported as error:
            print(error)
    """
    assert python(code, Fake(gpu("Radeon", features=0b1011)).env, cwd=path.parent).splitlines() == [
        "No GPU supports storagePushConstant8, which blur.spv needs for Params.radius.",
        "  0  Radeon (fake): lacks storagePushConstant8",
        "Try lowering: shader.lower(gpu), or run: "
        "pyvk8bit lower blur.spv -o blur.lowered.spv --gpu 0",
    ]


def test_storage_alone_needs_no_arithmetic(tmp_path):
    path = saved(glsl(BUFFER), tmp_path / "s.spv")
    code = f"print(vk8.create_device(vk8.Shader.load({str(path)!r})).enabled.value)"
    assert python(code, Fake(gpu(features=7)).env) == "1"


def test_no_vulkan_is_needed(tmp_path):
    path = saved(glsl(PUSH), tmp_path / "s.spv")
    code = f"print(vk8.Shader.load({str(path)!r}).uses[0])"
    assert python(code, without_loader()) == "Params.radius"


@pytest.mark.parametrize("minor", range(4))
def test_every_name_that_lavapipe_has_gives_a_valid_device(minor, lavapipe):
    code = """
        from pyvk8bit._vulkan.facts import EXTENSIONS, HOMES, is_feature
        made = 0
        for name in [*filter(is_feature, HOMES), *EXTENSIONS]:
            try:
                vk8.create_device(Feature(15), also=[name]).close()
                made += 1
            except vk8.Unsupported as error:
                assert error.missing
        print(made)
    """
    env = wrapped(minor=minor)
    if lavapipe.api_version >= (1, 4):  # It may have structs that are newer than the layer.
        unknown = "VUID-VkDeviceCreateInfo-pNext-pNext,WARNING-CreateDevice-extension-not-found"
        if minor == 3:  # The registry has since let 1.3 stand in for one extension's dependency.
            unknown += ",VUID-vkCreateDevice-ppEnabledExtensionNames-01387"
        env["VK_LAYER_MESSAGE_ID_FILTER"] = unknown
    assert int(python(code, env)) > 100


def test_also_reaches_the_driver_with_its_dependencies():
    listed = ["VK_KHR_spirv_1_4", "VK_KHR_shader_float_controls", "VK_KHR_maintenance1"]
    fake = Fake(gpu(minor=1, extensions=listed))
    python("vk8.create_device(Feature(0), also=['VK_KHR_spirv_1_4'])", fake.env)
    assert fake.calls("vkCreateDevice")[0]["extensions"] == listed[:2]


def test_also_with_an_aggregate_only_feature():
    also = ["shaderOutputLayer", "scalarBlockLayout", "VK_KHR_draw_indirect_count", "shaderInt8"]
    with vk8.create_device(SB, also=also) as device:
        assert device.enabled == SB | INT8


def test_also_refusals():
    with pytest.raises(vk8.Error, match=r"Did you mean scalarBlockLayout\?"):
        vk8.create_device(SB, also=["scalarBlockLayot"])
    with pytest.raises(vk8.Unsupported) as refusal:
        vk8.create_device(SB, also=["VK_QCOM_tile_properties"])
    assert refusal.value.missing == ("VK_QCOM_tile_properties",)


@pytest.mark.parametrize(
    ("operation", "need"),
    [
        ("RotateKHR %u32 %3u %1u %1u %1u", "shaderSubgroupRotateClustered"),
        ("RotateKHR %u32 %3u %1u %1u", None),
        ("Broadcast %u32 %3u %1u %two", "subgroupBroadcastDynamicId"),
        ("Broadcast %u32 %3u %1u %1u", None),
    ],
)
def test_operands_that_need_a_feature(operation, need):
    body = f"%two = OpIAdd %u32 %1u %1u\n%result = OpGroupNonUniform{operation}"
    head = 'OpCapability GroupNonUniformRotateKHR\nOpExtension "SPV_KHR_subgroup_rotate"'
    shader = vk8.Shader(assemble("%3u = OpConstant %u32 3", body, head=head))
    watched = {"shaderSubgroupRotateClustered", "subgroupBroadcastDynamicId"}
    assert watched & set(shader.also_requires) == {need} - {None}
