"""Neither a false "met" nor a false "lacks"."""

import pytest
from harness import scratch
from reports import gpuinfo
from spirv import ARITHMETIC, assemble, disassemble, extensions, glsl, tool

import pyvk8bit as vk8
from pyvk8bit._reflect.notes import notes
from pyvk8bit._shader import reflection_of


def gpu(minor=3, **limits):
    path = scratch() / "report.json"
    path.write_text(gpuinfo(minor, limits=limits))
    return vk8.load_report(path)[0]


@pytest.mark.parametrize("vendor", ["NV", "KHR"])
def test_the_extension_that_a_module_names_is_needed(vendor):
    extension = f"SPV_{vendor}_fragment_shader_barycentric"
    head = f'OpCapability FragmentBarycentricKHR OpExtension "{extension}"'
    shader = vk8.Shader(assemble("", head=head))
    assert f"VK_{vendor}_fragment_shader_barycentric" in shader.also_requires


@pytest.mark.parametrize(("vectors", "missing"), [(14, ()), (16, ("maxVertexOutputComponents",))])
def test_built_ins_count_towards_components(vectors, missing):
    source = f"layout(location = 0) out vec4 v[{vectors}]; void main() {{ gl_Position = v[0]; }}"
    assert gpu(maxVertexOutputComponents=64).missing(glsl(source, stage="vert")) == missing


def test_gather_offsets_of_zero_mean_none():
    source = """layout(binding = 0) uniform sampler2D t; layout(location = 0) out vec4 c;
        void main() { c = textureGatherOffset(t, vec2(0), ivec2(2, -3)); }"""
    missing = gpu(minTexelGatherOffset=0, maxTexelGatherOffset=0).missing(
        glsl(source, stage="frag")
    )
    assert {"minTexelGatherOffset", "maxTexelGatherOffset"} <= set(missing)


def test_a_need_follows_the_constants():
    shader = vk8.Shader(
        assemble(
            """%scope = OpSpecConstant %u32 3
               %pair = OpTypeVector %u32 2""",
            "%now = OpReadClockKHR %pair %scope",
            head='OpCapability ShaderClockKHR OpExtension "SPV_KHR_shader_clock"',
            decorations="OpDecorate %scope SpecId 0",
        )
    )
    assert "shaderDeviceClock" not in gpu().missing(shader)
    assert "shaderDeviceClock" in gpu().missing(shader, constants={0: 1})


def test_a_derivative_of_a_half_is_invalid(lavapipe):
    source = f"""{ARITHMETIC}layout(location = 0) out float o;
        void main() {{ o = dFdx(gl_FragCoord.x) * float(float16_t(o) * 2.0hf); }}"""
    valid = glsl(source, stage="frag")
    text = disassemble(valid).replace("OpDPdx %float", "OpDPdx %half")
    invalid = vk8.Shader(
        tool("spirv-as", "--target-env", "vulkan1.1", "-o", "out", data=text.encode())
    )
    assert lavapipe.missing(valid) == ()
    assert lavapipe.missing(invalid) == ("invalid SPIR-V (derivatives must be of 32-bit floats)",)


def test_an_implied_capability_asks_for_nothing():
    source = extensions("ARB_shader_viewport_layer_array") + "void main() { gl_Layer = 1; }"
    assert glsl(source, stage="vert").also_requires == (
        "VK_EXT_shader_viewport_index_layer",
        "VK_VERSION_1_1",
    )


@pytest.mark.parametrize(("body", "is_needed"), [("", False), ("count = 1;", True)])
def test_only_a_buffer_that_is_used_needs_stores(body, is_needed):
    source = f"layout(binding = 0) buffer B {{ uint count; }}; void main() {{ {body} }}"
    assert (
        "vertexPipelineStoresAndAtomics" in glsl(source, stage="vert").also_requires
    ) == is_needed


def test_spirv_1_4_names_its_extension():
    module = reflection_of(vk8.Shader(assemble("", version="1.4"))).module
    assert ["VK_KHR_spirv_1_4" in note.text for note in notes(module)] == [True]


def test_an_implied_capability_that_is_used_still_counts():
    longs = vk8.Shader(assemble("%long = OpTypeInt 64 0", head="OpCapability Int64Atomics"))
    assert "shaderInt64" in longs.also_requires
    head = "OpCapability MultiViewport OpMemoryModel Logical GLSL450"
    head += ' OpEntryPoint Geometry %main "other"'
    assert "geometryShader" in vk8.Shader(assemble("", head=head)).also_requires
