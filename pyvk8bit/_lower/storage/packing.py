"""A layout for shared memory, which has none of its own: each number at a multiple of its size."""

from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.layout import round_up, scalar_size
from ..._spirv.types import Type
from ..._tables.spirv import Op


class Size(NamedTuple):
    """A number of bytes: `fixed`, times the value of a specialization constant if there is one."""

    fixed: int
    scale: int = 0


class Packing:
    def __init__(self, code: Builder) -> None:
        self._code = code
        self._sizes: dict[Type, Size] = {}
        self._offsets: dict[Type, list[Size]] = {}
        self._alignments: dict[Type, int] = {}

    def alignment(self, type: Type) -> int:
        """At most a word."""
        if type not in self._alignments:
            self._alignments[type] = max(
                map(self.alignment, type.parts), default=min(scalar_size(type), 4)
            )
        return self._alignments[type]

    def size(self, type: Type) -> Size:
        if type not in self._sizes:
            if type.op == Op.TypeStruct:
                size = self._rounded(self.offsets(type)[-1], self.alignment(type))
            elif not type.parts:
                size = Size(scalar_size(type))
            else:
                size = self._times_length(self.size(type.parts[0]), type)
            self._sizes[type] = size._replace(fixed=min(size.fixed, 1 << 32))
        return self._sizes[type]

    def offsets(self, struct: Type) -> list[Size]:
        """Of each member, and then of the end."""
        if struct not in self._offsets:
            offsets, end = [], Size(0)
            for part in struct.parts:
                offsets.append(start := self._rounded(end, self.alignment(part)))
                size = self.size(part)
                end = Size(start.fixed + size.fixed)
                if start.scale or size.scale:
                    end = Size(1, self._specialized(Op.IAdd, self._id(start), self._id(size)))
            self._offsets[struct] = [*offsets, end]
        return self._offsets[struct]

    def length_in_words(self, type: Type) -> int:
        """The id of a constant."""
        size = self._rounded(self.size(type), 4)
        if size.scale:
            return self._id(size._replace(fixed=size.fixed // 4))
        return self._code.number(max(size.fixed // 4, 1))

    def _times_length(self, element: Size, type: Type) -> Size:
        count = self._code.constants.fixed(type.length) if type.length else type.count
        if count is not None:
            return element._replace(fixed=element.fixed * count)
        length = length_as_word(self._code, type)
        return Size(
            element.fixed,
            self._specialized(Op.IMul, element.scale, length) if element.scale else length,
        )

    def _rounded(self, size: Size, unit: int) -> Size:
        if not size.scale or size.fixed % unit == 0:
            return size._replace(fixed=round_up(size.fixed, unit))
        padded = self._specialized(Op.IAdd, self._id(size), self._code.number(unit - 1))
        return Size(unit, self._specialized(Op.UDiv, padded, self._code.number(unit)))

    def _id(self, size: Size) -> int:
        fixed = self._code.number(size.fixed)
        return self._specialized(Op.IMul, size.scale, fixed) if size.scale else fixed

    def _specialized(self, op: int, *operands: int) -> int:
        return self._code.declare(Op.SpecConstantOp, self._code.uint.id, op, *operands)


def length_as_word(code: Builder, array: Type) -> int:
    """The id of a 32-bit constant. SPIR-V allows OpUConvert here only from version 1.4 on."""
    width = code.type_of(array.length).width
    if width == 32:
        return array.length
    resized = code.declare(Op.SpecConstantOp, code.uint.id, Op.SConvert, array.length)
    return code.declare(
        Op.SpecConstantOp, code.uint.id, Op.BitwiseAnd, resized, code.number((1 << width) - 1)
    )
