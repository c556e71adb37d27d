"""Lets an invocation store a whole word for itself and the next ones in its subgroup.

One invocation then writes another's bytes, and no barrier orders that write with what the other
does. A control barrier would, but lavapipe 26 mishandles one in divergent flow, and nothing says
that invocations reconverge to reach it. So a store is merged only where nothing can notice:

- No access that may touch its memory can follow it in the invocation, itself included.
- No write to that memory can come before it, and no barrier or atomic that orders that memory.
- A read may come before it. SPIR-V says of every subgroup operation that no invocation executes it
  until all that take part have executed what comes before, and the store waits for a shuffle.
  That orders execution only. It is no happens-before of the memory model, but a read that has been
  executed has its value.
- A workgroup barrier may come before it, since the invocation that stores has passed it too.
- Stores that stand together count as one. If they turn out to overlap, the invocation makes them
  itself, in their order.

Who takes part is read from a ballot, so any subgroup size and any divergence will do. It relies on
the ballots and the shuffles of one block having the same active invocations.
"""

import math
from functools import cached_property, partial
from itertools import combinations

from ..._spirv.builder import Builder
from ..._spirv.module import Module
from ..._tables.spirv import BuiltIn, Capability, ExecutionModel, Glsl, Op, Scope
from .. import built_ins, capabilities
from ..storage.views import BlockView
from ..storage.words import Memory
from ..word import Word
from . import runs
from .addresses import Addresses
from .order import Order
from .runs import Group, Run
from .stores import Bytes, Span, WriteCombiner, pack

MAX_RUNS = 8  # In one group. Each pair is checked for overlap.
_LANE = BuiltIn.SubgroupLocalInvocationId


def merge(code: Builder, addresses: Addresses) -> None:
    module = code.module
    has_one_lane_id = len(built_ins.variables(module, _LANE, ExecutionModel.GLCompute)) <= 1
    if not addresses.stores or module.version < (1, 3) or not has_one_lane_id:
        return
    oracle, stages = addresses.oracle(), module.stages()
    function_of = {block.label: id for id, f in module.functions.items() for block in f.blocks}
    candidates = [
        (block.label, group)
        for block, group in runs.store_groups(oracle, addresses)
        if stages.get(function_of[block.label]) == {ExecutionModel.GLCompute}
        and _suits(code, group)
    ]
    if not candidates:
        return
    order = Order(code, oracle, _with_callers(module, {function_of[at] for at, _ in candidates}))
    unnoticed = [
        group
        for label, group in candidates
        if order.is_only_write_and_last_access(
            (label, group.stores[0].inst), (label, group.stores[-1].inst), group.stores[0].regions
        )
    ]
    runs.replace(code, unnoticed, _Merger(code, addresses).write)


def _suits(code: Builder, group: Group) -> bool:
    memory, found = group.memory, _runs(group)
    return (
        isinstance(memory.view, BlockView)
        and memory.view.is_buffer
        and memory.descriptor.is_one_buffer(code)
        and len(found) <= MAX_RUNS
        and any(map(_may_share_words, found))
    )


def _runs(group: Group) -> list[Run]:
    return [run for cluster in group.clusters() for run in runs.runs_of(cluster)]


def _may_share_words(run: Run) -> bool:
    """Whether it has part of a word, and the next invocation's may well start where it ends."""
    length, alignment = Span.of(run)
    is_whole_words = alignment == 4 and length % 4 == 0
    strides = run.first.anchor.strides
    return not is_whole_words and any(stride > 0 and length % stride == 0 for stride in strides)


def _with_callers(module: Module, functions: set[int]) -> set[int]:
    callers, found = module.callers(), list(functions)
    for function in found:
        new = [caller for caller in callers.get(function, ()) if caller not in functions]
        functions.update(new)
        found += new
    return functions


class _Merger:
    def __init__(self, code: Builder, addresses: Addresses) -> None:
        self._code, self._words = code, addresses.words
        self._combiner = WriteCombiner(code, addresses.words)

    @cached_property
    def _lane(self) -> built_ins.Input:
        return built_ins.Input(self._code, _LANE, self._code.uint, ExecutionModel.GLCompute)

    def write(self, group: Group) -> None:
        found = _runs(group)
        is_willing = self._are_apart(found)
        for run in found:
            if _may_share_words(run):
                span = Span.of(run)
                name = f"store_{span.length}_bytes_aligned_{span.alignment}_with_neighbours"
                arguments = is_willing, run.first.piece.position, *self._combiner.data(run)
                self._words.call(
                    name, partial(self._with_neighbours, span), group.memory, *arguments
                )
            else:
                self._combiner.write(run.stores)

    def _are_apart(self, found: list[Run]) -> int:
        code = self._code
        apart = code.truth
        for one, other in combinations(found, 2):
            last = Word(code, one.first.piece.position) + (one.length - 1)
            overlap = (last - Word(code, other.first.piece.position)).is_below(
                one.length + other.length - 1
            )
            apart = code.both(apart, code.emit(Op.LogicalNot, code.boolean, overlap))
        return apart

    def _with_neighbours(
        self, span: Span, memory: Memory, is_willing: int, position: int, *data: int
    ) -> None:
        """Runs that follow each other form a chain, and each word goes to its first owner there."""
        code, length = self._code, span.length
        for capability in (Capability.GroupNonUniformBallot, Capability.GroupNonUniformShuffle):
            capabilities.add(code, capability)
        lane = Word(code, self._lane.load())

        # A lane that is not active gives any value, but has no bit in a ballot. A ballot's word
        # has no bit for the lane before its first, so a chain ends at every 32 lanes.
        adjoins = (self._shuffle(position, lane - 1) + length).equals(Word(code, position))
        willing = self._ballot(is_willing, lane)
        following = self._ballot(adjoins, lane) & willing
        linked = following & (willing << 1)  # The lane before is willing too.
        links = linked >> (lane & 31)  # This lane's bit first.
        leads = (links & 1).equals(0)

        needed = math.ceil((4 - math.gcd(span.alignment, length)) / length)
        parts = [Bytes(4 * number, 4, Word(code, id)) for number, id in enumerate(data)]
        for distance in range(1, needed + 1):
            bits = self._shuffle(data[0], lane + distance)
            parts.append(Bytes(distance * length, min(length, 3), bits))
        words = [word.bits for word in pack(parts).values()]

        followers = (links >> 1) & 1 if needed == 1 else self._trailing_ones(links >> 1)
        reach = (followers + 1) * length
        self._combiner.write_unaligned(span, memory, position, words, reach=reach, leads=leads)

    def _shuffle(self, value: int, lane: Word) -> Word:
        code, scope = self._code, self._code.number(Scope.Subgroup)
        return Word(code, code.emit(Op.GroupNonUniformShuffle, code.uint, scope, value, lane.id))

    def _ballot(self, condition: int, lane: Word) -> Word:
        """The word of it that has this lane's bit."""
        code, scope = self._code, self._code.number(Scope.Subgroup)
        ballot = code.emit(Op.GroupNonUniformBallot, code.vector(code.uint, 4), scope, condition)
        return Word(code, code.emit(Op.VectorExtractDynamic, code.uint, ballot, (lane >> 5).id))

    def _trailing_ones(self, bits: Word) -> Word:
        code = self._code
        return Word(code, code.emit(Op.ExtInst, code.uint, code.glsl, Glsl.FindILsb, (~bits).id))
