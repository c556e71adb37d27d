"""The input of each shader in probes/, and the bytes that it must give."""

import math
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._vulkan.feature import INT8, NONE, PC, SB, UB, Feature

UNTOUCHED = b"\xa5"
"""What the result buffer holds before a dispatch."""
ALL = range(256)


class Trial(NamedTuple):
    """One dispatch. `source` goes to binding 0, and binding 1 must come back as `expected`."""

    expected: bytes
    source: bytes = b""
    push: bytes = b""
    groups: int = 4


# Every member of item.glsl's struct meets all 256 values.
ITEMS = [bytes((i + 37 * k) % 256 for k in range(12)) for i in ALL]
# The first is 0x80FF, which drivers have unpacked with wrong signs.
WORDS = [bytes(b % 256 for b in (255 - i, 128 + 3 * i, 5 * i, 7 * i)) for i in ALL]


def _widened(items: list[bytes]) -> bytes:
    return b"".join(struct.pack("<12i", *struct.unpack("Bb2B3bB4B", item)) for item in items)


def _signed(value: int) -> int:
    return (value + 128) % 256 - 128


def _storage_load() -> Iterator[Trial]:
    yield Trial(_widened(ITEMS), b"".join(ITEMS))


def _uniform_load() -> Iterator[Trial]:
    yield Trial(_widened(ITEMS), b"".join(item + bytes(4) for item in ITEMS))


def _push_load() -> Iterator[Trial]:
    for at in range(0, 256, 8):
        yield Trial(_widened(ITEMS[at : at + 8]), push=b"".join(ITEMS[at : at + 8]), groups=8)


def _storage_store() -> Iterator[Trial]:
    def rows(*steps: int, padding: bytes = b"") -> bytes:
        return b"".join(bytes((i + step) % 256 for step in steps) + padding for i in ALL)

    scalars = UNTOUCHED + rows(0) + bytes(-i % 256 for i in ALL) + UNTOUCHED
    vectors = rows(1, 2) + UNTOUCHED * 2 + rows(-3, -4, -5, padding=UNTOUCHED) + rows(6, 7, 8, 9)
    yield Trial(scalars + vectors)


def _arithmetic() -> Iterator[Trial]:
    def row(u: bytes) -> bytes:
        s = list(map(_signed, u))
        sums = (u[0] + u[1]) % 256, _signed(s[0] * s[1]), s[0] >> 3, u[0] // 7
        numbers = struct.pack("<14i", *u, *s, *sums, s[0] < s[1], u[0] < u[1])
        return numbers + u[::-1] + bytes(-byte % 256 for byte in u)

    yield Trial(b"".join(map(row, WORDS)), b"".join(WORDS))


def _pack16() -> Iterator[Trial]:
    def row(u: bytes) -> bytes:
        low, high = _signed(u[0]), _signed(u[1])
        return struct.pack("<4i", low, high, u[0] << 8 | u[1], low << 8 | u[1])

    yield Trial(b"".join(map(row, WORDS)), b"".join(WORDS))


def _neighbours() -> Iterator[Trial]:
    def rows(*steps: int) -> bytes:
        return b"".join(
            UNTOUCHED * len(steps) if i % 13 == 5 else bytes((i + step) % 256 for step in steps)
            for i in ALL
        )

    yield Trial(UNTOUCHED + rows(0) + rows(1, 2) + rows(3, 4, 5))


def _halves() -> Iterator[Trial]:
    """Every subnormal half and a spread of the others, and the ties that lie above each."""

    def values(patterns: list[int]) -> list[float]:
        return [struct.unpack("<e", struct.pack("<H", bits))[0] for bits in patterns]

    positive = [*range(1024), *range(1024, 1024 + 29 * 1023, 29)]
    pairs = zip(values(positive), values([bits + 1 for bits in positive]), strict=True)
    halves, ties = [*values(positive), math.inf], [*((a + b) / 2 for a, b in pairs), math.inf]
    halves += [-value for value in halves]
    ties += [-value for value in ties]
    source = struct.pack("<4096e4096f", *halves, *ties)
    yield Trial(struct.pack("<4096f4096e", *halves, *ties), source, groups=64)


class Probe(NamedTuple):
    trials: Callable[[], Iterator[Trial]]
    feature: Feature = NONE
    """Without one, it is lowered to need no narrow feature at all."""
    optimize: bool = False
    """Whether it is lowered with the optional passes, subgroup operations included."""


PROBES = {
    "storage_load": Probe(_storage_load, SB),
    "storage_store": Probe(_storage_store, SB),
    "uniform_load": Probe(_uniform_load, UB),
    "push_load": Probe(_push_load, PC),
    "arithmetic": Probe(_arithmetic, INT8),
    "pack16": Probe(_pack16, INT8),
    "lowered_halves": Probe(_halves),
    "lowered_stores": Probe(_neighbours),
    "merged_stores": Probe(_neighbours, optimize=True),
}
