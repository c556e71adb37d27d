"""Rewrites each instruction that takes a pointer into lowered memory, or refuses it.

Each is rewritten alone and where it stands. Nothing is carried from one to the next.
"""

import math
from collections.abc import Callable
from functools import cached_property

from ..._reflect.uses import member_name
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, ops_of_class
from ..._spirv.layout import Layout, scalar_size
from ..._spirv.types import NUMBERS, POINTERS
from ..._tables.spirv import BuiltIn, ExecutionModel, Op
from .. import built_ins
from ..memory_operands import MemoryOperands, memory_operands
from ..plan import is_whole_words
from ..word import Word
from . import numbers
from .paths import DERIVING, PASSING, AccessPath, AccessPaths
from .pieces import Pieces
from .pointers import INLINE, TAKING_OFFSETS, Pointers
from .views import AddressView, BlockView, SharedView, casts_addresses
from .words import Memory, low_bytes

_ATOMICS = ops_of_class("Atomic") - {Op.AtomicFlagTestAndSet, Op.AtomicFlagClear}
_SWAPS = (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak)
# These move an address without looking behind it.
_TAKING_ADDRESSES = {*PASSING, Op.ReturnValue, Op.Bitcast, Op.ConvertPtrToU, Op.CopyObject}
_TAKING_ADDRESSES |= {Op.CompositeConstruct, Op.CompositeInsert, Op.Variable, Op.Store}


