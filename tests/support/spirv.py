"""Builds the tests' shaders with glslang and spirv-as."""

import array
import ctypes
import functools
import importlib.util
import re
import struct
import subprocess
from pathlib import Path

from harness import gpu_named, scratch

import pyvk8bit as vk8
from pyvk8bit._lower.target import Target
from pyvk8bit._shader import lower, reflection_of
from pyvk8bit._tables.spirv import StorageClass
from pyvk8bit._vulkan.feature import names

DECORATE_WITH_ONE_OPERAND, BINDING = 0x40047, 33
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


@functools.cache
def slang(source, *options):
    """Through the C interface of the compiler in the slangpy wheel, which needs no device."""
    folder, work = Path(importlib.util.find_spec("slangpy").origin).parent, scratch()
    library = ctypes.CDLL(str(next(folder.glob("libslang-compiler.so*"))))
    library.spCreateSession.restype = library.spCreateCompileRequest.restype = ctypes.c_void_p
    library.spGetDiagnosticOutput.restype = ctypes.c_char_p
    request = ctypes.c_void_p(
        library.spCreateCompileRequest(ctypes.c_void_p(library.spCreateSession(None)))
    )
    (work / "in.slang").write_text(source)
    words = [work / "in.slang", "-target", "spirv", "-entry", "main", "-stage", "compute", *options]
    arguments = (ctypes.c_char_p * len(words))(*(str(word).encode() for word in words))
    failed = library.spProcessCommandLineArguments(
        request, arguments, len(words)
    ) or library.spCompile(request)
    assert not failed, library.spGetDiagnosticOutput(request)
    library.spGetCompileRequestCode.restype, size = ctypes.c_void_p, ctypes.c_size_t()
    code = ctypes.string_at(
        library.spGetCompileRequestCode(request, ctypes.byref(size)), size.value
    )
    # Debian's SPIR-V tools are older than Slang's number as a source language.
    return vk8.Shader(code.replace(struct.pack("2I", 0x30003, 11), struct.pack("2I", 0x30003, 0)))


def optimized(shader):
    return vk8.Shader(tool("spirv-opt", "-O", "--skip-validation", "-o", "out", data=shader.code))


def assemble(
    declarations,
    body="",
    *,
    head="",
    decorations="",
    version="1.3",
    functions="",
    size=1,
    interface="",
):
    """A compute shader's code. %u8, %u32 and the constants %0u and %1u are declared."""
    text = f"""
        OpCapability Shader
        {head}
        {"" if "OpMemoryModel" in head else "OpMemoryModel Logical GLSL450"}
        OpEntryPoint GLCompute %main "main" {interface}
        OpExecutionMode %main LocalSize {size} 1 1
        {decorations}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        {"%u8 = OpTypeInt 8 0" * ("%u8" in declarations + body)}
        %u32 = OpTypeInt 32 0
        %0u = OpConstant %u32 0
        %1u = OpConstant %u32 1
        {declarations}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
        {functions}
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


def buffers(body, declarations="", *, capabilities="", decorations="", head="", **options):
    """A shader with the byte arrays %a and %b on bindings 0 and 1, and the invocation's index %i.

    %p8 points to one of their bytes, and the constants %0u to %9u exist.
    """
    declared = ["StorageBuffer8BitAccess", "Int8", *capabilities.split()]
    return vk8.Shader(
        assemble(
            f"""{" ".join(f"%{n}u = OpConstant %u32 {n}" for n in range(2, 10))}
                %bool = OpTypeBool
                %v3 = OpTypeVector %u32 3
                %input = OpTypePointer Input %v3
                %gid = OpVariable %input Input
                %bytes = OpTypeRuntimeArray %u8
                %Bytes = OpTypeStruct %bytes
                %pBytes = OpTypePointer StorageBuffer %Bytes
                %p8 = OpTypePointer StorageBuffer %u8
                %a = OpVariable %pBytes StorageBuffer
                %b = OpVariable %pBytes StorageBuffer
                {declarations}""",
            f"{options.pop('variables', '')}\n%id = OpLoad %v3 %gid\n%i = OpCompositeExtract "
            f"%u32 %id 0\n{body}",
            head="".join(f"OpCapability {name}\n" for name in declared)
            + f'OpExtension "SPV_KHR_8bit_storage"\n{head}',
            decorations=f"""{decorations}
                OpDecorate %gid BuiltIn GlobalInvocationId
                OpDecorate %bytes ArrayStride 1
                OpDecorate %p8 ArrayStride 1
                OpDecorate %Bytes Block
                OpMemberDecorate %Bytes 0 Offset 0
                OpDecorate %a DescriptorSet 0
                OpDecorate %a Binding 0
                OpDecorate %b DescriptorSet 0
                OpDecorate %b Binding 1""",
            interface=options.pop("interface", "%gid"),
            **options,
        )
    )


def lowered(original, available=NONE, *, optimize=True):
    """The lowered shader, checked against the contract. `available` may be a Target too."""
    if isinstance(available, Target):
        target, shader = available, lower(original, available, optimize=optimize)
    else:
        target, shader = Target.of(available), original.lower(available, optimize=optimize)
    assert set(names(shader.requires)) <= target.features
    new = (
        set(shader.also_requires)
        - set(original.also_requires)
        - {"VK_KHR_storage_buffer_storage_class"}
    )
    assert all("SUBGROUP" in name and target.has_subgroups for name in new), new
    validate(shader)
    return shader


def plain(original, available=(), *, optimize=True):
    """The shader with no narrow feature left. SwiftShader as `available` adds subgroups."""
    shader = lowered(original, available, optimize=optimize)
    assert not shader.requires
    assert not {name for name in shader.also_requires if re.search("16|Int8", name)}
    return shader


def disassemble(shader):
    return tool("spirv-dis", data=shader.code)


def saved(shader, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(shader.code)
    return path


def ran(shader, buffers, *, groups=1, on="llvmpipe", **options):
    """Copies of the buffers, after a run on a device that has only what the shader needs."""
    copies = {
        key: list(map(bytearray, value)) if isinstance(value, list) else bytearray(value)
        for key, value in buffers.items()
    }
    with vk8.create_device(shader, gpu=gpu_named(on)) as device:
        device.run(shader, copies, groups=groups, **options)
    return copies


def ran_in_place(shader, data, others=None, **options):
    """With one buffer on bindings 0 and 1. Returns that, and the other buffers.

    `run` gives each binding a buffer of its own, so binding 1 is renumbered after lowering.
    """
    words = array.array("I", shader.code)
    for at in range(len(words) - 3):
        if (words[at], words[at + 2], words[at + 3]) == (DECORATE_WITH_ONE_OPERAND, BINDING, 1):
            words[at + 3] = 0
    shader, buffers = vk8.Shader(words), {0: data, **(others or {})}
    module = reflection_of(shader).module
    bound = {module.decorated(id).get(BINDING) for id in module.variables}
    if not any(v.storage == StorageClass.PushConstant for v in module.variables.values()):
        options.pop("push", None)
    buffers |= ran(shader, {key: buffers[key] for key in bound & buffers.keys()}, **options)
    return buffers.pop(0), buffers


def assert_runs_alike(original, buffers, **options):
    """It gives the same on lavapipe as it is, and on both drivers once lowered. Returns that."""
    expected = ran(original, buffers, **options)
    assert expected != buffers
    assert ran(plain(original), buffers, **options) == expected
    assert (
        ran(plain(original, gpu_named("SwiftShader")), buffers, on="SwiftShader", **options)
        == expected
    )
    return expected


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
