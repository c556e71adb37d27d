"""The values of integer and boolean constants, after specialization."""

import operator
from collections.abc import Callable, Mapping

from .._tables.spirv import Decoration, Op
from .ir import Instruction
from .module import Module

Folded = int | tuple["Folded", ...] | None
"""A number without its sign, a composite's parts, or None if it cannot be worked out."""


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def _quotient(a: int, b: int) -> int:
    """SPIR-V rounds towards zero."""
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_UNSIGNED: dict[int, Callable[..., int]] = {
    Op.IAdd: operator.add,
    Op.ISub: operator.sub,
    Op.IMul: operator.mul,
    Op.SNegate: operator.neg,
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
    Op.ShiftRightLogical: operator.rshift,
    Op.ShiftLeftLogical: lambda value, count: value << min(count, 64),
    Op.Not: operator.invert,
    Op.BitwiseAnd: operator.and_,
    Op.BitwiseOr: operator.or_,
    Op.BitwiseXor: operator.xor,
    Op.UConvert: lambda value: value,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.ULessThan: operator.lt,
    Op.ULessThanEqual: operator.le,
    Op.UGreaterThan: operator.gt,
    Op.UGreaterThanEqual: operator.ge,
    Op.LogicalAnd: operator.and_,
    Op.LogicalOr: operator.or_,
    Op.LogicalNot: operator.not_,
    Op.LogicalEqual: operator.eq,
    Op.LogicalNotEqual: operator.ne,
    Op.Select: lambda condition, yes, no: yes if condition else no,
}
_SIGNED: dict[int, Callable[..., int]] = {
    Op.SDiv: _quotient,
    Op.SRem: lambda a, b: a - b * _quotient(a, b),
    Op.SMod: operator.mod,
    Op.ShiftRightArithmetic: lambda value, count: value >> count % 256,
    Op.SConvert: lambda value: value,
    Op.SLessThan: operator.lt,
    Op.SLessThanEqual: operator.le,
    Op.SGreaterThan: operator.gt,
    Op.SGreaterThanEqual: operator.ge,
}
_DIVISIONS = (Op.UDiv, Op.UMod, Op.SDiv, Op.SRem, Op.SMod)
_ARITIES = dict.fromkeys((Op.SNegate, Op.Not, Op.LogicalNot, Op.UConvert, Op.SConvert), 1)
_ARITIES[Op.Select] = 3


class Constants:
    def __init__(self, module: Module, overrides: Mapping[int, int] | None = None) -> None:
        """`overrides` has the bits of specialization constants, by SpecId."""
        self._module = module
        self._overrides = overrides or {}
        self._folded: dict[int, Folded] | None = None

    def fixed(self, id: int) -> int | None:
        """The value of an integer that no specialization can change."""
        each = self._module.constants.get(id)
        if not each or each.op not in (Op.Constant, Op.ConstantNull):
            return None
        value = self._fold(each)
        return value if isinstance(value, int) else None

    def value(self, id: int) -> int | None:
        found = self.folded(id)
        return found if isinstance(found, int) else None

    def folded(self, id: int) -> Folded:
        constants = self._module.constants
        if id in constants and constants[id].op == Op.Constant:
            return self._fold(constants[id])
        if self._folded is None:
            self._folded = Constants(self._module, self._overrides)._fold_all()
        return self._folded.get(id)

    def _fold_all(self) -> dict[int, Folded]:
        """On an instance that no other thread sees. The module's order spares any recursion."""
        self._folded = {}
        for each in self._module.constants.values():
            if each.op != Op.Constant:
                self._folded[each.id] = self._fold(each)
        return self._folded

    def _width(self, id: int) -> int:
        """Of an integer constant's lanes. A boolean has 1, and anything else 0."""
        each = self._module.constants.get(id)
        type = self._module.types.get(each.type) if each else None
        scalar = type.scalar.op if type else None
        if type and scalar == Op.TypeInt:
            return type.scalar.width
        return 1 if scalar == Op.TypeBool else 0

    def _fold(self, each: Instruction) -> Folded:
        op, _, id, operands = each
        if op in (Op.ConstantComposite, Op.SpecConstantComposite):
            return tuple(map(self.folded, operands))
        if op == Op.SpecConstantOp:
            return self._compute(each)
        if not (width := self._width(id)):
            return None
        if op in (Op.Constant, Op.SpecConstant):
            value = operands[0] | (operands[1] << 32 if len(operands) > 1 else 0)
        elif op in (Op.ConstantTrue, Op.SpecConstantTrue):
            value = 1
        elif op in (Op.ConstantFalse, Op.SpecConstantFalse, Op.ConstantNull):
            value = 0
        else:
            return None
        if self._overrides:
            value = self._overrides.get(
                self._module.decorated(id).get(Decoration.SpecId, -1), value
            )
        lanes = self._module.types[each.type].count
        return value % (1 << width) if lanes == 1 else (value,) * min(lanes, 4)

    def _compute(self, each: Instruction) -> Folded:
        op, *operands = each.operands
        if op == Op.CompositeExtract and operands:
            return _part(self.folded(operands[0]), *operands[1:])
        if op == Op.VectorShuffle:
            halves = [self.folded(id) for id in operands[:2]]
            lanes = tuple(lane for half in halves if isinstance(half, tuple) for lane in half)
            return None if None in halves else tuple(_part(lanes, at) for at in operands[2:])
        width = self._width(each.id)
        if not width or len(operands) != _ARITIES.get(op, 2):
            return None
        values, widths = list(map(self.folded, operands)), list(map(self._width, operands))
        count = self._module.types[each.type].count
        if count == 1:
            return fold(op, values, widths, width)
        by_lane = ([_lane(value, at) for value in values] for at in range(min(count, 4)))
        return tuple(fold(op, lane, widths, width) for lane in by_lane)


def _part(whole: Folded, *indices: int) -> Folded:
    for index in indices:
        whole = whole[index] if isinstance(whole, tuple) and index < len(whole) else None
    return whole


def _lane(value: Folded, at: int) -> Folded:
    return _part(value, at) if isinstance(value, tuple) else value


def fold(op: int, values: list[Folded], widths: list[int], width: int) -> int | None:
    """One operation on scalars. `widths` are the operands', and `width` is the result's."""
    numbers = [value for value in values if isinstance(value, int)]
    if len(numbers) < len(values) or 0 in widths or (op in _DIVISIONS and not numbers[1]):
        return None
    if op in _SIGNED:
        return _SIGNED[op](*map(signed, numbers, widths)) % (1 << width)
    return _UNSIGNED[op](*numbers) % (1 << width) if op in _UNSIGNED else None
