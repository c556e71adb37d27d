"""Whatever touches narrow data is handled by name, or refused by name. These walk the grammar."""

import array
import struct

import pytest
from spirv import ARITHMETIC, NONE, buffers, disassemble, extensions, glsl, lowered, plain, ran

import pyvk8bit as vk8
from pyvk8bit._lower.widen.special import SPECIAL
from pyvk8bit._lower.widen.table import CORE, GLSL
from pyvk8bit._shader import reflection_of
from pyvk8bit._spirv.ir import names_of, ops_of_class
from pyvk8bit._tables.spirv import INSTRUCTIONS, Capability, Decoration, ExecutionMode, Glsl, Op

COPY = """%pa = OpAccessChain %p8 %a %0u %i %pb = OpAccessChain %p8 %b %0u %i
          %v = OpLoad %u8 %pa {} %w = OpIAdd %u8 %v %v OpStore %pb %w {}"""
OUTSIDE_BLOCKS = ops_of_class(
    "Annotation", "Debug", "Mode-Setting", "Type-Declaration", "Constant-Creation"
)
OUTSIDE_BLOCKS |= {Op.Function, Op.FunctionCall, Op.ExtInst, Op.ExtInstWithForwardRefsKHR}
TERMINATORS = {
    Op.Branch,
    Op.BranchConditional,
    Op.Switch,
    Op.ReturnValue,
    Op.EmitMeshTasksEXT,
    Op.AbortKHR,
}
WITH_OPERANDS = [
    op for op, row in INSTRUCTIONS.items() if "I" in "".join(row[2:]) and op not in OUTSIDE_BLOCKS
]
ON_POINTERS = {
    Op.Load,
    Op.Store,
    Op.CopyMemory,
    Op.CopyObject,
    Op.ArrayLength,
    Op.FunctionCall,
    Op.ReturnValue,
}
ON_POINTERS |= {
    Op.AccessChain,
    Op.InBoundsAccessChain,
    Op.PtrAccessChain,
    Op.InBoundsPtrAccessChain,
}
ON_POINTERS |= {Op.Phi, Op.Select, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff}
DOT_PRODUCTS = set(range(Op.SDot, Op.SUDotAccSat + 1))


@pytest.fixture(scope="module")
def base():
    return buffers(COPY.format("", ""), head='%glsl = OpExtInstImport "GLSL.std.450"')


def find(shader, op):
    return next(reflection_of(shader).module.binary.find({op}))


def with_words(shader, before, *instruction):
    """The shader with one more instruction, before the first that has that opcode."""
    words, at = array.array("I", shader.code), 5
    while words[at] & 0xFFFF != before:
        at += words[at] >> 16
    words[at:at] = array.array("I", [len(instruction) << 16 | instruction[0], *instruction[1:]])
    words[3] += 1
    return vk8.Shader(words)


def with_instruction(shader, op, operand):
    """Each of its id operands is `operand`, and its result is a word."""
    _, _, required, optional, repeated = INSTRUCTIONS[op]
    roles = required if "I" in required else required + optional + repeated
    fresh, word = (
        struct.unpack_from("I", shader.code, 12)[0],
        find(shader, Op.CompositeExtract).type,
    )
    words = ({"T": word, "R": fresh, "I": operand, ".": 0}[role] for role in roles)
    return with_words(shader, Op.Return, op, *words)


def refused_by_name(shader, name):
    with pytest.raises(vk8.Unsupported) as refusal:
        shader.lower(())
    assert name in str(refusal.value)


def test_every_instruction_on_a_narrow_value(base):
    handled = {*CORE, *SPECIAL, *DOT_PRODUCTS, *TERMINATORS, Op.FConvert}
    refused = [op for op in WITH_OPERANDS if op not in handled]
    assert len(refused) > 500
    for op in refused:
        refused_by_name(with_instruction(base, op, find(base, Op.IAdd).id), INSTRUCTIONS[op][0])


def test_every_instruction_on_a_pointer_to_narrow_storage(base):
    for op in set(WITH_OPERANDS) - ON_POINTERS - TERMINATORS - DOT_PRODUCTS:
        refused_by_name(
            with_instruction(base, op, find(base, Op.AccessChain).id), INSTRUCTIONS[op][0]
        )


def test_every_glsl_function_on_a_narrow_value(base):
    value, fresh = find(base, Op.IAdd), struct.unpack_from("I", base.code, 12)[0]
    for number, name in names_of(Glsl).items():
        if number not in GLSL:
            words = value.type, fresh, find(base, Op.ExtInstImport).id, number, value.id
            refused_by_name(with_words(base, Op.Return, Op.ExtInst, *words), name)


