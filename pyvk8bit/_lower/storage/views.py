"""The memory behind lowered blocks, declared as words.

A position is the id of a byte's place in a view: a 32-bit offset, or an address as two words.
"""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from ..._reflect import interface, markers
from ..._reflect.uses import block_name
from ..._spirv.builder import Builder
from ..._spirv.layout import Layout, Placed
from ..._spirv.module import IdOrMember, Variable
from ..._spirv.types import ARRAYS, Type
from ..._tables.spirv import Decoration, Op, StorageClass
from .. import alias
from ..obstacle import require_known_decorations
from ..word import Word
from .packing import Packing, length_as_word

# If any member at any depth has one of these, the whole view does.
_CONTAGIOUS = (Decoration.Coherent, Decoration.Volatile, Decoration.Aliased)
# fmt: off
_STAYING = (Decoration.DescriptorSet, Decoration.Binding, Decoration.UserSemantic,
            Decoration.CounterBuffer)
_UNDERSTOOD = {
    *_CONTAGIOUS, *_STAYING, Decoration.NonWritable, Decoration.NonReadable, Decoration.Restrict,
    Decoration.RestrictPointer, Decoration.AliasedPointer, Decoration.RelaxedPrecision,
    Decoration.Block, Decoration.BufferBlock, Decoration.Offset, Decoration.ArrayStride,
    Decoration.MatrixStride, Decoration.RowMajor, Decoration.ColMajor, Decoration.GLSLShared,
    Decoration.GLSLPacked, Decoration.UserTypeGOOGLE,
}
# fmt: on


class DescriptorIndex(NamedTuple):
    """The indices into an array of descriptors."""

    indices: tuple[int, ...] = ()
    non_uniform: bool = False

    def is_one_buffer(self, code: Builder) -> bool:
        """Whether every invocation is sure to get the same one."""
        return all(index in code.module.constants for index in self.indices)


class View:
    """Positions are offsets, unless a subclass says otherwise."""

    rank = 0
    """How many indices choose a descriptor."""
    stated_alignment = 0
    """What an access must state."""

    def __init__(self, code: Builder, holders: Sequence[Variable], features: Iterable[str]) -> None:
        self.code, self.holders, self.storage = code, holders, holders[0].storage
        self.features = frozenset(features)
        """What the target would need for this memory to stay as it was."""
        module, targets = code.module, list[IdOrMember]()
        for holder in holders:
            for target in (holder.id, *alias.annotated_within(module, holder.type)):
                if not module.decorated(target).keys() <= _UNDERSTOOD:
                    name = block_name(module, holder)
                    require_known_decorations(module, target, _UNDERSTOOD, name, self.features)
                targets.append(target)
        found = {decoration for target in targets for decoration in module.decorated(target)}
        self.qualifiers = tuple(name for name in _CONTAGIOUS if name in found)
        self.is_ordered = alias.is_ordered(module, targets)
        """Whether each access must happen just where it stands."""

    def index_as_word(self, index: int) -> int:
        """SPIR-V's indices are signed."""
        code = self.code
        if code.type_of(index).width != 32:
            return code.emit(Op.SConvert, code.uint, index)
        return code.cast(index, code.uint)

    def start(self, pointer: int) -> int:
        """The position that a pointer value stands for."""
        return pointer

    def advance(self, position: int, index: int, stride: int) -> int:
        """Add `index` times `stride`. A position of 0 is the start of the view."""
        code = self.code
        step = code.compute(Op.IMul, self.index_as_word(index), stride)
        return code.emit(Op.IAdd, code.uint, position, step) if position else step

    def plus(self, position: int, offset: int) -> int:
        return (
            self.code.compute(Op.IAdd, position, offset) if position else self.code.number(offset)
        )

    def low_bits(self, position: int) -> int:
        return position

    def holds(self, position: int, descriptor: DescriptorIndex) -> int:
        """The id of whether the word at that position is within bounds."""
        raise NotImplementedError

    def _is_before_word(self, position: int, count: int) -> int:
        return (Word(self.code, position) >> 2).is_below(Word(self.code, count))

    def pointer(self, position: int, descriptor: DescriptorIndex, type: Type | None = None) -> int:
        """To the word that holds the byte, or else to an aligned number of that type."""
        raise NotImplementedError


