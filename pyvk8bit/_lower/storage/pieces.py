"""Loads and stores a piece: a number, or a part of one, that is sure to lie within one word."""

from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction
from .paths import AccessPath
from .words import Memory, Words, low_bytes


class Piece(NamedTuple):
    memory: Memory
    path: AccessPath
    offset: int
    """From where the path leads."""
    size: int
    position: int
    bits: int
    """The id of a word that starts with it. One that is stored has zeros above it."""


class Pieces:
    """It lists what it emitted, for the passes that combine."""

    def __init__(self, code: Builder) -> None:
        self._code = code
        self.words = Words(code)
        self.first_id = code.bound
        """Ids from this one on are used only in the block that defines them."""
        self.blocks: set[int] = set()
        """The labels of those that have a piece."""
        self.loads: dict[Instruction, Piece] = {}
        """By the instruction that gives its bits."""
        self.stores: dict[Instruction, Piece] = {}
        """By the store, or by the call that stands for it."""

    def load(self, memory: Memory, path: AccessPath, start: int, offset: int, size: int) -> int:
        """`start` is the position that the path leads to, without its constant."""
        position = memory.view.plus(start, path.constant + offset)
        word = self.words.load(memory, position)
        if size < 4:
            word >>= self.words.shift(memory, position)
        self._record(self.loads, Piece(memory, path, offset, size, position, word.id))
        return word.id

    def store(
        self, memory: Memory, path: AccessPath, start: int, offset: int, size: int, bits: int
    ) -> None:
        position = memory.view.plus(start, path.constant + offset)
        if size == 4:
            self.words.store(memory, position, bits)
        else:
            self.words.update(memory, position, self._code.number(low_bytes(size)), bits)
        self._record(self.stores, Piece(memory, path, offset, size, position, bits))

    def _record(self, pieces: dict[Instruction, Piece], piece: Piece) -> None:
        block = self._code.block
        pieces[block.instructions[-1]] = piece
        self.blocks.add(block.label)
