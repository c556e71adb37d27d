"""Limits count, for live GPUs and for reports alike."""

import pytest
from reports import gpuinfo
from spirv import assemble, extensions, glsl, ran

import pyvk8bit as vk8
from pyvk8bit._vulkan.facts import HOMES
from pyvk8bit._vulkan.info import facts_of, judge
from pyvk8bit._vulkan.limits import LIMITS
from pyvk8bit._vulkan.requirements import requirements_of

OUT = "layout(binding = 0) buffer Out { uint word; };"
SIZED = f"""{OUT}layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int count = 16;
    shared uint scratch[count / 2];
    void main() {{ scratch[word] = 1; word = scratch[0]; }}"""


@pytest.fixture
def card(tmp_path):
    def load(minor=3, **limits):
        (tmp_path / "r").write_text(gpuinfo(minor, limits=limits))
        return vk8.load_report(tmp_path / "r")[0]

    return load


def amounts(shader):
    return {each.limit: each.amount for each in requirements_of(shader).demands}


@pytest.mark.parametrize(
    ("stage", "source", "limit", "amount"),
    [
        (
            "comp",
            "layout(local_size_x = 32, local_size_y = 16) in; void main() {}",
            "maxComputeWorkGroupInvocations",
            512,
        ),
        (
            "comp",
            "layout(local_size_y = 129) in; void main() {}",
            "maxComputeWorkGroupSize[1]",
            129,
        ),
        (
            "comp",
            OUT
            + "shared vec3 v[2000]; shared uint idle[9]; void main() { word = uint(v[word].x); }",
            "maxComputeSharedMemorySize",
            32000,
        ),
        (
            "comp",
            OUT
            + (
                "shared vec4 v[1023]; shared bool b; void main() { word = uint(v[word].x) + "
                "uint(b); }"
            ),
            "maxComputeSharedMemorySize",
            16384,
        ),
        (
            "vert",
            "layout(push_constant) uniform P { layout(offset = 120) vec2 v[2]; }; void "
            "main() { gl_PointSize = v[0].x; }",
            "maxPushConstantsSize",
            136,
        ),
        (
            "comp",
            "layout(set = 4, binding = 0) buffer B { uint a; }; void main() { a = 1; }",
            "maxBoundDescriptorSets",
            5,
        ),
        (
            "comp",
            OUT
            + (
                "layout(binding = 1) buffer B { uint a; } b[4]; layout(binding = 1) buffer C { "
                "uint c; }; void main() { word = b[0].a + c; }"
            ),
            "maxPerStageDescriptorStorageBuffers",
            5,
        ),
        (
            "comp",
            OUT
            + (
                "layout(binding = 1) uniform sampler2D t[17]; void main() { word = "
                "textureSize(t[1], 0).x; }"
            ),
            "maxPerStageDescriptorSamplers",
            17,
        ),
        (
            "vert",
            "layout(location = 14) in mat4 m; void main() { gl_Position = m[0]; }",
            "maxVertexInputAttributes",
            18,
        ),
        (
            "frag",
            "layout(location = 16) in vec4 v; layout(location = 0) out vec4 c; void main() "
            "{ c = v; }",
            "maxFragmentInputComponents",
            68,
        ),
        (
            "frag",
            "layout(location = 3) out vec4 c[2]; void main() { c[1] = vec4(0); }",
            "maxFragmentOutputAttachments",
            5,
        ),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 1) out; layout(location = 16) "
            "in vec4 v[]; void main() { gl_Position = v[0]; }",
            "maxGeometryInputComponents",
            68,
        ),
        (
            "comp",
            OUT
            + (
                "layout(binding = 1) uniform usampler2D t; void main() { word = "
                "textureGatherOffset(t, vec2(0), ivec2(0, 9)).x; }"
            ),
            "maxTexelGatherOffset",
            9,
        ),
    ],
)
def test_what_a_module_takes(stage, source, limit, amount, card):
    shader = glsl(source, stage=stage)
    assert amounts(shader)[limit] == amount
    name, _, axis = limit.partition("[")
    for value, exceeded in ((amount, False), (amount - 1, True)):
        assert (
            limit in card(**{name: [1024, value, 64] if axis else value}).missing(shader)
        ) == exceeded


def test_messages_give_both_numbers(card, lavapipe):
    shader = glsl("layout(local_size_x = 64, local_size_y = 64) in; void main() {}")
    verdict = judge(card(maxComputeWorkGroupInvocations=256), requirements_of(shader))
    assert str(verdict) == "exceeds maxComputeWorkGroupInvocations (needs 4096, has 256)"
    with pytest.raises(vk8.Unsupported, match=r"Invocations \(needs 4096, has 1024\)") as refusal:
        vk8.create_device(shader, gpu=lavapipe)
    assert refusal.value.missing == lavapipe.missing(shader) == ("maxComputeWorkGroupInvocations",)


@pytest.mark.parametrize(
    ("minor", "size", "met"), [(3, 128, True), (3, 129, None), (4, 256, True), (4, 257, None)]
)
def test_a_limit_that_the_report_omits(card, minor, size, met):
    shader = glsl(f"layout(local_size_x = {size}) in; void main() {{}}")
    assert judge(card(minor), requirements_of(shader)).met is met


def test_sizes_that_can_be_specialized(lavapipe):
    shader = glsl(SIZED)
    assert lavapipe.missing(shader) == ()
    assert lavapipe.missing(shader, constants={"count": 1 << 20}) == ("maxComputeSharedMemorySize",)
    assert "maxComputeWorkGroupSize[0]" in lavapipe.missing(shader, constants={0: 5000})
    large = glsl(SIZED.replace("= 16", "= 1048576"))
    assert lavapipe.missing(large) == ("maxComputeSharedMemorySize",)
    assert (
        ran(large, {0: bytes(4)}, constants={"count": 2})[0][0] == 1
    )  # create_device() allows it.


def test_a_size_that_cannot_be_worked_out_is_never_guessed(lavapipe):
    shader = glsl(SIZED.replace("count / 2", "64 / count"))
    assert judge(lavapipe, requirements_of(shader, {"count": 0})).met is None
    with pytest.raises(vk8.Unsupported, match="cannot be worked out"):
        ran(shader, {0: bytes(4)}, constants={"count": 0})


def test_subgroup_operations_need_their_stage(lavapipe):
    source = (
        extensions("KHR_shader_subgroup_vote")
        + "void main() { if (subgroupAll(true)) gl_PointSize = 1; }"
    )
    verdict = judge(lavapipe, requirements_of(glsl(source, stage="vert")))
    assert verdict.missing == ("subgroupSupportedStages",)
    assert "needs vertex, has fragment and compute" in str(verdict)


@pytest.mark.parametrize(("widths", "needs"), [((32, 16), "32_BIT_ONLY or ALL"), ((16, 64), "ALL")])
def test_float_controls_that_differ_between_widths(widths, needs, swiftshader):
    modes = (
        "OpExecutionMode %main DenormPreserve {} OpExecutionMode %main DenormFlushToZero {}".format(
            *widths
        )
    )
    shader = vk8.Shader(
        assemble(
            "",
            decorations=modes,
            head="OpCapability DenormPreserve OpCapability DenormFlushToZero",
            version="1.4",
        )
    )
    assert (
        judge(swiftshader, requirements_of(shader)).figures["denormBehaviorIndependence"]
        == f"needs {needs}, has NONE"
    )


def test_the_extension_reads_every_core_limit(lavapipe):
    assert [
        name for name in LIMITS if name not in HOMES and not facts_of(lavapipe).limit(name)
    ] == []
