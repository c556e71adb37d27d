"""The optional operands of a load, a store or a copy."""

from __future__ import annotations

from typing import NamedTuple

from .._spirv.builder import Builder
from .._spirv.ir import Instruction, opname
from .._tables.spirv import MemoryAccess, Op
from .obstacle import Obstacle

_PLAIN = MemoryAccess.Volatile | MemoryAccess.Nontemporal | MemoryAccess.NonPrivatePointer
_WITH_OPERAND = (
    MemoryAccess.Aligned,
    MemoryAccess.MakePointerAvailable,
    MemoryAccess.MakePointerVisible,
)
_KNOWN = _PLAIN | sum(_WITH_OPERAND)


class MemoryOperands(NamedTuple):
    flags: int = 0
    """Those that take no operand."""
    alignment: int = 0
    available: int = 0
    """The id of the scope to which a store is made available, or 0."""
    visible: int = 0

    @property
    def is_ordered(self) -> bool:
        """Whether the access must happen just where it stands."""
        return bool(self.flags & ~MemoryAccess.Nontemporal or self.available or self.visible)

    def encoded(self, op: int, alignment: int) -> tuple[int, ...]:
        """For an OpLoad or an OpStore. With `alignment` 0, none is stated."""
        if not (alignment or any(self)):
            return ()
        values = (alignment, self.available, 0) if op == Op.Store else (alignment, 0, self.visible)
        flags = self.flags | sum(
            flag for flag, value in zip(_WITH_OPERAND, values, strict=True) if value
        )
        return (flags, *filter(None, values)) if flags else ()


NO_OPERANDS = MemoryOperands()


def memory_operands(code: Builder, inst: Instruction) -> list[MemoryOperands]:
    """At least one set. A copy may have one for its target and another for its source."""
    words, found = list(inst.operands[1 if inst.op == Op.Load else 2 :]), []
    while words:
        flags = words.pop(0)
        if flags & ~_KNOWN:
            cause = f"{opname(inst.op)} has the memory operands {flags & ~_KNOWN:#x}"
            raise Obstacle((), cause, "Compile without them.", inst)
        if len(words) < (flags & sum(_WITH_OPERAND)).bit_count():
            raise code.invalid(inst, "too few memory operands")
        values = (words.pop(0) if flags & flag else 0 for flag in _WITH_OPERAND)
        found.append(MemoryOperands(flags & _PLAIN, *values))
    return found or [NO_OPERANDS]
