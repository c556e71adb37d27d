"""Narrow specialization constants, which the host now passes as words."""

from ..._reflect import markers
from ..._spirv.builder import Builder
from ..._spirv.ir import Block, Function, Instruction
from ..._spirv.types import HALF
from ..._tables.spirv import Decoration, Op
from ..obstacle import Obstacle

_COMPUTED_BY = {
    Op.SpecConstantComposite: Op.CompositeConstruct,
    Op.SpecConstantCompositeReplicateEXT: Op.CompositeConstructReplicateEXT,
}


def as_word(code: Builder, constant: Instruction) -> int:
    """A constant with its SpecId and its name, of which only the original's bytes count."""
    module, type = code.module, code.module.types[constant.type]
    id = code.declare(constant.op, code.uint.id, constant.operands[0] & ((1 << type.width) - 1))
    if (number := module.decorated(constant.id).get(Decoration.SpecId)) is not None:
        code.undecorate(constant.id, [Decoration.SpecId])
        code.decorate(id, Decoration.SpecId, number)
        code.add_string(markers.constant_marker(number, type))
    if name := module.name_of(constant.id):
        code.set_name(id, name)
    return id


def compute_halves_at_run_time(code: Builder) -> None:
    """No operation on constants makes a float from a half's bits, so each function does that."""
    module, deferred = code.module, dict[int, Instruction]()
    halves = {id for id, type in module.types.items() if type.narrow & HALF}
    for inst in module.globals:
        if inst.op == Op.SpecConstant:
            if inst.type in halves:
                deferred[inst.id] = inst
        elif inst.op == Op.SpecConstantOp or inst.op in _COMPUTED_BY:
            types = {inst.type, *(code.value_types.get(id) for id in inst.ids())}
            if not deferred.keys().isdisjoint(inst.ids()) or not halves.isdisjoint(types):
                deferred[inst.id] = inst
        elif deferred and deferred.keys() & set(inst.ids()) and not module.is_debug_info(inst):
            cause = "a specialization constant of halves is needed before the shader runs"
            raise Obstacle(["shaderFloat16"], cause, "Make it a 32-bit float.")
    if not deferred:
        return
    words = {id: as_word(code, inst) for id, inst in deferred.items() if inst.op == Op.SpecConstant}
    # Debug information may still name them.
    code.redeclare(
        lambda old: code.declare(Op.ConstantNull, code.uint.id, id=old.id), deferred.keys()
    )
    for function in module.functions.values():
        _compute_in(code, function, deferred, words)


def _compute_in(
    code: Builder, function: Function, deferred: dict[int, Instruction], words: dict[int, int]
) -> None:
    needed = {id for inst in function for id in inst.ids() if id in deferred}
    if not needed:
        return
    for inst in reversed(deferred.values()):
        if inst.id in needed:
            needed.update(inst.ids())
    code.block, names = Block(0), dict[int, int]()
    for inst in (inst for inst in deferred.values() if inst.id in needed):
        type, operands = code.module.types[inst.type], inst.renamed(names).operands
        if inst.op == Op.SpecConstant:
            bits = code.emit(Op.UConvert, code.type(Op.TypeInt, 16, 0), words[inst.id])
            names[inst.id] = code.emit(Op.Bitcast, type, bits)
        elif inst.op == Op.SpecConstantOp:
            names[inst.id] = code.emit(operands[0], type, *operands[1:])
        else:
            names[inst.id] = code.emit(_COMPUTED_BY[inst.op], type, *operands)
    for block in function.blocks:
        block.instructions = [inst.renamed(names) for inst in block.instructions]
    first = function.blocks[0].instructions
    variables = [at for at, inst in enumerate(first, 1) if inst.op == Op.Variable]
    start = max(variables, default=0)
    if any(not set(names.values()).isdisjoint(inst.ids()) for inst in first[:start]):
        cause = "a variable starts as a specialization constant of halves"
        raise Obstacle(["shaderFloat16"], cause, "Assign it in a statement.")
    first[start:start] = code.block.instructions
