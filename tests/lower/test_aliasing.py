"""Nothing is shared or merged across what could notice. Each case needs one guard to pass."""

import random
import re
import struct

import pytest
from spirv import (
    ARITHMETIC,
    buffers,
    disassemble,
    extensions,
    glsl,
    optimized,
    plain,
    ran,
    ran_in_place,
)

from pyvk8bit._lower.alias import Oracle
from pyvk8bit._shader import reflection_of
from pyvk8bit._spirv.builder import Builder

DATA = random.Random(0).randbytes(256)
HEAD = f"""{ARITHMETIC}layout(binding = 0) buffer B {{ uint8_t b[]; }};
    layout(binding = 0) buffer W {{ uint w[]; }};
    layout(binding = 1) readonly buffer R {{ uint8_t same[]; }};
    layout(binding = 2) restrict buffer O {{ uint o[]; }};
    layout(push_constant) uniform P {{ uint zero, one; }};
"""
PUSH = struct.pack("2I", 0, 1)


def result(shader):
    """Bindings 0 and 1 are one buffer. SwiftShader keeps every access where it stands."""
    return ran_in_place(shader, DATA, {2: bytes(64)}, on="SwiftShader", push=PUSH)


def count(shader, word):
    return disassemble(shader).count(word)


def word_loads(shader, variable):
    text = disassemble(shader).splitlines()
    chains = {
        line.split()[0] for line in text if "OpAccessChain" in line and variable in line.split()
    }
    return sum(1 for line in text if "OpLoad" in line and line.split()[-1] in chains)


CASES = {
    "a store between loads": "o[0] = b[0]; b[one] = uint8_t(7); o[1] = b[1];",
    "a store through another binding": "o[0] = same[0]; b[1] = uint8_t(7); o[1] = same[1];",
    "a call of several blocks": "o[0] = b[0]; poke(1); o[1] = b[1];",
    "a call of a call": "o[0] = b[0]; poke_twice(1); o[1] = b[1];",
    "an atomic between loads": "o[0] = b[0]; atomicAdd(w[0], 256); o[1] = b[1];",
    "a load between stores": "b[0] = uint8_t(7); o[0] = b[zero]; b[1] = uint8_t(8);",
    "a load through another binding": "b[0] = uint8_t(7); o[0] = same[0]; b[1] = uint8_t(8);",
    "a call that loads": "b[0] = uint8_t(7); o[0] = peek(0); b[1] = uint8_t(8);",
    "an atomic between stores": "b[0] = uint8_t(7); o[0] = atomicOr(w[0], 0); b[1] = uint8_t(8);",
    "a store twice": "b[1] = uint8_t(1); b[0] = uint8_t(2); b[1] = uint8_t(4);",
    "a store that may be the same": "b[1] = uint8_t(1); b[one] = uint8_t(2); b[2] = uint8_t(4);",
    "a word over a byte": "b[1] = uint8_t(255); w[0] = 0; b[2] = uint8_t(4);",
    "a gap": "b[one] = uint8_t(1); b[one + 1] = uint8_t(2); b[one + 3] = uint8_t(4);",
    "a callee changes an index": "uint k = zero; o[0] = b[k]; next(k); o[1] = b[k];",
    "a callee changes a global": "g = zero; o[0] = b[g]; next_g(); o[1] = b[g];",
    "two names for an index": "g = zero; uint k = zero; both(k);",
    "a store to one lane": "uvec2 p = uvec2(zero); o[0] = b[p.x]; p[zero] = 5; o[1] = b[p.x];",
    "an index from a buffer": "o[4] = 0; o[0] = b[o[4]]; o[4] = 5; o[1] = b[o[4]];",
    "a result through a pointer": "int e = 0; o[0] = b[e]; frexp(float(one) * 4, e); o[1] = b[e];",
    "an or": "o[0] = b[(one * 4) | (zero + 1)];",
    "an and": "o[0] = b[(one * 6) & (one * 14)];",
    "a product": "o[0] = b[(one * 2) * (zero + 1)];",
    "a shift by a variable": "o[0] = b[2 << one]; o[1] = b[3];",
    "a loop's counter": "for (uint k = 0; k < 8; k += 2) o[k] = b[k];",
    "a counter that starts anywhere": "for (uint k = one; k < 9; k += 4) o[k] = b[k];",
    "a callee changes a counter": "for (uint k = 0; k < 9; k += 4) { o[k] = b[k]; next(k); }",
    "another variable's value": "uint j = one, k = 0; if (j > 0) k = j; if (k > 0) o[0] = b[k];",
    "an index that wraps": "uint8_t k = uint8_t(255 * one); o[0] = b[k]; o[1] = b[k + uint8_t(1)];",
    "a short that wraps": "int16_t k = int16_t(-32768 * one); o[0] = b[k + k]; o[1] = b[1];",
}
FUNCTIONS = """uint g;
    void poke(uint at) { if (one > 0) b[at] += uint8_t(1); }
    void poke_twice(uint at) { poke(at); poke(at); }
    uint peek(uint at) { if (one > 0) return b[at]; return 0; }
    void next(inout uint k) { if (one > 0) k += 1; }
    void next_g() { if (one > 0) g += 1; }
    void both(inout uint k) { o[0] = b[k]; g = 3; o[1] = b[g]; k = 9; o[2] = b[g]; o[3] = b[k]; }
"""


