"""Collects one invocation's neighbouring stores, and writes them as few words."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..word import Word, constant
from .sites import Site, Sites
from .updates import WHOLE, Destination, Updates
from .views import AddressView

Sink = Callable[[int, int, int], None]
"""Takes the ids of a position, a mask and bits."""


class Piece(NamedTuple):
    at: int
    """The constant part of its position."""
    size: int
    bits: int
    """The id of a word that has zeros above them."""


class Stores:
    site: Site
    to: Destination
    """Both are those of the pending pieces."""

    def __init__(self, code: Builder, sites: Sites, updates: Updates) -> None:
        self._code, self._sites, self._updates = code, sites, updates
        self.pending: dict[int, Piece] = {}
        self._bytes: set[int] = set()
        self.has_subgroups = False
        """Whether the current function may use ballot and shuffle."""

    def add(self, site: Site, to: Destination, pieces: list[Piece]) -> None:
        """The caller flushes before anything else may touch that memory."""
        covered = {piece.at + byte for piece in pieces for byte in range(piece.size)}
        if self.pending and ((site.key, to) != (self.site.key, self.to) or covered & self._bytes):
            self.flush()
        if not self.pending or site.alignment > self.site.alignment:
            self.site, self.to = site, to
        self.pending.update((piece.at, piece) for piece in pieces)
        self._bytes |= covered
        if to.view.is_ordered or to.operands.is_ordered:
            self.flush()

    def flush(self, sink: Sink | None = None) -> None:
        """The words go to `sink` if there is one, and otherwise to memory."""
        runs: list[list[Piece]] = []
        for piece in sorted(self.pending.values()):
            if runs and piece.at - runs[-1][-1].at - runs[-1][-1].size < 3:
                runs[-1].append(piece)
            else:
                runs.append([piece])
        self.pending.clear()
        self._bytes.clear()
        for run in runs:
            position = self._sites.position
            if not sink and self._suits_subgroups(run):
                self._updates.update_with_neighbours(
                    self.to, run[0].size, position(self.site, run[0].at), run[0].bits
                )
                continue
            for at, mask, bits in self._words(run):
                if sink:
                    sink(position(self.site, at), mask.id, bits.id)
                elif mask.id == self._code.number(WHOLE):
                    self._updates.store(self.to, position(self.site, at), bits.id)
                else:
                    self._updates.update(self.to, position(self.site, at), mask.id, bits.id)

    def _suits_subgroups(self, run: list[Piece]) -> bool:
        """Whether it is one number, to whose neighbours the next invocations may well write."""
        view, size = self.to.view, run[0].size
        is_plain = not (
            view.is_ordered or self.to.operands.is_ordered or isinstance(view, AddressView)
        )
        is_dense = len(run) == 1 and size == self.site.alignment < 4
        return (
            self.has_subgroups
            and is_plain
            and is_dense
            and self.to.descriptor.is_one_buffer(self._code)
            and size in self.site.variable.terms.values()
        )

    def _words(self, run: list[Piece]) -> Iterator[tuple[int, Word, Word]]:
        """For each word that the run may touch: a byte in it, the mask and the bits."""
        code, alignment = self._code, self.site.alignment
        origin = run[0].at - run[0].at % alignment
        masks, words = self._packed(run, origin)
        if alignment == 4:
            yield from ((origin + 4 * k, constant(code, masks[k]), words[k]) for k in masks)
            return
        # The run starts somewhere within a word, so each of its words spills into the next.
        up = Word(code, self._sites.shift(self.site, origin))
        spilling = {k + 1 for k in masks if masks[k] >> 8 * alignment}
        down = constant(code, 31) - up if spilling else up

        def shifted(own: Word | None, previous: Word | None) -> Word:
            parts = [own << up] if own else []
            parts += [previous >> 1 >> down] if previous else []  # A shift by 32 is not defined.
            return parts[0] | parts[1] if parts[1:] else parts[0]

        for k in sorted(masks.keys() | spilling):
            has_own, has_spill = k in masks, k in spilling
            bits = shifted(words.get(k), words[k - 1] if has_spill else None)
            if has_own and has_spill and masks[k] == masks[k - 1] == WHOLE:
                yield origin + 4 * k, constant(code, WHOLE), bits
            else:
                own = constant(code, masks[k]) if has_own else None
                yield (
                    origin + 4 * k,
                    shifted(own, constant(code, masks[k - 1]) if has_spill else None),
                    bits,
                )

    def _packed(self, run: list[Piece], origin: int) -> tuple[dict[int, int], dict[int, Word]]:
        """The masks and the bits of the words that start at `origin`, by their number."""
        masks: dict[int, int] = {}
        words: dict[int, Word] = {}
        for at, size, id in run:
            k, byte = divmod(at - origin, 4)
            mask, bits = (1 << 8 * size) - 1 << 8 * byte, Word(self._code, id)
            parts = [(k, mask & WHOLE, bits << 8 * byte)]
            if mask > WHOLE:
                parts.append((k + 1, mask >> 32, bits >> 32 - 8 * byte))
            for k, mask, bits in parts:
                masks[k] = masks.get(k, 0) | mask
                words[k] = words[k] | bits if k in words else bits
        return masks, words
