"""Work and output are bounded for the whole module."""

import random

import pytest
from spirv import ARITHMETIC, NONE, assert_runs_alike, buffers, glsl, optimized, plain, ran

import pyvk8bit as vk8
from pyvk8bit._lower import pipeline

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
    assert sum(each.bound for each in builders) < 40_000