@pytest.mark.parametrize("build", [lambda shader: shader, optimized], ids=["as is", "spirv-opt"])
@pytest.mark.parametrize("case", CASES)
def test_optimized_code_gives_what_plain_code_does(case, build):
    original = build(glsl(f"{HEAD}{FUNCTIONS}void main() {{ {CASES[case]} }}"))
    expected = result(plain(original, optimize=False))
    assert expected != (DATA, {2: bytes(64)})
    assert result(plain(original)) == expected


@pytest.mark.parametrize("on", ["llvmpipe", "SwiftShader"])
def test_a_loop_may_work_in_place_through_two_bindings(on):
    shader = glsl(
        HEAD + "void main() { for (uint k = 1; k < 9; ++k) b[k] = same[k - 1] + same[k]; }"
    )
    data, _ = ran_in_place(plain(shader), b"\1" * 9, on=on)
    assert list(data) == [1, 2, 3, 4, 5, 6, 7, 8, 9]


def test_readonly_does_not_mean_unchanging():
    shader = glsl(f"""{ARITHMETIC}{extensions("EXT_shader_atomic_float")}
        layout(binding = 0) readonly buffer A {{ uint8_t bytes[]; }};
        layout(binding = 0) buffer F {{ float f[]; }};
        void main() {{ uint old = bytes[3];
            atomicAdd(f[0], 2.0); f[1] = float(bytes[3] - old); }}""")
    assert struct.unpack("2f", ran(plain(shader), {0: bytes(8)})[0]) == (2, 64)


@pytest.mark.parametrize(
    ("source", "target", "other", "loads"),
    [
        ("", "", "", 2),
        ("restrict", "", "", 1),
        ("", "restrict", "", 1),
        ("", "restrict", "layout(binding = 1) buffer Other { uint other; };", 2),
    ],
)
def test_only_restrict_keeps_bindings_apart(source, target, other, loads):
    shader = glsl(f"""{ARITHMETIC}
        layout(binding = 0) {source} readonly buffer A {{ uint8_t v[]; }} a;
        layout(binding = 1) {target} buffer O {{ uint o[]; }}; {other}
        void main() {{ o[0] = a.v[0]; o[1] = a.v[1]; }}""")
    assert word_loads(plain(shader), "%a") == loads


@pytest.mark.parametrize(("decoration", "loads"), [("", 1), ("OpDecorate %w Aliased", 2)])
def test_aliased_outweighs_restrict(decoration, loads):
    shader = buffers(
        """%pa = OpAccessChain %p8 %a %0u %0u %pw = OpAccessChain %p32 %w %0u
           %x = OpLoad %u8 %pa %wide = OpUConvert %u32 %x OpStore %pw %wide
           %y = OpLoad %u8 %pa %again = OpUConvert %u32 %y OpStore %pw %again""",
        """%W = OpTypeStruct %u32 %pW = OpTypePointer StorageBuffer %W
           %p32 = OpTypePointer StorageBuffer %u32 %w = OpVariable %pW StorageBuffer""",
        decorations=f"""OpName %a "a" OpDecorate %W Block OpMemberDecorate %W 0 Offset 0
            OpDecorate %w DescriptorSet 0 OpDecorate %w Binding 2 OpDecorate %w Restrict
            {decoration}""",
    )
    assert word_loads(shader.lower(()), "%a") == loads


