"""Lets a loop that fills an array collect each word in a variable, and store it once."""

from dataclasses import dataclass, field

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._spirv.ir import Block, Function, Instruction
from ..._spirv.layout import scalar_size
from ..._tables.spirv import Op
from ..memory_operands import memory_operands
from ..word import Word
from .effects import Effects, domain
from .places import Places
from .sites import Site, Sites
from .updates import Destination, Updates
from .views import AddressView

MAX_STREAMS = 4  # In one loop. Each store must look at all of them.
_NEAR = 8  # Stores that are fewer bytes apart than this share a stream.


@dataclass
class Stream:
    site: Site
    siblings: list["Stream"]
    """The streams of its loop, itself included."""
    stores: list[Instruction] = field(default_factory=list)
    size: int = 0
    """How many bytes each round writes."""
    variable: int = 0
    """It holds a word's index, the mask of the bytes that wait, and their bits."""


class Streams:
    """Those of one function."""

    def __init__(
        self, code: Builder, places: Places, sites: Sites, effects: Effects, updates: Updates
    ) -> None:
        self._code, self._places, self._sites = code, places, sites
        self._effects, self._updates = effects, updates
        self.by_store: dict[int, Stream] = {}
        """By the identity of the instruction."""
        self.by_exit: dict[int, list[Stream]] = {}
        """By the label of the loop's merge block."""

    def find(self, function: Function) -> None:
        code = self._code
        for blocks, merge in flow.innermost_loops(code, function):
            streams = self._of_loop(blocks)
            for stream in streams:
                stream.variable = code.new_local(code.vector(code.uint, 3))
                self.by_store.update((id(each), stream) for each in stream.stores)
            self.by_exit[merge] = streams

    def declare(self, function: Function) -> None:
        code = self._code
        for stream in (stream for streams in self.by_exit.values() for stream in streams):
            code.add_local(function, stream.variable, code.number(0, code.vector(code.uint, 3)))

    def _of_loop(self, blocks: list[Block]) -> list[Stream]:
        """None unless the stores are all that touches that kind of memory, and all are dense."""
        body, places = [each for block in blocks for each in block.instructions], self._places.of
        stores = [each for each in body if each.op == Op.Store and each.operands[0] in places]
        if not stores:
            return []
        first, streams = places[stores[0].operands[0]], list[Stream]()
        view = first.view
        touching = [each for each in body if self._effects.of(each) & domain(view.storage)]
        if (
            view.is_ordered
            or isinstance(view, AddressView)
            or not first.descriptor.is_one_buffer(self._code)
            or len(touching) > len(stores)
        ):
            return []
        for each in stores:
            place, (operands, *_) = places[each.operands[0]], memory_operands(self._code, each)
            if (place.view, place.descriptor) != (view, first.descriptor) or operands.is_ordered:
                return []
            site = self._sites.site(place, operands)
            near = (
                s
                for s in streams
                if s.site.key == site.key and abs(s.site.constant - site.constant) < _NEAR
            )
            if not (stream := next(near, None)):
                streams.append(stream := Stream(site, streams))
            stream.stores.append(each)
            stream.size += scalar_size(place.placed.type.scalar) * place.placed.type.count
            if len(streams) > MAX_STREAMS:
                return []
        defined = {each.id for each in body}
        is_dense = all(
            0 < abs(self._sites.indices.step(s.site.variable, defined)) <= s.size for s in streams
        )
        is_whole = all(
            s.site.alignment == 4 and s.site.constant % 4 == s.size % 4 == 0 for s in streams
        )
        return streams if is_dense and not is_whole else []

    def _state(self, stream: Stream) -> list[Word]:
        code = self._code
        return [
            Word(code, id)
            for id in code.lanes(code.emit(Op.Load, code.vector(code.uint, 3), stream.variable))
        ]

    def _keep(self, stream: Stream, *state: Word) -> None:
        self._code.do(Op.Store, stream.variable, self._code.gather([word.id for word in state]))

    def add(
        self, stream: Stream, to: Destination, position: int, mask_id: int, bits_id: int
    ) -> None:
        code = self._code
        index, mask, bits = Word(code, position) >> 2, Word(code, mask_id), Word(code, bits_id)
        for other in (each for each in stream.siblings if each is not stream):
            # What waits there for the same bytes is older, and must not land later.
            waiting, its_mask, its_bits = self._state(other)
            self._keep(
                other, waiting, its_mask.unless(waiting.equals(index), its_mask & ~mask), its_bits
            )
        waiting, old_mask, old_bits = self._state(stream)
        same = waiting.equals(index)
        self._updates.update(to, (waiting << 2).id, old_mask.unless(same, 0).id, old_bits.id)
        self._keep(
            stream, index, mask.unless(same, old_mask | mask), old_bits & ~mask | bits & mask
        )

    def finish(self, stream: Stream, to: Destination) -> None:
        waiting, mask, bits = self._state(stream)
        self._updates.update(to, (waiting << 2).id, mask.id, bits.id)
        self._code.do(
            Op.Store, stream.variable, self._code.number(0, self._code.vector(self._code.uint, 3))
        )
