"""Shared memory never outgrows the target."""

import random

import pytest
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
)

import pyvk8bit as vk8
from pyvk8bit._vulkan.requirements import requirements_of

HEAD = f"""{ARITHMETIC}layout(local_size_x = 64) in;
    layout(constant_id = 0) const uint N = 64;
    layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
    #define i gl_LocalInvocationID.x
"""
DATA = {0: random.Random(0).randbytes(256)}


def shared_size(shader, **constants):
    demands = requirements_of(shader, constants).demands
    return next(each.amount for each in demands if each.limit == "maxComputeSharedMemorySize")


def mirror(length):
    return glsl(f"""{HEAD}shared uint8_t tile[{length}];
        void main() {{ tile[{length} - 1 - i] = bytes[i]; barrier();
        bytes[i] = tile[{length} - 64 + i]; }}""")


def test_bytes_are_widened_only_where_they_fit(swiftshader):
    assert shared_size(plain(mirror(4096))) == 16384
    assert shared_size(plain(mirror(4097))) == 4100
    assert shared_size(plain(mirror(4097), swiftshader)) == 16388  # It has 32 KiB.
    assert shared_size(plain(mirror(8193), swiftshader)) == 8196
    assert_runs_alike(mirror(8193), DATA)


@pytest.mark.parametrize("length", [64, 67, 16384])
def test_a_length_that_can_be_specialized_stays_packed(length):
    assert shared_size(plain(mirror("N")), N=length) == length + -length % 4
    assert_runs_alike(mirror("N"), DATA, constants={"N": length})


def test_another_variable_that_can_grow_keeps_bytes_packed_too():
    original = glsl(f"""{HEAD}shared uint8_t tile[64]; shared uint words[N];
        void main() {{ tile[i] = bytes[i]; words[i] = i; barrier();
        bytes[i] = tile[63 - words[i]]; }}""")
    assert shared_size(plain(original), N=4080) == shared_size(original, N=4080) == 16384


@pytest.mark.parametrize("length", [64, 65])
def test_packed_structs_with_sizes_that_can_be_specialized(length):
    original = glsl(f"""{HEAD}
        struct Row {{ uint8_t head[N]; uint count; bool flag; i16vec3 v; uint8_t tail[2][N]; }};
        shared Row rows[2];
        void main() {{
            uint r = i % 2;
            rows[r].head[i] = rows[1 - r].tail[r][i] = bytes[i];
            if (i < 2) {{ rows[i].count = 0; rows[i].flag = i == 1;
            rows[i].v = i16vec3(i, -2, 3); }}
            barrier();
            atomicAdd(rows[r].count, 1);
            barrier();
            bytes[i] = rows[r].head[62 - i + 2 * r] + rows[r].tail[1 - r][i ^ 1];
            bytes[64 + i] = uint8_t(rows[r].count + uint(rows[r].flag) + rows[r].v[i % 3]);
        }}""")
    assert shared_size(plain(original), N=length) <= shared_size(original, N=length)
    assert_runs_alike(original, DATA, constants={"N": length})


def test_zero_initialized_memory():
    original = glsl(f"""{extensions("EXT_null_initializer")}{HEAD}shared uint8_t tile[N] = {{}};
        void main() {{ if (i == 1) tile[1] = bytes[0]; barrier(); bytes[i + 1] = tile[i]; }}""")
    assert ran(plain(original), DATA, on="SwiftShader")[0][1:5] == bytes([0, DATA[0][0], 0, 0])


def test_a_block_keeps_its_layout():
    original = glsl(
        f"""{extensions("EXT_shared_memory_block")}{HEAD}shared Tile {{ uint8_t tile[64]; }};
        void main() {{ tile[i] = bytes[i] + bytes[i]; barrier(); bytes[i] = tile[63 - i]; }}""",
        env="1.2",
    )
    shader = lowered(original, NONE)
    assert "workgroupMemoryExplicitLayout8BitAccess" in shader.also_requires
    assert "OpCapability Int8" not in disassemble(shader)
    assert shared_size(shader) == 64


def test_a_pointer_to_shared_bytes_is_refused_for_what_would_read_them_raw():
    shader = buffers(
        "%p = OpAccessChain %shared8 %tile %0u %m = OpCooperativeMatrixLoadNV %matrix %p %8u %no",
        """%array = OpTypeArray %u8 %9u %pointer = OpTypePointer Workgroup %array
           %shared8 = OpTypePointer Workgroup %u8 %tile = OpVariable %pointer Workgroup
           %matrix = OpTypeCooperativeMatrixNV %u32 %3u %8u %8u %no = OpConstantFalse %bool""",
        capabilities="CooperativeMatrixNV",
        head='OpExtension "SPV_NV_cooperative_matrix"',
    )
    with pytest.raises(vk8.Unsupported, match="OpCooperativeMatrixLoadNV works on narrow"):
        shader.lower(NONE)
