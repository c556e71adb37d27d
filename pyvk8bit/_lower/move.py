"""Moves BufferBlock buffers to the StorageBuffer class, so that they need no uniform feature."""

from .._spirv.builder import Builder
from .._spirv.ir import Instruction
from .._spirv.module import Variable
from .._tables.spirv import Decoration, Op, StorageClass


def to_storage_class(code: Builder, variables: list[Variable]) -> None:
    if not variables:
        return
    module, defuse, storage = code.module, code.module.defuse, StorageClass.StorageBuffer
    if module.version < (1, 3):
        code.add_extension("SPV_KHR_storage_buffer_storage_class")
    for block in dict.fromkeys(variable.type.without_arrays().id for variable in variables):
        code.undecorate(block, [Decoration.BufferBlock])
        code.decorate(block, Decoration.Block)

    def redeclare(inst: Instruction) -> None:
        pointer = code.pointer(storage, module.variables[inst.id].type)
        code.declare(Op.Variable, pointer.id, storage, id=inst.id)

    def retype(inst: Instruction) -> None:
        pointer = code.pointer(storage, module.pointee(module.types[inst.type]))
        code.emit(inst.op, pointer, *inst.operands, id=inst.id)

    moved = {variable.id for variable in variables}
    pointers = {id for id, roots in defuse.roots.items() if not moved.isdisjoint(roots)}
    code.redeclare(redeclare, moved)
    code.rewrite(retype, (inst for inst in defuse.code if inst.id in pointers))
