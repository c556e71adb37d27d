"""The memory behind a lowered block, declared as plain arrays and addressed by byte offsets."""

from __future__ import annotations

from typing import NamedTuple

from .._feature import Feature
from .._spirv.interface import WORDS_FOR
from .._spirv.layout import Layout, Placed
from .._spirv.module import ARRAYS, Type, Variable
from .._spirv.uses import block_name, feature_for
from .._tables.spirv import Decoration, Op, StorageClass
from . import bits
from .editor import Editor, Instruction, Section, string

_KEPT = (Decoration.DescriptorSet, Decoration.Binding)
# If any member has one of these, the whole view does.
_CONTAGIOUS = (Decoration.Coherent, Decoration.Volatile, Decoration.Aliased)


class Pointer(NamedTuple):
    """Stands for one of the original's pointers. Its byte offset is `dynamic` plus `constant`."""

    view: View
    placed: Placed
    path: str
    dynamic: int | None = None
    constant: int = 0
    alignment: int = 4
    """1, 2 or 4: what `dynamic` is known to be a multiple of."""
    descriptor: tuple[int, ...] = ()
    """The indices into an array of descriptors."""
    non_uniform: bool = False
    choices: tuple[tuple[int, int, int], ...] = ()
    """Index, stride and count of each step that is taken by selecting among loaded words."""


class View:
    typed = False
    """Whether members wider than a byte are read and written in their own types."""

    def __init__(self, editor: Editor, holder: Variable) -> None:
        self.editor = editor
        self.holder = holder
        self.name = block_name(editor.module, holder)
        self.feature: Feature = feature_for(editor.module, holder)

    def advance(self, dynamic: int | None, index: int, stride: int) -> int:
        """Add `index` times `stride` to an offset."""
        editor = self.editor
        if bits.width(editor.types_of[index]) != 32:
            index = editor.emit(Op.SConvert, editor.uint, index)
        elif stride == 1:
            index = bits.cast(editor, editor.uint, editor.types_of[index].id, index)
        step = editor.compute(Op.IMul, index, stride)
        return step if dynamic is None else editor.emit(Op.IAdd, editor.uint, dynamic, step)

    def low_bits(self, dynamic: int) -> int:
        return dynamic

    def element(self, pointer: Pointer, offset: int, type: int, size: int) -> int:
        """A pointer to the aligned `size` bytes around the byte at `offset` past `dynamic`."""
        raise NotImplementedError


