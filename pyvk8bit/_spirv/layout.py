"""Where the parts of a type lie in memory: as its decorations say, or by the standard rules."""

from collections.abc import Iterable
from math import gcd
from operator import itemgetter
from typing import NamedTuple

from .._tables.spirv import Decoration, Op
from .constants import Constants
from .module import Module, Variable
from .types import ARRAYS, VECTORS, Type

_TOO_LARGE = 1 << 64  # Types that fan out have sizes of thousands of digits.


class UnknownLength(Exception):
    """An array's length comes from an expression that cannot be worked out."""


class Placed(NamedTuple):
    """A type with what its place adds: a matrix's layout is a decoration of the member."""

    type: Type
    matrix_stride: int = 0
    """For a vector, this is set only in a row-major matrix, whose columns are spread out."""
    row_major: bool = False


def round_up(size: int, unit: int) -> int:
    return (size + unit - 1) // unit * unit


def scalar_size(type: Type) -> int:
    """A boolean counts as 32 bits."""
    return type.width // 8 or 4


class Layout:
    def __init__(
        self, module: Module, constants: Constants | None = None, widened: int = 0
    ) -> None:
        """Numbers of the `widened` kinds count as 32 bits."""
        self.module = module
        self._widened = widened
        self.constants = constants or Constants(module)
        self._members: dict[Type, list[tuple[int, Placed]]] = {}
        self._sizes: dict[Placed, int] = {}
        self._standard_sizes: dict[Type, int] = {}
        self._alignments: dict[tuple[Placed, bool], int] = {}
        self._fitting: dict[tuple[Placed, int, bool, bool], bool] = {}

    def members(self, struct: Type) -> list[tuple[int, Placed]]:
        """Each member's offset, and the member."""
        if struct not in self._members:
            members = []
            for index, part in enumerate(struct.parts):
                found = self.module.decorated((struct.id, index))
                stride = found.get(Decoration.MatrixStride, 0)
                placed = Placed(part, stride, stride > 0 and Decoration.RowMajor in found)
                members.append((found.get(Decoration.Offset, 0), placed))
            self._members[struct] = members
        return self._members[struct]

    def element(self, whole: Placed) -> tuple[int, Placed]:
        """The stride of an array, a matrix or a vector, and its element."""
        type, part = whole.type, whole.type.parts[0]
        if type.op in ARRAYS:
            stride = self.module.decorated(type.id).get(Decoration.ArrayStride, 0)
            return stride, Placed(part, whole.matrix_stride, whole.row_major)
        if type.op != Op.TypeMatrix:
            return whole.matrix_stride or self.size(Placed(part)), Placed(part)
        if whole.row_major:
            return scalar_size(part.scalar), Placed(part, whole.matrix_stride)
        return whole.matrix_stride, Placed(part)

    def count(self, type: Type) -> int:
        """How many elements a sequence has. A runtime array counts as empty."""
        if not type.length:
            return type.count if type.op in (Op.TypeVector, Op.TypeMatrix) else 0
        if (length := self.constants.value(type.length)) is None:
            raise UnknownLength
        return length

    def size(self, placed: Placed) -> int:
        """The end of the last byte that holds data."""
        type = placed.type
        if not type.parts:
            if type.op == Op.TypeStruct:
                return 0
            return 4 if type.narrow & self._widened else scalar_size(type)
        if placed not in self._sizes:
            end = 0
            if type.op == Op.TypeStruct:
                for offset, member in self.members(type):
                    end = max(end, offset + self.size(member))
            elif count := self.count(type):
                stride, element = self.element(placed)
                end = (count - 1) * stride + self.size(element)
            self._sizes[placed] = end
        return self._sizes[placed]

    def size_of_all(self, variables: Iterable[Variable]) -> int:
        """The most that variables without offsets may take: std430, in the worst order.

        Blocks among them have offsets, and all start at the same place.
        """
        blocks, sizes, alignments = [0], [], [1]
        for each in variables:
            if self.module.is_block(each):
                blocks.append(self.size(Placed(each.type)))
            else:
                sizes.append(self._standard_size(each.type))
                alignments.append(self._alignment(Placed(each.type), False))
        # Two upper bounds: each but the last is padded to the largest alignment, or each is
        # preceded by the largest gap that its own alignment allows.
        after = sorted(-size % max(alignments) for size in sizes)[1:]
        grain = gcd(max(alignments), *sizes)
        before = [max(alignment - grain, 0) for alignment in alignments]
        return max(blocks) + sum(sizes) + min(sum(after), sum(before))

    def _standard_size(self, type: Type) -> int:
        if not type.parts:
            return self.size(Placed(type))
        if type not in self._standard_sizes:
            end = 0
            for part in type.parts:
                end = round_up(end, self._alignment(Placed(part), False)) + self._standard_size(
                    part
                )
            if type.op not in VECTORS:
                end = round_up(end, self._alignment(Placed(type), False))
            self._standard_sizes[type] = min(end * (self.count(type) or 1), _TOO_LARGE)
        return self._standard_sizes[type]

    def fits(self, placed: Placed, *, std140: bool, relaxed: bool, at: int = 0) -> bool:
        """Whether an aggregate follows std430 or std140, `at` bytes past a multiple of 16."""
        type = placed.type
        if not type.has_vectors:
            at = 0  # Only a vector's rules depend on it.
        key = placed, at, std140, relaxed
        if key not in self._fitting:
            if type.op == Op.TypeStruct:
                parts = sorted(self.members(type), key=itemgetter(0))
                good = self._members_fit(parts, at, std140, relaxed)
            else:
                stride, element = self.element(placed)
                step = placed.matrix_stride if type.op == Op.TypeMatrix else stride
                good = step % self._alignment(placed, std140) == 0
                steps = min(self.count(type) or 16, 16) if stride % 16 and type.has_vectors else 1
                parts = [(index * stride, element) for index in range(steps)]
            for offset, part in parts:
                if good and part.type.parts and part.type.op not in VECTORS:
                    good = self.fits(part, std140=std140, relaxed=relaxed, at=(at + offset) % 16)
            self._fitting[key] = good
        return self._fitting[key]

    def _members_fit(
        self, members: list[tuple[int, Placed]], at: int, std140: bool, relaxed: bool
    ) -> bool:
        free = 0
        for index, (offset, member) in enumerate(members, 1):
            alignment = self._alignment(member, std140)
            if offset < free:
                return False
            if relaxed and member.type.op in VECTORS:
                start = (at + offset) % 16
                if start and start + self.size(member) > 16:  # It straddles 16 bytes.
                    return False
            elif offset % alignment:
                return False
            if member.type.parts and member.type.op not in VECTORS and index < len(members):
                free = round_up(offset + self.size(member), alignment)  # Padding stays empty.
        return True

    def _alignment(self, placed: Placed, std140: bool) -> int:
        type = placed.type
        if not type.parts:
            return self.size(placed) or 1
        if (placed, std140) not in self._alignments:
            if type.op == Op.TypeStruct:
                found = 1
                for _, member in self.members(type):
                    found = max(found, self._alignment(member, std140))
            elif type.op in VECTORS or (type.op == Op.TypeMatrix and placed.row_major):
                lanes = self.count(type)
                found = self.size(Placed(type.parts[0].scalar)) * (4 if lanes > 2 else lanes or 1)
            else:
                found = self._alignment(self.element(placed)[1], std140)
            rounded = std140 and type.op not in VECTORS
            self._alignments[placed, std140] = max(found, 16) if rounded else found
        return self._alignments[placed, std140]
