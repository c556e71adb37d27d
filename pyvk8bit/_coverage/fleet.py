"""Judges requirements against many GPUs at once. A set of GPUs is an int, with a bit for each."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from .._lower.target import Target
from .._vulkan.facts import Facts, LimitState
from .._vulkan.info import GpuInfo, facts_of
from .._vulkan.limits import Demand
from .._vulkan.requirements import Need, Requirements, Verdict, verdict_on

Key = TypeVar("Key", bound=Hashable)
Groups = dict[Verdict, int]
"""For each verdict, the GPUs that get it."""


def members(gpus: int) -> Iterator[int]:
    """Their indices."""
    return (at for at, bit in enumerate(reversed(f"{gpus:b}")) if bit == "1")


def first(gpus: int) -> int:
    return (gpus & -gpus).bit_length() - 1


class Fleet:
    def __init__(self, infos: Sequence[GpuInfo]) -> None:
        self.infos = infos
        self.all = (1 << len(infos)) - 1
        self._distinct: dict[Facts, list[int]] = {}
        for at, info in enumerate(infos):
            self._distinct.setdefault(facts_of(info), []).append(at)
        self._limits: dict[str, dict[LimitState, int]] = {}
        self._conditions: dict[Need | Demand, Groups] = {}
        self._groups: dict[Requirements, Groups] = {}

    def partition(self, key: Callable[[GpuInfo], Key]) -> dict[Key, int]:
        """`key` must depend on nothing but what the GPU offers."""
        bitmaps: dict[Key, bytearray] = {}
        for indices in self._distinct.values():
            found = key(self.infos[indices[0]])
            if found not in bitmaps:
                bitmaps[found] = bytearray(len(self.infos) // 8 + 1)
            for at in indices:
                bitmaps[found][at >> 3] |= 1 << (at & 7)
        return {found: int.from_bytes(bitmap, "little") for found, bitmap in bitmaps.items()}

    @cached_property
    def targets(self) -> dict[Target, int]:
        return self.partition(Target.class_of)

    def judge(self, required: Requirements) -> Groups:
        if required not in self._groups:
            groups = {Verdict(): self.all} if self.all else {}
            conditions: list[Need | Demand] = [*required.needs, *required.demands]
            for condition in conditions:
                outcomes = self._outcomes(condition)
                if len(outcomes) != 1 or not next(iter(outcomes)).met:
                    pairs = (
                        (v, w, ours & theirs)
                        for v, ours in groups.items()
                        for w, theirs in outcomes.items()
                    )
                    groups = _joined((v if w.met else v | w, gpus) for v, w, gpus in pairs if gpus)
            self._groups[required] = groups
        return self._groups[required]

    def _outcomes(self, condition: Need | Demand) -> Groups:
        if condition not in self._conditions:
            if isinstance(condition, Demand):
                name = condition.limit
                if name not in self._limits:
                    self._limits[name] = self.partition(
                        lambda info: facts_of(info).limit_state(name)
                    )
                found = _joined(
                    (state.judge(condition), gpus) for state, gpus in self._limits[name].items()
                )
            else:
                answers = self.partition(lambda info: facts_of(info).meets(condition))
                found = {verdict_on({condition: answer}): gpus for answer, gpus in answers.items()}
            self._conditions[condition] = found
        return self._conditions[condition]


def _joined(pairs: Iterator[tuple[Verdict, int]]) -> Groups:
    groups: Groups = {}
    for verdict, gpus in pairs:
        groups[verdict] = groups.get(verdict, 0) | gpus
    return groups
