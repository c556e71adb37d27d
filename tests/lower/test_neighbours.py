"""Stores that are merged across invocations, and those that must not be."""

import random
import re
import struct

import pytest
from spirv import ARITHMETIC, disassemble, extensions, glsl, lowered, optimized, plain, ran

from pyvk8bit._lower.target import Target

DATA = random.Random(0).randbytes(4096)
SUBGROUPS = Target(frozenset(), has_subgroups=True)


def is_merged(shader):
    return "OpGroupNonUniformShuffle" in disassemble(shader)


def assert_merged_and_right(original, **options):
    merging = plain(original, SUBGROUPS)
    assert is_merged(merging)
    assert "OpControlBarrier" not in disassemble(merging)
    expected = ran(original, {0: DATA}, **options)
    for on in ("llvmpipe", "SwiftShader"):
        assert ran(merging, {0: DATA}, on=on, **options) == expected


@pytest.mark.parametrize(
    ("type", "count"),
    [
        ("uint8_t", 1),
        ("uint8_t", 2),
        ("uint8_t", 3),
        ("uint8_t", 4),
        ("uint8_t", 9),
        ("uint16_t", 1),
        ("uint16_t", 3),
    ],
)
@pytest.mark.parametrize(("size", "skip"), [(1, "false"), (7, "(i & 4) != 0"), (64, "i % 7 == 2")])
def test_runs_of_any_length_in_partly_active_subgroups(type, count, size, skip):
    stores = "".join(f"values[at + {k}] = {type}(i * 259 + {k});" for k in range(count))
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = {size}) in;
        layout(binding = 0) buffer B {{ {type} values[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x, at = {count} * i + gl_WorkGroupID.x;
            if ({skip}) return;
            {stores} }}""")
    assert_merged_and_right(original, groups=5)


@pytest.mark.parametrize("side", [2, 6, 8])
def test_tiles(side):
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = {side}, local_size_y = {side}) in;
        layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
        void put(uint at, uint value) {{ bytes[at] = uint8_t(value); }}
        void main() {{ uvec2 p = gl_GlobalInvocationID.xy;
            if (p.x < 15) put(p.y * 15 + p.x, p.x ^ p.y); }}""")
    assert_merged_and_right(original, groups=(3, 2))


@pytest.mark.parametrize("distance", [0, 1, -1, 128, 131])
def test_runs_that_may_overlap(distance):
    """Only every other invocation is active where they do, or its neighbour would race with it."""
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 64) in;
        layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
        layout(push_constant) uniform P {{ int distance; }};
        void main() {{ uint i = gl_GlobalInvocationID.x, a = 2 * i + 4, b = a + distance;
            if (abs(distance) == 1 && i % 2 == 1) return;
            bytes[a] = uint8_t(1); bytes[a + 1] = uint8_t(2);
            bytes[b] = uint8_t(3); bytes[b + 1] = uint8_t(4); }}""")
    assert_merged_and_right(original, push=struct.pack("i", distance))


def test_an_invocation_whose_stores_overlap_makes_them_itself():
    """Its second run follows its neighbour's, which would hand over a byte that it must not."""
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 64) in;
        layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x, other = i % 4 == 1 ? i : i + 64;
            bytes[i] = uint8_t(1); bytes[other] = uint8_t(2); }}""")
    assert_merged_and_right(original)
    # These drivers keep a subgroup in step, which hides the fault, so the code is looked at too.
    main, _, helpers = disassemble(plain(original, SUBGROUPS)).partition("OpFunctionEnd")
    assert "OpULessThan" in main
    willing = re.search(r"(%\d+) = OpVectorExtractDynamic", helpers)[1]
    assert re.findall(rf"= (Op\w+) .*{willing}\b", helpers) == [
        "OpBitwiseAnd",
        "OpShiftLeftLogical",
    ]


HEAD = f"""{ARITHMETIC}{extensions("KHR_shader_subgroup_basic", "KHR_memory_scope_semantics")}
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B {{ uint8_t b[]; }};
    layout(binding = 1) buffer C {{ uint c[]; }};
    layout(binding = 2) restrict buffer R {{ uint r[]; }};
    layout(binding = 3) buffer M {{ uint8_t v[]; }} many[2];
    layout(binding = 4) coherent buffer K {{ uint8_t k[]; }};
    shared uint s[64];
    #define i gl_GlobalInvocationID.x
    #define STORE b[i] = uint8_t(i)
    uint hash(uint x) {{ if (x > 3) return x * 77; return x; }}
    void store() {{ STORE; }}
    void store_inside() {{ if (i > 2) store(); }}
    uint load() {{ if (i > 2) return c[i]; return 0; }}
