"""Rewrites each instruction that takes a pointer into lowered memory, or refuses it."""

from collections.abc import Callable
from functools import cached_property, partial

from ..._reflect.uses import member_name
from ..._spirv.builder import Builder
from ..._spirv.ir import ACCESS_CHAINS, Block, Function, Instruction, ops_of_class
from ..._spirv.layout import Layout
from ..._spirv.types import NUMBERS, POINTERS
from ..._tables.spirv import ExecutionModel, Op
from ..memory_operands import NO_OPERANDS, MemoryOperands, memory_operands
from ..plan import is_whole_words
from ..word import Word
from . import numbers
from .effects import Effects, domain
from .loads import Loads
from .places import PASSING, Place, Places
from .sites import Sites
from .stores import Piece, Stores
from .streams import Streams
from .updates import Destination, Updates
from .views import AddressView, BlockView, SharedView

NULL = 0xFFFFFFFF
"""The offset that stands for a null pointer."""
_ATOMICS = ops_of_class("Atomic") - {Op.AtomicFlagTestAndSet, Op.AtomicFlagClear}
_COMPARISONS = {Op.PtrEqual: Op.IEqual, Op.PtrNotEqual: Op.INotEqual}
_TAKING_OFFSETS = {*PASSING, *_COMPARISONS, Op.PtrDiff, Op.ReturnValue}
# These move an address without looking behind it.
_TAKING_ADDRESSES = {*PASSING, Op.ReturnValue, Op.Bitcast, Op.ConvertPtrToU, Op.CopyObject}
_TAKING_ADDRESSES |= {Op.CompositeConstruct, Op.CompositeInsert, Op.Variable}
_LEADING = (Op.Phi, Op.Line, Op.NoLine)
_INLINE = "Load the value into a variable first, or inline functions with spirv-opt -O."


