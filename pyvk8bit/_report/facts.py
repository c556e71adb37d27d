"""What a report or a profile says, in little memory: tens of thousands may be open at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._tables.vulkan import EXTENSIONS
from .._vulkan.facts import HOMES, OPERATIONS, Facts
from .._vulkan.limits import LIMITS

NUMBERS = {name: at for at, name in enumerate([OPERATIONS, *LIMITS])}
_BITS = {name: 1 << at for at, name in enumerate([*HOMES, *EXTENSIONS])}


def _mask(names: Iterable[str]) -> int:
    return sum(_BITS.get(name, 0) for name in names)


@dataclass(frozen=True)
class StatedFacts(Facts):
    version: tuple[int, int]
    true: int
    """A mask of the flags that some struct has set, and of the listed extensions."""
    false: int
    numbers: tuple[tuple[int, ...], ...]
    lists_all_extensions: bool
    is_promise: bool
    """A profile lacks whatever it does not state."""

    @staticmethod
    def of(
        version: tuple[int, int],
        values: Mapping[str, set[int]],
        extensions: set[str],
        lists_all_extensions: bool,
        is_promise: bool,
    ) -> StatedFacts:
        true = _mask(name for name in values if any(values[name])) | _mask(
            extensions & EXTENSIONS.keys()
        )
        false = _mask(name for name in values if 0 in values[name])
        numbers = tuple(tuple(sorted(values.get(name, ()))) for name in NUMBERS)
        return StatedFacts(version, true, false, numbers, lists_all_extensions, is_promise)

    def lists(self, extension: str) -> bool | None:
        if self.true & _BITS[extension]:
            return True
        return False if self.lists_all_extensions else None

    def values(self, member: str) -> set[int]:
        if member in NUMBERS:
            return set(self.numbers[NUMBERS[member]])
        return {value for value, mask in enumerate((self.false, self.true)) if mask & _BITS[member]}

    def is_absent(self, member: str) -> bool:
        return self.is_promise or super().is_absent(member)
