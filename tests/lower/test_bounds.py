"""Accesses stay within their range, and work and output are bounded for the whole module."""

import random
import sys

import pytest
from spirv import (
    ARITHMETIC,
    NONE,
    assert_runs_alike,
    buffers,
    disassemble,
    extensions,
    glsl,
    optimized,
    plain,
    ran,
)

import pyvk8bit as vk8
from pyvk8bit._lower import pipeline
from pyvk8bit._lower.storage import words
from pyvk8bit._shader import reflection_of

DATA = random.Random(0).randbytes(1 << 16)


def tiles(size, body):
    return f"""{ARITHMETIC}struct Tile {{ uint8_t bytes[{size}]; }};
        layout(binding = 0) readonly buffer A {{ Tile a[]; }};
        layout(binding = 1) buffer B {{ Tile b[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"""


@pytest.mark.parametrize("env", ["1.1", "1.2"])
def test_large_copies_become_loops(env):
    original = glsl(
        tiles(3001, "".join(f"b[i * 16 + {j}] = a[i * 16 + {15 - j}];" for j in range(16))), env=env
    )
    shader = plain(original)
    assert len(shader.code) < 6 * len(original.code)
    expected = b"".join(DATA[3001 * j :][:3001] for j in reversed(range(16)))
    assert ran(shader, {0: DATA, 1: bytes(len(expected))}, on="SwiftShader")[1] == expected


@pytest.mark.parametrize("build", [lambda shader: shader, optimized])
@pytest.mark.parametrize("env", ["1.1", "1.2"])
def test_a_large_value_goes_through_a_variable(env, build):
    body = (
        "for (uint k = 0; k < 2; ++k) { Tile t = a[i + k]; t.bytes[k + i] += uint8_t(1); b[2 * "
        "i + k] = t; }"
    )
    assert_runs_alike(
        build(glsl(tiles(41, body), env=env)), {0: DATA[:400], 1: bytes(400)}, groups=3
    )


@pytest.mark.parametrize("on", ["llvmpipe", "SwiftShader"])
@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("count", [1, 3])
def test_stores_out_of_bounds_are_dropped(swiftshader, on, optimize, count):
    """The next binding follows in memory, and the last invocations are far away."""
    stores = "".join(f"a[at + {k}] = uint8_t(9);" for k in range(count))
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 128) in;
        layout(binding = 0) buffer A {{ uint8_t a[]; }};
        layout(binding = 1) restrict buffer B {{ uint b[]; }};
        void main() {{ uint i = gl_LocalInvocationID.x, at = (i < 120 ? {count} * i : i << 23) - 5;
            b[0] = 0; {stores} }}""")
    shader = plain(original, swiftshader, optimize=optimize)
    assert ran(shader, {0: bytes(16), 1: bytes(512)}, on=on) == {0: b"\x09" * 16, 1: bytes(512)}


def test_a_load_beside_one_that_is_out_of_bounds():
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 8) in;
        layout(binding = 0) buffer A {{ uint8_t a[]; }};
        layout(binding = 1) buffer B {{ uint b[]; }};
        void main() {{ uint i = gl_LocalInvocationID.x;
            b[i] = a[i - 1] * 0u + a[i] + a[i + 1] * 0u; }}""")
    result = ran(plain(original), {0: b"abcdefgh", 1: bytes(32)}, on="SwiftShader")[1]
    assert result[::4] == b"abcdefgh"


def test_a_bounds_check_does_not_count_as_measuring():
    """`run` leaves a range that is measured as it is, which would lose the last bytes."""
    original = glsl(
        "layout(binding = 0) buffer A { uint8_t a[]; }; void main() { a[4] = uint8_t(9); }"
    )
    assert ran(plain(original), {0: bytes(5)}, on="SwiftShader")[0] == b"\0\0\0\0\x09"


def test_a_store_to_packed_shared_memory_is_checked_too():
    original = glsl(f"""{ARITHMETIC}layout(constant_id = 0) const uint N = 8; shared uint8_t s[N];
        void main() {{ s[gl_LocalInvocationIndex] = uint8_t(1); }}""")
    assert "OpULessThan" in disassemble(plain(original))


def test_a_loop_without_a_bounds_check_has_a_last_round(monkeypatch):
    monkeypatch.setattr(words, "MAX_RETRIES", 0)
    original = glsl(
        f"""{ARITHMETIC}{extensions("EXT_nonuniform_qualifier")}layout(local_size_x = 16) in;
        layout(binding = 0) buffer B {{ uint8_t bytes[]; }} b[2];
        void main() {{ uint i = gl_LocalInvocationID.x;
            b[nonuniformEXT(i / 8)].bytes[i % 8] = uint8_t(i); }}""",
        env="1.2",
    )
    shader = plain(original)
    assert "OpAtomicOr" in disassemble(shader)
    result = ran(shader, {0: [DATA[:8], DATA[:8]]}, on="SwiftShader")[0]
    assert result == [bytes(range(8)), bytes(range(8, 16))]


