"""Instructions, blocks and functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain, compress, repeat
from typing import NamedTuple

from .._tables.spirv import INSTRUCTIONS, Op

ACCESS_CHAINS = frozenset(
    {Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain}
)
STRIDING_CHAINS = frozenset({Op.PtrAccessChain, Op.InBoundsPtrAccessChain})
"""Their first index steps over whole objects."""
EXTENDED = frozenset({Op.ExtInst, Op.ExtInstWithForwardRefsKHR})


def opname(op: int) -> str:
    return INSTRUCTIONS[op][0] if op in INSTRUCTIONS else f"opcode {op}"


def ops_of_class(*classes: str) -> frozenset[int]:
    """By the grammar's names for its classes."""
    return frozenset(op for op, row in INSTRUCTIONS.items() if row[1] in classes)


@cache
def names_of(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if type(number) is int}


def roles(op: int, count: int) -> str | None:
    """For each word after the first: T result type, R result, I other id, or a dot.

    None if the instruction cannot have that many.
    """
    _, _, required, optional, repeated = INSTRUCTIONS.get(op, ("", "", "", "", "."))
    found = (required + optional + repeated * count)[:count]
    return found if len(required) <= count <= len(found) else None


@lru_cache(4096)
def _id_mask(op: int, count: int) -> tuple[bool, ...]:
    _, _, required, optional, repeated = INSTRUCTIONS.get(op, ("", "", "", "", "."))
    return tuple(role == "I" for role in (required.lstrip("TR") + optional + repeated * count))


class Instruction(NamedTuple):
    """Immutable, so that a module and its edited copies can share it."""

    op: int
    type: int
    """The id of the result's type, or 0."""
    id: int
    """The result, or 0."""
    operands: tuple[int, ...]

    @property
    def pointer(self) -> int:
        """Of a load, a store, an atomic or an access chain, or the target of a copy."""
        return self.operands[0]

    @property
    def stored(self) -> int:
        """The value of an OpStore."""
        return self.operands[1]

    @property
    def callee(self) -> int:
        return self.operands[0]

    @property
    def arguments(self) -> tuple[int, ...]:
        return self.operands[1:]

    def _are_ids(self) -> tuple[bool, ...]:
        if self.op == Op.SpecConstantOp:  # Its first operand is the opcode that the rest are for.
            return (False, *_id_mask(self.operands[0], len(self.operands)))
        return _id_mask(self.op, len(self.operands))

    def ids(self) -> Iterator[int]:
        """The operands that are ids rather than literals."""
        return compress(self.operands, self._are_ids())

    def mapped(self, change: Callable[[int], int]) -> tuple[int, ...]:
        """The operands, with each id changed."""
        pairs = zip(self.operands, chain(self._are_ids(), repeat(False)), strict=False)
        return tuple(change(word) if is_id else word for word, is_id in pairs)

    def renamed(self, names: Mapping[int, int]) -> Instruction:
        operands = self.mapped(lambda id: names.get(id, id))
        return Instruction(self.op, names.get(self.type, self.type), self.id, operands)


@dataclass(slots=True)
class Block:
    label: int
    instructions: list[Instruction] = field(default_factory=list)
    """The last one is the terminator."""

    @property
    def loop_merge(self) -> Instruction | None:
        """Only a loop's header has one."""
        last = self.instructions[-2:-1]
        return last[0] if last and last[0].op == Op.LoopMerge else None

    def successors(self, width_of: Callable[[int], int]) -> tuple[int, ...]:
        """`width_of` gives a value's bits, which decide how long a switch's literals are."""
        op, _, _, operands = self.instructions[-1]
        if op == Op.Switch:
            return operands[1 :: 3 if width_of(operands[0]) == 64 else 2]
        if op == Op.BranchConditional:
            return operands[1:3]
        return operands if op == Op.Branch else ()


@dataclass(slots=True)
class Function:
    head: Instruction
    """The OpFunction."""
    parameters: list[Instruction] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    epilogue: list[Instruction] = field(default_factory=list)
    """Non-semantic instructions between this function and the next."""

    def __iter__(self) -> Iterator[Instruction]:
        """Its instructions, without the labels and the end."""
        bodies = [block.instructions for block in self.blocks]
        return chain((self.head,), self.parameters, *bodies, self.epilogue)

    def copy(self) -> Function:
        blocks = [Block(block.label, block.instructions.copy()) for block in self.blocks]
        return Function(self.head, self.parameters.copy(), blocks, self.epilogue.copy())
