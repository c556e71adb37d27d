"""Holds halves as 32-bit floats, and rounds the result of each operation to a half.

A float has more than twice a half's digits, so a sum, a difference, a product or a square root that
is rounded twice is the same as one that is rounded once. It may leave 16-bit integers behind.
"""

import struct

from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction
from ..._spirv.types import HALF, Type
from ..._tables.spirv import Decoration, FPRoundingMode, Op
from . import refusals, specialized
from .halves import Halves
from .table import Result, rounding_of
from .values import Values

# A driver must not simplify these, as in x * 0, which would lose an infinity or a zero's sign.
_CORRECTLY_ROUNDED = {Op.FAdd, Op.FSub, Op.FMul, Op.VectorTimesScalar, Op.MatrixTimesScalar}


def hold_halves_as_floats(code: Builder) -> None:
    specialized.compute_halves_at_run_time(code)
    halves = Halves(code, keeps_nans=True)
    values = Values(code, HALF, halves.single)
    rewriter = _Rewriter(code, values, halves)
    values.replace(rewriter.redeclare, rewriter.rewrite)


def _as_float(half: int) -> int:
    """From bits to bits. Python would not keep a NaN's."""
    if half & 0x7C00 == 0x7C00:
        return ((half & 0x8000) << 16) | 0x7F800000 | ((half & 0x3FF) << 13)
    (value,) = struct.unpack("<e", half.to_bytes(2, "little"))
    return int.from_bytes(struct.pack("<f", value), "little")


class _Rewriter:
    def __init__(self, code: Builder, values: Values, halves: Halves) -> None:
        self._code, self._module, self._values, self._halves = code, code.module, values, halves
        decorations = code.module.decorations.items()
        self._precise = {id for id, found in decorations if Decoration.NoContraction in found}

    def redeclare(self, inst: Instruction) -> None:
        code, wide = self._code, self._values.wide(self._module.types[inst.type])
        if inst.op == Op.Constant:
            code.declare(Op.Constant, wide.id, _as_float(inst.operands[0] & 0xFFFF), id=inst.id)
        else:
            code.declare(inst.op, wide.id, *inst.operands, id=inst.id)

    def rewrite(self, inst: Instruction) -> None:
        code, values, rounding = self._code, self._values, rounding_of(self._module, inst)
        if inst.op in (Op.Load, Op.Store) and values.keeps_layout(
            code.type_of(inst.pointer).storage
        ):
            self._cross(inst)
        elif inst.op == Op.Bitcast:
            code.define(inst.id, self._bitcast(inst))
        elif inst.op == Op.FConvert:
            code.define(inst.id, self._convert(inst))
        elif rounding is None or (inst.op == Op.ExtInst and self._reaches_kept_halves(inst)):
            raise refusals.refusal(values, inst)
        elif not inst.id:
            code.do(inst.op, *inst.operands)
        elif rounding is Result.TO_ROUND and inst.id in values.before:
            exact = code.emit(inst.op, self._result(inst), *inst.operands)
            if inst.op in _CORRECTLY_ROUNDED or inst.id in self._precise:
                code.decorate(exact, Decoration.NoContraction)
            code.define(inst.id, self._halves.rounded(exact))
        else:
            code.emit(inst.op, self._result(inst), *inst.operands, id=inst.id)

    def _reaches_kept_halves(self, inst: Instruction) -> bool:
        """As Modf and the interpolating functions can, through their pointers."""
        _, _, *arguments = inst.operands
        types = (self._code.type_of(id) for id in arguments if id not in self._values.before)
        return any(type.pointee and self._module.pointee(type).narrow & HALF for type in types)

    def _result(self, inst: Instruction) -> Type:
        return self._values.wide(self._module.types[inst.type])

    def _cross(self, inst: Instruction) -> None:
        """To or from memory that keeps its halves. The plan has made sure that that is exact."""
        code, is_load = self._code, inst.op == Op.Load
        type = self._values.original_type(inst.id if is_load else inst.stored)
        if type.is_aggregate or type.pointee:
            raise refusals.refusal(self._values, inst)
        if is_load:
            half = code.emit(Op.Load, type, *inst.operands)
            code.emit(Op.FConvert, self._result(inst), half, id=inst.id)
        else:
            pointer, value, *operands = inst.operands
            code.do(Op.Store, pointer, code.emit(Op.FConvert, type, value), *operands)

    def _bitcast(self, inst: Instruction) -> int:
        code, values, (value,) = self._code, self._values, inst.operands
        type, short = self._module.types[inst.type], code.type(Op.TypeInt, 16, 0)
        if value in values.before:
            shorts = code.vector(short, values.before[value].count)
            bits = self._halves.from_floats(value, towards_zero=False)
            value = code.emit(Op.UConvert, shorts, bits)
        if inst.id not in values.before:
            return code.cast(value, type)
        value = code.cast(value, code.vector(short, type.count))
        return self._halves.to_floats(
            code.emit(Op.UConvert, code.vector(code.uint, type.count), value)
        )

    def _convert(self, inst: Instruction) -> int:
        code, halves, (value,) = self._code, self._halves, inst.operands
        source, result = code.type_of(value), self._result(inst)
        if inst.id not in self._values.before:
            code.undecorate(inst.id, [Decoration.FPFastMathMode, Decoration.NoContraction])
            return value if source is result else code.emit(Op.FConvert, result, value)
        mode = self._values.rounding_modes.get(inst.id, FPRoundingMode.RTE)
        if mode not in (FPRoundingMode.RTE, FPRoundingMode.RTZ):
            raise refusals.refusal(self._values, inst, "OpFConvert with that FPRoundingMode")
        if source is result and mode == FPRoundingMode.RTE:
            return halves.rounded(value)
        return halves.to_floats(halves.from_floats(value, towards_zero=mode == FPRoundingMode.RTZ))
