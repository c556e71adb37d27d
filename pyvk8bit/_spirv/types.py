"""Types, and the narrow numbers that they hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._tables.spirv import INSTRUCTIONS, Op
from .ir import Instruction

# The kinds of narrow number, as bits of a mask.
INT8, FLOAT8, INT16, HALF, BFLOAT16 = 1, 2, 4, 8, 16
OF_WIDTH = {8: INT8 | FLOAT8, 16: INT16 | HALF | BFLOAT16}

TYPES = frozenset(
    op for op, row in INSTRUCTIONS.items() if row[0][:6] == "OpType" and "R" in row[2]
)
NUMBERS = (Op.TypeInt, Op.TypeFloat)
ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)
VECTORS = (Op.TypeVector, Op.TypeVectorIdEXT)
POINTERS = (Op.TypePointer, Op.TypeUntypedPointerKHR)
# Their first operand is the type of their elements.
_SEQUENCES = {*ARRAYS, *VECTORS, Op.TypeMatrix, Op.TypeTensorARM, Op.TypeNodePayloadArrayAMDX}
_SEQUENCES |= {Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV}


class Type:
    width = 0
    """Of a number, or of an address."""
    signed = False
    parts: tuple[Type, ...] = ()
    """A struct's members, or the one type of a sequence's elements. Pointers have none."""
    count = 1
    """Of a vector's lanes, or of a matrix's columns."""
    length = 0
    """The id of an array's length."""
    storage: int | None = None
    """A pointer's storage class."""
    pointee = 0
    """An id, since a pointer may be declared before what it points to."""
    depth = 0
    narrow = 0
    """The kinds of narrow number that it holds, not counting what it points to."""
    has_vectors = False

    def __init__(self, declaration: Instruction, resolve: Callable[[int], Type]) -> None:
        """`resolve` gives an earlier type by its id."""
        op, _, self.id, operands = declaration
        self.op, self.operands = op, operands
        if op == Op.TypeInt:
            self.width, self.signed = operands[0], bool(operands[1])
            self.narrow = {8: INT8, 16: INT16}.get(self.width, 0)
        elif op == Op.TypeFloat:
            self.width, is_ieee = operands[0], len(operands) == 1
            self.narrow = {8: FLOAT8, 16: HALF if is_ieee else BFLOAT16}.get(self.width, 0)
        elif op in (*POINTERS, Op.TypeForwardPointer):
            self.width, self.storage = 64, operands[0]
            self.pointee = resolve(operands[1]).id if op == Op.TypePointer else 0
        elif op == Op.TypeStruct or op in _SEQUENCES:
            self.parts = tuple(map(resolve, operands if op == Op.TypeStruct else operands[:1]))
            self.has_vectors = op in VECTORS
            for part in self.parts:
                self.narrow |= part.narrow
                self.has_vectors |= part.has_vectors
                self.depth = max(self.depth, part.depth + 1)
            if op in (Op.TypeVector, Op.TypeMatrix):
                self.count = operands[1]
            elif op in (Op.TypeArray, Op.TypeVectorIdEXT):
                self.length = operands[1]

    @property
    def scalar(self) -> Type:
        """A vector's element. Any other type stands for itself."""
        return self.parts[0] if self.op == Op.TypeVector else self

    @property
    def is_aggregate(self) -> bool:
        return self.op in (Op.TypeStruct, Op.TypeMatrix, *ARRAYS)

    def without_arrays(self) -> Type:
        return self.parts[0].without_arrays() if self.op in ARRAYS else self

    def within(self) -> Iterator[Type]:
        """Itself and each type that it is made of, once."""
        seen, pending = {self}, [self]
        for type in pending:
            yield type
            pending += (part for part in dict.fromkeys(type.parts) if part not in seen)
            seen.update(type.parts)

    def __str__(self) -> str:
        """A number's type, as NumPy spells it."""
        kind = "float" if self.op == Op.TypeFloat else "int" if self.signed else "uint"
        return "bfloat16" if self.narrow == BFLOAT16 else f"{kind}{self.width}"
