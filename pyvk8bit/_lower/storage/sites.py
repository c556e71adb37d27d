"""Turns places into positions, and remembers within a block what has been computed already."""

import math
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.layout import scalar_size
from ..._tables.spirv import Op
from ..memory_operands import MemoryOperands
from .indices import ZERO, Indices, Sum
from .places import Place
from .views import AddressView


class Site(NamedTuple):
    """The position is what `key` stands for, plus `constant`."""

    place: Place
    key: tuple[object, ...]
    variable: Sum
    """The part that the indices decide."""
    constant: int
    alignment: int
    """1, 2 or 4: what the key's position is known to be a multiple of."""


class Sites:
    def __init__(self, code: Builder) -> None:
        self._code = code
        self.indices = Indices(code)
        self._anchors: dict[object, tuple[int, int]] = {}
        self._positions: dict[tuple[object, int], int] = {}

    def start_block(self) -> None:
        self._anchors.clear()
        self._positions.clear()

    def site(self, place: Place, operands: MemoryOperands) -> Site:
        if isinstance(place.view, AddressView):
            # Compilers state a block's alignment even where the host passes any address.
            size = math.gcd(
                scalar_size(place.placed.type.scalar), operands.alignment, place.constant, 4
            )
            return Site(place, (place.view, place.base, place.steps), ZERO, place.constant, size)
        total, scaled, alignment = ZERO, [], place.alignment
        for step in place.steps:
            if step.stride.scale:
                scaled.append(step)
                alignment = math.gcd(alignment, step.stride.fixed)
            else:
                total = total.plus(self.indices.sum(step.id), step.stride.fixed)
        key = place.view, place.descriptor, place.base, frozenset(total.terms.items()), *scaled
        alignment = math.gcd(alignment, self.indices.factor(total))
        return Site(place, key, total, place.constant + total.constant, alignment)

    def position(self, site: Site, constant: int) -> int:
        """The id of the key's position plus a constant."""
        if (found := self._positions.get((site.key, constant))) is None:
            if site.key not in self._anchors:
                self._anchors[site.key] = self.dynamic_part(site.place), site.variable.constant
            anchor, included = self._anchors[site.key]
            found = self._positions[site.key, constant] = site.place.view.plus(
                anchor, constant - included
            )
        return found

    def dynamic_part(self, place: Place) -> int:
        """A place's position without its constant, or 0 for the start of the view."""
        code, view = self._code, place.view
        position = view.start(place.base) if place.base else 0
        for index, stride in place.steps:
            if stride.scale:
                index = code.emit(Op.IMul, code.uint, view.index_as_word(index), stride.scale)
            position = view.advance(position, index, stride.fixed)
        return position

    def shift(self, site: Site, constant: int) -> int:
        """The id of how many bits into its word that byte is."""
        code, low = self._code, site.place.view.low_bits(self.position(site, constant))
        # Hardware masks a shift's count by 31 anyway, so drivers drop this AND.
        return code.compute(Op.BitwiseAnd, code.compute(Op.ShiftLeftLogical, low, 3), 31)