class Accesses:
    def __init__(self, code: Builder, layout: Layout, paths: AccessPaths, pieces: Pieces) -> None:
        self._code, self._module, self._layout = code, code.module, layout
        self._paths, self._pieces, self._pointers = paths, pieces, Pointers(code, paths)
        self._defuse, self._stages = code.module.defuse, code.module.stages()
        self._handlers: dict[int, Callable[[Instruction, AccessPath], None]] = {
            Op.Load: self._load,
            Op.Store: self._store,
            Op.ArrayLength: self._measure,
            **dict.fromkeys(_ATOMICS, self._atomic),
            **dict.fromkeys(DERIVING, self._derive),
        }
        """For the instructions whose first operand is the pointer."""
        self._escaping = set(paths.bases)
        """The pointers that must exist when the shader runs."""

    def rewrite(self) -> None:
        pointers = frozenset(self._paths.of)
        chosen = [
            inst
            for inst in self._defuse.code
            if inst.id in pointers or not pointers.isdisjoint(inst.operands)
        ]
        for inst in chosen:
            if not self._module.is_debug_info(inst):
                self._escaping.update(self._passed_on(inst))
        for function in list(self._module.functions.values()):
            self._pointers.rewrite_signature(function)
        self._code.rewrite(self._rewrite, chosen)

    def _passed_on(self, inst: Instruction) -> list[int]:
        """The pointers that it takes as values, rather than to reach what is behind them."""
        ids = list(inst.ids())
        if inst.op in self._handlers:
            ids.pop(0)
        return [id for id in ids if id in self._paths.of]

    def _rewrite(self, inst: Instruction) -> None:
        paths, passed = self._paths, self._passed_on(inst)
        takes_offsets = any(map(paths.is_offset, passed))
        if passed and self._module.is_debug_info(inst):
            return
        if inst.op in TAKING_OFFSETS and (takes_offsets or paths.is_offset(inst.id)):
            self._pointers.pass_offsets(inst)
        elif takes_offsets or (passed and inst.op not in _TAKING_ADDRESSES):
            raise paths.obstacle(passed[0], inst, "needs a pointer to narrow storage", INLINE)
        elif inst.op in self._handlers and inst.pointer in paths.of:
            self._handlers[inst.op](inst, paths.of[inst.pointer])
        else:
            self._code.block.instructions.append(inst)

    def _derive(self, inst: Instruction, _: AccessPath) -> None:
        if inst.id not in self._paths.of:
            raise self._code.invalid(inst, "a wrong type, or a base that is defined later")
        if inst.id in self._escaping:
            self._pointers.materialize(inst)

    # Loads and stores

    def _lanes(self, inst: Instruction, path: AccessPath, value: int) -> list[numbers.Lane]:
        type = path.placed.type
        if self._code.value_types.get(value) != type.id:
            raise self._code.invalid(inst)
        is_known = type.scalar.width in (8, 16, 32, 64) or type.scalar.op == Op.TypeBool
        if not is_known or (type.parts and type.count == 1):
            why = "is of a type with no known layout"
            raise self._paths.obstacle(inst.pointer, inst, why, "Use plain vectors.")
        if type.op in POINTERS and not casts_addresses(self._code):
            why = "is of an address"
            raise self._paths.obstacle(inst.pointer, inst, why, "Build for Vulkan 1.2.")
        return numbers.lanes(self._layout, path.placed)

    def _piece_size(self, path: AccessPath, operands: MemoryOperands, offset: int) -> int:
        """The most bytes at that offset that are sure to lie within one word."""
        size = math.gcd(scalar_size(path.placed.type.scalar), offset, 4)
        if isinstance(path.view, AddressView):
            # Compilers state a block's alignment even where the host passes any address.
            return math.gcd(size, operands.alignment, path.constant)
        return math.gcd(size, path.alignment)

    def _load(self, inst: Instruction, path: AccessPath) -> None:
        code, lanes = self._code, self._lanes(inst, path, inst.id)
        operands = memory_operands(code, inst)[0]
        memory = Memory(path.view, path.descriptor, operands._replace(alignment=0))
        start = path.emit_start()

        def read(offset: int, size: int) -> Word:
            step = self._piece_size(path, operands, offset)
            word = Word(code, self._pieces.load(memory, path, start, offset, step))
            for at in range(step, size, step):
                piece = Word(code, self._pieces.load(memory, path, start, offset + at, step))
                word = (word & low_bytes(at)) | (piece << 8 * at)
            return word

        def chosen(offset: int, size: int, depth: int) -> Word:
            if depth == len(path.choices):
                return read(offset, size)
            (index, stride), count = path.choices[depth]
            wanted = Word(code, path.view.index_as_word(index))
            word = chosen(offset, size, depth + 1)
            for number in range(1, count):
                other = chosen(offset + number * stride.fixed, size, depth + 1)
                word = word.unless(wanted.equals(number), other)
            return word

        words = [chosen(lane.offset, lane.size, 0).id for lane in lanes]
        numbers.from_words(code, path.placed.type, words, inst.id)

    def _store(self, inst: Instruction, path: AccessPath) -> None:
        code, lanes = self._code, self._lanes(inst, path, inst.stored)
        operands = memory_operands(code, inst)[0]
        if path.choices:
            raise code.invalid(inst, "a pointer to push constants")
        in_fragment = self._is_in_fragment(inst)
        memory = Memory(path.view, path.descriptor, operands._replace(alignment=0), in_fragment)
        start = path.emit_start()
        for lane, word in zip(lanes, numbers.to_words(code, inst.stored), strict=True):
            step = self._piece_size(path, operands, lane.offset)
            for at in range(0, lane.size, step):
                bits = Word(code, word)
                if step < lane.size:
                    bits = (bits >> 8 * at) & low_bytes(step)
                self._pieces.store(memory, path, start, lane.offset + at, step, bits.id)

    def _is_in_fragment(self, store: Instruction) -> bool:
        """A store there must ask whether it is a helper invocation's, which only that stage can."""
        stages = self._stages.get(self._code.function, set())
        if ExecutionModel.Fragment not in stages:
            return False
        if len(stages) > 1:
            why = "is in a function that a fragment shader shares with another stage"
            raise self._paths.obstacle(store.pointer, store, why, INLINE)
        if self._has_several_helper_flags:
            why = "is in one of several fragment shaders that each declare HelperInvocation"
            raise self._paths.obstacle(store.pointer, store, why, "Lower them before linking.")
        return True

    @cached_property
    def _has_several_helper_flags(self) -> bool:
        flags = built_ins.variables(self._module, BuiltIn.HelperInvocation, ExecutionModel.Fragment)
        return len(flags) > 1

    # Atomics and lengths

    def _atomic(self, inst: Instruction, path: AccessPath) -> None:
        code, type, view = self._code, path.placed.type, path.view
        is_word = type.op == Op.TypeInt and type.width == 32
        if not is_word and (type.narrow or type.op not in NUMBERS or isinstance(view, SharedView)):
            why, remedy = (
                "needs a pointer to narrow storage",
                "Keep atomics in a variable of their own.",
            )
            raise self._paths.obstacle(inst.pointer, inst, why, remedy)
        position = view.plus(path.emit_start(), path.constant)
        pointer = view.pointer(position, path.descriptor, None if is_word else type)
        first_value = 4 if inst.op in _SWAPS else 3
        scope_and_semantics, values = inst.operands[1:first_value], inst.operands[first_value:]
        own = code.uint if is_word else type
        operands = pointer, *scope_and_semantics, *(code.cast(id, own) for id in values)
        if inst.id:
            code.define(inst.id, code.cast(code.emit(inst.op, own, *operands), type))
        else:
            code.do(inst.op, *operands)

    def _measure(self, inst: Instruction, path: AccessPath) -> None:
        code, view, block = self._code, path.view, path.placed.type
        pointer, index = inst.operands
        is_last = block.op == Op.TypeStruct and index == len(block.parts) - 1
        if not is_last or block.parts[index].op != Op.TypeRuntimeArray:
            raise code.invalid(inst, "no runtime array")
        if not (
            isinstance(view, BlockView) and view.is_buffer and is_whole_words(self._layout, block)
        ):
            why = "would change once the bound range is rounded up to whole words"
            remedy = "Pass the length in a push constant."
            member = f".{member_name(self._module, block, index)}"
            raise self._paths.obstacle(pointer, inst, why, remedy, member)
        offset, array = self._layout.members(block)[index]
        stride, _ = self._layout.element(array)
        words = Word(code, view.length(path.descriptor))
        if offset:
            words = (words - offset // 4).unless(words.is_below(offset // 4), 0)
        code.define(inst.id, code.compute(Op.UDiv, words.id, stride // 4))