BETWEEN = {
    "": 1,
    "s[1] = 0;": 1,
    "barrier();": 2,
    "memoryBarrierBuffer();": 2,
    "atomicStore(s[1], 0u, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsRelease);": 2,
    "imageStore(texels, 0, uvec4(0));": 2,
    "pointer.word = 0;": 2,
    'debugPrintfEXT("?");': 2,
}


@pytest.mark.parametrize("between", BETWEEN)
def test_what_may_change_a_buffer(between):
    names = "KHR_memory_scope_semantics", "EXT_buffer_reference", "EXT_debug_printf"
    shader = glsl(f"""{ARITHMETIC}{extensions(*names)}
        layout(binding = 0) buffer A {{ uint8_t v[]; }} a;
        layout(binding = 1, r32ui) uniform uimageBuffer texels;
        layout(buffer_reference) buffer Ref {{ uint word; }};
        layout(push_constant) uniform P {{ Ref pointer; }};
        shared uint s[2];
        void main() {{ uint x = a.v[0]; {between} s[0] = x + a.v[1]; }}""")
    assert word_loads(plain(shader), "%a") == BETWEEN[between]


def test_a_texel_buffer_may_read_what_was_stored():
    shader = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer A {{ uint8_t v[]; }};
        layout(binding = 1) uniform usamplerBuffer texels;
        void main() {{ v[0] = uint8_t(1); v[1] = uint8_t(texelFetch(texels, 0).x); }}""")
    assert count(plain(shader), "OpFunctionCall") == 2


@pytest.mark.parametrize("ending", ["discard", "demote", "terminateInvocation"])
def test_a_store_does_not_wait_past_the_end_of_its_invocation(ending):
    names = extensions("EXT_demote_to_helper_invocation", "EXT_terminate_invocation")
    source = f"""{ARITHMETIC}{names}layout(binding = 0) buffer A {{ uint8_t v[]; }};
        void test() {{ if (gl_FragCoord.x > 4) {ending}; }}
        void main() {{ v[0] = uint8_t(1); test(); v[1] = uint8_t(2); }}"""
    assert count(plain(glsl(source, stage="frag")), "OpFunctionCall %void %update_word") == 2


@pytest.mark.parametrize("qualifier", ["volatile", "coherent"])
def test_ordered_memory_is_not_combined(qualifier):
    shader = plain(
        glsl(f"""{ARITHMETIC}layout(binding = 0) {qualifier} buffer A {{ uint8_t v[]; }} a;
        void main() {{ uint8_t x = a.v[0] + a.v[1]; a.v[2] = x; a.v[3] = x; }}""")
    )
    assert (word_loads(shader, "%a"), count(shader, "OpFunctionCall")) == (2, 2)


@pytest.mark.parametrize(("operands", "loads"), [("", 1), ("Volatile", 2)])
def test_loads_are_not_shared_across_an_ordered_one(operands, loads):
    shader = buffers(
        f"""%pa = OpAccessChain %p8 %a %0u %0u %pb = OpAccessChain %p8 %b %0u %0u
            %x = OpLoad %u8 %pa %flag = OpLoad %u8 %pb {operands} %y = OpLoad %u8 %pa""",
        decorations='OpName %a "a"',
    )
    assert word_loads(plain(shader), "%a") == loads


@pytest.mark.parametrize(("decoration", "loads"), [("", 1), ("OpDecorate %gid Volatile", 2)])
def test_a_volatile_input_is_a_new_value_each_time(decoration, loads):
    shader = buffers(
        """%id2 = OpLoad %v3 %gid %j = OpCompositeExtract %u32 %id2 0
           %p = OpAccessChain %p8 %a %0u %i %q = OpAccessChain %p8 %a %0u %j
           %x = OpLoad %u8 %p %y = OpLoad %u8 %q""",
        decorations=f'OpName %a "a" {decoration}',
    )
    assert word_loads(plain(shader), "%a") == loads


@pytest.mark.parametrize("other", ["OpAccessChain %local %k", "OpCopyObject %local %k"])
def test_an_index_with_a_second_name(other):
    shader = buffers(
        f"""%again = {other} OpStore %k %4u OpStore %again %6u %at = OpLoad %u32 %k
            %p = OpAccessChain %p8 %a %0u %at %q = OpAccessChain %p8 %a %0u %0u
            %x = OpLoad %u8 %p %r = OpAccessChain %p8 %a %0u %1u OpStore %q %x OpStore %r %x""",
        "%local = OpTypePointer Function %u32",
        variables="%k = OpVariable %local Function",
    )
    assert ran(plain(shader), {0: b"01234567"}, on="SwiftShader")[0] == b"66234567"


@pytest.mark.parametrize("length", [3, 99])
@pytest.mark.parametrize("binding", [0, 1])
def test_a_copy_reads_all_before_it_writes(length, binding):
    source = f"""{ARITHMETIC}struct Row {{ uint8_t bytes[{length}]; }};
        layout(binding = 0) buffer A {{ Row from; }};
        layout(binding = {binding}) buffer B {{ uint8_t skip; Row to; }};
        void main() {{ to = from; }}"""
    data, _ = ran_in_place(plain(glsl(source, env="1.2")), DATA, on="SwiftShader")
    assert data == DATA[:1] + DATA[:length] + DATA[length + 1 :]


def test_two_descriptors_of_one_array_may_overlap():
    source = f"""{ARITHMETIC}struct Row {{ uint8_t bytes[9]; }};
        layout(binding = 0) buffer A {{ Row rows[2]; }} a[2];
        layout(binding = 1) buffer B {{ Row rows[2]; }};
        void main() {{ COPY }}"""
    between = plain(glsl(source.replace("COPY", "a[0].rows[0] = a[1].rows[1];"), env="1.2"))
    within = plain(glsl(source.replace("COPY", "rows[0] = rows[1];"), env="1.2"))
    assert (count(between, " Function\n"), count(within, " Function\n")) == (1, 0)


def test_a_loaded_value_is_not_read_again_after_a_store():
    shader = optimized(
        glsl(
            f"""{ARITHMETIC}struct Row {{ uint8_t bytes[2]; }};
        layout(binding = 0) buffer A {{ Row from, to; }};
        void main() {{ Row old = from; from.bytes[0] = uint8_t(120); to = old; }}""",
            env="1.2",
        )
    )
    assert ran(plain(shader), {0: b"abcd"}, on="SwiftShader")[0] == b"xbab"


def test_two_buffers_at_one_index_are_not_one():
    original = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer A {{ uint8_t a[]; }};
        layout(binding = 1) buffer B {{ uint8_t b[]; }};
        void main() {{ uint8_t x = a[0], y = b[1]; a[2] = y; b[3] = x; }}""")
    assert ran(plain(original), {0: b"abcd", 1: b"ABCD"}) == {0: b"abBd", 1: b"ABCa"}