class BlockView(View):
    """A variable. The array of words takes over its id, and so its name and its entry points."""

    def __init__(self, editor: Editor, layout: Layout, holder: Variable, at: Instruction) -> None:
        super().__init__(editor, holder)
        module, self.layout = editor.module, layout
        self.block = holder.type.without_arrays()
        self.rank = holder.type.depth - self.block.depth
        """How many indices choose a descriptor."""
        self.typed = module.is_storage_buffer(holder)
        self.unit = 16 if holder.storage == StorageClass.Uniform and not self.typed else 4
        self.start = 0
        if holder.storage == StorageClass.PushConstant:  # Stay within the host's range.
            self.start = min(offset for offset, _ in layout.members(self.block)) // 4 * 4
        self.tail_offset, self.tail = self._find_tail()
        self._variables = {editor.uint: holder.id}
        editor.redecorated.add(holder.id)
        element = editor.vector(editor.uint, self.unit // 4)
        self.word_block = self._declare(holder.id, element, self.unit)
        editor.retype_variable(
            at, holder.storage, self._within_arrays(holder.type, self.word_block)
        )

    def _find_tail(self) -> tuple[int, Placed | None]:
        """The array at the block's end, if its length is not fixed."""
        at, placed = 0, Placed(self.block)
        while placed.type.op == Op.TypeStruct and placed.type.parts:
            offset, placed = max(self.layout.members(placed.type), key=lambda member: member[0])
            at += offset
        type = placed.type
        fixed = (
            type.op == Op.TypeArray and self.layout.constants.fixed(type.operands[1]) is not None
        )
        return at, placed if type.op in ARRAYS and not fixed else None

    @property
    def ends_on_words(self) -> bool:
        if self.tail is None:
            return self.layout.size(Placed(self.block)) % 4 == 0
        return self.tail_offset % 4 == self.layout.element(self.tail)[0] % 4 == 0

    def _length(self) -> int | None:
        """The id of the array's length, or None for a runtime array."""
        editor, unit = self.editor, self.unit
        if self.typed or (self.tail and self.tail.type.op == Op.TypeRuntimeArray):
            return None
        if self.tail is None:
            return editor.number(
                (self.layout.size(Placed(self.block)) - self.start - 1) // unit + 1
            )
        stride, element = self.layout.element(self.tail)
        rest = self.tail_offset - self.start - stride + self.layout.size(element) + unit - 1
        length = self.tail.type.operands[1]
        for op, number in ((Op.IMul, stride), (Op.IAdd, rest), (Op.UDiv, unit)):
            length = editor.declare(
                Op.SpecConstantOp, editor.uint, op, length, editor.number(number)
            )
        return length

    def _declare(self, variable: int, element: int, stride: int) -> int:
        """Decorates the variable, and returns its new block."""
        editor, module = self.editor, self.editor.module
        length = self._length()
        sized = (
            (Op.TypeRuntimeArray, element) if length is None else (Op.TypeArray, element, length)
        )
        array = editor.declare(*sized)
        editor.decorate(array, Decoration.ArrayStride, stride)
        block = editor.declare(Op.TypeStruct, array)
        old_style = Decoration.BufferBlock in module.decorated(self.block.id)
        editor.decorate(block, Decoration.BufferBlock if old_style else Decoration.Block)
        editor.decorate_member(block, 0, Decoration.Offset, self.start)
        if self.typed and module.is_read_only(self.holder):
            editor.decorate_member(block, 0, Decoration.NonWritable)
        own = module.decorated(self.holder.id)
        for decoration in _KEPT:
            if decoration in own:
                editor.decorate(variable, decoration, own[decoration])
        found = set(own).union(
            *(module.member(self.block, i) for i in range(len(self.block.parts)))
        )
        for decoration in _CONTAGIOUS:
            if decoration in found:
                editor.decorate(variable, decoration)

        least = self.layout.size(Placed(self.block)) if self.tail is None else self.tail_offset
        names = editor.sections[Section.NAMES]
        names.append([Op.MemberName, block, 0, *string(WORDS_FOR.format(least))])
        if name := module.name_of(self.block.id):
            names.append([Op.Name, block, *string(name[:1000])])
        return block

    def _within_arrays(self, type: Type, block: int) -> int:
        if type.op not in ARRAYS:
            return block
        return self.editor.declare(
            type.op, self._within_arrays(type.parts[0], block), *type.operands[1:]
        )

    def _variable(self, type: int, size: int) -> int:
        """Another variable on the same binding, which sees the buffer as an array of that type."""
        if type not in self._variables:
            editor, storage = self.editor, self.holder.storage
            id = self._variables[type] = editor.new_id()
            holds = self._within_arrays(self.holder.type, self._declare(id, type, size))
            pointer = editor.declare(Op.TypePointer, storage, holds)
            editor.globals.append([Op.Variable, pointer, id, storage])
            editor.list_beside(self.holder.id, id)
        return self._variables[type]

    def _chain(self, pointer: Pointer, variable: int, type: int, *indices: int) -> int:
        editor = self.editor
        result_type = editor.declare(Op.TypePointer, self.holder.storage, type)
        id = editor.emit(Op.AccessChain, result_type, variable, *pointer.descriptor, *indices)
        if pointer.non_uniform:
            editor.decorate(id, Decoration.NonUniform)
        return id

    def element(self, pointer: Pointer, offset: int, type: int, size: int) -> int:
        editor, offset = self.editor, offset - self.start
        if pointer.dynamic is None:
            index = offset % (1 << 32) // size
            indices = list(map(editor.number, divmod(index, 4) if self.unit == 16 else [index]))
        else:
            byte = editor.compute(Op.IAdd, pointer.dynamic, offset)
            indices = [editor.compute(Op.ShiftRightLogical, byte, size.bit_length() - 1)]
            if self.unit == 16:
                row = editor.compute(Op.ShiftRightLogical, byte, 4)
                indices = [row, editor.compute(Op.BitwiseAnd, indices[0], 3)]
        return self._chain(pointer, self._variable(type, size), type, editor.number(0), *indices)

    def length_in_words(self, pointer: Pointer) -> int:
        editor, block = self.editor, self.holder.id
        if pointer.descriptor:
            block = self._chain(pointer, block, self.word_block)
        return editor.emit(Op.ArrayLength, editor.uint, block, 0)


class AddressView(View):
    """A buffer reference. `dynamic` is the whole address, as a pair of words."""

    typed = True

    def __init__(self, editor: Editor, holder: Variable) -> None:
        super().__init__(editor, holder)
        self._references: dict[int, int] = {}

    def address_of(self, reference: int) -> int:
        return self.editor.emit(Op.Bitcast, self._pair, reference)

    @property
    def _pair(self) -> int:
        return self.editor.vector(self.editor.uint, 2)

    def _halves(self, op: int, first: int, second: int) -> list[int]:
        editor = self.editor
        return bits.scatter(
            editor, editor.uint, editor.emit(op, editor.two_words, first, second), 2
        )

    def _add(self, address: int, low: int, high: int) -> list[int]:
        editor = self.editor
        ours = bits.scatter(editor, editor.uint, address, 2)
        low, carry = self._halves(Op.IAddCarry, ours[0], low)
        high = editor.emit(Op.IAdd, editor.uint, ours[1], high)
        return [low, editor.emit(Op.IAdd, editor.uint, high, carry)]

    def plus(self, address: int, offset: int, size: int = 1) -> int:
        """The address plus a constant, rounded down to a multiple of `size`."""
        editor = self.editor
        if offset:
            low, high = self._add(address, editor.number(offset), editor.number(offset >> 32))
        else:
            low, high = bits.scatter(editor, editor.uint, address, 2)
        return bits.gather(editor, editor.uint, [editor.compute(Op.BitwiseAnd, low, -size), high])

    def advance(self, dynamic: int | None, index: int, stride: int) -> int:
        assert dynamic is not None
        editor, type = self.editor, self.editor.types_of[index]
        if bits.width(type) == 64:
            step = editor.emit(
                Op.IMul, type.id, index, editor.declare(Op.Constant, type.id, stride, 0)
            )
            halves = bits.scatter(editor, editor.uint, self.address_of(step), 2)
        else:  # SPIR-V's indices are signed.
            halves = self._halves(
                Op.SMulExtended, super().advance(None, index, 1), editor.number(stride)
            )
        return bits.gather(editor, editor.uint, self._add(dynamic, *halves))

    def low_bits(self, dynamic: int) -> int:
        return self.editor.emit(Op.CompositeExtract, self.editor.uint, dynamic, 0)

    def element(self, pointer: Pointer, offset: int, type: int, size: int) -> int:
        assert pointer.dynamic is not None
        editor, address = self.editor, self.plus(pointer.dynamic, offset, size)
        result_type = editor.declare(Op.TypePointer, self.holder.storage, type)
        if size != 2:
            return editor.emit(Op.Bitcast, result_type, address)
        block = editor.emit(Op.Bitcast, self._reference_to(type), address)
        return editor.emit(Op.AccessChain, result_type, block, editor.number(0))

    def _reference_to(self, type: int) -> int:
        """Without 16-bit arithmetic, spirv-val allows casts only to pointers like this one."""
        if type not in self._references:
            editor, storage = self.editor, self.holder.storage
            id = self._references[type] = editor.new_id()
            editor.globals.append([Op.TypeForwardPointer, id, storage])
            block = editor.declare(Op.TypeStruct, type)
            editor.decorate(block, Decoration.Block)
            editor.decorate_member(block, 0, Decoration.Offset, 0)
            editor.globals.append([Op.TypePointer, id, storage, block])
        return self._references[type]
