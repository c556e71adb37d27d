"""Gives instructions their older form. The specification lists these changes in prose only."""

from collections.abc import Callable, Iterator

from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, opname, ops_of_class
from ..._spirv.module import Module
from ..._spirv.types import VECTORS
from ..._tables.spirv import INSTRUCTIONS, BuiltIn, Capability, Decoration, ImageOperands, Op
from .. import capabilities
from ..memory_operands import memory_operands
from ..target import Target
from .composites import Composites

REWRITTEN = {Op.CopyLogical, Op.DecorateString, Op.MemberDecorateString}
"""Of those that the grammar says are new."""
_NOTICING_HELPERS = ops_of_class("Non-Uniform", "Group") | {Op.LoopMerge}
_EXTENDING = ImageOperands.SignExtend | ImageOperands.ZeroExtend
# Unroll, DontUnroll, DependencyInfinite and DependencyLength, the only one that has an operand.
_OLD_LOOP_CONTROLS, _DEPENDENCY_LENGTH, _LOOP_HINTS_OF_1_4 = 0xF, 0x8, 0x1F0


def _image_masks() -> Iterator[tuple[int, int]]:
    for op in ops_of_class("Image"):
        _, _, required, optional, _ = INSTRUCTIONS[op]
        if "." in (roles := (required + optional).lstrip("TR")):
            yield op, roles.index(".")


_IMAGE_MASK = dict(_image_masks())
"""Where each instruction has its image operands."""


def can_kill(module: Module) -> bool:
    """Whether OpKill will do for OpTerminateInvocation, though it may leave a helper running.

    Only a loop that the helper never leaves, or an operation that it joins, could show that.
    """
    return module.version == (1, 6) and module.opcodes.isdisjoint(_NOTICING_HELPERS)


def limits(code: Builder, target: Target) -> Iterator[tuple[int, str, str]]:
    """The instructions that have no older form: see floor.py."""
    defuse, constants = code.module.defuse, code.module.constants
    for inst in defuse.code:
        if inst.op in _IMAGE_MASK and _changes_signedness(code, inst):
            yield 4, f"{opname(inst.op)} with another signedness than its image's", ""
        elif inst.op == Op.LoopMerge and inst.operands[2] & ~(
            _OLD_LOOP_CONTROLS | _LOOP_HINTS_OF_1_4
        ):
            yield code.module.version[1], "an unknown loop control", ""
        elif inst.op == Op.GroupNonUniformBroadcast and inst.operands[2] not in constants:
            if not (target.has_shuffle or target.has_subgroups):
                what = "a broadcast from a lane that is not constant"
                yield 5, what, ", or else VK_SUBGROUP_FEATURE_SHUFFLE_BIT"
        elif inst.op == Op.CopyMemorySized:
            yield 4, opname(inst.op), ""
        elif inst.op in (Op.Select, Op.CopyLogical) and not Composites.can_pass(code, inst):
            yield 4, f"{opname(inst.op)} on this type", ""
    for inst in defuse.globals:
        selects = inst.op == Op.SpecConstantOp and inst.operands[0] == Op.Select
        if selects and code.type_of(inst.id).is_aggregate:
            yield 4, "a specialization constant that selects a composite", ""


def _changes_signedness(code: Builder, inst: Instruction) -> bool:
    """Without SignExtend or ZeroExtend, the image's sampled type decides."""
    at = _IMAGE_MASK[inst.op]
    mask = inst.operands[at] if at < len(inst.operands) else 0
    if not mask & _EXTENDING:
        return False
    types, image = code.module.types, code.type_of(inst.operands[0])
    if image.op == Op.TypeSampledImage:
        image = types[image.operands[0]]
    if image.op != Op.TypeImage:
        raise code.invalid(inst)
    return types[image.operands[0]].signed != bool(mask & ImageOperands.SignExtend)


