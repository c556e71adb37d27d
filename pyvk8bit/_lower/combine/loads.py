"""Reads each word once for all the loads of a block that nothing can have changed it between."""

from collections.abc import Iterator
from functools import cached_property

from ..._spirv.builder import Builder
from ..._spirv.ir import Block, Instruction
from ..._tables.spirv import Op
from ..alias import Oracle, Regions
from ..storage.words import Memory, Words
from ..word import Word
from .addresses import Address, Addresses, Anchor


def share(code: Builder, addresses: Addresses) -> None:
    oracle, windows = addresses.oracle(), dict[Instruction, _Window]()
    for block in addresses.blocks_with(addresses.loads):
        for group in _groups(oracle, addresses, block):
            for run in _runs(group):
                if len(run) > 1 or run[0].anchor.alignment > run[0].piece.size:
                    window = _Window(code, addresses.words, run)
                    windows.update((load.inst, window) for load in run)
    code.rewrite(lambda inst: windows[inst].extract(addresses.loads[inst]), windows)


def _groups(oracle: Oracle, addresses: Addresses, block: Block) -> Iterator[list[Address]]:
    """Loads from one anchor that would give the same if they all stood where the first does."""
    growing: dict[Regions, dict[tuple[Memory, Anchor], list[Address]]] = {}
    for inst in block.instructions:
        if load := addresses.loads.get(inst):
            groups = growing.setdefault(load.regions, {})
            groups.setdefault((load.piece.memory, load.anchor), []).append(load)
        elif growing:
            effects = oracle.effects(inst)
            for regions in [regions for regions in growing if effects.may_change(regions)]:
                yield from growing.pop(regions).values()
    for groups in growing.values():
        yield from groups.values()


def _runs(group: list[Address]) -> list[list[Address]]:
    """No whole word fits in a gap of a run, so it reads no word that the original did not."""
    runs: list[list[Address]] = []
    end = 0
    for load in sorted(group, key=lambda load: load.offset):
        if not runs or load.offset - end >= 4:
            runs.append([])
            end = load.end
        runs[-1].append(load)
        end = max(end, load.end)
    return runs


class _Window:
    """A run's bytes as words that start with it. Each is emitted where it is first needed."""

    _first: Address
    """The load that comes first in the block, whose position all the others can use."""

    def __init__(self, code: Builder, words: Words, run: list[Address]) -> None:
        self._code, self._words, self._memory = code, words, run[0].piece.memory
        self._alignment = run[0].anchor.alignment
        self._start = run[0].offset - run[0].offset % self._alignment
        self._end = max(load.end for load in run)
        self._spilling = {
            self._word_of(load) for load in run if load.end - self._word_of(load) > self._alignment
        }
        """The words whose wanted bytes may come from two words of memory."""
        self._loaded: dict[int, Word] = {}
        self._aligned: dict[int, Word] = {}

    def extract(self, load: Address) -> None:
        """Gives the load's id to a word that starts with its bytes."""
        if not self._loaded:
            self._first = load
        code, offset = self._code, self._word_of(load)
        shift = code.number(8 * (load.offset - offset))
        code.emit(Op.ShiftRightLogical, code.uint, self._word(offset).id, shift, id=load.inst.id)

    def _word_of(self, load: Address) -> int:
        return load.offset - (load.offset - self._start) % 4

    def _word(self, offset: int) -> Word:
        if offset not in self._aligned:
            word = self._word_around(offset)
            if offset in self._spilling:
                following = self._word_around(min(offset + 4, self._end - 1))
                word = word.funnel(following, self._shift)
            elif self._alignment < 4:
                word >>= self._shift
            self._aligned[offset] = word
        return self._aligned[offset]

    def _word_around(self, offset: int) -> Word:
        if offset not in self._loaded:
            self._loaded[offset] = self._words.load(self._memory, self._first.emit_position(offset))
        return self._loaded[offset]

    @cached_property
    def _shift(self) -> Word:
        return self._words.shift(self._memory, self._first.emit_position(self._start))
