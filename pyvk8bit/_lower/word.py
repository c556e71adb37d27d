"""Python's operators for emitting arithmetic on unsigned 32-bit integers."""

from __future__ import annotations

from .._spirv.builder import Builder
from .._spirv.types import Type
from .._tables.spirv import Glsl, Op


class Word:
    """An int on the right of an operator is a constant. Comparisons give the id of a boolean."""

    def __init__(self, code: Builder, id: int, type: Type | None = None) -> None:
        """`type` is for a vector of words, on which each operator acts lane by lane."""
        self.code, self.id, self._type = code, id, type or code.uint

    def _id(self, other: Word | int) -> int:
        return other.id if isinstance(other, Word) else self.code.number(other, self._type)

    def _emit(self, op: int, *operands: int) -> Word:
        return Word(self.code, self.code.emit(op, self._type, *operands), self._type)

    def _apply(self, op: int, other: Word | int) -> Word:
        if isinstance(other, int):
            return Word(self.code, self.code.compute(op, self.id, other, self._type), self._type)
        return self._emit(op, self.id, other.id)

    def _compare(self, op: int, other: Word | int) -> int:
        code = self.code
        return code.emit(op, code.vector(code.boolean, self._type.count), self.id, self._id(other))

    def __add__(self, other: Word | int) -> Word:
        return self._apply(Op.IAdd, other)

    def __sub__(self, other: Word | int) -> Word:
        return self._apply(Op.ISub, other)

    def __mul__(self, other: Word | int) -> Word:
        return self._apply(Op.IMul, other)

    def __and__(self, other: Word | int) -> Word:
        return self._apply(Op.BitwiseAnd, other)

    def __or__(self, other: Word | int) -> Word:
        return self._apply(Op.BitwiseOr, other)

    def __lshift__(self, other: Word | int) -> Word:
        return self._apply(Op.ShiftLeftLogical, other)

    def __rshift__(self, other: Word | int) -> Word:
        return self._apply(Op.ShiftRightLogical, other)

    def __invert__(self) -> Word:
        return self._emit(Op.Not, self.id)

    def equals(self, other: Word | int) -> int:
        return self._compare(Op.IEqual, other)

    def differs(self, other: Word | int) -> int:
        return self._compare(Op.INotEqual, other)

    def is_below(self, other: Word | int) -> int:
        return self._compare(Op.ULessThan, other)

    def unless(self, condition: int, other: Word | int) -> Word:
        """This, or `other` where the condition holds."""
        return self._emit(Op.Select, condition, self._id(other), self.id)

    def funnel(self, above: Word, shift: Word) -> Word:
        """The 32 bits that start `shift` bits into this word and go on in `above`."""
        # A shift by 32 is not defined, so it takes two.
        return (self >> shift) | ((above << 1) << (constant(self.code, 31) - shift))

    def clamp(self, low: int, high: int) -> Word:
        bounds = self._id(low), self._id(high)
        return self._emit(Op.ExtInst, self.code.glsl, Glsl.UClamp, self.id, *bounds)


def constant(code: Builder, value: int, type: Type | None = None) -> Word:
    return Word(code, code.number(value, type), type)
