"""Emits the loads, stores and atomics that take the place of one access to a lowered block."""

from collections.abc import Iterator
from typing import NamedTuple

from .._spirv.layout import Layout, Placed
from .._spirv.module import NUMBERS, POINTERS, Type
from .._tables.spirv import Capability, MemoryAccess, Op, Scope
from . import bits
from .editor import Editor
from .pointers import cannot
from .views import AddressView, Pointer

MAX_PARTS = 16384  # In one load or store.
_SCALARS = (*NUMBERS, *POINTERS)
_VULKAN_MEMORY_MODEL = 3
_WITH_OPERAND = MemoryAccess.MakePointerAvailable, MemoryAccess.MakePointerVisible
_PLAIN = MemoryAccess.Volatile | MemoryAccess.Nontemporal | MemoryAccess.NonPrivatePointer


class Operands(NamedTuple):
    """An access's memory operands."""

    flags: int = 0
    alignment: int = 0
    scopes: tuple[tuple[int, int], ...] = ()

    def words(self, op: int, alignment: int) -> list[int]:
        """For an OpLoad or an OpStore. With `alignment` 0, none is stated."""
        flags, rest = self.flags & _PLAIN, [alignment] if alignment else []
        for flag, scope in self.scopes:
            if flag == _WITH_OPERAND[op == Op.Load]:
                flags, rest = flags | flag, [*rest, scope]
        flags |= MemoryAccess.Aligned if alignment else 0
        return [flags, *rest] if flags else []


def read_operands(words: list[int]) -> Operands:
    """Consumes one set from the front of `words`."""
    flags = words.pop(0) if words else 0
    alignment = words.pop(0) if flags & MemoryAccess.Aligned else 0
    return Operands(flags, alignment, tuple((f, words.pop(0)) for f in _WITH_OPERAND if flags & f))


