"""The needs that follow from instructions and their operands."""

from collections.abc import Iterator

from ..._spirv.constants import Folded, signed
from ..._spirv.ir import Instruction, ops_of_class
from ..._tables.spirv import INSTRUCTIONS, ExecutionModel, ImageOperands, Op, Scope, StorageClass
from ..._vulkan.limits import Demand
from ..._vulkan.requirements import INVALID, Need
from .context import RuleContext, stage_bit

ATOMICS = ops_of_class("Atomic")
SUBGROUP = ops_of_class("Non-Uniform") | {Op.GroupNonUniformRotateKHR}
_DERIVATIVES = ops_of_class("Derivative")
_QUAD = {Op.GroupNonUniformQuadBroadcast, Op.GroupNonUniformQuadSwap}
_BIT_OPERATIONS = {
    Op.BitCount,
    Op.BitReverse,
    Op.BitFieldInsert,
    Op.BitFieldSExtract,
    Op.BitFieldUExtract,
}
_ATOMIC_PLACES = {StorageClass.Workgroup: "Shared", StorageClass.Image: "Image"}
_FLOAT_ATOMICS = {
    Op.AtomicFAddEXT: "AtomicAdd",
    Op.AtomicFMinEXT: "AtomicMinMax",
    Op.AtomicFMaxEXT: "AtomicMinMax",
}
_CLOCKS = {Scope.Subgroup: "shaderSubgroupClock", Scope.Device: "shaderDeviceClock"}
_OPCODES = {
    Op.ExtInstWithForwardRefsKHR: "shaderRelaxedExtendedInstruction",
    Op.TerminateInvocation: "shaderTerminateInvocation",
}
# For each instruction that takes image operands, where their mask stands.
_IMAGE_MASKS = {
    op: (required.lstrip("TR") + optional).index(".")
    for op, (_, group, required, optional, repeated) in INSTRUCTIONS.items()
    if group == "Image" and repeated == "I"
}
_GATHERS = {Op.ImageGather, Op.ImageDrefGather, Op.ImageSparseGather, Op.ImageSparseDrefGather}


def opcodes(context: RuleContext) -> Iterator[Need]:
    return ((name,) for op, name in _OPCODES.items() if op in context.module.binary.opcodes)


def memory_scopes(context: RuleContext) -> set[int | None]:
    found = context.find({*ATOMICS, Op.ControlBarrier, Op.MemoryBarrier})
    # A control barrier's execution scope, or an atomic's pointer, stands before it.
    ids = {inst.operands[0] if inst.op == Op.MemoryBarrier else inst.operands[1] for inst in found}
    return set(map(context.constants.value, ids))


def clocks(context: RuleContext) -> Iterator[Need]:
    for each in context.find({Op.ReadClockKHR}):
        scope = context.constants.value(each.operands[0])
        yield from ((name,) for number, name in _CLOCKS.items() if scope in (number, None))


def atomics(context: RuleContext) -> Iterator[Need]:
    """One capability stands for several features. The storage class and the width choose."""
    for each in context.find(ATOMICS):
        pointer = context.type_of(each.operands[0])
        is_store = each.op == Op.AtomicStore
        type = (
            context.type_of(each.operands[-1]) if is_store else context.module.types.get(each.type)
        )
        if not pointer or not type:
            continue
        place = _ATOMIC_PLACES.get(pointer.storage or 0, "Buffer")
        if pointer.storage == StorageClass.TaskPayloadWorkgroupEXT:
            place = "Shared"
        if type.parts:
            yield ("shaderFloat16VectorAtomics",)
        elif type.op == Op.TypeFloat:
            yield (f"shader{place}Float{type.width}{_FLOAT_ATOMICS.get(each.op, 'Atomics')}",)
        elif type.width == 64:
            yield (f"shader{place}Int64Atomics",)


def derivatives(context: RuleContext) -> Iterator[Need]:
    if "SPV_AMD_gpu_shader_half_float" not in context.module.extensions:
        types = (context.type_of(inst.id) for inst in context.find(_DERIVATIVES))
        if any(type and type.scalar.width != 32 for type in types):
            yield (f"{INVALID} (derivatives must be of 32-bit floats)",)