class Downgrader:
    def __init__(self, code: Builder, minor: int) -> None:
        self._code, self._module, self._minor = code, code.module, minor
        self._composites = Composites(code)

    def rewrite(self) -> None:
        module, defuse = self._module, self._module.defuse
        by_version: dict[int, dict[int, Callable[[Instruction], None]]] = {
            4: {
                Op.Select: self._select,
                Op.CopyLogical: self._copy_logical,
                Op.CopyMemory: self._copy_memory,
                Op.LoopMerge: self._loop_merge,
            },
            5: {
                Op.GroupNonUniformBroadcast: self._broadcast,
                Op.GroupNonUniformQuadBroadcast: self._quad_broadcast,
            },
        }
        if can_kill(module):
            by_version[6] = {Op.TerminateInvocation: lambda _: self._code.do(Op.Kill)}
        handlers = dict.fromkeys(_IMAGE_MASK, self._image)
        for since, more in by_version.items():
            if self._minor < since <= module.version[1]:
                handlers.update(more)
        chosen = (inst for inst in defuse.code if inst.op in handlers)
        self._code.rewrite(lambda inst: handlers[inst.op](inst), chosen)
        if 6 in by_version:
            self._code.remove_extensions("SPV_KHR_terminate_invocation")
        if self._minor < 4:
            ops = (Op.UConvert, Op.Select)
            specialized = (inst for inst in defuse.globals if inst.op == Op.SpecConstantOp)
            ids = {inst.id for inst in specialized if inst.operands[0] in ops}
            self._code.redeclare(self._specialized, ids)
        if module.version[1] == 6 and Capability.DemoteToHelperInvocation in module.capabilities:
            self._ask_for_helpers()

    def _keep(self, inst: Instruction) -> None:
        self._code.block.instructions.append(inst)

    def _image(self, inst: Instruction) -> None:
        at, operands = _IMAGE_MASK[inst.op], list(inst.operands)
        if at < len(operands):
            operands[at] &= ~ImageOperands.Nontemporal
            if self._minor < 4:
                operands[at] &= ~_EXTENDING
        self._keep(inst._replace(operands=tuple(operands)))

    def _loop_merge(self, inst: Instruction) -> None:
        merge, latch, control, *parameters = inst.operands
        length = parameters[:1] if control & _DEPENDENCY_LENGTH else []
        self._code.do(Op.LoopMerge, merge, latch, control & _OLD_LOOP_CONTROLS, *length)

    def _select(self, inst: Instruction) -> None:
        code, type = self._code, self._module.types[inst.type]
        condition, yes, no = inst.operands
        if type.is_aggregate:
            code.define(inst.id, self._composites.select(condition, yes, no))
        else:
            code.emit(Op.Select, type, self._for_each_lane(condition, yes), yes, no, id=inst.id)

    def _for_each_lane(self, condition: int, value: int) -> int:
        type = self._code.type_of(value)
        if type.op not in VECTORS or self._code.type_of(condition).parts:
            return condition
        return self._code.gather([condition] * type.count)

    def _copy_logical(self, inst: Instruction) -> None:
        (value,) = inst.operands
        self._code.define(inst.id, self._composites.converted(value, self._module.types[inst.type]))

    def _copy_memory(self, inst: Instruction) -> None:
        code, (target, source, *_) = self._code, inst.operands
        sets = memory_operands(code, inst)
        if len(sets) == 1:
            self._keep(inst)
            return
        storing, loading = sets
        type = self._module.pointee(code.type_of(source))
        value = code.emit(Op.Load, type, source, *loading.encoded(Op.Load, loading.alignment))
        code.do(Op.Store, target, value, *storing.encoded(Op.Store, storing.alignment))

    def _broadcast(self, inst: Instruction) -> None:
        _, _, lane = inst.operands
        if lane in self._module.constants:
            self._keep(inst)
        else:
            capabilities.add(self._code, Capability.GroupNonUniformShuffle)
            self._keep(inst._replace(op=Op.GroupNonUniformShuffle))

    def _quad_broadcast(self, inst: Instruction) -> None:
        code, type = self._code, self._module.types[inst.type]
        scope, value, lane = inst.operands
        if lane in self._module.constants:
            self._keep(inst)
            return
        chosen = code.emit(inst.op, type, scope, value, code.number(0))
        for number in (1, 2, 3):
            other = code.emit(inst.op, type, scope, value, code.number(number))
            is_it = code.emit(
                Op.IEqual, code.boolean, lane, code.number(number, code.type_of(lane))
            )
            chosen = code.emit(Op.Select, type, self._for_each_lane(is_it, value), other, chosen)
        code.define(inst.id, chosen)

    def _specialized(self, inst: Instruction) -> None:
        code, type, (op, *operands) = self._code, self._module.types[inst.type], inst.operands
        code.specializing = True
        if op == Op.Select:
            condition, yes, no = operands
            code.emit(op, type, self._for_each_lane(condition, yes), yes, no, id=inst.id)
        elif (width := code.type_of(operands[0]).scalar.width) > type.scalar.width:
            code.emit(Op.SConvert, type, *operands, id=inst.id)
        else:
            extended, mask = code.emit(Op.SConvert, type, *operands), (1 << width) - 1
            code.emit(Op.BitwiseAnd, type, extended, code.number(mask, type), id=inst.id)
        code.specializing = False

    def _ask_for_helpers(self) -> None:
        """Only from 1.6 on does the built-in show that an invocation was demoted."""
        code, module = self._code, self._module
        flags = {
            id
            for id in module.variables
            if module.decorated(id).get(Decoration.BuiltIn) == BuiltIn.HelperInvocation
        }
        defuse = module.defuse
        for inst in defuse.code if flags else ():
            if inst.op in (Op.AccessChain, Op.CopyObject) and inst.pointer in flags:
                flags.add(inst.id)
        loads = (inst for inst in defuse.users(flags) if inst.op == Op.Load)
        code.rewrite(
            lambda load: code.emit(Op.IsHelperInvocationEXT, code.boolean, id=load.id), loads
        )
