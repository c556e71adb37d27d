"""The functions that change some bytes of a word, while other invocations may change the rest."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._spirv.types import Type
from ..._tables.spirv import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionModel,
    MemoryAccess,
    MemoryModel,
    MemorySemantics,
    Op,
    Scope,
    StorageClass,
)
from .. import capabilities
from ..memory_operands import MemoryOperands
from ..word import Word, constant
from .views import Descriptor, View

WHOLE = 0xFFFFFFFF


class Destination(NamedTuple):
    """All about a store but its position and its data."""

    view: View
    descriptor: Descriptor
    operands: MemoryOperands
    in_fragment: bool


class Updates:
    def __init__(self, code: Builder) -> None:
        self._code = code
        self._functions: dict[object, int] = {}
        self._built_ins: dict[int, int] = {}
        model = code.module.memory_model
        self._is_vulkan_model = bool(model and model.operands[1] == MemoryModel.Vulkan)

    def store(self, to: Destination, position: int, bits: int) -> None:
        """Of a whole word."""
        operands = to.operands.encoded(Op.Store, to.view.stated_alignment)
        self._code.do(Op.Store, to.view.pointer(position, to.descriptor), bits, *operands)

    def update(self, to: Destination, position: int, mask: int, bits: int) -> None:
        """Of the bits in `mask`, which may be all or none."""
        self._call("update_word", self._update, to, position, mask, bits)

    def update_with_neighbours(self, to: Destination, size: int, position: int, bits: int) -> None:
        """Of one number, which is in the low bits."""
        self._call(
            f"store_{8 * size}_bits", partial(self._with_neighbours, size), to, position, bits
        )

    def _call(self, name: str, body: Callable[..., None], to: Destination, *arguments: int) -> None:
        """A constant index of a descriptor stays one: any other would need a feature."""
        code, indices = self._code, to.descriptor.indices
        passed = [index for index in indices if index not in code.module.constants]
        types = [code.type_of(id) for id in (*passed, *arguments)]
        fixed = to.descriptor._replace(
            indices=tuple(index * (index not in passed) for index in indices)
        )
        key = name, to._replace(descriptor=fixed), *types

        def with_descriptor(*parameters: int) -> None:
            given = iter(parameters)
            own = fixed._replace(indices=tuple(index or next(given) for index in fixed.indices))
            body(to._replace(descriptor=own), *given)

        if key not in self._functions:
            self._functions[key] = flow.add_function(code, name, types, with_descriptor)
        flow.call(code, self._functions[key], *passed, *arguments)

    def _update(self, to: Destination, position: int, mask_id: int, bits: int) -> None:
        code, mask = self._code, Word(self._code, mask_id)
        with flow.when(code, mask.equals(WHOLE)):
            self.store(to, position, bits)
        is_partial = (mask - 1).is_below(WHOLE - 1)
        if to.in_fragment:  # A helper invocation's atomics return nothing, so its loop may not end.
            is_real = code.emit(Op.LogicalNot, code.boolean, self._is_helper())
            is_partial = code.emit(Op.LogicalAnd, code.boolean, is_partial, is_real)
        with flow.when(code, is_partial):
            self._compare_and_swap(to, position, mask, Word(code, bits) & mask)

    def _compare_and_swap(self, to: Destination, position: int, mask: Word, bits: Word) -> None:
        """A byte only ever holds a value that someone stored."""
        code, pointer = self._code, to.view.pointer(position, to.descriptor)
        is_volatile = self._is_vulkan_model and to.operands.flags & MemoryAccess.Volatile
        scope = code.number(self._scope(to.view))
        order = code.number(MemorySemantics.Volatile if is_volatile else 0)

        def attempt(old: int) -> tuple[int, int]:
            new = Word(code, old) & ~mask | bits
            seen = code.emit(
                Op.AtomicCompareExchange, code.uint, pointer, scope, order, order, new.id, old
            )
            return seen, Word(code, seen).differs(Word(code, old))

        flow.repeat(code, code.emit(Op.AtomicLoad, code.uint, pointer, scope, order), attempt)

    def _scope(self, view: View) -> int:
        if view.storage == StorageClass.Workgroup:
            return Scope.Workgroup
        has_device = Capability.VulkanMemoryModelDeviceScope in self._code.module.capabilities
        return Scope.Device if has_device or not self._is_vulkan_model else Scope.QueueFamily

    def _with_neighbours(self, size: int, to: Destination, position_id: int, bits: int) -> None:
        """Where neighbouring invocations fill a word, the first of them stores it whole.

        Only the ballot says which invocations are active, so any subgroup size will do.
        """
        code, position, per_word = self._code, Word(self._code, position_id), 4 // size
        for capability in (Capability.GroupNonUniformBallot, Capability.GroupNonUniformShuffle):
            capabilities.add(code, capability)
        subgroup = code.number(Scope.Subgroup)

        def across(op: int, type: Type, *operands: int) -> Word:
            return Word(code, code.emit(op, type, subgroup, *operands))

        lane = Word(
            code,
            self._built_in(BuiltIn.SubgroupLocalInvocationId, code.uint, ExecutionModel.GLCompute),
        )
        origin = position - lane * size
        in_step = origin.equals(across(Op.GroupNonUniformBroadcastFirst, code.uint, origin.id))
        ballot = across(Op.GroupNonUniformBallot, code.vector(code.uint, 4), in_step)
        votes = Word(code, code.emit(Op.VectorExtractDynamic, code.uint, ballot.id, (lane >> 5).id))
        earlier = (position & 3) >> size - 1
        # A word whose invocations straddle two of the ballot's words finds too few votes.
        everyone = (1 << per_word) - 1
        absent = ~(votes >> ((lane - earlier) & 31)) & everyone
        word = Word(code, bits)
        for distance in range(1, per_word // 2 + 1):
            following = across(Op.GroupNonUniformShuffle, code.uint, word.id, (lane + distance).id)
            word |= following << 8 * size * distance
        # One invocation now stores for another, so their accesses before and after are ordered.
        memory = (
            MemorySemantics.WorkgroupMemory
            if to.view.storage == StorageClass.Workgroup
            else MemorySemantics.UniformMemory
        )
        barrier = subgroup, subgroup, code.number(MemorySemantics.AcquireRelease | memory)
        code.do(Op.ControlBarrier, *barrier)
        ordered = to.operands._replace(flags=MemoryAccess.NonPrivatePointer * self._is_vulkan_model)
        to = to._replace(operands=ordered)
        with flow.when(code, (absent | earlier).equals(0)):
            self.store(to, position.id, word.id)
        with flow.when(code, absent.differs(0)):
            shift = (position & 3) << 3
            mask = constant(code, (1 << 8 * size) - 1) << shift
            self._compare_and_swap(to, position.id, mask, Word(code, bits) << shift)
        code.do(Op.ControlBarrier, *barrier)

    def _is_helper(self) -> int:
        code = self._code
        if Capability.DemoteToHelperInvocation not in code.module.capabilities:
            return self._built_in(BuiltIn.HelperInvocation, code.boolean, ExecutionModel.Fragment)
        code.add_extension("SPV_EXT_demote_to_helper_invocation")
        return code.emit(Op.IsHelperInvocationEXT, code.boolean)

    def _built_in(self, built_in: int, type: Type, model: int) -> int:
        """Its value. An entry point must not have two variables for one."""
        code, module = self._code, self._code.module
        if built_in not in self._built_ins:
            marked = (
                id
                for id in module.variables
                if module.decorated(id).get(Decoration.BuiltIn) == built_in
            )
            if not (id := next(marked, 0)):
                id = code.declare(
                    Op.Variable, code.pointer(StorageClass.Input, type).id, StorageClass.Input
                )
                code.decorate(id, Decoration.BuiltIn, built_in)
            code.list_in_interface(id, lambda entry: entry.model == model)
            self._built_ins[built_in] = id
        variable = module.variables[self._built_ins[built_in]]
        return code.cast(code.emit(Op.Load, variable.type, variable.id), type)