class SharedView(View):
    def __init__(
        self, code: Builder, packing: Packing, holder: Variable, features: Iterable[str]
    ) -> None:
        super().__init__(code, [holder], features)
        self._length = packing.length_in_words(holder.type)

    def declare(self) -> None:
        code, holder = self.code, self.holders[0]
        words = code.type(Op.TypeArray, code.uint.id, self._length)
        zeros = [code.declare(Op.ConstantNull, words.id)] if holder.initializer else []
        code.declare(
            Op.Variable, code.pointer(self.storage, words).id, self.storage, *zeros, id=holder.id
        )
        code.undecorate(holder.id, [Decoration.RelaxedPrecision])

    def holds(self, position: int, descriptor: DescriptorIndex) -> int:
        return self._is_before_word(position, self._length)

    def pointer(self, position: int, descriptor: DescriptorIndex, type: Type | None = None) -> int:
        code = self.code
        index = code.compute(Op.ShiftRightLogical, position, 2)
        return code.emit(
            Op.AccessChain, code.pointer(self.storage, code.uint), self.holders[0].id, index
        )


class BlockView(View):
    """The variables on one binding, or the blocks of shared memory.

    The array of words takes over the first one's id."""

    _block: Type
    """The one that declare() makes."""

    def __init__(
        self,
        code: Builder,
        layout: Layout,
        holders: Sequence[Variable],
        used: Set[int],
        features: Iterable[str],
    ) -> None:
        """`used` has the variables that the code refers to. The others decide nothing."""
        super().__init__(code, holders, features)
        self._used = [holder for holder in holders if holder.id in used] or holders
        module, first = code.module, holders[0]
        self._layout = layout
        self._blocks = [holder.type.without_arrays() for holder in holders]
        if any(block.op != Op.TypeStruct or not block.parts for block in self._blocks):
            raise module.binary.fault(None, f"variable %{first.id} holds no block")
        self.rank = first.type.depth - self._blocks[0].depth
        self.is_buffer = module.is_storage_buffer(first)
        self._is_non_writable = self.is_buffer and all(
            module.all_members_have(holder, Decoration.NonWritable) for holder in self._used
        )
        self._is_restricted = Decoration.Aliased not in self.qualifiers and all(
            alias.is_restricted(module, holder) for holder in self._used
        )
        self._unit = 16 if self.storage == StorageClass.Uniform and not self.is_buffer else 4
        self._start = 0
        if self.storage == StorageClass.PushConstant:  # Stay within the host's range.
            self._start = min(offset for offset, _ in layout.members(self._blocks[0])) // 4 * 4
        self._variables = {code.uint.id: first.id}
        self._word_pointer = code.pointer(self.storage, code.uint)
        blocks = [holder.type.without_arrays() for holder in self._used]
        choose = max if len(module.entry_points) == 1 else min
        self._least = choose(self.tail(block)[0] for block in blocks)
        self._contents = set[str]().union(*(interface.contents(module, block) for block in blocks))

    def tail(self, block: Type) -> tuple[int, Placed | None]:
        """The array at a block's end with its offset, if its length is not fixed. Else the size."""
        at, placed = 0, Placed(block)
        while placed.type.op == Op.TypeStruct and placed.type.parts:
            offset, placed = max(self._layout.members(placed.type), key=lambda member: member[0])
            at += offset
        if placed.type.op in ARRAYS and self.code.constants.fixed(placed.type.length) is None:
            return at, placed
        return self._layout.size(Placed(block)), None

    def declare(self) -> None:
        code, module, first = self.code, self.code.module, self.holders[0]
        code.undecorate(first.id, module.decorated(first.id).keys() - _STAYING)
        self._block = self._declare_variable(
            first.id, code.vector(code.uint, self._unit // 4), self._unit
        )

    def _declared_length(self) -> int:
        """The id of the array's length, or 0 for a runtime array."""
        code, unit, tails = self.code, self._unit, list(map(self.tail, self._blocks))
        if self.is_buffer or any(tail and not tail.type.length for _, tail in tails):
            return 0
        length = code.number((max(end for end, _ in tails) - self._start + unit - 1) // unit)
        for offset, tail in tails:
            if tail:
                stride, element = self._layout.element(tail)
                rest = offset - self._start - stride + self._layout.size(element) + unit - 1
                code.specializing = True
                size = code.emit(
                    Op.IMul, code.uint, length_as_word(code, tail.type), code.number(stride)
                )
                own = code.compute(Op.UDiv, code.compute(Op.IAdd, size, rest), unit)
                length = code.emit(
                    Op.Select,
                    code.uint,
                    code.emit(Op.ULessThan, code.boolean, own, length),
                    length,
                    own,
                )
                code.specializing = False
        return length

    def _declare_variable(self, id: int, element: Type, stride: int) -> Type:
        """Returns its block."""
        code, module, length = self.code, self.code.module, self._declared_length()
        array = code.type(
            *((Op.TypeArray, element.id, length) if length else (Op.TypeRuntimeArray, element.id))
        )
        block = code.type(Op.TypeStruct, array.id)
        is_old_style = self.is_buffer and self.storage == StorageClass.Uniform
        code.decorate(array.id, Decoration.ArrayStride, stride)
        code.decorate(block.id, Decoration.BufferBlock if is_old_style else Decoration.Block)
        code.decorate((block.id, 0), Decoration.Offset, self._start)
        if self._is_non_writable:
            code.decorate((block.id, 0), Decoration.NonWritable)
        for decoration in self.qualifiers:
            code.decorate(id, decoration)
        if self._is_restricted:
            code.decorate(id, Decoration.Restrict)
        code.set_name((block.id, 0), markers.size_marker(self._least))
        code.set_name(array.id, markers.contents_marker(self._contents))
        if name := module.name_of(self._blocks[0].id):
            code.set_name(block.id, name)
        type = code.pointer(self.storage, self._within_arrays(self.holders[0].type, block))
        is_zeroed = any(holder.initializer for holder in self.holders)
        zeros = [code.declare(Op.ConstantNull, type.pointee)] if is_zeroed else []
        code.declare(Op.Variable, type.id, self.storage, *zeros, id=id)
        return block

    def _within_arrays(self, type: Type, block: Type) -> Type:
        if type.op not in ARRAYS:
            return block
        return self.code.type(
            type.op, self._within_arrays(type.parts[0], block).id, *type.operands[1:]
        )

    def _variable(self, type: Type) -> int:
        """An atomic on anything but a 32-bit integer needs another variable on the binding."""
        if type.id not in self._variables:
            code, first = self.code, self.holders[0].id
            id = self._variables[type.id] = code.new_id()
            self._is_restricted = False
            self._declare_variable(id, type, type.width // 8)
            is_bound = self.storage != StorageClass.Workgroup
            for decoration in (Decoration.DescriptorSet, Decoration.Binding) if is_bound else ():
                code.decorate(id, decoration, code.module.decorated(first).get(decoration, 0))
            code.undecorate(first, [Decoration.Restrict])
            for variable in (first, id):
                code.decorate(variable, Decoration.Aliased)
            code.list_in_interface(id, lambda entry: first in entry.interface)
        return self._variables[type.id]

    def length(self, descriptor: DescriptorIndex) -> int:
        """The id of how many whole words the bound range has."""
        code, block = self.code, self.holders[0].id
        if descriptor.indices:
            block = self._chain(block, descriptor, code.pointer(self.storage, self._block))
        return code.emit(Op.ArrayLength, code.uint, block, 0)

    def holds(self, position: int, descriptor: DescriptorIndex) -> int:
        if self.storage == StorageClass.Workgroup:
            return self._is_before_word(position, self._block.parts[0].length)
        if not self.is_buffer:
            raise self.code.module.binary.fault(None, "a store goes to a block that is constant")
        length = self.length(descriptor)
        self.code.set_name(length, markers.BOUNDS_CHECK)
        return self._is_before_word(position, length)

    def _chain(self, variable: int, descriptor: DescriptorIndex, type: Type, *indices: int) -> int:
        """`type` is the pointer's."""
        id = self.code.emit(Op.AccessChain, type, variable, *descriptor.indices, *indices)
        if descriptor.non_uniform:
            self.code.decorate(id, Decoration.NonUniform)
        return id

    def pointer(self, position: int, descriptor: DescriptorIndex, type: Type | None = None) -> int:
        code, member = self.code, self.code.number(0)
        position = code.compute(Op.ISub, position, self._start)
        index = code.compute(Op.ShiftRightLogical, position, 3 if type and type.width == 64 else 2)
        if type:
            return self._chain(
                self._variable(type), descriptor, code.pointer(self.storage, type), member, index
            )
        if self._unit == 4:
            return self._chain(self.holders[0].id, descriptor, self._word_pointer, member, index)
        row = code.compute(Op.ShiftRightLogical, position, 4)
        lane = code.compute(Op.BitwiseAnd, index, 3)
        return self._chain(self.holders[0].id, descriptor, self._word_pointer, member, row, lane)


class AddressView(View):
    """What the buffer references of one pointer type refer to."""

    stated_alignment = 4

    def __init__(self, code: Builder, holder: Variable, features: Iterable[str]) -> None:
        super().__init__(code, [holder], features)
        self._pair = code.vector(code.uint, 2)
        self._blocks: dict[int, Type] = {}

    def start(self, pointer: int) -> int:
        return self.code.emit(Op.Bitcast, self._pair, pointer)

    def holds(self, position: int, descriptor: DescriptorIndex) -> int:
        """An address has no bounds to check, and robust access does not cover it."""
        return self.code.truth

    def _two_results(self, op: int, first: int, second: int) -> list[int]:
        code = self.code
        both = code.emit(op, code.two_words, first, second)
        return [code.emit(Op.CompositeExtract, code.uint, both, at) for at in (0, 1)]

    def _add(self, address: int, low: int, high: int) -> int:
        code = self.code
        ours = code.lanes(address)
        low, carry = self._two_results(Op.IAddCarry, ours[0], low)
        high = code.emit(Op.IAdd, code.uint, ours[1], high)
        return code.gather([low, code.emit(Op.IAdd, code.uint, high, carry)])

    def advance(self, position: int, index: int, stride: int) -> int:
        code, type = self.code, self.code.type_of(index)
        if type.width == 64:
            return self._add(
                position,
                *code.lanes(self.start(code.emit(Op.IMul, type, index, code.number(stride, type)))),
            )
        return self._add(
            position,
            *self._two_results(Op.SMulExtended, self.index_as_word(index), code.number(stride)),
        )

    def plus(self, position: int, offset: int) -> int:
        return (
            self._add(position, self.code.number(offset), self.code.number(offset >> 32))
            if offset
            else position
        )

    def low_bits(self, position: int) -> int:
        return self.code.emit(Op.CompositeExtract, self.code.uint, position, 0)

    def pointer(self, position: int, descriptor: DescriptorIndex, type: Type | None = None) -> int:
        code, type = self.code, type or self.code.uint
        low, high = code.lanes(position)
        address = code.gather([code.compute(Op.BitwiseAnd, low, -4), high])
        if not self.is_ordered:
            return code.emit(Op.Bitcast, code.pointer(self.storage, type), address)
        block = code.emit(Op.Bitcast, self._pointer_to_block(type), address)
        return code.emit(Op.AccessChain, code.pointer(self.storage, type), block, code.number(0))

    def _pointer_to_block(self, type: Type) -> Type:
        """Only a member can be Coherent or Volatile."""
        if type.id not in self._blocks:
            code, block = self.code, self.code.type(Op.TypeStruct, type.id)
            code.decorate(block.id, Decoration.Block)
            code.decorate((block.id, 0), Decoration.Offset, 0)
            for decoration in (name for name in self.qualifiers if name != Decoration.Aliased):
                code.decorate((block.id, 0), decoration)
            self._blocks[type.id] = code.pointer(self.storage, block)
        return self._blocks[type.id]


def casts_addresses(code: Builder) -> bool:
    """Whether OpBitcast may turn a buffer reference into two words and back."""
    module = code.module
    return module.version >= (1, 5) or "SPV_KHR_physical_storage_buffer" in module.extensions
