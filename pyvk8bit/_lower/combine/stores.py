"""Writes one invocation's neighbouring stores as few words."""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..storage.words import WHOLE, Memory, Words, low_bytes
from ..word import Word, constant
from . import runs
from .addresses import Address, Addresses
from .runs import Group, Run


def merge(code: Builder, addresses: Addresses) -> None:
    if not addresses.stores:
        return
    combiner = WriteCombiner(code, addresses.words)
    groups = [
        group
        for _, group in runs.store_groups(addresses.oracle(), addresses)
        if len(group.stores) > 1 and any(store.piece.size < 4 for store in group.stores)
    ]

    def write(group: Group) -> None:
        for cluster in group.clusters():
            combiner.write(cluster)

    runs.replace(code, groups, write)


class Bytes(NamedTuple):
    offset: int
    size: int
    bits: Word
    """With zeros above them."""


class Packed(NamedTuple):
    mask: int
    bits: Word


def pack(parts: Iterable[Bytes]) -> dict[int, Packed]:
    """By the offset of each word that they touch."""
    words: dict[int, Packed] = {}

    def add(offset: int, mask: int, bits: Word) -> None:
        if offset in words:
            mask, bits = words[offset].mask | mask, words[offset].bits | bits
        words[offset] = Packed(mask, bits)

    for offset, size, bits in parts:
        within = offset % 4
        mask = low_bytes(size) << 8 * within
        add(offset - within, mask & WHOLE, bits << 8 * within)
        if mask > WHOLE:
            add(offset - within + 4, mask >> 32, bits >> 8 * (4 - within))
    return words


class Span(NamedTuple):
    """What is known about a run before the shader runs."""

    length: int
    alignment: int
    """1, 2 or 4: what its position is a multiple of."""

    @staticmethod
    def of(run: Run) -> "Span":
        return Span(run.length, math.gcd(run.first.anchor.alignment, run.first.offset))


class WriteCombiner:
    def __init__(self, code: Builder, words: Words) -> None:
        self._code, self._words = code, words

    def write(self, stores: list[Address]) -> None:
        """For stores from one anchor that are apart, by rising offset."""
        first = stores[0]
        memory, unit = first.piece.memory, first.anchor.alignment
        if unit == 4:
            self._write_words(stores, 0)
            return
        for run in runs.runs_of(stores):
            within = run.first.offset % unit
            if within + run.length <= unit or len(run.stores) == 1:  # It lies within one word.
                self._write_words(run.stores, run.first.offset)
            else:
                span = Span.of(run)
                name = f"store_{span.length}_bytes_aligned_{span.alignment}"
                body = partial(self._write_alone, span)
                self._words.call(name, body, memory, run.first.piece.position, *self.data(run))

    def data(self, run: Run) -> list[int]:
        """Its bytes, in words that start with it."""
        return [word.bits.id for word in self._pack(run.stores, run.first.offset).values()]

    def _pack(self, stores: list[Address], origin: int) -> dict[int, Packed]:
        return pack(
            Bytes(store.offset - origin, store.piece.size, Word(self._code, store.piece.bits))
            for store in stores
        )

    def _write_words(self, stores: list[Address], origin: int) -> None:
        memory = stores[0].piece.memory
        for offset, (mask, bits) in self._pack(stores, origin).items():
            position = stores[0].emit_position(origin + offset)
            if mask == WHOLE:
                self._words.store(memory, position, bits.id)
            else:
                self._words.update(memory, position, self._code.number(mask), bits.id)

    def _write_alone(self, span: Span, memory: Memory, position: int, *data: int) -> None:
        words = [Word(self._code, id) for id in data]
        reach = constant(self._code, span.length)
        self.write_unaligned(span, memory, position, words, reach=reach, leads=self._code.truth)

    def write_unaligned(
        self,
        span: Span,
        memory: Memory,
        position: int,
        data: list[Word],
        *,
        reach: Word,
        leads: int,
    ) -> None:
        """Writes each word whose first byte is in the run, with as much as `reach` has of it.

        `reach` counts the bytes in `data`, which may go on after the run. The bytes before the
        first such word are written only where the boolean `leads` holds.
        """
        code, words, view = self._code, self._words, memory.view
        skipped = (constant(code, 0) - Word(code, view.low_bits(position))) & 3
        most_skipped = 4 - span.alignment
        has_head = skipped.differs(0)
        with flow.when(code, code.both(has_head, leads)):
            words.update(memory, position, _mask_of(reach).id, data[0].id)

        def write_word(number: int) -> None:
            offset = 4 * number
            start, bits = view.advance(position, (skipped + offset).id, 1), data[number]
            if span.length - offset > span.alignment:  # Otherwise nothing can be skipped.
                following = data[number + 1] if number + 1 < len(data) else None
                bits = bits.funnel(following, skipped << 3) if following else bits >> (skipped << 3)
            store = partial(words.store, memory, start, bits.id)
            if offset + most_skipped + 4 <= span.length:
                store()
                return
            left = reach - skipped - offset
            flow.either(
                code,
                left.is_below(4),
                lambda: words.update(memory, start, _mask_of(left).id, bits.id),
                store,
            )

        for number, offset in enumerate(range(0, span.length, 4)):
            rest = span.length - offset
            if most_skipped < rest:
                write_word(number)
            else:
                with flow.when(code, skipped.is_below(rest)):
                    write_word(number)


def _mask_of(count: Word) -> Word:
    """Of that many low bytes: at least one, and four if it is more."""
    code = count.code
    return constant(code, WHOLE) >> ((constant(code, 4) - count.clamp(1, 4)) << 3)
