"""Works out which pieces lie a known distance apart, and where in a word they start."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.ir import Block, Instruction
from ..alias import Oracle, Regions
from ..storage.paths import AccessPath
from ..storage.pieces import Piece, Pieces
from ..storage.views import AddressView
from .indices import ZERO, Indices


class Anchor(NamedTuple):
    """A position that is only known when the shader runs."""

    key: Hashable
    """Equal for equal positions."""
    alignment: int
    """1, 2 or 4: what the position is known to be a multiple of."""
    strides: frozenset[int]
    """By how many bytes it moves with each value that it depends on."""


class Address(NamedTuple):
    """A piece, at a constant offset from an anchor."""

    inst: Instruction
    piece: Piece
    anchor: Anchor
    offset: int
    regions: Regions

    @property
    def end(self) -> int:
        return self.offset + self.piece.size

    def emit_position(self, offset: int) -> int:
        """Of another offset from the same anchor."""
        return self.piece.memory.view.plus(self.piece.position, offset - self.offset)


class Addresses:
    """Of the pieces that may be combined: all but the volatile and the coherent ones."""

    def __init__(self, code: Builder, pieces: Pieces) -> None:
        self._code, self.words = code, pieces.words
        self._oracle = Oracle(code)
        self._blocks = [
            block
            for function in code.module.functions.values()
            for block in function.blocks
            if block.label in pieces.blocks
        ]
        self._indices = Indices(code, self._oracle, self._blocks)
        self._anchors: dict[Hashable, tuple[Anchor, int]] = {}
        self.loads, self.stores = dict(self._of(pieces.loads)), dict(self._of(pieces.stores))

    def oracle(self) -> Oracle:
        """For the module as it is now."""
        if not self._oracle.is_current():
            self._oracle = Oracle(self._code)
        return self._oracle

    def blocks_with(self, addresses: dict[Instruction, Address]) -> list[Block]:
        present = frozenset(addresses)
        return [block for block in self._blocks if not present.isdisjoint(block.instructions)]

    def _of(self, pieces: dict[Instruction, Piece]) -> Iterator[tuple[Instruction, Address]]:
        for inst, piece in pieces.items():
            if not piece.memory.is_ordered:
                anchor, constant = self._anchor(piece)
                offset = constant + piece.path.constant + piece.offset
                regions = self._oracle.regions_of(piece.memory.view.holders[0])
                yield inst, Address(inst, piece, anchor, offset, regions)

    def _anchor(self, piece: Piece) -> tuple[Anchor, int]:
        """Also gives the constant that the path's indices add to it."""
        path = piece.path
        if isinstance(path.view, AddressView):  # Its indices do not wrap at 32 bits.
            alignment = math.gcd(piece.size, path.constant + piece.offset)
            return Anchor((path.base, path.steps), alignment, frozenset()), 0
        key = path.base, path.base_alignment, path.steps
        if key not in self._anchors:
            self._anchors[key] = self._anchor_of_indices(path)
        return self._anchors[key]

    def _anchor_of_indices(self, path: AccessPath) -> tuple[Anchor, int]:
        total, scaled = ZERO, []
        for step in path.steps:
            if step.stride.scale:
                scaled.append(step)
            else:
                total = total.plus(self._indices.expression(step.id), step.stride.fixed)
        alignment = math.gcd(
            path.base_alignment, self._indices.factor(total), *(s.stride.fixed for s in scaled)
        )
        strides = set(total.terms.values())
        if path.base:
            strides.add(path.base_alignment)
        key = path.base, frozenset(total.terms.items()), *scaled
        return Anchor(key, alignment, frozenset(strides)), total.constant
