"""Python's operators for emitting arithmetic on unsigned 32-bit scalars."""

from __future__ import annotations

from .._spirv.builder import Builder
from .._tables.spirv import Glsl, Op


class Word:
    """An int on the right of an operator is a constant. Comparisons give the id of a boolean."""

    def __init__(self, code: Builder, id: int) -> None:
        self.code, self.id = code, id

    def _id(self, other: Word | int) -> int:
        return other.id if isinstance(other, Word) else self.code.number(other)

    def _apply(self, op: int, other: Word | int) -> Word:
        code = self.code
        if isinstance(other, int):
            return Word(code, code.compute(op, self.id, other))
        return Word(code, code.emit(op, code.uint, self.id, other.id))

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
        return Word(self.code, self.code.emit(Op.Not, self.code.uint, self.id))

    def equals(self, other: Word | int) -> int:
        return self.code.emit(Op.IEqual, self.code.boolean, self.id, self._id(other))

    def differs(self, other: Word | int) -> int:
        return self.code.emit(Op.INotEqual, self.code.boolean, self.id, self._id(other))

    def is_below(self, other: Word | int) -> int:
        return self.code.emit(Op.ULessThan, self.code.boolean, self.id, self._id(other))

    def unless(self, condition: int, other: Word | int) -> Word:
        """This, or `other` where the condition holds."""
        return Word(
            self.code,
            self.code.emit(Op.Select, self.code.uint, condition, self._id(other), self.id),
        )

    def funnel(self, above: Word, shift: Word) -> Word:
        """The 32 bits that start `shift` bits into this word and go on in `above`."""
        # A shift by 32 is not defined, so it takes two.
        return (self >> shift) | ((above << 1) << (constant(self.code, 31) - shift))

    def clamp(self, low: int, high: int) -> Word:
        code = self.code
        bounds = code.number(low), code.number(high)
        return Word(
            code, code.emit(Op.ExtInst, code.uint, code.glsl, Glsl.UClamp, self.id, *bounds)
        )


def constant(code: Builder, value: int) -> Word:
    return Word(code, code.number(value))