PACKED = "layout(constant_id = 0) const uint N = 4; shared uint8_t s[N][N];"


@pytest.mark.parametrize(
    ("between", "loads"),
    [("", 1), ("other = 0;", 1), ("barrier();", 2), ("memoryBarrierShared();", 2)],
)
def test_what_may_change_shared_memory(between, loads):
    shader = glsl(f"""{ARITHMETIC}{PACKED} shared uint other;
        layout(binding = 0) buffer O {{ uint o; }};
        void main() {{ uint x = s[0][0]; {between} o = x + s[0][0]; }}""")
    assert word_loads(plain(shader), "%s") == loads


def test_rows_of_a_specialized_length_are_not_one():
    shader = glsl(f"""{ARITHMETIC}{PACKED} layout(binding = 0) buffer O {{ uint8_t o[2]; }};
        void main() {{ s[0][0] = uint8_t(1); s[1][0] = uint8_t(2); barrier();
            uint8_t x = s[0][0], y = s[1][0]; o[0] = x; o[1] = y; }}""")
    assert ran(plain(shader), {0: bytes(2)})[0] == b"\1\2"


def regions_overlap(shader, first, second):
    code = Builder(reflection_of(shader).module)
    ids = {code.module.name_of(id): id for id in code.value_types}
    oracle = Oracle(code)
    return not oracle.regions(ids[first]).isdisjoint(oracle.regions(ids[second]))


@pytest.mark.parametrize(
    ("decorations", "overlap"),
    [
        ("", False),
        ("OpDecorate %x Aliased OpDecorate %y Aliased", True),
        ("OpDecorate %S Block OpMemberDecorate %S 0 Offset 0", True),
    ],
)
def test_which_shared_variables_overlap(decorations, overlap):
    shader = buffers(
        "",
        """%S = OpTypeStruct %u32 %pS = OpTypePointer Workgroup %S
           %x = OpVariable %pS Workgroup %y = OpVariable %pS Workgroup""",
        decorations=f'OpName %x "x" OpName %y "y" {decorations}',
    )
    assert regions_overlap(shader, "x", "y") == overlap


