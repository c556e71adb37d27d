import array
import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spirv import BUFFER, assemble, buffers, glsl

import pyvk8bit as vk8

CALLS = """
    layout(binding = 0) buffer Data { uint n; mat2 m; u8vec2 bytes[]; };
    layout(constant_id = 1) const uint size = 2;
    layout(push_constant) uniform Push { uint8_t steps[size + 1]; };
    uint twice(uint x) { return 2 * x; }
    void main() { for (uint i = 0; i < n; ++i) bytes[i].y = uint8_t(twice(uint(steps[1]))); }
"""


@pytest.mark.parametrize("flags", [(), ("-g0",), ("-g",)])
def test_every_truncation(flags):
    code = glsl(CALLS, flags=flags).code
    for size in range(len(code)):
        with pytest.raises(vk8.FormatError, match=r"^cut\.spv: byte \d+: "):
            vk8.Shader(code[:size], name="cut.spv")


def edited(opcode, operand, value):
    """The shader with one word changed, in the last instruction that has that opcode."""
    words = array.array("I", glsl(CALLS).code)
    at, last = 5, 0
    while at < len(words):
        last = at if words[at] & 0xFFFF == opcode else last
        at += words[at] >> 16
    words[last + operand] = value
    return words


@pytest.mark.parametrize(
    ("opcode", "operand", "value", "problem"),
    [
        (0, 1, 0x20000, "no SPIR-V version"),
        (0, 3, 9, "outside the id bound"),
        (0, 3, 1 << 30, "id bound"),
        (61, 0, 61, "OpLoad cannot be 0 words"),
        (61, 0, 2 << 16 | 61, "OpLoad cannot be 2 words"),
        (61, 3, 4000, "%4000 is never defined"),
        (61, 2, 1, "defined twice"),
        (57, 3, 1, "function %1 is not there"),
        (56, 0, 1 << 16, "blocks are malformed"),
        (253, 0, 1 << 16, "blocks are malformed"),
        (32, 3, 1, "not a type"),
        (23, 3, 0, "impossible size"),
        (11, 5, 0x41414141, "string has no end"),
        (15, 4, 0x41414141, "string has no end"),
    ],
)
def test_structural_faults(opcode, operand, value, problem):
    with pytest.raises(vk8.FormatError, match=problem):
        vk8.Shader(edited(opcode, operand, value))


@pytest.mark.parametrize(
    ("data", "remedy"),
    [
        (BUFFER.encode(), "glslangValidator"),
        (BUFFER.encode("utf-16"), "glslangValidator"),
        (b"; SPIR-V\nOpCapability Shader", "spirv-as"),
        (b"{0x07230203,0x00010000}", "binary file"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("\x03\x02#\x07....".encode("utf-16"), "saved as text"),
    ],
)
def test_other_files_are_told_apart(data, remedy):
    with pytest.raises(vk8.FormatError, match=remedy):
        vk8.Shader(data)


def test_a_path_is_not_data():
    with pytest.raises(TypeError, match=r"Shader\.load"):
        vk8.Shader("shader.spv")


def test_size_limit(tmp_path):
    with open(tmp_path / "huge.spv", "wb") as file:
        file.truncate((64 << 20) + 4)
    for path in (tmp_path / "huge.spv", "/dev/zero"):
        with pytest.raises(vk8.FormatError, match="64 MiB"):
            vk8.Shader.load(path)


def tower(height, width):
    """A buffer whose structs each hold the one below `width` times."""
    structs = [f"%t{n + 1} = OpTypeStruct {f'%t{n} ' * width}" for n in range(height)]
    variable = f"%p = OpTypePointer StorageBuffer %t{height}\n%v = OpVariable %p StorageBuffer"
    return assemble("\n".join([*structs, variable]).replace("%t0 ", "%u8 "))


def test_nesting_limit_and_fan_out():
    shader = vk8.Shader(tower(255, 2))  # It has 2 ** 255 paths.
    assert len(shader.uses) == 256
    assert shader.also_requires
    with pytest.raises(vk8.FormatError, match="deeper than 255"):
        vk8.Shader(tower(256, 1))


def test_types_that_refer_to_themselves():
    for loop in ("OpTypeStruct %loop", "OpTypeFunction %u8 %loop"):
        with pytest.raises(vk8.FormatError, match="not a type declared before"):
            vk8.Shader(assemble(f"%loop = {loop}"))
    linked = """OpTypeForwardPointer %p PhysicalStorageBuffer
                %node = OpTypeStruct %p %u8
                %p = OpTypePointer PhysicalStorageBuffer %node"""
    assert [use.member for use in vk8.Shader(assemble(linked)).uses] == ["1"]


def test_a_chain_whose_result_is_no_pointer():
    words = array.array("I", glsl(BUFFER).code)
    chain = words.index(5 << 16 | 65)
    words[chain + 1] = words[words.index(4 << 16 | 21) + 1]
    with pytest.raises(vk8.FormatError, match="OpAccessChain has the wrong result type"):
        vk8.Shader(words).lower(())


def test_an_index_that_is_computed_from_no_integer():
    body = "%at = OpIAdd %u32 %i %yes %p = OpAccessChain %p8 %a %0u %at %v = OpLoad %u8 %p"
    assert not buffers(body, "%yes = OpConstantNull %bool").lower(()).requires


@settings(max_examples=1500)
@given(st.data())
def test_damage_gives_an_answer_or_one_of_our_errors(lavapipe, data):
    words = array.array("I", glsl(CALLS).code)
    values = st.one_of(st.integers(0, 90), st.integers(0, 2**32 - 1), st.sampled_from(words))
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(values)
    with contextlib.suppress(vk8.FormatError, vk8.Unsupported):
        shader = vk8.Shader(words)
        assert all(use.feature in shader.requires for use in shader.uses)
        assert all(isinstance(name, str) for name in lavapipe.missing(shader))
        assert not shader.lower(
            data.draw(st.sampled_from([(), ["storageBuffer16BitAccess"]]))
        ).requires
