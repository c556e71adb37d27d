"""Decides what to rewrite, so that each step is taken only where the target needs it."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from .._reflect import narrow
from .._reflect.reflection import Reflection
from .._reflect.rules.sizes import is_specializable
from .._spirv.builder import Builder
from .._spirv.layout import Layout
from .._spirv.module import Variable
from .._spirv.types import BFLOAT16, FLOAT8, HALF, INT8, INT16, OF_WIDTH, Type
from .._tables.spirv import ExecutionModel, Op, StorageClass
from .alias import binding_of
from .target import Target

# The integers that carry each kind of float between a word and its own type.
_CARRIERS = {FLOAT8: INT8, HALF: INT16, BFLOAT16: INT16}
_PLAIN_USES = {
    Op.Load,
    Op.Store,
    Op.CopyMemory,
    Op.CopyObject,
    Op.AccessChain,
    Op.InBoundsAccessChain,
}


class Plan(NamedTuple):
    lacking: frozenset[str]
    """The features that must go."""
    moved: list[Variable]
    """BufferBlock variables that go to the StorageBuffer class."""
    worded: dict[int, frozenset[str]]
    """The variables and reference types that become words, each with the features that force it."""
    widened: int
    """The kinds of number that become 32 bits wide."""
    has_half_arithmetic: bool = False
    """Whether halves are among those, and are computed with."""


def lacking_features(reflection: Reflection, target: Target) -> frozenset[str]:
    """A feature that is used but not declared goes too, since that fixes the module."""
    blocks = narrow.shared_blocks(reflection.module)
    views = {name for block in blocks for name in narrow.shared_access_features(block)}
    lacking = reflection.narrow_features - target.features
    lacking |= {name for name in views if (name,) in target.unwanted}
    return (
        lacking | {narrow.ARITHMETIC[INT8]}
        if reflection.context().undeclared_kinds & INT8
        else lacking
    )


def is_whole_words(layout: Layout, block: Type) -> bool:
    """Whether the runtime array that ends a block starts at a word, and has a stride of words."""
    offset, array = layout.members(block)[-1]
    stride = layout.element(array)[0]
    return stride > 0 and offset % 4 == stride % 4 == 0


def make_plan(code: Builder, reflection: Reflection, target: Target) -> Plan:
    return _Planner(code, reflection, target).plan()


class _Planner:
    def __init__(self, code: Builder, reflection: Reflection, target: Target) -> None:
        self.code, self.module, self.target = code, reflection.module, target
        self.context = reflection.context()
        self.lacking = lacking_features(reflection, target)
        usable = narrow.features_of(self.module.capabilities) - self.lacking
        self.barred = sum(kind for kind, name in narrow.ARITHMETIC.items() if name not in usable)
        """The kinds that the result cannot compute with."""
        self.holders = {holder.id: holder for holder in self.module.memory()}
        self.worded: dict[int, frozenset[str]] = {}
        self.companions: dict[Hashable, list[Variable]] = {}
        """By binding, what becomes words once anything on that binding does."""
        for holder in self.holders.values():
            self.companions.setdefault(self._binding(holder), []).append(holder)

    def plan(self) -> Plan:
        module, moved, widened = self.module, [], 0
        for holder in self.holders.values():
            if missing := narrow.access_features(holder) & self.lacking:
                if self._can_move(holder):
                    moved.append(holder)
                else:
                    self._word([holder], missing)
            # spirv-val allows narrow numbers in a record only with their arithmetic capability.
            arithmetic = self.lacking.intersection(narrow.arithmetic_features(holder.type.narrow))
            if arithmetic and holder.storage == StorageClass.ShaderRecordBufferKHR:
                self._word([holder], arithmetic)
        for block in narrow.shared_blocks(module):
            if missing := narrow.shared_access_features(block) & self.lacking:
                self._word([block], missing)
        for kind, feature in narrow.ARITHMETIC.items():
            if feature in self.lacking and narrow.handles_addresses_of(module, kind):
                self._word(
                    (holder for holder in module.references() if holder.type.narrow & kind),
                    {feature},
                )
            if feature in self.lacking and narrow.computes_with(module, kind):
                widened |= kind
        has_half_arithmetic = bool(widened & HALF) and narrow.has_half_arithmetic(module)
        if has_half_arithmetic:
            widened |= _CARRIERS[HALF] & self.barred
        if (widened | self._worded_kinds()) & self.barred & HALF:
            self._word(self._holders_of_moved_halves(), self._blame(HALF))
        widened |= (self._worded_kinds() | self._kinds_without_capability()) & self.barred
        self._pack_shared_memory(widened)
        widened |= self._worded_kinds() & self.barred
        moved = [holder for holder in moved if holder.id not in self.worded]
        return Plan(self.lacking, moved, self.worded, widened, has_half_arithmetic)

    @cached_property
    def _users(self) -> dict[int, set[int]]:
        """For each variable, the opcodes that take a pointer into it."""
        defuse, found = self.code.module.defuse, {id: set[int]() for id in self.module.variables}
        buffers = {
            id for id, v in self.module.variables.items() if narrow.has_fixed_layout(self.module, v)
        }
        pointers = {id for id, roots in defuse.roots.items() if not buffers.isdisjoint(roots)}
        for inst in defuse.users(pointers):
            for pointer in pointers.intersection(inst.ids()):
                for id in defuse.roots[pointer]:
                    found[id].add(inst.op)
        return found

    def _can_move(self, holder: Variable) -> bool:
        as_buffer = narrow.access_features(holder._replace(storage=StorageClass.StorageBuffer))
        if holder.storage != StorageClass.Uniform or as_buffer & self.lacking:
            return False
        return (
            self.module.is_storage_buffer(holder) and Op.FunctionCall not in self._users[holder.id]
        )

    def _word(self, holders: Iterable[Variable], blame: Iterable[str]) -> None:
        """Whatever else views the same memory becomes words too, where it can."""
        blamed = frozenset(blame)
        for holder in holders:
            self.worded[holder.id] = self.worded.get(holder.id, frozenset()) | blamed
            for other in self.companions.pop(self._binding(holder), ()):
                if other.id not in self.worded and self._can_follow(other):
                    self.worded[other.id] = blamed

    def _binding(self, holder: Variable) -> Hashable:
        """Buffer references count as one."""
        is_variable = holder.id in self.module.variables
        return binding_of(self.module, holder) if is_variable else holder.storage

    def _can_follow(self, variable: Variable) -> bool:
        """Whether it can become words without meeting an obstacle."""
        if variable.id not in self.module.variables:
            return bool(variable.type.narrow)
        block = variable.type.without_arrays()
        if block.op != Op.TypeStruct or not block.parts:
            return False
        users = self._users[variable.id].copy()
        if block.parts[-1].op == Op.TypeRuntimeArray and is_whole_words(self.context.layout, block):
            users.discard(Op.ArrayLength)
        return all(op in _PLAIN_USES or Op.AtomicLoad <= op <= Op.AtomicXor for op in users)

    def _worded_kinds(self) -> int:
        kinds = 0
        for id in self.worded:
            kinds |= self.holders[id].type.narrow
        return kinds | sum({carrier for kind, carrier in _CARRIERS.items() if kinds & kind})

    def _kinds_without_capability(self) -> int:
        """A number that is only converted still needs some capability of its width."""
        kept = (
            v
            for v in self.holders.values()
            if v.id not in self.worded and narrow.has_fixed_layout(self.module, v)
        )
        stored = {
            width
            for holder in kept
            for width, kinds in OF_WIDTH.items()
            if holder.type.narrow & kinds
        }
        losing = narrow.widths_of(self.lacking)
        present = sum({type.narrow for type in self.module.types.values() if not type.parts})
        return sum(OF_WIDTH[width] for width in losing - stored) & present

    def _blame(self, kind: int) -> set[str]:
        forced = (self.worded[id] for id in self.worded if self.holders[id].type.narrow & kind)
        return {narrow.ARITHMETIC[kind]} & self.lacking or set[str]().union(*forced)

    def _holders_of_moved_halves(self) -> Iterator[Variable]:
        """Once halves are bits, a buffer can keep its own type only if they are just converted.

        A conversion there and back may change a NaN or flush a subnormal number.
        """
        module, defuse, types = self.module, self.code.module.defuse, self.code.value_types
        kept = (holder for holder in self.holders.values() if holder.id not in self.worded)
        if not any(map(self._holds_halves, kept)):
            return
        values = {
            inst.id: inst
            for inst in defuse.values_of({id for id, t in module.types.items() if t.narrow & HALF})
        }
        pointers = {
            id for inst in defuse.code if inst.op == Op.CopyMemory for id in inst.operands[:2]
        }
        for user in defuse.users(values.keys()):
            for source in (values[id] for id in user.ids() if id in values):
                if source.op == Op.Load and user.op != Op.FConvert:
                    pointers.add(source.pointer)
                if user.op == Op.Store and source.op != Op.FConvert:
                    pointers.add(user.pointer)
        for pointer in sorted(pointers):
            for id in sorted(defuse.roots.get(pointer, ())) or [types.get(pointer, 0)]:
                holder = self.holders.get(id)
                if holder and self._holds_halves(holder):
                    yield holder

    def _holds_halves(self, holder: Variable) -> bool:
        """In memory that can become words."""
        is_staged = holder.storage in narrow.STAGE_INTERFACE
        has_layout = narrow.has_fixed_layout(self.module, holder) and not is_staged
        return has_layout and bool(holder.type.narrow & HALF)

    def _pack_shared_memory(self, widened: int) -> None:
        """Widening is quicker, but only where the result is sure to fit."""
        module = self.module
        shared = [v for v in module.variables.values() if v.storage == StorageClass.Workgroup]
        growing = [v for v in shared if v.type.narrow & widened and not module.is_block(v)]
        if not growing:
            return
        fits = self.context.models == {ExecutionModel.GLCompute} and not is_specializable(
            self.context, shared
        )
        if (
            not fits
            or Layout(module, widened=widened).size_of_all(shared) > self.target.shared_memory
        ):
            for holder in growing:
                kinds = (kind for kind in narrow.ARITHMETIC if holder.type.narrow & widened & kind)
                self.worded[holder.id] = frozenset[str]().union(*map(self._blame, kinds))