@pytest.mark.parametrize(
    ("op", "handled"),
    [
        (
            Op.IAdd,
            """NoSignedWrap NoUnsignedWrap RelaxedPrecision FPRoundingMode FPFastMathMode
            NoContraction Uniform UniformId SpecId NonUniform Restrict Aliased Volatile Coherent
            RestrictPointer AliasedPointer NonWritable""",
        ),
        (
            Op.TypeRuntimeArray,
            """Coherent Volatile Aliased DescriptorSet Binding CounterBuffer
            NonWritable NonReadable Restrict RestrictPointer AliasedPointer RelaxedPrecision Block
            BufferBlock Offset ArrayStride MatrixStride RowMajor ColMajor GLSLShared GLSLPacked""",
        ),
    ],
)
def test_every_decoration_on_what_is_rewritten(base, op, handled):
    for number, name in (names_of(Decoration) | {99999: "99999"}).items():
        shader = with_words(base, Op.Decorate, Op.Decorate, find(base, op).id, number, 1)
        if name in [*handled.split(), "UserSemantic", "UserTypeGOOGLE"]:
            assert not shader.lower(()).requires
        else:
            refused_by_name(shader, f"decoration {name}")


@pytest.mark.parametrize("bit", range(6, 32))
def test_unknown_memory_operands(base, bit):
    pointer, value = find(base, Op.AccessChain).id, find(base, Op.IAdd).id
    refused_by_name(
        with_words(base, Op.Return, Op.Store, pointer, value, 1 << bit),
        f"memory operands {1 << bit:#x}",
    )


@pytest.mark.parametrize(
    ("mode", "name"), [(ExecutionMode.ArithmeticPoisonKHR, "ArithmeticPoisonKHR"), (99999, "99999")]
)
def test_execution_modes(base, mode, name):
    refused_by_name(
        with_words(base, Op.ExecutionMode, Op.ExecutionMode, find(base, Op.Function).id, mode), name
    )


@pytest.mark.parametrize("name", ["Shader64BitIndexingEXT", "UntypedPointersKHR"])
def test_capabilities(base, name):
    refused_by_name(with_words(base, Op.Capability, Op.Capability, getattr(Capability, name)), name)


def test_an_instruction_newer_than_the_tables(base):
    refused_by_name(with_words(base, Op.Return, 60000, 1), "newer than this pyvk8bit")


def test_promises_about_wrapping_go():
    decorations = "OpDecorate %w NoSignedWrap OpDecorate %w NoUnsignedWrap"
    shader = buffers(
        COPY.format("", ""), decorations=decorations, version="1.4", interface="%gid %a %b"
    )
    assert "Wrap" not in disassemble(plain(shader))


def test_volatile_loads_are_neither_shared_nor_made_plain():
    twice = COPY.format("Volatile %again = OpLoad %u8 %pa Volatile", "Volatile")
    assert disassemble(plain(buffers(twice))).count("Volatile") == 2


@pytest.mark.parametrize("capability", ["", "VulkanMemoryModelDeviceScope"])
def test_the_vulkan_memory_model(capability):
    shader = buffers(
        COPY.format(
            "Volatile|MakePointerVisible|NonPrivatePointer %5u",
            "Volatile|MakePointerAvailable|NonPrivatePointer %5u",
        ),
        capabilities=f"VulkanMemoryModel {capability}",
        head="OpMemoryModel Logical Vulkan",
        version="1.5",
        interface="%gid %a %b",
    )
    text = disassemble(plain(shader))
    assert "Volatile|MakePointerVisible|NonPrivatePointer" in text
    assert f"%uint_{1 if capability else 5} %uint_32768 %uint_32768" in text
    assert ran(plain(shader), {0: b"\2", 1: b"\0"}, on="SwiftShader")[1] == b"\4"


def test_device_scope_is_allowed_on_our_devices_with_the_memory_model(swiftshader):
    shader, data = plain(buffers(COPY.format("", ""))), bytearray(1)
    with vk8.create_device(shader, also=["vulkanMemoryModel"], gpu=swiftshader) as device:
        device.run(shader, {0: b"\2", 1: data}, groups=1)
    assert data == b"\4"


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
def test_a_refusal_gives_the_source_line(flag):
    source = (
        "layout(binding = 0) buffer B { uint8_t bytes[]; };\nvoid main() {\n\nbytes[0] = "
        "uint8_t(bytes.length()); }"
    )
    with pytest.raises(vk8.Unsupported, match=r"OpArrayLength on B\.bytes .* at in:6\."):
        glsl(source, flags=(flag,)).lower(NONE)


def test_a_dead_constant_without_its_capability_is_dropped(lavapipe):
    words = array.array(
        "I",
        buffers("", "%dead = OpConstant %u8 77").code.replace(struct.pack("2I", 0x20011, 39), b""),
    )
    shader = vk8.Shader(words)
    assert lavapipe.missing(shader) == ("undeclared SPIR-V capability Int8",)
    assert lavapipe.missing(lowered(shader, lavapipe)) == ()


def test_printing_a_byte_is_refused():
    source = f"""{ARITHMETIC}{extensions("EXT_debug_printf")}layout(binding = 0) buffer B {{
        int8_t a; }};
                 void main() {{ debugPrintfEXT("%d", a); }}"""
    refused_by_name(glsl(source), "NonSemantic.DebugPrintf")
