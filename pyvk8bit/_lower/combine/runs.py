"""Finds the stores of a block that can wait for each other, and the runs of bytes in them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.ir import Block, Instruction
from ..alias import Oracle, Regions
from ..storage.words import Memory
from .addresses import Address, Addresses

MAX_RUN = 64  # Bytes. A run's words are the parameters of one function.


class Run(NamedTuple):
    """Stores from one anchor, by rising offset. They never overlap."""

    stores: list[Address]

    @property
    def first(self) -> Address:
        return self.stores[0]

    @property
    def length(self) -> int:
        return self.stores[-1].end - self.first.offset


class Group(NamedTuple):
    """Stores to one buffer that give the same if they all stand where the last does."""

    stores: list[Address]
    """In the order of their block."""

    @property
    def memory(self) -> Memory:
        return self.stores[0].piece.memory

    def clusters(self) -> list[list[Address]]:
        """In order. Within each, the stores are known to be apart, and are sorted by offset."""
        clusters: list[list[Address]] = []
        written: set[int] = set()
        for store in self.stores:
            covered = range(store.offset, store.end)
            is_comparable = clusters and clusters[-1][0].anchor == store.anchor
            if not is_comparable or not written.isdisjoint(covered):
                clusters.append([])
                written.clear()
            clusters[-1].append(store)
            written.update(covered)
        return [sorted(cluster, key=lambda store: store.offset) for cluster in clusters]


def runs_of(cluster: list[Address]) -> list[Run]:
    """Those that have no gap."""
    runs: list[Run] = []
    for store in cluster:
        if not runs or runs[-1].stores[-1].end != store.offset or runs[-1].length >= MAX_RUN:
            runs.append(Run([]))
        runs[-1].stores.append(store)
    return runs


def store_groups(oracle: Oracle, addresses: Addresses) -> Iterator[tuple[Block, Group]]:
    for block in addresses.blocks_with(addresses.stores):
        growing: dict[Regions, Group] = {}
        for inst, effects in oracle.effects_in(block):
            store = addresses.stores.get(inst)
            for regions, group in list(growing.items()):
                joins = store and store.piece.memory == group.memory
                if effects.may_touch(regions) and not joins:
                    yield block, growing.pop(regions)
            if store:
                growing.setdefault(store.regions, Group([])).stores.append(store)
        yield from ((block, group) for group in growing.values())


def replace(code: Builder, groups: list[Group], emit: Callable[[Group], None]) -> None:
    """Takes out the stores of each group, and emits something else where its last one stood."""
    by_last = {group.stores[-1].inst: group for group in groups}

    def handle(inst: Instruction) -> None:
        if inst in by_last:
            emit(by_last[inst])

    code.rewrite(handle, (store.inst for group in groups for store in group.stores))
