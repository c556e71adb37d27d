"""The 32-bit types that take the place of narrow ones, and the bits above a widened value."""

from ..._reflect import narrow
from ..._spirv.builder import Builder
from ..._spirv.ir import opname
from ..._spirv.types import Type
from ..._tables.spirv import Op, StorageClass
from ..obstacle import Obstacle
from .table import SIGN, ZEROS, Form


class Values:
    def __init__(self, code: Builder, kinds: int) -> None:
        module = code.module
        self.code, self.kinds = code, kinds
        self._own_memory = {StorageClass.Function, StorageClass.Private}
        if not any(
            module.is_block(v)
            for v in module.variables.values()
            if v.storage == StorageClass.Workgroup
        ):
            self._own_memory.add(StorageClass.Workgroup)
        self.changing = {id for id, type in module.types.items() if type.narrow & kinds}
        """The ids of the types that are replaced."""
        for inst in module.globals:
            is_own_pointer = inst.op == Op.TypePointer and inst.operands[0] in self._own_memory
            if (is_own_pointer or inst.op == Op.TypeFunction) and not self.changing.isdisjoint(
                inst.ids()
            ):
                self.changing.add(inst.id)
        self.before = {
            id: module.types[type] for id, type in code.value_types.items() if type in self.changing
        }
        """The values whose type is replaced, each with the type that it had."""
        self.with_zeros: set[int] = set()
        """The values that are known to have zeros above their bits."""
        self._wide: dict[int, Type] = {}

    def features(self, kinds: int) -> list[str]:
        return narrow.arithmetic_features(kinds & self.kinds)

    def keeps_layout(self, storage: int | None) -> bool:
        return storage not in self._own_memory

    def original_type(self, id: int) -> Type:
        return self.before.get(id) or self.code.type_of(id)

    def wide(self, type: Type) -> Type:
        if type.id not in self.changing:
            return type
        if type.id not in self._wide:
            self._wide[type.id] = self._widen(type)
        return self._wide[type.id]

    def _widen(self, type: Type) -> Type:
        code, module = self.code, self.code.module
        if type.op in (Op.TypeInt, Op.TypeFloat) or (type.op == Op.TypeVector and type.count > 1):
            return code.vector(code.uint, type.count)
        if type.op == Op.TypeMatrix:  # What moves a matrix moves an array of its columns alike.
            return code.type(Op.TypeArray, self.wide(type.parts[0]).id, code.number(type.count))
        if type.op == Op.TypePointer:
            return code.pointer(type.operands[0], self.wide(module.pointee(type)))
        if type.op == Op.TypeArray:
            return code.type(type.op, self.wide(type.parts[0]).id, type.length)
        if type.op not in (Op.TypeStruct, Op.TypeFunction):
            cause = f"{opname(type.op)} holds narrow numbers"
            raise Obstacle(self.features(type.narrow), cause, "Use 32-bit components.")
        new = code.type(type.op, *(self.wide(module.types[id]).id for id in type.operands))
        code.copy_names(type, new)
        return new

    def extended(self, id: int, form: Form) -> int:
        """A value that is not a widened number stays as it is."""
        code, type = self.code, self.before.get(id)
        if type is None or not type.scalar.narrow or type.is_aggregate:
            return id
        words, width, result = self.wide(type), type.scalar.width, id
        if form is ZEROS and id not in self.with_zeros:
            result = code.compute(Op.BitwiseAnd, id, (1 << width) - 1, words)
        elif form is SIGN:  # NVIDIA optimizes two shifts better than OpBitFieldSExtract.
            top = code.compute(Op.ShiftLeftLogical, id, 32 - width, words)
            result = code.compute(Op.ShiftRightArithmetic, top, 32 - width, words)
        if result not in code.module.constants:
            code.inherit_non_uniform(result, id)
        return result