class Accesses:
    def __init__(self, code: Builder, layout: Layout, places: Places, has_subgroups: bool) -> None:
        self._code, self._module, self._layout = code, code.module, layout
        self._places, self._has_subgroups = places, has_subgroups and code.module.version >= (1, 3)
        self._sites, self._updates = Sites(code), Updates(code)
        self._loads = Loads(code, self._sites)
        self._stores = Stores(code, self._sites, self._updates)
        self._effects = Effects(code)
        self._handlers: dict[int, Callable[[Instruction, Place], None]] = {
            Op.Load: self._load,
            Op.Store: self._store,
            Op.ArrayLength: self._measure,
            **dict.fromkeys(_ATOMICS, self._atomic),
            **dict.fromkeys((*ACCESS_CHAINS, Op.CopyObject), self._derive),
        }
        """For the instructions whose first operand is the pointer."""
        users = [
            each for each in code.defuse.users(places.of.keys()) if each.op not in ACCESS_CHAINS
        ]
        taken = (id for each in users for id in list(each.ids())[each.op in self._handlers :])
        self._escaping = places.bases | (set(taken) & places.of.keys())
        """The pointers that must exist when the shader runs."""

    @cached_property
    def _models(self) -> dict[int, set[int]]:
        """For each function, the stages that run it."""
        found: dict[int, set[int]] = {}
        for entry in self._module.entry_points:
            for function in self._module.reachable(entry.function):
                found.setdefault(function, set()).add(entry.model)
        return found

    def rewrite(self, function: Function) -> None:
        code, pointers = self._code, self._places.of.keys()
        self._stages = self._models.get(function.head.id, set())
        self._stores.has_subgroups = self._has_subgroups and self._stages == {
            ExecutionModel.GLCompute
        }
        self._streams = Streams(code, self._places, self._sites, self._effects, self._updates)
        self._streams.find(function)
        self._rewrite_signature(function)
        for block in function.blocks:
            touched = {
                id(e)
                for e in block.instructions
                if e.id in pointers or not pointers.isdisjoint(e.operands)
            }
            if touched or self._streams.by_exit.get(block.label):
                self._rewrite_block(block, touched)
        self._streams.declare(function)

    def _rewrite_block(self, block: Block, touched: set[int]) -> None:
        code, loads, stores = self._code, self._loads, self._stores
        code.block = Block(block.label)
        self._sites.start_block()
        loads.start_block()
        ending = self._streams.by_exit.get(block.label)
        last = len(block.instructions) - 1
        last -= last > 0 and block.instructions[-2].op in (Op.LoopMerge, Op.SelectionMerge)
        for at, each in enumerate(block.instructions):
            if ending and each.op not in _LEADING:
                for stream in ending:
                    self._streams.finish(
                        stream, self._destination(each, stream.site.place, NO_OPERANDS)
                    )
                ending = None
            if stores.pending or loads.passing:
                self._order(each, at == last)
            if id(each) in touched:
                self._rewrite_instruction(each)
            else:
                code.block.instructions.append(each)
        block.instructions = code.block.instructions

    def _order(self, each: Instruction, ends_block: bool) -> None:
        """Stores that wait must land, and loaded words be forgotten, before it can tell."""
        stores, touched = self._stores, self._effects.of(each)
        joins = each.op == Op.Store and each.operands[0] in self._places.of
        if stores.pending and (
            ends_block or (touched & domain(stores.to.view.storage) and not joins)
        ):
            stores.flush()
        if touched and each.op != Op.Load:
            self._loads.passing.clear()

    def _rewrite_instruction(self, each: Instruction) -> None:
        places, handler = self._places.of, self._handlers.get(each.op)
        others = [id for id in list(each.ids())[bool(handler) :] if id in places]
        offsets = [id for id in others if not isinstance(places[id].view, AddressView)]
        if self._module.is_debug_info(each):
            self._code.block.instructions += [] if others else [each]
        elif each.op in _TAKING_OFFSETS and (offsets or self._is_offset(each.id)):
            self._pass_offsets(each)
        elif offsets or (others and each.op not in _TAKING_ADDRESSES and each.op != Op.Store):
            raise self._places.obstacle(
                others[0], each, "needs a pointer to narrow storage", _INLINE
            )
        elif handler and each.operands[0] in places:
            handler(each, places[each.operands[0]])
        else:
            self._code.block.instructions.append(each)

    # Pointers

    def _is_offset(self, id: int) -> bool:
        return id in self._places.of and not isinstance(self._places.of[id].view, AddressView)

    def _position(self, place: Place) -> int:
        return place.view.plus(self._sites.dynamic_part(place), place.constant)

    def _derive(self, each: Instruction, place: Place) -> None:
        if each.id not in self._places.of:
            raise self._code.invalid(each, "a wrong type, or a base that is defined later")
        code, place = self._code, self._places.of[each.id]
        if each.id not in self._escaping:
            return
        is_address = isinstance(place.view, AddressView)
        if (
            place.placed.matrix_stride
            or place.choices
            or (is_address and place.view.is_ordered and place.constant)
        ):
            raise self._places.obstacle(
                each.id, each, "makes a pointer whose layout would be lost", _INLINE
            )
        type = self._module.types[each.type] if is_address else code.uint
        code.emit(
            Op.Bitcast if is_address else Op.CopyObject, type, self._position(place), id=each.id
        )

    def _offset(self, id: int) -> int:
        """What takes the place of an operand."""
        if id in self._module.variables and id in self._places.of:
            return self._code.number(0)
        return id

    def _offset_or_null(self, id: int) -> int:
        """For an operand that is known to be a pointer into the view."""
        return self._offset(id) if id in self._places.of else self._code.number(NULL)

    def _pass_offsets(self, each: Instruction) -> None:
        code, (op, type, id, operands) = self._code, each
        if op == Op.FunctionCall:
            heads = self._module.functions[operands[0]].parameters
            if len(heads) != len(operands) - 1:
                raise code.invalid(each, "the wrong number of arguments")
            pointers = [at for at, head in enumerate(heads, 1) if self._is_offset(head.id)]
        else:
            pointers = list(range(op == Op.Select, len(operands), 2 if op == Op.Phi else 1))
        if op in (*_COMPARISONS, Op.PtrDiff):
            self._require_one_view(each)
        operands = tuple(
            self._offset_or_null(word) if at in pointers else word
            for at, word in enumerate(operands)
        )
        if op == Op.PtrDiff:
            self._subtract(each, *operands)
        elif op == Op.ReturnValue:
            code.do(op, *operands)
        else:
            result = code.uint if self._is_offset(id) else self._module.types[type]
            code.emit(_COMPARISONS.get(op, op), result, *operands, id=id)

    def _require_one_view(self, each: Instruction) -> None:
        places = self._places
        ours, *others = sorted(each.operands, key=lambda id: id not in places.of)
        for other in others:
            is_null = other in self._module.constants
            if places.of[ours].view.rank or not (
                is_null or (other in places.of and places.of[other].view is places.of[ours].view)
            ):
                raise places.obstacle(
                    ours, each, "compares pointers into two buffers", "Compare indices instead."
                )

    def _subtract(self, each: Instruction, first: int, second: int) -> None:
        code, result = self._code, self._module.types[each.type]
        pointer = next(id for id in each.operands if id in self._places.of)
        stride = self._places.stride_of(pointer, each)
        if stride.scale:
            raise self._places.obstacle(
                pointer, each, "has a stride that can be specialized", "Subtract indices."
            )
        count = code.emit(
            Op.SDiv,
            code.uint,
            code.emit(Op.ISub, code.uint, first, second),
            code.number(stride.fixed),
        )
        code.define(
            each.id,
            code.cast(count, result)
            if result.width == 32
            else code.emit(Op.SConvert, result, count),
        )

    def _rewrite_signature(self, function: Function) -> None:
        code, head = self._code, function.head
        heads = [
            e._replace(type=code.uint.id) if self._is_offset(e.id) else e
            for e in (head, *function.parameters)
        ]
        if heads != [head, *function.parameters]:
            for each in heads:
                code.value_types[each.id] = each.type
            signature = code.type(Op.TypeFunction, *(each.type for each in heads))
            function.head = heads[0]._replace(operands=(head.operands[0], signature.id))
            function.parameters = heads[1:]

    # Memory

    def _pieces(self, each: Instruction, place: Place, value: int) -> list[tuple[int, int]]:
        type = place.placed.type
        if self._code.value_types.get(value) != type.id:
            raise self._code.invalid(each)
        is_known = type.scalar.width in (8, 16, 32, 64) or type.scalar.op == Op.TypeBool
        if not is_known or (type.parts and type.count == 1):
            raise self._places.obstacle(
                each.operands[0], each, "is of a type with no known layout", "Use plain vectors."
            )
        if type.op in POINTERS and not casts_addresses(self._code):
            raise self._places.obstacle(
                each.operands[0], each, "is of an address", "Build for Vulkan 1.2."
            )
        return numbers.pieces(self._layout, place.placed)

    def _load(self, each: Instruction, place: Place) -> None:
        operands, pieces = memory_operands(self._code, each)[0], self._pieces(each, place, each.id)
        words = self._loads.read(self._sites.site(place, operands), operands, pieces)
        numbers.from_words(self._code, place.placed.type, words, each.id)

    def _destination(
        self, each: Instruction, place: Place, operands: MemoryOperands
    ) -> Destination:
        in_fragment = ExecutionModel.Fragment in self._stages
        if in_fragment and len(self._stages) > 1:
            why = "is in a function that a fragment shader shares with another stage"
            raise self._places.obstacle(
                place.view.holders[0].id if not place.base else place.base, each, why, _INLINE
            )
        return Destination(
            place.view, place.descriptor, operands._replace(alignment=0), in_fragment
        )

    def _store(self, each: Instruction, place: Place) -> None:
        code, value = self._code, each.operands[1]
        operands, pieces = memory_operands(code, each)[0], self._pieces(each, place, value)
        if place.choices:
            raise code.invalid(each, "a pointer to push constants")
        site, to = self._sites.site(place, operands), self._destination(each, place, operands)
        stream = self._streams.by_store.get(id(each))
        if stream:
            self._stores.flush()
        words = numbers.to_words(code, value)
        self._stores.add(
            site,
            to,
            [
                Piece(site.constant + at, size, word)
                for (at, size), word in zip(pieces, words, strict=True)
            ],
        )
        if stream:
            self._stores.flush(partial(self._streams.add, stream, to))

    def _atomic(self, each: Instruction, place: Place) -> None:
        code, type, view = self._code, place.placed.type, place.view
        is_word = type.op == Op.TypeInt and type.width == 32
        if not is_word and (type.narrow or type.op not in NUMBERS or isinstance(view, SharedView)):
            why = "needs a pointer to narrow storage"
            raise self._places.obstacle(
                each.operands[0], each, why, "Keep atomics in a variable of their own."
            )
        pointer = view.pointer(self._position(place), place.descriptor, None if is_word else type)
        first_value = (
            4 if each.op in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak) else 3
        )
        own = code.uint if is_word else type
        operands = (
            pointer,
            *each.operands[1:first_value],
            *(code.cast(id, own) for id in each.operands[first_value:]),
        )
        if each.id:
            code.define(each.id, code.cast(code.emit(each.op, own, *operands), type))
        else:
            code.do(each.op, *operands)

    def _measure(self, each: Instruction, place: Place) -> None:
        code = self._code
        view = place.view
        block = place.placed.type
        pointer, index = each.operands
        if (
            block.op != Op.TypeStruct
            or index != len(block.parts) - 1
            or block.parts[index].op != Op.TypeRuntimeArray
        ):
            raise code.invalid(each, "no runtime array")
        if (
            not isinstance(view, BlockView)
            or not view.is_buffer
            or not is_whole_words(self._layout, block)
        ):
            why = "would change once the bound range is rounded up to whole words"
            member = f".{member_name(self._module, block, index)}"
            raise self._places.obstacle(
                pointer, each, why, "Pass the length in a push constant.", member
            )
        variable = view.holders[0].id
        if place.descriptor.indices:
            variable = view.chain(
                variable, place.descriptor, code.pointer(view.storage, view.block)
            )
        offset, array = self._layout.members(block)[index]
        words = Word(code, code.emit(Op.ArrayLength, code.uint, variable, 0))
        if offset:
            words = (words - offset // 4).unless(words.is_below(offset // 4), 0)
        code.define(each.id, code.compute(Op.UDiv, words.id, self._layout.element(array)[0] // 4))


def casts_addresses(code: Builder) -> bool:
    """Whether OpBitcast may turn a buffer reference into two words and back."""
    return (
        code.module.version >= (1, 5) or "SPV_KHR_physical_storage_buffer" in code.module.extensions
    )
