"""Moves BufferBlock buffers to the StorageBuffer class, so that they need no uniform feature."""

from .._spirv.builder import Builder
from .._spirv.ir import Instruction
from .._spirv.module import Variable
from .._tables.spirv import Decoration, Op, StorageClass


def to_storage_class(code: Builder, variables: list[Variable]) -> None:
    if not variables:
        return
    module, defuse, storage = code.module, code.defuse, StorageClass.StorageBuffer
    if module.version < (1, 3):
        code.add_extension("SPV_KHR_storage_buffer_storage_class")
    for block in dict.fromkeys(each.type.without_arrays().id for each in variables):
        code.undecorate(block, [Decoration.BufferBlock])
        code.decorate(block, Decoration.Block)

    def redeclare(each: Instruction) -> None:
        pointer = code.pointer(storage, module.variables[each.id].type)
        code.declare(Op.Variable, pointer.id, storage, id=each.id)

    def retype(each: Instruction) -> None:
        pointer = code.pointer(storage, module.pointee(module.types[each.type]))
        code.emit(each.op, pointer, *each.operands, id=each.id)

    moved = {each.id for each in variables}
    pointers = {id for id, roots in defuse.roots.items() if not moved.isdisjoint(roots)}
    code.redeclare(redeclare, moved)
    code.rewrite(retype, (each for each in defuse.code if each.id in pointers))
    code.end_pass()