def test_a_selected_pointer_may_lead_into_either_buffer():
    shader = buffers(
        "%first = OpIEqual %bool %i %0u %either = OpSelect %pBytes %first %a %b",
        decorations='OpName %a "a" OpName %either "either" OpDecorate %a Restrict',
        capabilities="VariablePointers",
    )
    assert regions_overlap(shader, "a", "either")


def test_two_pointers_into_one_buffer_are_not_one():
    shader = buffers(
        """%first = OpIEqual %bool %i %0u
           %p0 = OpAccessChain %p8 %a %0u %0u %p5 = OpAccessChain %p8 %a %0u %5u
           %p = OpSelect %p8 %first %p0 %p5 %q = OpSelect %p8 %first %p5 %p0
           %x = OpLoad %u8 %p %y = OpLoad %u8 %q OpStore %p %y OpStore %q %x""",
        capabilities="VariablePointers",
    )
    assert ran(plain(shader), {0: b"012345"})[0] == b"512340"


def test_an_index_that_another_invocation_may_change():
    shader = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer A {{ uint8_t v[]; }} a;
        layout(binding = 1) buffer K {{ volatile uint k; uint o; }};
        void main() {{ o = uint(a.v[k]) + a.v[k]; }}""")
    assert word_loads(plain(shader), "%a") == 2


def test_modf_stores_through_a_pointer():
    shader = buffers(
        """%p = OpAccessChain %p8 %a %0u %0u %whole = OpAccessChain %pf %floats %0u
           %x = OpLoad %u8 %p %part = OpExtInst %f32 %glsl Modf %half %whole %y = OpLoad %u8 %p""",
        """%f32 = OpTypeFloat 32 %half = OpConstant %f32 0.5 %F = OpTypeStruct %f32
           %pF = OpTypePointer StorageBuffer %F %pf = OpTypePointer StorageBuffer %f32
           %floats = OpVariable %pF StorageBuffer""",
        head='%glsl = OpExtInstImport "GLSL.std.450"',
        decorations="""OpName %a "a" OpDecorate %F Block OpMemberDecorate %F 0 Offset 0
            OpDecorate %floats DescriptorSet 0 OpDecorate %floats Binding 2""",
    )
    assert word_loads(plain(shader), "%a") == 2


def test_a_narrow_index_wraps_before_it_is_widened():
    shader = buffers(
        """%zero = OpUConvert %u8 %i %last = OpIAdd %u8 %zero %top %first = OpIAdd %u8 %last %one
           %middle = OpAccessChain %p8 %a %0u %128u
           %p = OpPtrAccessChain %p8 %middle %last %q = OpPtrAccessChain %p8 %middle %first
           %x = OpLoad %u8 %p %y = OpLoad %u8 %q
           %to = OpAccessChain %p8 %b %0u %i OpStore %to %y""",
        "%top = OpConstant %u8 127 %one = OpConstant %u8 1 %128u = OpConstant %u32 128",
        capabilities="VariablePointers",
    )
    assert ran(plain(shader), {0: DATA, 1: bytes(1)}, on="SwiftShader")[1] == DATA[:1]


def test_a_copy_does_not_pass_a_volatile_load():
    shader = glsl(
        f"""{ARITHMETIC}struct Pair {{ uint8_t x, y; }};
        layout(binding = 0) buffer A {{ volatile Pair pair; }} a;
        layout(binding = 1) buffer F {{ volatile uint flag; }} f;
        layout(binding = 2) restrict buffer O {{ Pair copy; uint seen; }};
        void main() {{ Pair p = a.pair; uint s = f.flag; copy = p; seen = s; }}""",
        env="1.2",
    )
    loaded = re.findall(r"OpAccessChain \S+ (%[af]) ", disassemble(plain(optimized(shader))))
    assert loaded == ["%a", "%a", "%f"]


def test_an_index_in_a_buffer_may_change_at_a_barrier():
    shader = glsl(f"""{ARITHMETIC}layout(binding = 0) buffer A {{ uint8_t v[]; }};
        layout(binding = 1) buffer K {{ uint k, o; }};
        void main() {{ k = 0; barrier(); o = v[k]; }}""")
    assert plain(shader) == plain(shader, optimize=False)
