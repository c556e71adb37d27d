"""Pointers as other compilers than glslang write them, and buffer references."""

import struct

import pytest
from addresses import addressed
from spirv import (
    ARITHMETIC,
    NONE,
    assert_runs_alike,
    buffers,
    disassemble,
    extensions,
    glsl,
    lowered,
    plain,
    ran,
    slang,
)

import pyvk8bit as vk8
from pyvk8bit import Feature

TEXT = {0: b"abcdefghijklmnop", 1: bytes(16)}
VARIABLE = {"capabilities": "VariablePointersStorageBuffer"}
REFERENCES = (
    ARITHMETIC
    + extensions("EXT_buffer_reference")
    + "layout(binding = 0) buffer Out { uint words[]; };"
)
FIRST = "%pa = OpAccessChain %p8 %a %0u %i %pb = OpAccessChain %p8 %b %0u %i"


def on_swiftshader(shader, **options):
    return bytes(ran(plain(shader), TEXT, on="SwiftShader", **options)[1]).rstrip(b"\0")


def test_through_a_loop():
    shader = buffers(
        f"""{FIRST} OpBranch %head
        %head = OpLabel
        %from = OpPhi %p8 %pa %entry %from2 %head %to = OpPhi %p8 %pb %entry %to2 %head
        %n = OpPhi %u32 %0u %entry %n2 %head
        %v = OpLoad %u8 %from OpStore %to %v
        %from2 = OpPtrAccessChain %p8 %from %2u %to2 = OpPtrAccessChain %p8 %to %1u
        %n2 = OpIAdd %u32 %n %1u %more = OpULessThan %bool %n2 %6u
        OpLoopMerge %end %head None OpBranchConditional %more %head %end
        %end = OpLabel""",
        **VARIABLE,
    )
    assert on_swiftshader(shader) == b"acegik"


def test_through_selections_and_functions():
    shader = buffers(
        f"""{FIRST} %odd = OpBitwiseAnd %u32 %i %1u %is_odd = OpIEqual %bool %odd %1u
            %last = OpAccessChain %p8 %a %0u %9u %chosen = OpSelect %p8 %is_odd %last %pa
            %after = OpFunctionCall %p8 %next %chosen OpCopyMemory %pb %after""",
        "%step = OpTypeFunction %p8 %p8",
        functions="""%next = OpFunction %p8 None %step %p = OpFunctionParameter %p8 %l = OpLabel
            %q = OpPtrAccessChain %p8 %p %1u OpReturnValue %q OpFunctionEnd""",
        size=4,
        **VARIABLE,
    )
    assert on_swiftshader(shader) == b"bkdk"


def test_comparisons_differences_and_null():
    shader = buffers(
        f"""{FIRST} %third = OpAccessChain %p8 %a %0u %2u %same = OpPtrEqual %bool %pa %third
            %maybe = OpSelect %p8 %same %null %pa %some = OpPtrNotEqual %bool %maybe %null
            %apart = OpPtrDiff %u32 %pa %third %n = OpSelect %u32 %some %apart %9u
            %v = OpUConvert %u8 %n OpStore %pb %v""",
        "%null = OpConstantNull %p8",
        version="1.5",
        interface="%gid %a %b",
        size=4,
        **VARIABLE,
    )
    assert on_swiftshader(shader) == b"\xfe\xff\x09\x01"


def test_a_long_run_of_chains():
    chains = "".join(
        f"%c{n + 1} = OpPtrAccessChain %p8 %c{n} %{'i' if n % 2 else 'back'} " for n in range(41)
    )
    body = (
        f"{FIRST} %back = OpSNegate %u32 %i %c0 = OpAccessChain %p8 %a %0u %7u {chains} "
        "OpCopyMemory %pb %c41"
    )
    assert on_swiftshader(buffers(body, size=3, **VARIABLE)) == b"hgf"


def test_pointers_into_two_buffers_are_refused():
    body = f"{FIRST} %c = OpIEqual %bool %i %0u %p = OpSelect %p8 %c %pa %pb %v = OpLoad %u8 %p"
    with pytest.raises(vk8.Unsupported, match=r"OpSelect on .* may lead into another buffer"):
        buffers(body, capabilities="VariablePointers").lower(NONE)


@pytest.mark.parametrize("available", [NONE, Feature.STORAGE_BUFFER_8BIT_ACCESS])
def test_copy_memory(available):
    assert (
        ran(lowered(buffers(f"{FIRST} OpCopyMemory %pb %pa", size=3), available), TEXT)[1][:4]
        == b"abc\0"
    )


def test_a_narrow_index_is_signed():
    shader = buffers(
        f"""{FIRST} %middle = OpAccessChain %p8 %a %0u %8u
        %down = OpSNegate %u32 %i %k = OpUConvert %u8 %down
        %p = OpPtrAccessChain %p8 %middle %k OpCopyMemory %pb %p""",
        size=3,
        **VARIABLE,
    )
    assert on_swiftshader(shader) == b"ihg"
    assert ran(lowered(shader, Feature.STORAGE_BUFFER_8BIT_ACCESS), TEXT)[1][:3] == b"ihg"


def test_decoration_groups():
    groups = """OpDecorate %g Coherent %g = OpDecorationGroup OpGroupDecorate %g %a %b
                OpDecorate %h Restrict %h = OpDecorationGroup OpGroupMemberDecorate %h %Bytes 0"""
    shader = buffers(f"{FIRST} OpCopyMemory %pb %pa", decorations=groups, size=2)
    text = disassemble(plain(shader))
    assert "Group" not in text.replace("Workgroup", "")
    assert text.count("Coherent") == 2
    assert on_swiftshader(shader) == b"ab"


