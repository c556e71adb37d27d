"""Moves BufferBlock buffers to the StorageBuffer class, so that they need no uniform feature."""

from .._feature import UB
from .._spirv.interface import DERIVING
from .._spirv.module import Module
from .._spirv.stream import opname
from .._spirv.uses import block_name, byte_types
from .._tables.spirv import Decoration, Op, StorageClass
from .editor import Editor, referenced, refusal

# These would carry a pointer into a place that has a type of its own.
_ESCAPING = (Op.FunctionCall, Op.Phi, Op.Select, Op.ReturnValue)


def to_storage_class(module: Module) -> Module:
    moved = {
        id: variable
        for id, variable in module.variables.items()
        if variable.storage == StorageClass.Uniform
        and variable.type.bytes
        and module.is_storage_buffer(variable)
    }
    if not moved:
        return module
    editor = Editor(module)
    if module.version < (1, 3):
        editor.add_extension("SPV_KHR_storage_buffer_storage_class")
    for block in dict.fromkeys(variable.type.without_arrays().id for variable in moved.values()):
        editor.redecorated.add(block)
        editor.decorate(block, Decoration.Block)
    for each in editor.globals.copy():
        if each[0] == Op.Variable and each[2] in moved:
            editor.retype_variable(each, StorageClass.StorageBuffer, moved[each[2]].type.id)

    for each in editor.code:
        if each[0] in DERIVING and each[3] in moved:
            pointee = module.pointee(module.types[each[1]]).id
            each[1] = editor.declare(Op.TypePointer, StorageClass.StorageBuffer, pointee)
            moved[each[2]] = moved[each[3]]
        elif each[0] in _ESCAPING and (ids := [id for id in referenced(each) if id in moved]):
            cause = f"{opname(each[0])} takes a pointer into {block_name(module, moved[ids[0]])}"
            raise refusal(module, UB, cause, "Inline it first: spirv-opt -O")
    editor.remove_unused_types(byte_types(module))
    return editor.finish()
