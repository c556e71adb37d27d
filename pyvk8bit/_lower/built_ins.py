"""Reads built-in inputs that the shader may not have declared."""

from .._spirv.builder import Builder
from .._spirv.module import Module
from .._spirv.types import Type
from .._tables.spirv import Decoration, Op, StorageClass


def variables(module: Module, built_in: int, model: int) -> set[int]:
    """Those of that model's entry points. Linking may leave one for each."""
    listed = (id for entry in module.entry_points if entry.model == model for id in entry.interface)
    return {id for id in listed if module.decorated(id).get(Decoration.BuiltIn) == built_in}


class Input:
    """An entry point must not list two variables for one, so there must be at most one so far."""

    def __init__(self, code: Builder, built_in: int, type: Type, model: int) -> None:
        self._code, self._type = code, type
        if declared := variables(code.module, built_in, model):
            (self._variable,) = declared
        else:
            pointer = code.pointer(StorageClass.Input, type)
            self._variable = code.declare(Op.Variable, pointer.id, StorageClass.Input)
            code.decorate(self._variable, Decoration.BuiltIn, built_in)
        code.list_in_interface(self._variable, lambda entry: entry.model == model)

    def load(self) -> int:
        code, declared = self._code, self._code.module.variables[self._variable].type
        return code.cast(code.emit(Op.Load, declared, self._variable), self._type)
