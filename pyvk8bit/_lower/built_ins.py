"""Reads a built-in input that the shader may not have declared."""

from .._spirv.builder import Builder
from .._spirv.module import Module
from .._spirv.types import Type
from .._tables.spirv import Decoration, Op, StorageClass


def variables(module: Module, built_in: int, model: int) -> set[int]:
    """Those of that model's entry points. Linking may leave one for each."""
    listed = (id for entry in module.entry_points if entry.model == model for id in entry.interface)
    return {id for id in listed if module.decorated(id).get(Decoration.BuiltIn) == built_in}


def load(code: Builder, built_in: int, type: Type, model: int) -> int:
    """An entry point must not list two variables for it, so there must be at most one so far."""
    if declared := variables(code.module, built_in, model):
        (id,) = declared
    else:
        pointer = code.pointer(StorageClass.Input, type)
        id = code.declare(Op.Variable, pointer.id, StorageClass.Input)
        code.decorate(id, Decoration.BuiltIn, built_in)
    code.list_in_interface(id, lambda entry: entry.model == model)
    return code.cast(code.emit(Op.Load, code.module.variables[id].type, id), type)