"""
UNNOTICED = [
    "STORE;",
    "if (c[i] != 0) STORE;",
    "if (load() != 0) store_inside();",
    "r[i] = 1; STORE; r[i] += 1;",
    "r[i] = hash(i); STORE; r[i] = hash(i + 1);",
    "s[i] = c[i]; memoryBarrierShared(); barrier(); b[i] = uint8_t(s[i ^ 1]);",
    "if (i < 9) STORE; else c[i] = 0;",
    "for (uint n = 0; n < 4; ++n) r[i] += c[n]; STORE;",
    "many[1].v[i] = uint8_t(i);",
]
NOT_MERGED = [
    "STORE; r[i] = b[i];",
    "STORE; if (i > 2) r[i] = c[i];",
    "STORE; r[i] = load();",
    "store_inside(); r[i] = c[i];",
    "STORE; c[i] = 0;",
    "c[i] = 0; STORE;",
    "c[i] = 0; store_inside();",
    "store_inside(); store_inside();",
    "for (uint n = 0; n < 4; ++n) STORE;",
    "for (uint n = 0; n < 4; ++n) store_inside();",
    "STORE; atomicAdd(c[0], 1);",
    "STORE; memoryBarrierBuffer(); atomicAdd(r[0], 1);",
    "atomicAdd(r[0], 1); memoryBarrierBuffer(); STORE;",
    "r[i] = c[i]; controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, 0, 0); STORE;",
    "many[gl_WorkGroupID.x].v[i] = uint8_t(i);",
    "k[i] = uint8_t(i);",
    "b[2 * i] = uint8_t(i);",
    "b[64 - i] = uint8_t(i);",
    "b[4 * i] = b[4 * i + 1] = b[4 * i + 2] = b[4 * i + 3] = uint8_t(i);",
    "".join(f"b[i + {64 * row}] = uint8_t(i);" for row in range(9)),
]


@pytest.mark.parametrize("body", UNNOTICED + NOT_MERGED)
def test_only_what_nothing_can_notice_is_merged(body):
    original = glsl(f"{HEAD}void main() {{ {body} }}")
    assert is_merged(plain(original, SUBGROUPS)) == (body in UNNOTICED)
    if body in NOT_MERGED:
        assert not is_merged(plain(optimized(original), SUBGROUPS))


def test_it_takes_subgroups_a_compute_stage_and_spirv_1_3():
    source = f"{ARITHMETIC}layout(binding = 0) buffer B {{ uint8_t b[]; }};"
    source += "void main() { b[INDEX] = uint8_t(1); }"
    compute = source.replace("INDEX", "gl_GlobalInvocationID.x")
    assert is_merged(plain(glsl(compute), SUBGROUPS))
    assert not is_merged(plain(glsl(compute)))
    assert not is_merged(plain(glsl(compute), SUBGROUPS, optimize=False))
    assert not is_merged(plain(glsl(compute, env="1.0"), SUBGROUPS))
    vertex = glsl(source.replace("INDEX", "gl_VertexIndex"), stage="vert")
    assert not is_merged(plain(vertex, SUBGROUPS))


def test_shared_memory_is_not_merged():
    original = glsl(f"""{ARITHMETIC}layout(constant_id = 0) const uint N = 64; shared uint8_t s[N];
        void main() {{ s[gl_LocalInvocationIndex] = uint8_t(1); }}""")
    assert not is_merged(lowered(original, SUBGROUPS))