def by_address(shader, data, offset=0):
    words = bytearray(16)
    with vk8.create_device(shader) as device, addressed(device, data) as (address, memory):
        device.run(shader, {0: words}, groups=1, push=struct.pack("Q", address + offset))
        return list(struct.unpack("4I", words)), bytes(memory)


@pytest.mark.parametrize("member", ["uint8_t b;", "u8vec4 b;"])
def test_an_address_may_be_less_aligned_than_the_shader_says(member):
    shader = plain(
        glsl(
            f"""{REFERENCES}layout(local_size_x = 4) in;
        layout(buffer_reference) buffer R {{ {member} }};
        layout(push_constant) uniform Push {{ uint64_t start; }};
        void main() {{
            uint i = gl_LocalInvocationID.x;
            words[i] = R(start + i).b.x;
            R(start + 8 + 5 * i).b = R(start + i).b;
        }}""",
            env="1.2",
        )
    )
    words, memory = by_address(shader, bytes(range(10, 18)) + bytes(24))
    size = 4 if "vec" in member else 1
    assert words == [10, 11, 12, 13]
    assert memory[8:28] == b"".join(
        bytes(range(10 + i, 10 + i + size)).ljust(5, b"\0") for i in range(4)
    )


@pytest.mark.parametrize("qualifier", ["coherent", "volatile"])
def test_qualifiers_of_a_reference_stay_on_every_access(qualifier):
    shader = plain(
        glsl(
            f"""{REFERENCES}
        layout(buffer_reference) {qualifier} buffer R {{ uint flag; uint8_t b[]; }};
        layout(push_constant) uniform Push {{ R r; }};
        void main() {{ while (r.flag == 0) {{}} words[0] = r.b[3]; r.b[0] = uint8_t(9); }}""",
            env="1.2",
        )
    )
    text = disassemble(shader)
    assert qualifier.title() in text
    assert "OpBitcast %_ptr_PhysicalStorageBuffer_uint" not in text
    assert by_address(shader, b"\1\0\0\0abcd") == ([100, 0, 0, 0], b"\1\0\0\0\x09bcd")


@pytest.mark.parametrize("options", [(), ("-O0",), ("-g2",)])
@pytest.mark.parametrize("available", [NONE, Feature.STORAGE_BUFFER_8BIT_ACCESS])
def test_slangs_bare_pointers(available, options):
    original = slang(
        """struct P { uint8_t* a; };
        [[vk::push_constant]] ConstantBuffer<P> p;
        RWStructuredBuffer<uint> o;
        [numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) {
            uint8_t* q = p.a + i; o[i] = uint(q[-1]); q[4] = uint8_t(i); }""",
        *options,
    )
    assert by_address(lowered(original, available), b"abcdefghijkl", 1) == (
        [97, 98, 99, 100],
        b"abcde\0\1\2\3jkl",
    )


def test_one_variable_on_each_binding():
    original = glsl(
        f"""{ARITHMETIC}
        layout(binding = 0) buffer Mixed {{ float f; int16_t h; uint8_t b; int total; }};
        layout(binding = 0) readonly buffer Quads {{ vec4 quads[]; }};
        void main() {{ h = int16_t(b) * int16_t(quads[1].y); f += b; atomicMin(total, -int(b));
        }}""",
        env="1.2",
    )
    assert disassemble(plain(original)).count("Binding 0") == 1
    assert_runs_alike(original, {0: struct.pack("fhBxi4x4f", 1, 2, 3, 4, 5, 6, 7, 8)})


def test_only_a_wide_atomic_gets_a_second_variable():
    original = glsl(
        f"""{ARITHMETIC}{extensions("EXT_shader_atomic_float")}
        layout(binding = 0) restrict buffer B {{ float sum; uint8_t step; }};
        void main() {{ atomicAdd(sum, float(step)); }}""",
        env="1.2",
    )
    text = disassemble(plain(original))
    assert (text.count("Binding 0"), text.count("Aliased"), text.count("Restrict")) == (2, 2, 0)
    assert ran(plain(original), {0: struct.pack("fB", 1, 3)}, groups=5)[0] == struct.pack(
        "fB", 16, 3
    )


def test_a_descriptor_that_differs_between_invocations_stays_marked():
    original = glsl(
        f"""{ARITHMETIC}{extensions("EXT_nonuniform_qualifier")}layout(local_size_x = 2) in;
        layout(binding = 0) buffer B {{ uint n; uint8_t d; }} each[2];
        void main() {{
            atomicAdd(each[nonuniformEXT(gl_LocalInvocationID.x)].n, 1);
            each[nonuniformEXT(gl_LocalInvocationID.x)].d = uint8_t(gl_LocalInvocationID.x + 7);
        }}""",
        env="1.2",
    )
    text = disassemble(plain(original))
    chains = [
        line.split()[0] for line in text.splitlines() if "OpAccessChain" in line and "%each" in line
    ]
    assert len(chains) == 2
    assert all(f"OpDecorate {id} NonUniform" in text for id in chains)
    results = ran(plain(original), {0: [bytes(5), bytes(5)]}, on="SwiftShader")[0]
    assert results == [b"\1\0\0\0\7", b"\1\0\0\0\x08"]


def test_a_constant_index_of_a_descriptor_stays_constant():
    original = glsl("""layout(binding = 0) buffer B { uint8_t d; } each[2];
        void main() { each[1].d = uint8_t(7); }""")
    chains = [line for line in disassemble(plain(original)).splitlines() if "OpAccessChain" in line]
    assert chains
    assert all("%each %int_1" in line for line in chains)
