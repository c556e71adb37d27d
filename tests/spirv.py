"""Builds the tests' shaders with glslang and spirv-as."""

import functools
import subprocess

from harness import scratch

import pyvk8bit as vk8

NONE = vk8.Feature(0)
STORAGE = "#extension GL_EXT_shader_8bit_storage : require\n"
ARITHMETIC = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"


def tool(*command, data):
    folder = scratch()
    (folder / "in").write_bytes(data)
    done = subprocess.run([*command, "in"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return (folder / "out").read_bytes() if "out" in command else done.stdout


def extensions(*names):
    return "".join(f"#extension GL_{name} : require\n" for name in names)


@functools.cache
def glsl(source, *, stage="comp", env="1.1", flags=()):
    text = f"#version 460\n{STORAGE}{source}"
    command = ["glslangValidator", "--target-env", f"vulkan{env}", "-S", stage, *flags, "-o", "out"]
    return vk8.Shader(tool(*command, data=text.encode()))


def assemble(declarations, body="", *, head="", decorations="", version="1.3"):
    """A compute shader's code. %u8, %u32 and the constants %0u and %1u are declared."""
    text = f"""
        OpCapability Shader
        {head}
        {"" if "OpMemoryModel" in head else "OpMemoryModel Logical GLSL450"}
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        {decorations}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %u8 = OpTypeInt 8 0
        %u32 = OpTypeInt 32 0
        %0u = OpConstant %u32 0
        %1u = OpConstant %u32 1
        {declarations}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
    """
    return tool("spirv-as", "--target-env", f"spv{version}", "-o", "out", data=text.encode())


def byte_buffer(*capabilities, storage="StorageBuffer", decorations="OpDecorate %block Block"):
    """A shader with one byte in a buffer, which declares those capabilities."""
    return assemble(
        f"""%block = OpTypeStruct %u8
            %pointer = OpTypePointer {storage} %block
            %data = OpVariable %pointer {storage}""",
        head="".join(f"OpCapability {name}\n" for name in capabilities)
        + 'OpExtension "SPV_KHR_8bit_storage"',
        decorations=f"""{decorations}
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %data DescriptorSet 0
            OpDecorate %data Binding 0""",
    )


def validate(shader):
    env = ["1.0", "1.1", "1.1", "1.1", "1.1spv1.4", "1.2", "1.3"][shader.code[5]]
    allowed = {
        "scalarBlockLayout": "--scalar-block-layout",
        "uniformBufferStandardLayout": "--uniform-buffer-standard-layout",
        "VK_KHR_relaxed_block_layout": "--relax-block-layout",
    }
    flags = [allowed[name] for name in shader.also_requires if name in allowed]
    tool("spirv-val", "--target-env", f"vulkan{env}", *flags, data=shader.code)


def lowered(original, available=NONE):
    """The lowered shader, checked against the contract."""
    shader = original.lower(available)
    assert shader.requires in available
    new = set(shader.also_requires) - set(original.also_requires)
    assert new <= {"VK_KHR_storage_buffer_storage_class"}
    validate(shader)
    return shader


def disassemble(shader):
    return tool("spirv-dis", data=shader.code)


def saved(shader, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(shader.code)
    return path


def ran(shader, buffers, *, groups=1, **options):
    """Copies of the buffers, after a run on a device that has only what the shader needs."""
    copies = {
        key: list(map(bytearray, value)) if isinstance(value, list) else bytearray(value)
        for key, value in buffers.items()
    }
    with vk8.create_device(shader) as device:
        device.run(shader, copies, groups=groups, **options)
    return copies


INCREMENT = """
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer In { uint8_t source[]; };
    layout(binding = 1) buffer Out { uint8_t result[]; };
    void main() {
        for (uint i = gl_GlobalInvocationID.x; i < source.length(); i += 64 * gl_NumWorkGroups.x)
            result[i] = uint8_t(uint(source[i]) + 1);
    }
"""
BUFFER = "layout(binding = 0) buffer Data { uint8_t a, b; };\nvoid main() { a = b; }"
PUSH = """
    layout(push_constant) uniform Params { uint8_t radius; };
    layout(binding = 0) buffer Out { uint word; };
    void main() { word = uint(radius); }
"""
