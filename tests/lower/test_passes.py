"""Each pass alone: assembly in, and valid assembly out."""

import re

import pytest
from spirv import ARITHMETIC, buffers, byte_buffer, disassemble, glsl, plain, ran, validate

import pyvk8bit as vk8
from pyvk8bit._lower import aggregates, capabilities, dots, move, pipeline, prune, storage, widen
from pyvk8bit._lower.plan import Plan
from pyvk8bit._lower.target import Target
from pyvk8bit._shader import reflection_of
from pyvk8bit._spirv.builder import Builder
from pyvk8bit._spirv.types import INT8
from pyvk8bit._tables.spirv import Op, StorageClass

NOTHING = Plan(lacking=frozenset(), moved=[], worded={}, widened=0)
POINTERS = "%pa = OpAccessChain %p8 %a %0u %i %pb = OpAccessChain %p8 %b %0u %4u"


def after(shader, step):
    code = Builder(reflection_of(shader).module)
    step(code)
    result = vk8.Shader(code.write())
    validate(result)
    return disassemble(result)


def opcodes(text):
    """Those of the first function, after it has worked out %i."""
    return re.findall(
        r"\bOp(\w+)", text.partition("OpCompositeExtract")[2].partition("OpReturn")[0]
    )


def all_buffers(code):
    return {
        id: frozenset()
        for id, v in code.module.variables.items()
        if v.storage == StorageClass.StorageBuffer
    }


def test_writing_alone_changes_nothing():
    shader = buffers(f"{POINTERS} OpCopyMemory %pb %pa")
    assert Builder(reflection_of(shader).module).write() == shader.code


def test_what_a_module_says_about_itself_follows_every_edit():
    shader = buffers(f"{POINTERS} %v = OpLoad %u8 %pa OpStore %pb %v")
    code = Builder(reflection_of(shader).module)
    module, (main,) = code.module, code.module.functions
    assert module.defuse is module.defuse
    assert (module.calls, Op.AtomicCompareExchange in module.opcodes) == ({main: {}}, False)

    storage.to_words(code, NOTHING._replace(worded=all_buffers(code)))
    (update,) = module.calls[main]
    assert module.reachable(main) == [main, update]
    assert Op.AtomicCompareExchange in module.opcodes

    (call,) = module.defuse.users({update})
    module.functions[main].blocks[0].instructions.remove(call)
    assert module.calls[main] == {}
    assert call.id not in module.defuse.definitions
    assert reflection_of(shader).module.calls == {main: {}}