def repeated(pattern, count):
    return "".join(pattern.replace("@", str(number)) for number in range(count))


BYTES = "struct S { uint8_t x, y; }; layout(binding = 0) buffer B { S s[]; };"
GROWING = {
    "functions": (BYTES, "void f@() { s[@] = s[@ + 1]; }", "f@();"),
    "bindings": ("", "layout(binding = @) restrict buffer B@ { uint8_t v@; };", "v@ = uint8_t(1);"),
    "views": ("", "layout(binding = 0) buffer B@ { uint8_t v@; };", "v@ = uint8_t(1);"),
    "shared arrays": ("", "shared uint8_t a@[999];", "a@[gl_LocalInvocationIndex] = uint8_t(1);"),
    "branches": (
        BYTES,
        "",
        "if (gl_WorkGroupID.x == @) { s[gl_LocalInvocationIndex].x = uint8_t(@); return; }",
    ),
    "a cursor": (BYTES, "", "if (s[at].x > @) at += 4;"),
    "variables": (BYTES, "", "uint k@ = @; s[k@].x = s[k@].y;"),
}


@pytest.mark.parametrize("what", GROWING)
def test_work_grows_in_proportion(what, swiftshader):
    """It counts lines of Python, which is steadier than a clock."""
    head, declaration, statement = GROWING[what]

    def lines(count):
        body = repeated(statement, count)
        declarations = head + repeated(declaration, count)
        shader = glsl(f"{ARITHMETIC}{declarations} void main() {{ uint at = 0; {body} }}")
        events = []

        def trace(*_):
            events.append(None)
            return trace

        sys.settrace(trace)
        try:
            shader.lower(swiftshader)
        finally:
            sys.settrace(None)
        return len(events)

    assert lines(200) < 4.5 * lines(50)


def test_a_copy_in_the_header_of_a_loop():
    shader = buffers(
        """OpBranch %head %head = OpLabel %n = OpPhi %u32 %0u %entry %n2 %head
           %n2 = OpIAdd %u32 %n %1u
           %from = OpAccessChain %pRow %rows %0u %n %to = OpAccessChain %pRow %rows %0u %n2
           OpCopyMemory %to %from %more = OpULessThan %bool %n2 %3u
           OpLoopMerge %end %head None OpBranchConditional %more %head %end %end = OpLabel
           %last = OpPhi %u32 %n2 %head""",
        """%37u = OpConstant %u32 37 %Row = OpTypeArray %u8 %37u %many = OpTypeRuntimeArray %Row
           %Rows = OpTypeStruct %many %pRows = OpTypePointer StorageBuffer %Rows
           %pRow = OpTypePointer StorageBuffer %Row %rows = OpVariable %pRows StorageBuffer""",
        decorations="""OpDecorate %Row ArrayStride 1 OpDecorate %many ArrayStride 37
            OpDecorate %Rows Block
           OpMemberDecorate %Rows 0 Offset 0 OpDecorate %rows DescriptorSet 0
           OpDecorate %rows Binding 2""",
    )
    assert ran(plain(shader), {2: DATA[:148]}, on="SwiftShader")[2] == DATA[:37] * 4


def test_structs_that_fan_out_are_refused_after_a_bounded_amount_of_work(monkeypatch):
    structs = "".join(f"struct S{n + 1} {{ S{n} a, b, c, d; }};" for n in range(8))
    original = glsl(
        f"""{ARITHMETIC}struct S0 {{ uint8_t byte; }}; {structs}
        layout(binding = 0) buffer B {{ S8 from, to; }}; void main() {{ to = from; }}""",
        env="1.2",
    )
    builders, builder = [], pipeline.Builder
    monkeypatch.setattr(
        pipeline, "Builder", lambda *given: builders.append(builder(*given)) or builders[-1]
    )
    with pytest.raises(vk8.Unsupported, match="limit on its growth"):
        original.lower(NONE)
    assert sum(each.bound for each in builders) < 80_000


def test_the_optional_passes_give_way_to_the_limit_on_growth(monkeypatch):
    original = glsl(tiles(9, "b[i] = a[i];"), env="1.2")
    unoptimized = original.lower((), optimize=False)
    added = (
        reflection_of(unoptimized).module.binary.bound - reflection_of(original).module.binary.bound
    )
    assert original.lower(()) != unoptimized
    monkeypatch.setattr(pipeline, "NEW_IDS", added)
    monkeypatch.setattr(pipeline, "NEW_IDS_PER_WORD", 0)
    assert original.lower(()) == unoptimized