class Access:
    def __init__(self, layout: Layout, pointer: Pointer, op: int, operands: Operands) -> None:
        self.layout, self.pointer, self.op, self.operands = layout, pointer, op, operands
        self.view = pointer.view
        self.editor: Editor = pointer.view.editor
        self.by_address = isinstance(pointer.view, AddressView)
        self.unit = min(operands.alignment or 1, 4) if self.by_address else pointer.alignment
        """Each aligned run of this many bytes is known to lie within one word."""
        self.through_float32 = False
        """Whether 16-bit floats had to be converted there and back, which may change a NaN."""
        self._units: dict[int, int] = {}
        self._parts = 0

    def load(self) -> int:
        return self._load(self.pointer.placed, self.pointer.constant)

    def store(self, value: int) -> None:
        if not self.view.typed:
            raise ValueError("a store to read-only memory")
        by_unit: dict[int, dict[int, int]] = {}
        for offset, byte in self._store(self.pointer.placed, self.pointer.constant, value):
            by_unit.setdefault(offset // self.unit, {})[offset % self.unit] = byte
        for index, by_position in by_unit.items():
            self._store_bytes(index * self.unit, by_position)

    def _children(self, placed: Placed, at: int) -> list[tuple[int, Placed]]:
        type = placed.type
        count = len(type.parts) if type.op == Op.TypeStruct else self.layout.count(type)
        if type.op not in (Op.TypeStruct, Op.TypeVector, Op.TypeMatrix) and (
            type.op != Op.TypeArray or self.layout.constants.fixed(type.operands[1]) is None
        ):
            raise cannot(
                self.pointer, self.op, "has no fixed size", "Access one element at a time."
            )
        self._parts += count
        if self._parts > MAX_PARTS:
            raise cannot(self.pointer, self.op, f"has over {MAX_PARTS} parts", "Copy it in a loop.")
        if type.op == Op.TypeStruct:
            return [(at + offset, member) for offset, member in self.layout.members(type)]
        stride, element = self.layout.element(placed)
        return [(at + index * stride, element) for index in range(count)]

    def _lanes(self, placed: Placed, at: int) -> tuple[Type, list[int]]:
        """A scalar's or vector's element type, and each element's offset."""
        scalar = bits.shape(placed.type)[0]
        declared = self.editor.module.capabilities
        if scalar.bytes and scalar.op == Op.TypeFloat and Capability.Int8 not in declared:
            raise cannot(self.pointer, self.op, "has 8-bit floats", "Store them as integers.")
        if scalar.op in POINTERS and not self.view.typed and not self.editor.module.casts_addresses:
            raise cannot(self.pointer, self.op, "has an address", "Compile for Vulkan 1.2.")
        lanes = self._children(placed, at) if placed.type.parts else [(at, placed)]
        return scalar, [offset for offset, _ in lanes]

    def _is_storage_only_half(self, scalar: Type) -> bool:
        is_half = scalar.op == Op.TypeFloat and scalar.operands == [16]
        return is_half and Capability.Float16 not in self.editor.module.capabilities

    def _load(self, placed: Placed, at: int) -> int:
        editor, type = self.editor, placed.type
        if bits.shape(type)[0].op not in _SCALARS:
            parts = [self._load(part, offset) for offset, part in self._children(placed, at)]
            return editor.emit(Op.CompositeConstruct, type.id, *parts)
        scalar, offsets = self._lanes(placed, at)
        size = bits.width(scalar) // 8
        is_short = scalar.op == Op.TypeInt and size == 2
        if size == 1 or (is_short and not self.view.typed):
            return bits.narrow(editor, type, list(map(self._bits, offsets)))
        if self.view.typed:
            lanes = [self._read(offset, scalar.id, size) for offset in offsets]
            if len(lanes) == 1:
                return lanes[0]
            if is_short:
                return bits.narrow(editor, type, [bits.extend(editor, scalar, x)[0] for x in lanes])
        if self._is_storage_only_half(scalar):
            self.through_float32 = True
            single = editor.declare(Op.TypeFloat, 32)
            if self.view.typed:
                lanes = [editor.emit(Op.FConvert, single, lane) for lane in lanes]
            else:
                lanes = [bits.unpack_half(editor, self._bits(offset)) for offset in offsets]
            return editor.emit(Op.FConvert, type.id, bits.gather(editor, single, lanes))
        if not self.view.typed:
            lanes = [self._decode(scalar, offset) for offset in offsets]
        return bits.gather(editor, scalar.id, lanes)

    def _decode(self, scalar: Type, at: int) -> int:
        editor = self.editor
        if bits.width(scalar) < 64:
            return bits.from_word(editor, scalar, self._bits(at))
        pair = bits.gather(editor, editor.uint, [self._bits(at), self._bits(at + 4)])
        return editor.emit(Op.Bitcast, scalar.id, pair)

    def _bits(self, at: int, depth: int = 0) -> int:
        """A word that starts with the byte at that offset."""
        editor = self.editor
        if depth < len(self.pointer.choices):
            index, stride, count = self.pointer.choices[depth]
            index, chosen = self.view.advance(None, index, 1), self._bits(at, depth + 1)
            for lane in range(1, count):
                other = self._bits(at + lane * stride, depth + 1)
                hit = editor.emit(
                    Op.IEqual, editor.declare(Op.TypeBool), index, editor.number(lane)
                )
                chosen = editor.emit(Op.Select, editor.uint, hit, other, chosen)
            return chosen
        start = at - at % self.unit
        if start not in self._units:
            word = self._read(start, editor.uint, 4)
            if self.unit < 4:
                word = editor.emit(Op.ShiftRightLogical, editor.uint, word, self._shift(start))
            self._units[start] = word
        return editor.compute(Op.ShiftRightLogical, self._units[start], 8 * (at - start))

    def _shift(self, at: int) -> int:
        """How many bits into its word the byte at that offset is."""
        editor = self.editor
        assert self.pointer.dynamic is not None
        byte = editor.compute(Op.IAdd, self.view.low_bits(self.pointer.dynamic), at)
        # Hardware masks a shift's count by 31 anyway, so drivers drop this AND.
        return editor.compute(Op.BitwiseAnd, editor.compute(Op.ShiftLeftLogical, byte, 3), 31)

    def _read(self, at: int, type: int, size: int) -> int:
        element = self.view.element(self.pointer, at, type, size)
        operands = self.operands.words(Op.Load, size * self.by_address)
        return self.editor.emit(Op.Load, type, element, *operands)

    def _write(self, at: int, type: int, size: int, value: int) -> None:
        element = self.view.element(self.pointer, at, type, size)
        operands = self.operands.words(Op.Store, size * self.by_address)
        self.editor.code.append([Op.Store, element, value, *operands])

    def _store(self, placed: Placed, at: int, value: int) -> Iterator[tuple[int, int]]:
        """Writes all that is wider than a byte, and yields each byte's offset and word."""
        editor, type = self.editor, placed.type
        if bits.shape(type)[0].op not in _SCALARS:
            for index, (offset, part) in enumerate(self._children(placed, at)):
                piece = editor.emit(Op.CompositeExtract, part.type.id, value, index)
                yield from self._store(part, offset, piece)
            return
        scalar, offsets = self._lanes(placed, at)
        size, count = bits.width(scalar) // 8, len(offsets)
        if size == 1:
            yield from zip(offsets, bits.extend(editor, type, value), strict=True)
            return
        if count > 1 and scalar.op == Op.TypeInt and size == 2:
            lanes = [
                bits.narrow(editor, scalar, [word]) for word in bits.extend(editor, type, value)
            ]
        elif count > 1 and self._is_storage_only_half(scalar):
            self.through_float32 = True
            single = editor.declare(Op.TypeFloat, 32)
            wide = editor.emit(Op.FConvert, editor.vector(single, count), value)
            singles = bits.scatter(editor, single, wide, count)
            lanes = [editor.emit(Op.FConvert, scalar.id, lane) for lane in singles]
        else:
            lanes = bits.scatter(editor, scalar.id, value, count)
        for offset, lane in zip(offsets, lanes, strict=True):
            self._write(offset, scalar.id, size, lane)

    def _store_bytes(self, at: int, by_position: dict[int, int]) -> None:
        """Other invocations may own the rest of the word, so we clear and set ours atomically."""
        editor, uint = self.editor, self.editor.uint
        word = bits.pack(editor, by_position)
        if len(by_position) == 4:
            self._write(at, uint, 4, word)
            return
        mask = sum(0xFF << 8 * position for position in by_position)
        if self.unit == 4:
            others = editor.number(~mask)
        else:
            shift = self._shift(at)
            word = editor.emit(Op.ShiftLeftLogical, uint, word, shift)
            ours = editor.emit(Op.ShiftLeftLogical, uint, editor.number(mask), shift)
            others = editor.emit(Op.Not, uint, ours)
        module = editor.module
        device = module.memory_model != _VULKAN_MEMORY_MODEL or (
            Capability.VulkanMemoryModelDeviceScope in module.capabilities
        )
        scope = editor.number(Scope.Device if device else Scope.QueueFamily)
        relaxed = editor.number(0)
        element = self.view.element(self.pointer, at, uint, 4)
        editor.emit(Op.AtomicAnd, uint, element, scope, relaxed, others)
        editor.emit(Op.AtomicOr, uint, element, scope, relaxed, word)
