"""Where the parts of a block lie in memory, and which of Vulkan's layout rules allow that."""

from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from .._tables.spirv import Decoration, Op, StorageClass
from .constants import Constants
from .module import ARRAYS, POINTERS, VECTORS, Module, Type, Variable
from .uses import is_block


class Placed(NamedTuple):
    """A type with what its place adds: a matrix's layout is a decoration of the member."""

    type: Type
    matrix_stride: int = 0
    """For a vector, this is set only in a row-major matrix, whose columns are spread out."""
    row_major: bool = False


class Layout:
    def __init__(self, module: Module, overrides: dict[int, int] | None = None) -> None:
        self.module = module
        self.constants = Constants(module, overrides or {})
        self._members: dict[Type, list[tuple[int, Placed]]] = {}
        self._sizes: dict[Placed, int] = {}
        self._alignments: dict[tuple[Placed, bool], int] = {}
        self._fitting: dict[tuple[Placed, int, bool, bool], bool] = {}

    def members(self, struct: Type) -> list[tuple[int, Placed]]:
        """Each member's offset, and the member."""
        if struct not in self._members:
            members = self._members[struct] = []
            for index, part in enumerate(struct.parts):
                found = self.module.member(struct, index)
                stride = found.get(Decoration.MatrixStride, 0)
                placed = Placed(part, stride, stride > 0 and Decoration.RowMajor in found)
                members.append((found.get(Decoration.Offset, 0), placed))
        return self._members[struct]

    def element(self, whole: Placed) -> tuple[int, Placed]:
        """The stride of an array, a matrix or a vector, and its element."""
        type, part = whole.type, whole.type.parts[0]
        if type.op in ARRAYS:
            stride = self.module.decorated(type.id).get(Decoration.ArrayStride, 0)
            return stride, Placed(part, whole.matrix_stride, whole.row_major)
        if type.op != Op.TypeMatrix:
            return whole.matrix_stride or self.size(Placed(part)), Placed(part)
        if whole.row_major and part.parts:
            return self.size(Placed(part.parts[0])), Placed(part, whole.matrix_stride)
        return whole.matrix_stride, Placed(part)

    def count(self, type: Type) -> int:
        """How many elements there are at least."""
        if type.op in (Op.TypeVector, Op.TypeMatrix):
            return type.operands[1]
        if type.op in (Op.TypeArray, Op.TypeVectorIdEXT):
            return self.constants.value(type.operands[1]) or 1
        return 0

    def size(self, placed: Placed) -> int:
        """The end of the last byte that holds data. A runtime array counts as empty."""
        type = placed.type
        if not type.parts:
            return 8 if type.op in POINTERS else (type.operands or [32])[0] // 8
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

    def shared_size(self, variables: Iterable[Variable]) -> int:
        """The least workgroup memory that they take. Blocks there all start at the same place."""
        shared = [each for each in variables if each.storage == StorageClass.Workgroup]
        aliased = any(is_block(self.module, each) for each in shared)
        sizes = [self._packed_size(each.type) for each in shared]
        return max(sizes) if aliased else sum(sizes)

    def _packed_size(self, type: Type) -> int:
        """The least memory that a type without explicit offsets can take."""
        key = Placed(type, -1)
        if key not in self._sizes:
            total = 0 if type.parts else self.size(key)
            for part in type.parts:
                total += self._packed_size(part) * (self.count(type) or 1)
            self._sizes[key] = min(total, 1 << 64)
        return self._sizes[key]

    def fits(self, placed: Placed, *, std140: bool, relaxed: bool, at: int = 0) -> bool:
        """Whether an aggregate follows std430 or std140, `at` bytes past a multiple of 16."""
        type = placed.type
        if not type.vectors:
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
                steps = min(self.count(type) or 16, 16) if stride % 16 and type.vectors else 1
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
                end = offset + self.size(member)  # Nothing may sit in an aggregate's padding.
                free = end + -end % alignment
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
                scalar = (type.parts[0].parts or type.parts)[0]
                found = self._alignment(Placed(scalar), std140) * min(self.count(type), 4) or 1
                found += found // 3 if self.count(type) == 3 else 0
            else:
                found = self._alignment(self.element(placed)[1], std140)
            rounded = std140 and type.op not in VECTORS
            self._alignments[placed, std140] = max(found, 16) if rounded else found
        return self._alignments[placed, std140]