@pytest.mark.parametrize("left_out", range(3))
def test_any_optional_pass_can_be_left_out(left_out, monkeypatch):
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 16) in;
        layout(binding = 0) buffer A {{ uint8_t a[]; }};
        layout(binding = 1) restrict buffer B {{ uint8_t b[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; uint8_t x = a[2 * i], y = a[2 * i + 1];
            a[2 * i] = y; a[2 * i + 1] = x; b[5 * i] = x; b[5 * i + 1] = y; }}""")
    target, data = Target(frozenset(), has_subgroups=True), {0: bytes(range(32)), 1: bytes(80)}
    with_all, passes = plain(original, target), pipeline.optional_passes(target)
    del passes[left_out]
    monkeypatch.setattr(pipeline, "optional_passes", lambda _: passes)
    assert plain(original, target) != with_all
    assert ran(plain(original, target), data, on="SwiftShader") == ran(original, data)


def test_move():
    shader = vk8.Shader(
        byte_buffer(
            "UniformAndStorageBuffer8BitAccess",
            storage="Uniform",
            decorations="OpDecorate %block BufferBlock",
        )
    )
    text = after(
        shader, lambda code: move.to_storage_class(code, list(code.module.variables.values()))
    )
    assert re.search(r"OpVariable \S+ StorageBuffer", text)
    assert "BufferBlock" not in text


def test_dots():
    shader = buffers(
        "%dot = OpUDot %u32 %id %id",
        capabilities="DotProduct DotProductInputAll",
        head='OpExtension "SPV_KHR_integer_dot_product"',
    )
    text = after(
        shader,
        lambda code: dots.expand(code, NOTHING._replace(lacking={"shaderIntegerDotProduct"})),
    )
    assert opcodes(text) == ["CompositeExtract"] * 6 + ["IMul"] * 3 + ["IAdd"] * 2


@pytest.mark.parametrize(("length", "loads", "loops"), [(3, 3, 0), (99, 1, 1)])
def test_aggregates(length, loads, loops):
    shader = buffers(
        """%from = OpAccessChain %pRow %rows %0u %to = OpAccessChain %pRow %rows %1u
           %row = OpLoad %Row %from OpStore %to %row""",
        f"""%n = OpConstant %u32 {length} %Row = OpTypeArray %u8 %n %Rows = OpTypeStruct %Row %Row
            %pRows = OpTypePointer StorageBuffer %Rows %pRow = OpTypePointer StorageBuffer %Row
            %rows = OpVariable %pRows StorageBuffer""",
        decorations="""OpDecorate %Row ArrayStride 1 OpDecorate %Rows Block
            OpMemberDecorate %Rows 0 Offset 0
            OpMemberDecorate %Rows 1 Offset 100 OpDecorate %rows DescriptorSet 0
            OpDecorate %rows Binding 2""",
    )
    found = opcodes(
        after(shader, lambda code: aggregates.split(code, NOTHING._replace(widened=INT8)))
    )
    assert (found.count("Load"), found.count("Store"), found.count("LoopMerge")) == (
        loads,
        loads,
        loops,
    )


def test_storage():
    def to_words(code):
        storage.to_words(code, NOTHING._replace(worded=all_buffers(code)))

    text = after(buffers(f"{POINTERS} %v = OpLoad %u8 %pa OpStore %pb %v"), to_words)
    load = [
        "ShiftRightLogical",
        "AccessChain",
        "Load",
        "ShiftLeftLogical",
        "BitwiseAnd",
        "ShiftRightLogical",
    ]
    assert opcodes(text) == [*load, "UConvert", "UConvert", "FunctionCall"]
    assert text.count("OpAtomicCompareExchange") == 1


def test_widen_masks_only_where_the_upper_bits_would_show():
    shader = buffers(f"""{POINTERS} %v = OpLoad %u8 %pa %sum = OpIAdd %u8 %v %v
        %square = OpIMul %u8 %sum %sum
                         %ratio = OpUDiv %u8 %square %v OpStore %pb %ratio""")
    text = after(shader, lambda code: widen.to_32_bits(code, NOTHING._replace(widened=INT8)))
    assert opcodes(text)[2:] == [
        "Load",
        "UConvert",
        "IAdd",
        "IMul",
        "BitwiseAnd",
        "UDiv",
        "UConvert",
        "Store",
    ]


def test_prune():
    shader = buffers(
        "",
        "%pair = OpTypeVector %u8 2 %dead = OpConstantNull %pair",
        functions=(
            "%never = OpFunction %void None %fn %l = OpLabel %x = OpCopyObject %pair %dead "
            "OpReturn OpFunctionEnd"
        ),
    )
    text = after(
        shader,
        lambda code: (prune.unreachable_functions(code), prune.unused_narrow_declarations(code)),
    )
    assert (text.count("OpFunction "), "v2uchar" in text, "OpTypeInt 8" in text) == (1, False, True)


def test_capabilities():
    shader = vk8.Shader(byte_buffer("UniformAndStorageBuffer8BitAccess", "Int8"))
    lacking = frozenset({"uniformAndStorageBuffer8BitAccess", "shaderInt8"})
    text = after(shader, lambda code: capabilities.declare(code, NOTHING._replace(lacking=lacking)))
    assert re.findall(r"Op(?:Capability|Extension) (\S+)", text) == [
        "Shader",
        "StorageBuffer8BitAccess",
        '"SPV_KHR_8bit_storage"',
    ]
