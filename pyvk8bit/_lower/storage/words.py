"""Loads and stores one word, or some of its bytes while other invocations may change the rest."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._tables.spirv import (
    BuiltIn,
    Capability,
    ExecutionModel,
    MemoryAccess,
    MemoryModel,
    MemorySemantics,
    Op,
    Scope,
    StorageClass,
)
from .. import built_ins
from ..memory_operands import MemoryOperands
from ..word import Word
from .views import DescriptorIndex, View

WHOLE = 0xFFFFFFFF
MAX_RETRIES = 10_000


class Memory(NamedTuple):
    """All about an access but its position and its data."""

    view: View
    descriptor: DescriptorIndex
    operands: MemoryOperands
    in_fragment: bool = False
    """Whether a helper invocation may reach it. Only stores say."""

    @property
    def is_ordered(self) -> bool:
        """Whether the access must happen just where it stands."""
        return self.view.is_ordered or self.operands.is_ordered

    @property
    def can_be_measured(self) -> bool:
        """SwiftShader crashes on the length of a descriptor that differs between invocations."""
        return not self.descriptor.non_uniform


def low_bytes(count: int) -> int:
    """The mask of so many bytes."""
    return (1 << 8 * count) - 1


class Words:
    """Each method acts on the word that holds the byte at `position`."""

    def __init__(self, code: Builder) -> None:
        self._code = code
        self._functions: dict[Hashable, int] = {}
        model = code.module.memory_model
        self._is_vulkan_model = bool(model and model.operands[1] == MemoryModel.Vulkan)

    def load(self, memory: Memory, position: int) -> Word:
        code, view = self._code, memory.view
        operands = memory.operands.encoded(Op.Load, view.stated_alignment)
        pointer = view.pointer(position, memory.descriptor)
        return Word(code, code.emit(Op.Load, code.uint, pointer, *operands))

    def store(self, memory: Memory, position: int, bits: int) -> None:
        view = memory.view
        operands = memory.operands.encoded(Op.Store, view.stated_alignment)
        self._code.do(Op.Store, view.pointer(position, memory.descriptor), bits, *operands)

    def update(self, memory: Memory, position: int, mask: int, bits: int) -> None:
        """Stores the bits in `mask`. Both start at `position`, and end where its word does."""
        self.call("update_word", self._update, memory, position, mask, bits)

    def shift(self, memory: Memory, position: int) -> Word:
        """How many bits into its word that byte is."""
        # Hardware masks a shift's count by 31 anyway, so drivers drop this AND.
        return (Word(self._code, memory.view.low_bits(position)) << 3) & 31

    def call(self, name: str, body: Callable[..., None], memory: Memory, *arguments: int) -> None:
        """Calls a function that `body` emits once for this name and memory.

        A constant index of a descriptor stays one, since any other would need a feature.
        """
        code, indices = self._code, memory.descriptor.indices
        passed = [index for index in indices if index not in code.module.constants]
        types = [code.type_of(id) for id in (*passed, *arguments)]
        constants = tuple(None if index in passed else index for index in indices)

        def with_parameters(*parameters: int) -> None:
            given = iter(parameters)
            own = tuple(next(given) if index is None else index for index in constants)
            body(memory._replace(descriptor=memory.descriptor._replace(indices=own)), *given)

        without_indices = memory._replace(descriptor=memory.descriptor._replace(indices=()))
        key = name, without_indices, constants, *types
        if key not in self._functions:
            self._functions[key] = flow.add_function(code, name, types, with_parameters)
        flow.call(code, self._functions[key], *passed, *arguments)

    def _update(self, memory: Memory, position: int, mask: int, bits: int) -> None:
        """An atomic that is out of bounds, or in a helper invocation, may return anything.

        The loop might not end then, and SwiftShader would write outside the range. So it is
        skipped, which drops the store as robust access would have.
        """
        code = self._code
        takes_effect = code.truth
        if memory.can_be_measured:
            takes_effect = memory.view.holds(position, memory.descriptor)
        if memory.in_fragment:
            is_real = code.emit(Op.LogicalNot, code.boolean, self._is_helper())
            takes_effect = code.both(takes_effect, is_real)
        with flow.when(code, takes_effect):
            shift = self.shift(memory, position)
            self._compare_and_swap(
                memory, position, Word(code, mask) << shift, Word(code, bits) << shift
            )

    def _compare_and_swap(self, memory: Memory, position: int, mask: Word, bits: Word) -> None:
        """A byte only ever holds a value that someone stored."""
        code, pointer = self._code, memory.view.pointer(position, memory.descriptor)
        is_volatile = self._is_vulkan_model and memory.operands.flags & MemoryAccess.Volatile
        scope = code.number(self._scope(memory.view))
        order = code.number(MemorySemantics.Volatile if is_volatile else 0)

        def attempt(old: int) -> tuple[int, int]:
            new = (Word(code, old) & ~mask) | (bits & mask)
            seen = code.emit(
                Op.AtomicCompareExchange, code.uint, pointer, scope, order, order, new.id, old
            )
            return seen, Word(code, seen).differs(Word(code, old))

        def counted_attempt(state: int) -> tuple[int, int]:
            """Where bounds are not known. The last resort needs no answer from memory."""
            old, count = code.lanes(state)
            seen, has_failed = attempt(old)
            with flow.when(code, code.both(has_failed, Word(code, count).equals(MAX_RETRIES))):
                code.emit(Op.AtomicAnd, code.uint, pointer, scope, order, (bits | ~mask).id)
                code.emit(Op.AtomicOr, code.uint, pointer, scope, order, (bits & mask).id)
            goes_on = code.both(has_failed, Word(code, count).is_below(MAX_RETRIES))
            return code.gather([seen, (Word(code, count) + 1).id]), goes_on

        first = code.emit(Op.AtomicLoad, code.uint, pointer, scope, order)
        if memory.can_be_measured:
            flow.repeat(code, first, attempt)
        else:
            flow.repeat(code, code.gather([first, code.number(0)]), counted_attempt)

    def _scope(self, view: View) -> int:
        if view.storage == StorageClass.Workgroup:
            return Scope.Workgroup
        has_device = Capability.VulkanMemoryModelDeviceScope in self._code.module.capabilities
        return Scope.Device if has_device or not self._is_vulkan_model else Scope.QueueFamily

    def _is_helper(self) -> int:
        code = self._code
        if Capability.DemoteToHelperInvocation in code.module.capabilities:
            code.add_extension("SPV_EXT_demote_to_helper_invocation")
            return code.emit(Op.IsHelperInvocationEXT, code.boolean)
        return self._helper_flag.load()

    @cached_property
    def _helper_flag(self) -> built_ins.Input:
        code = self._code
        return built_ins.Input(
            code, BuiltIn.HelperInvocation, code.boolean, ExecutionModel.Fragment
        )
