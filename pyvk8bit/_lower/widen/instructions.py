"""Rewrites each instruction that takes or gives a widened value, or refuses it."""

from functools import cached_property

from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, names_of, opname
from ..._spirv.types import HALF, Type
from ..._tables.spirv import Decoration, ExecutionMode, FPRoundingMode, Op
from . import refusals, specialized
from .halves import Halves
from .special import SPECIAL
from .table import CORE, ZEROS, Row, row_of
from .values import DROPPED, Values

_TO_FLOAT = (Op.FConvert, Op.ConvertUToF, Op.ConvertSToF)
_FROM_FLOAT = (Op.FConvert, Op.ConvertFToU, Op.ConvertFToS)
_COMPOSITES = (Op.ConstantComposite, Op.SpecConstantComposite, Op.ConstantNull, Op.Variable)
_COMPOSITES_AND_REPLICAS = (
    *_COMPOSITES,
    Op.ConstantCompositeReplicateEXT,
    Op.SpecConstantCompositeReplicateEXT,
)


class Widener:
    def __init__(self, code: Builder, values: Values) -> None:
        self._code, self._module, self._values = code, code.module, values
        self._halves, self._defuse = Halves(code), values.defuse
        self._stored: dict[int, int] = {}
        """For a half that was loaded from memory that keeps its type, the id that has that type."""

    # Globals

    def redeclare(self, inst: Instruction) -> None:
        """Every widened constant has zeros above its bits, since it may be an array's length."""
        code, values, (op, _, id, operands) = self._code, self._values, inst
        type = self._module.types[inst.type]
        wide, mask = values.wide(type), (1 << type.scalar.width) - 1
        if op == Op.Constant:
            code.declare(op, wide.id, operands[0] & mask, id=id)
        elif op == Op.Undef and not _can_be_null(type):
            code.declare(op, wide.id, id=id)
            return
        elif op == Op.Undef:
            code.declare(Op.ConstantNull, wide.id, id=id)
        elif op in _COMPOSITES_AND_REPLICAS:
            code.declare(op, wide.id, *operands, id=id)
            if any(part in values.before and part not in values.with_zeros for part in inst.ids()):
                return
        elif op == Op.SpecConstant:
            code.declare(
                Op.SpecConstantOp,
                wide.id,
                Op.BitwiseAnd,
                specialized.as_word(code, inst),
                code.number(mask),
                id=id,
            )
        elif op == Op.SpecConstantOp:
            inner = Instruction(operands[0], inst.type, id, operands[1:])
            if inner.op in (*_TO_FLOAT, *_FROM_FLOAT):
                raise refusals.refusal(
                    self._values, inner, f"OpSpecConstantOp {opname(inner.op)[2:]}"
                )
            code.specializing = True
            value = self._value(inner, type)
            if id in values.before and not type.is_aggregate:
                value = code.compute(Op.BitwiseAnd, value, mask, wide)
            code.define(id, value)
            code.specializing = False
        else:
            raise refusals.refusal(self._values, inst)
        values.with_zeros.add(id)

    # Functions

    def rewrite(self, inst: Instruction) -> None:
        code, values, op = self._code, self._values, inst.op
        if op == Op.FConvert and values.original_type(inst.operands[0]).id == inst.type:
            raise code.invalid(inst, "the same type on both sides")
        is_memory = op == Op.Load or op == Op.Store
        if is_memory and values.keeps_layout(code.type_of(inst.pointer).storage):
            (self._load if op == Op.Load else self._store)(inst)
        elif op == Op.Switch:
            self._switch(inst)
        elif op == Op.Undef:
            wide = values.wide(values.before[inst.id])
            if _can_be_null(wide):
                code.emit(Op.CopyObject, wide, code.declare(Op.ConstantNull, wide.id), id=inst.id)
            else:
                code.emit(op, wide, id=inst.id)
        elif op in SPECIAL or op in _TO_FLOAT or op in _FROM_FLOAT:
            if inst.id not in self._only_stored:
                code.define(inst.id, self._value(inst, self._module.types[inst.type]))
        else:
            self._by_table(inst, inst.id)

    def _value(self, inst: Instruction, type: Type) -> int:
        source = (
            self._values.original_type(inst.operands[0])
            if inst.op in (*SPECIAL, *_FROM_FLOAT)
            else type
        )
        if source.scalar.parts or (
            type.scalar.parts and type.op != Op.TypeStruct and inst.op in SPECIAL
        ):
            raise refusals.refusal(self._values, inst)
        if inst.op in SPECIAL:
            if not source.scalar.width:
                raise self._code.invalid(inst)
            return SPECIAL[inst.op](self._values, inst, type)
        if inst.op in _TO_FLOAT and self._is_half(inst.id):
            return self._to_half(inst, type)
        if inst.op in _FROM_FLOAT and self._is_half(inst.operands[0]):
            return self._from_half(inst, type)
        return self._by_table(inst, 0)

    def _is_half(self, id: int) -> bool:
        return id in self._values.before and self._values.before[id].scalar.narrow == HALF

    def _row(self, inst: Instruction) -> Row:
        row, values = row_of(self._module, inst), self._values
        if row and (row.moves or not values.kinds & HALF):
            return row
        types = (values.before[id] for id in (inst.id, *inst.ids()) if id in values.before)
        if row and not any(type.narrow & HALF for type in types):
            return row
        raise refusals.refusal(self._values, inst)

    def _by_table(self, inst: Instruction, id: int) -> int:
        code, values, row = self._code, self._values, self._row(inst)
        operands = inst.operands
        if row is not _MOVE and not values.before.keys().isdisjoint(operands):
            forms = iter(row.forms)
            operands = inst.mapped(
                lambda operand: values.extended(operand, next(forms, row.forms[-1]))
            )
        keeps_zeros = inst.op == Op.BitwiseAnd and not values.with_zeros.isdisjoint(operands)
        if (
            row.gives_zeros
            or keeps_zeros
            or (inst.op in _SELECTING and operands[0] in values.with_zeros)
        ):
            values.with_zeros.add(inst.id)
        if not inst.id:
            code.do(inst.op, *operands)
            return 0
        return code.emit(inst.op, values.wide(self._module.types[inst.type]), *operands, id=id)

    def _switch(self, inst: Instruction) -> None:
        selector, default, *cases = inst.operands
        if not self._code.block.instructions:
            raise self._code.invalid(inst, "no OpSelectionMerge before it")
        mask = (1 << self._values.original_type(selector).width) - 1
        cases[::2] = [literal & mask for literal in cases[::2]]
        merging = self._code.block.instructions.pop()  # It must stay just before the switch.
        selector = self._values.extended(selector, ZEROS)
        self._code.block.instructions.append(merging)
        self._code.do(Op.Switch, selector, default, *cases)

    # Memory that keeps its narrow types

    def _load(self, inst: Instruction) -> None:
        code, type = self._code, self._module.types[inst.type]
        if type.is_aggregate or type.pointee:
            raise refusals.refusal(self._values, inst)
        value = code.emit(Op.Load, type, *inst.operands)
        if not self._is_half(inst.id):
            code.emit(Op.UConvert, self._values.wide(type), value, id=inst.id)
        elif inst.id in self._only_converted:
            self._stored[inst.id] = value
        else:
            code.define(
                inst.id,
                self._halves.from_floats(
                    code.emit(Op.FConvert, self._singles(type), value), towards_zero=False
                ),
            )
        self._values.with_zeros.add(inst.id)

    def _store(self, inst: Instruction) -> None:
        code, (pointer, value, *operands) = self._code, inst.operands
        type, source = self._values.original_type(value), self._defuse.definitions[value]
        if type.is_aggregate or type.pointee:
            raise refusals.refusal(self._values, inst)
        if not self._is_half(value):
            stored = code.emit(Op.SConvert if type.scalar.signed else Op.UConvert, type, value)
        elif source.op == Op.FConvert:  # The GPU rounds it, just as before.
            stored = code.emit(Op.FConvert, type, *source.operands)
            if value in self._values.rounding_modes:
                code.decorate(stored, Decoration.FPRoundingMode, self._values.rounding_modes[value])
        else:
            stored = code.emit(Op.FConvert, type, self._halves.to_floats(value))
        code.do(Op.Store, pointer, stored, *operands)

    @cached_property
    def _half_users(self) -> dict[int, list[Instruction]]:
        found: dict[int, list[Instruction]] = {
            id: [] for id in self._values.before if self._is_half(id)
        }
        for inst in self._defuse.users(found.keys()) if found else ():
            for id in found.keys() & set(inst.ids()):
                found[id].append(inst)
        return found

    @cached_property
    def _only_converted(self) -> set[int]:
        return {
            id
            for id, users in self._half_users.items()
            if all(user.op == Op.FConvert for user in users)
        }

    @cached_property
    def _only_stored(self) -> set[int]:
        """The results of conversions that _store() makes again, and that nothing else needs."""

        def is_kept_store(inst: Instruction) -> bool:
            return inst.op == Op.Store and self._values.keeps_layout(
                self._code.type_of(inst.pointer).storage
            )

        converted = (
            id
            for id in self._half_users
            if id in self._defuse.definitions and self._defuse.definitions[id].op == Op.FConvert
        )
        return {id for id in converted if all(map(is_kept_store, self._half_users[id]))}

    # Halves

    def _singles(self, type: Type) -> Type:
        return self._code.vector(self._halves.single, type.count)

    def _from_half(self, inst: Instruction, type: Type) -> int:
        code, half, result = self._code, inst.operands[0], self._values.wide(type)
        if half in self._stored:
            return code.emit(Op.FConvert, type, self._stored[half])
        self._require_plain_conversion(inst)
        value = self._halves.to_floats(half)
        if code.type_of(value) is not result:
            return code.emit(inst.op, result, value)
        code.undecorate(inst.id, DROPPED)
        return value

    def _to_half(self, inst: Instruction, type: Type) -> int:
        self._require_plain_conversion(inst)
        # An integer that a float cannot hold exactly is too large for a half anyway.
        value = inst.operands[0]
        if inst.op != Op.FConvert:
            value = self._code.emit(
                inst.op, self._singles(type), self._values.extended(value, CORE[inst.op].forms[0])
            )
        modes = {
            (16,) in self._module.mode(entry, ExecutionMode.RoundingModeRTZ)
            for entry in self._module.entry_points
        }
        default = None
        if len(modes) == 1:
            default = FPRoundingMode.RTZ if True in modes else FPRoundingMode.RTE
        rounding = self._values.rounding_modes.get(inst.id, default)
        if rounding not in (FPRoundingMode.RTE, FPRoundingMode.RTZ):
            name = (
                names_of(FPRoundingMode).get(rounding or 0)
                if rounding
                else "that differs between entry points"
            )
            raise refusals.refusal(
                self._values, inst, f"{opname(inst.op)} with the FPRoundingMode {name}"
            )
        self._values.with_zeros.add(inst.id)
        return self._halves.from_floats(value, towards_zero=rounding == FPRoundingMode.RTZ)

    def _require_plain_conversion(self, inst: Instruction) -> None:
        module = self._module
        if any(
            (16,) in module.mode(entry, ExecutionMode.DenormFlushToZero)
            for entry in module.entry_points
        ):
            raise refusals.refusal(self._values, inst, f"{opname(inst.op)} under DenormFlushToZero")


def _can_be_null(type: Type) -> bool:
    """A null takes the place of what is undefined, whose upper bits a mask may not clear."""
    return all(part.storage is None for part in type.within())


_MOVE = CORE[Op.CopyObject]
_SELECTING = (Op.CopyObject, Op.CompositeExtract)
