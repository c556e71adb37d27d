"""Reads bytes out of words. Within a block, each word is read once while nothing may change it."""

from ..._spirv.builder import Builder
from ..._tables.spirv import Op
from ..memory_operands import MemoryOperands
from .sites import Site, Sites


class Loads:
    def __init__(self, code: Builder, sites: Sites) -> None:
        self._code, self._sites = code, sites
        self._lasting: dict[tuple[object, ...], int] = {}
        self.passing: dict[tuple[object, ...], int] = {}
        """What was read from memory that can be written."""

    def start_block(self) -> None:
        self._lasting.clear()
        self.passing.clear()

    def read(
        self, site: Site, operands: MemoryOperands, pieces: list[tuple[int, int]]
    ) -> list[int]:
        view = site.place.view
        shared = self._lasting if view.read_only and not view.qualifiers else self.passing
        self._units = {} if view.is_ordered or operands.is_ordered else shared
        self._operands = (
            operands.encoded(Op.Load, view.stated_alignment)
            if any(operands) or view.stated_alignment
            else ()
        )
        return [self._chosen(site, site.constant + offset, size, 0) for offset, size in pieces]

    def _chosen(self, site: Site, at: int, size: int, depth: int) -> int:
        if depth == len(site.place.choices):
            return self._bits(site, at, size)
        code, ((index, stride), count) = self._code, site.place.choices[depth]
        index = site.place.view.index_as_word(index)
        chosen = self._chosen(site, at, size, depth + 1)
        for lane in range(1, count):
            other = self._chosen(site, at + lane * stride.fixed, size, depth + 1)
            hit = code.emit(Op.IEqual, code.boolean, index, code.number(lane))
            chosen = code.emit(Op.Select, code.uint, hit, other, chosen)
        return chosen

    def _bits(self, site: Site, at: int, size: int) -> int:
        """A word that starts with those bytes."""
        code, start = self._code, at - at % site.alignment
        low = code.compute(Op.ShiftRightLogical, self._unit(site, start), 8 * (at - start))
        if (got := start + site.alignment - at) >= size:
            return low
        high = code.compute(Op.ShiftLeftLogical, self._bits(site, at + got, size - got), 8 * got)
        return code.emit(
            Op.BitwiseOr, code.uint, code.compute(Op.BitwiseAnd, low, (1 << 8 * got) - 1), high
        )

    def _unit(self, site: Site, start: int) -> int:
        """An aligned run of `site.alignment` bytes lies within one word."""
        key = site.key, site.alignment, start
        if (word := self._units.get(key)) is None:
            code, place = self._code, site.place
            pointer = place.view.pointer(self._sites.position(site, start), place.descriptor)
            word = code.emit(Op.Load, code.uint, pointer, *self._operands)
            if site.alignment < 4:
                word = code.emit(
                    Op.ShiftRightLogical, code.uint, word, self._sites.shift(site, start)
                )
            self._units[key] = word
        return word
