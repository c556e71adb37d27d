"""The 32-bit types that take the place of narrow ones, and the bits above a widened value."""

from collections.abc import Callable

from ..._reflect import narrow
from ..._reflect.uses import block_name
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, opname
from ..._spirv.types import Type
from ..._tables.spirv import Decoration, Op, StorageClass
from ..obstacle import Obstacle, require_known_decorations
from .table import SIGN, ZEROS, Form

DROPPED = {Decoration.NoSignedWrap, Decoration.NoUnsignedWrap, Decoration.RelaxedPrecision}
"""These would be wrong on 32 bits, or on the instructions that take the original's place."""
DROPPED |= {Decoration.FPRoundingMode, Decoration.FPFastMathMode, Decoration.NoContraction}
DROPPED |= {Decoration.Uniform, Decoration.UniformId, Decoration.UserTypeGOOGLE}
_UNDERSTOOD = DROPPED | {Decoration.SpecId, Decoration.NonUniform, Decoration.UserSemantic}
_UNDERSTOOD |= {Decoration.Restrict, Decoration.Aliased, Decoration.Volatile, Decoration.Coherent}
_UNDERSTOOD |= {Decoration.RestrictPointer, Decoration.AliasedPointer, Decoration.NonWritable}


class Values:
    def __init__(self, code: Builder, kinds: int, scalar: Type) -> None:
        """Numbers of those kinds become `scalar`."""
        module = code.module
        self.code, self.kinds, self._scalar, self.defuse = code, kinds, scalar, module.defuse
        self.rounding_modes = {
            id: found[Decoration.FPRoundingMode]
            for id, found in module.decorations.items()
            if Decoration.FPRoundingMode in found
        }
        self._own_memory = {StorageClass.Function, StorageClass.Private}
        if not narrow.shared_blocks(module):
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
            inst.id: module.types[inst.type] for inst in self.defuse.values_of(self.changing)
        }
        """The values whose type is replaced, each with the type that it had."""
        self.with_zeros: set[int] = set()
        """The values that are known to have zeros above their bits."""
        self._wide: dict[int, Type] = {}

    def replace(
        self, redeclare: Callable[[Instruction], None], rewrite: Callable[[Instruction], None]
    ) -> None:
        """Has each global, and each other instruction, that takes or gives one written anew."""
        code, module, defuse, ids = self.code, self.code.module, self.defuse, self.before.keys()
        self._check_interfaces()
        results = [inst for inst in defuse.code if inst.id in ids]
        chosen = [*results, *defuse.users(ids)]
        declared = {
            inst.id
            for inst in module.globals
            if inst.id in ids or (inst.op == Op.SpecConstantOp and not ids.isdisjoint(inst.ids()))
        }
        for id in sorted(ids & module.decorations.keys()):
            name = module.name_of(id) or f"%{id}"
            require_known_decorations(module, id, _UNDERSTOOD, name, self.features(self.kinds))
            code.undecorate(id, DROPPED)
        code.value_types.update((inst.id, self.wide(self.before[inst.id]).id) for inst in results)
        code.redeclare(redeclare, declared)
        for function in module.functions.values():
            function.head = self._with_wide_types(function.head)
            function.parameters = list(map(self._with_wide_types, function.parameters))
        code.rewrite(rewrite, chosen)

    def _check_interfaces(self) -> None:
        module = self.code.module
        for holder in module.variables.values():
            for part in holder.type.within() if holder.type.narrow & self.kinds else ():
                if part.op == Op.TypeTensorARM:
                    cause = f"{block_name(module, holder)} is a tensor of narrow numbers"
                    raise Obstacle(self.features(part.narrow), cause, "Use 32-bit elements.")
            is_private = not self.keeps_layout(holder.storage)
            if holder.type.narrow & self.kinds and not (
                is_private or narrow.has_fixed_layout(module, holder)
            ):
                cause = f"the layout of {block_name(module, holder)} must match another shader's"
                raise Obstacle(
                    self.features(holder.type.narrow), cause, "Widen its members to 32 bits."
                )

    def _with_wide_types(self, head: Instruction) -> Instruction:
        types, ids = self.code.module.types, self.changing.intersection((head.type, *head.ids()))
        return head.renamed({id: self.wide(types[id]).id for id in sorted(ids)})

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
            return code.vector(self._scalar, type.count)
        if type.op == Op.TypeMatrix and self._scalar.op == Op.TypeFloat:
            return code.type(type.op, self.wide(type.parts[0]).id, type.count)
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
        elif form is SIGN and not code.specializing:  # NVIDIA runs it faster than two shifts.
            result = code.emit(Op.BitFieldSExtract, words, id, code.number(0), code.number(width))
        elif form is SIGN:
            top = code.compute(Op.ShiftLeftLogical, id, 32 - width, words)
            result = code.compute(Op.ShiftRightArithmetic, top, 32 - width, words)
        if result not in code.module.constants:
            code.inherit_non_uniform(result, id)
        return result