def fused_multiply_add(context: RuleContext) -> Iterator[Need]:
    for each in context.find({Op.FmaKHR}):
        if type := context.module.types.get(each.type):
            yield (f"shaderFmaFloat{type.scalar.width}",)


def bit_operations(context: RuleContext) -> Iterator[Need]:
    if {type.width for type in context.module.types.values() if type.op == Op.TypeInt} - {32}:
        bases = (context.type_of(each.operands[0]) for each in context.find(_BIT_OPERATIONS))
        if any(base and base.scalar.width != 32 for base in bases):
            yield ("maintenance9",)


def subgroup_operands(context: RuleContext) -> Iterator[Need]:
    for each in context.find(SUBGROUP):
        op, operands = each.op, each.operands
        if op in (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast):
            if operands[2] not in context.module.constants:
                yield ("subgroupBroadcastDynamicId",)
        elif op == Op.GroupNonUniformRotateKHR and len(operands) == 4:
            yield ("shaderSubgroupRotateClustered",)
        compares = op in (Op.GroupNonUniformAllEqual, Op.GroupNonUniformPartitionEXT)
        type = context.type_of(operands[-1]) if compares else context.module.types.get(each.type)
        if type and (type.narrow or (type.scalar.op == Op.TypeInt and type.scalar.width == 64)):
            yield ("shaderSubgroupExtendedTypes",)


def quad_stages(context: RuleContext) -> Iterator[Need]:
    usual = (ExecutionModel.Fragment, ExecutionModel.GLCompute)
    if any(entry.model not in usual for entry in context.entries_with(_QUAD)):
        yield ("subgroupQuadOperationsInAllStages",)


def subgroup_stages(context: RuleContext) -> Iterator[Demand]:
    if context.models != {ExecutionModel.GLCompute}:
        for entry in context.entries_with(SUBGROUP):
            yield Demand("subgroupSupportedStages", stage_bit(entry))


def matrix_scopes(context: RuleContext) -> Iterator[Need]:
    for each in context.find({Op.TypeCooperativeMatrixKHR}):
        if context.constants.value(each.operands[1]) == Scope.Workgroup:
            yield ("cooperativeMatrixWorkgroupScope",)


def matrix_stages(context: RuleContext) -> Iterator[Demand]:
    if Op.TypeCooperativeMatrixKHR in context.module.binary.opcodes:
        for entry in context.entries:
            yield Demand("cooperativeMatrixSupportedStages", stage_bit(entry))


def _image_mask(each: Instruction) -> int:
    at = _IMAGE_MASKS[each.op]
    return each.operands[at] if at < len(each.operands) else 0


def dynamic_texel_offsets(context: RuleContext) -> Iterator[Need]:
    if any(
        _image_mask(e) & ImageOperands.Offset for e in context.find(_IMAGE_MASKS.keys() - _GATHERS)
    ):
        yield ("maintenance8",)


def texel_offsets(context: RuleContext) -> Iterator[Demand]:
    def numbers(value: Folded) -> list[int]:
        return (
            [n for part in value for n in numbers(part)]
            if isinstance(value, tuple)
            else [value or 0]
        )

    for each in context.find(_IMAGE_MASKS.keys()):
        mask = _image_mask(each)
        # Bias, Lod and Grad come first, and Grad has two operands.
        at = _IMAGE_MASKS[each.op] + 1 + (mask & 7).bit_count() + bool(mask & ImageOperands.Grad)
        has_offset = mask & (
            ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.ConstOffsets
        )
        if has_offset and at < len(each.operands) and (type := context.type_of(each.operands[at])):
            width = type.without_arrays().scalar.width or 32
            name = "TexelGatherOffset" if each.op in _GATHERS else "TexelOffset"
            for number in numbers(context.constants.folded(each.operands[at])):
                offset = signed(number, width)
                yield Demand(("min" if offset < 0 else "max") + name, offset)
