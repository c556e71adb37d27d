"""The one answer to "may these overlap?" and "may this instruction change that?".

Memory is divided into regions, and pointers overlap only if they share one. What this assumes:

- Any two bindings, buffer references and images may be the same memory. Only `Restrict` sets a
  binding apart, and never from another variable on that binding. Compilers leave `Aliased` out, so
  its absence says nothing.
- `NonWritable` says that nothing is written through that variable, not that its memory stays the
  same. Only push constants and stage inputs do.
- Shared variables are apart, unless they are blocks or `Aliased`.
- An instruction that is not known here may do anything.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from .._reflect.interface import slot
from .._spirv.builder import Builder
from .._spirv.ir import ACCESS_CHAINS, STRIDING_CHAINS, Block, Instruction, ops_of_class
from .._spirv.module import IdOrMember, Module, Variable
from .._spirv.types import ARRAYS, Type
from .._tables.spirv import Decoration, Glsl, MemoryAccess, MemorySemantics, Op, Scope, StorageClass

Regions = frozenset[int]
"""A local variable that only loads and stores reach is a region by its id. Others are negative."""

# Beyond so many, variables share their regions. That is safe, and keeps every set small.
_MAX_APART = 16
_BUFFERS, _SHARED_BLOCKS, _ESCAPED = -1, -2, -3
_RESTRICTED = range(-100, -100 + _MAX_APART)
_SHARED_VARIABLES = range(-200, -200 + _MAX_APART)
_NOWHERE = Regions()
_ANY_BUFFER = Regions({_BUFFERS, *_RESTRICTED})
_ANY_SHARED = Regions({_SHARED_BLOCKS, *_SHARED_VARIABLES})
_ANYWHERE = _ANY_BUFFER | _ANY_SHARED | {_ESCAPED}

_UNCHANGING = {StorageClass.Input, StorageClass.PushConstant, StorageClass.UniformConstant}
_OWN = {StorageClass.Function, StorageClass.Private}
_BOUND = {StorageClass.StorageBuffer, StorageClass.Uniform, StorageClass.ShaderRecordBufferKHR}

_HARMLESS = ops_of_class("Arithmetic", "Bit", "Composite", "Conversion", "Debug", "Derivative")
_HARMLESS |= ops_of_class("Non-Uniform", "Relational_and_Logical") | ACCESS_CHAINS
_HARMLESS |= {Op.Phi, Op.LoopMerge, Op.SelectionMerge, Op.Branch, Op.BranchConditional, Op.Switch}
_HARMLESS |= {Op.Variable, Op.Undef, Op.Nop, Op.ArrayLength, Op.IsHelperInvocationEXT}
_HARMLESS |= {Op.Function, Op.FunctionParameter, Op.Return, Op.ReturnValue, Op.Unreachable}
_IMAGE_READS = ops_of_class("Image") - {Op.ImageWrite}
_ATOMICS = ops_of_class("Atomic")
_ORDERING = {Decoration.Volatile, Decoration.Coherent}
_UNORDERED_ACCESS = MemoryAccess.Aligned | MemoryAccess.Nontemporal


class Effects(NamedTuple):
    reads: Regions = _NOWHERE
    writes: Regions = _NOWHERE
    """A memory barrier counts as reading and writing what it orders."""
    waits_for: Regions = _NOWHERE
    """What the rest of the workgroup may touch while the invocation waits at a barrier."""

    def may_change(self, regions: Regions) -> bool:
        return not (regions.isdisjoint(self.writes) and regions.isdisjoint(self.waits_for))

    def may_touch(self, regions: Regions) -> bool:
        return self.may_change(regions) or not regions.isdisjoint(self.reads)

    def joined(self, other: Effects) -> Effects:
        return Effects(*map(Regions.union, self, other))


NO_EFFECTS = Effects()
_ANY_EFFECTS = Effects(_ANYWHERE, _ANYWHERE)


def binding_of(module: Module, variable: Variable) -> Hashable:
    """Variables with the same one are sure to be the same memory, and can become one variable."""
    if variable.storage == StorageClass.Workgroup and module.is_block(variable):
        return "shared blocks", variable.id if variable.type.op in ARRAYS else None
    if not (place := slot(module, variable)):
        return variable.id
    type, lengths = variable.type, []
    while type.op in ARRAYS:
        lengths.append(type.length)
        type = type.parts[0]
    return place, variable.storage, module.is_storage_buffer(variable), *lengths


def is_restricted(module: Module, variable: Variable) -> bool:
    is_aliased = Decoration.Aliased in module.decorated(variable.id)
    return module.all_members_have(variable, Decoration.Restrict) and not is_aliased


def annotated_within(module: Module, type: Type) -> list[IdOrMember]:
    """The types and the members that it is made of, where they have decorations."""
    targets: list[IdOrMember] = []
    for part in type.within():
        members = range(len(part.parts)) if part.op == Op.TypeStruct else ()
        targets += (part.id, *((part.id, index) for index in members))
    return [target for target in targets if target in module.decorations]


def is_ordered(module: Module, targets: Iterable[IdOrMember]) -> bool:
    """Whether accesses must happen just where they stand. One member decides for its block."""
    return any(not _ORDERING.isdisjoint(module.decorated(target)) for target in targets)


class Oracle:
    """Answers for the module as it is when the oracle is made."""

    def __init__(self, code: Builder) -> None:
        self._code, self._module, self._defuse = code, code.module, code.module.defuse
        self._roots: dict[int, int] = {}
        self._ordered_types: dict[Type | None, bool] = {}
        self._regions: dict[int, Regions] = {}

    def is_current(self) -> bool:
        return self._module.defuse is self._defuse

    # Pointers

    def regions(self, pointer: int) -> Regions:
        """Empty for memory that never changes."""
        root = self._root(pointer)
        if root not in self._regions:
            self._regions[root] = self._regions_of_root(root)
        return self._regions[root]

    def regions_of(self, holder: Variable) -> Regions:
        """For one of Module.memory()."""
        if holder.storage == StorageClass.PhysicalStorageBuffer:
            return Regions({_BUFFERS})
        return self.regions(holder.id)

    def may_overlap_shifted(self, first: int, second: int) -> bool:
        """Whether two objects of one shape may overlap without being the same object."""
        if self.regions(first).isdisjoint(self.regions(second)):
            return False
        if self._code.type_of(first).storage in _OWN:
            return False
        variable = self._module.variables.get(self._root(first))
        if not variable or variable.id != self._root(second):
            return True
        has_several_descriptors = variable.storage in _BOUND and variable.type.op in ARRAYS
        return has_several_descriptors

    def is_invocations_own(self, access: Instruction) -> bool:
        """Whether only the invocation's own instructions can change what it loads or stores."""
        return self._code.type_of(access.pointer).storage in _OWN and not self._is_ordered(access)

    def is_unchanging(self, load: Instruction) -> bool:
        """Whether it gives the same wherever it stands."""
        return not self.regions(load.pointer) and not self._is_ordered(load)

    def _root(self, pointer: int) -> int:
        """What its access chains start from. A chain that strides may leave its object."""
        chains, definitions = [], self._defuse.definitions
        while pointer not in self._roots:
            self._roots[pointer] = pointer
            inst = definitions.get(pointer)
            if inst and inst.op in ACCESS_CHAINS and inst.op not in STRIDING_CHAINS:
                chains.append(pointer)
                pointer = inst.pointer
        root = self._roots[pointer]
        for chain in chains:
            self._roots[chain] = root
        return root

    def _regions_of_root(self, root: int) -> Regions:
        storage = self._code.type_of(root).storage
        if storage in _UNCHANGING:
            return _NOWHERE
        if storage in _OWN:
            return Regions({root if root in self._stores_to_locals else _ESCAPED})
        if storage == StorageClass.PhysicalStorageBuffer:
            return Regions({_BUFFERS})
        if root in self._regions_of_variables:
            return Regions({self._regions_of_variables[root]})
        if storage == StorageClass.Output:
            return Regions({_ESCAPED})
        return _ANYWHERE

    @cached_property
    def _regions_of_variables(self) -> dict[int, int]:
        module, found = self._module, dict[int, int]()
        by_slot: dict[Hashable, list[Variable]] = {}
        for number, variable in enumerate(module.variables.values()):
            if variable.storage in _BOUND:
                by_slot.setdefault(slot(module, variable), []).append(variable)
            elif variable.storage == StorageClass.Workgroup:
                is_aliased = Decoration.Aliased in module.decorated(variable.id)
                if is_aliased or module.is_block(variable):
                    found[variable.id] = _SHARED_BLOCKS
                else:
                    found[variable.id] = _SHARED_VARIABLES[number % _MAX_APART]
        for number, variables in enumerate(by_slot.values()):
            is_apart = all(is_restricted(module, variable) for variable in variables)
            region = _RESTRICTED[number % _MAX_APART] if is_apart else _BUFFERS
            found.update((variable.id, region) for variable in variables)
        return found

    # Local variables

    def values_stored_to(self, pointer: int) -> list[int]:
        """All that a scalar variable is ever given. Empty if that is not known."""
        return self._stores_to_locals.get(pointer, [])

    @cached_property
    def _stores_to_locals(self) -> dict[int, list[int]]:
        """Has only the variables that nothing but their own loads and stores can reach."""
        types = self._module.types
        local = {id for id, type in types.items() if type.storage == StorageClass.Function}
        pointers = {inst.id: inst for inst in self._defuse.values_of(local)}
        stores = {
            id: list(inst.operands[1:]) for id, inst in pointers.items() if inst.op == Op.Variable
        }
        for inst in self._defuse.users(pointers.keys()) if stores else ():
            handed_over = list(inst.ids())
            if inst.op in (Op.Load, Op.Store, Op.AccessChain, Op.InBoundsAccessChain):
                handed_over.pop(0)
            if inst.op == Op.Store and self._root(inst.pointer) in stores:
                stores[self._root(inst.pointer)].append(inst.stored)
            for id in handed_over:
                if id in pointers:
                    stores.pop(self._root(id), None)
        return stores

    # Instructions

    def effects_in(self, block: Block) -> list[tuple[Instruction, Effects]]:
        """It may leave out instructions that have none."""
        return [
            (inst, self.effects(inst)) for inst in block.instructions if inst.op not in _HARMLESS
        ]

    def effects(self, inst: Instruction) -> Effects:
        op = inst.op
        if op in _HARMLESS:
            return NO_EFFECTS
        if op == Op.Load or op == Op.Store:
            if self._is_ordered(inst):
                return _ANY_EFFECTS.joined(Effects(writes=self.regions(inst.pointer)))
            regions = self.regions(inst.pointer)
            return Effects(reads=regions) if op == Op.Load else Effects(writes=regions)
        if op == Op.FunctionCall:
            return self._of_functions[inst.callee]
        if op in _ATOMICS:
            return self._of_atomic(inst)
        if op in (Op.ControlBarrier, Op.MemoryBarrier):
            return self._of_barrier(inst)
        if op in _IMAGE_READS:
            return Effects(reads=Regions({_BUFFERS}))
        if op == Op.ImageWrite:
            return Effects(writes=Regions({_BUFFERS}))
        if self._module.instruction_set(inst) == "GLSL.std.450":
            _, function, *_ = inst.operands
            return _ANY_EFFECTS if function in (Glsl.Modf, Glsl.Frexp) else NO_EFFECTS
        return NO_EFFECTS if self._module.is_debug_info(inst) else _ANY_EFFECTS

    def _is_ordered(self, access: Instruction) -> bool:
        operands = access.operands[1:] if access.op == Op.Load else access.operands[2:]
        if operands and operands[0] & ~_UNORDERED_ACCESS:
            return True
        module, root = self._module, self._root(access.pointer)
        type = module.types.get(self._code.type_of(root).pointee)
        if type not in self._ordered_types:
            members = annotated_within(module, type) if type else []
            self._ordered_types[type] = is_ordered(module, members)
        return self._ordered_types[type] or (
            root in module.decorations and is_ordered(module, [root])
        )

    def _of_atomic(self, atomic: Instruction) -> Effects:
        pointer, _, semantics, *_ = atomic.operands
        if self._code.constants.fixed(semantics) != 0:
            return _ANY_EFFECTS
        return Effects(self.regions(pointer), self.regions(pointer))

    def _of_barrier(self, barrier: Instruction) -> Effects:
        """Only one that orders nothing but shared memory leaves buffers alone."""
        fixed = self._code.constants.fixed
        only_shared = MemorySemantics.AcquireRelease | MemorySemantics.WorkgroupMemory
        only_shared |= MemorySemantics.MakeAvailable | MemorySemantics.MakeVisible
        semantics = fixed(barrier.operands[-1])
        if semantics is None or semantics & ~only_shared:
            return _ANY_EFFECTS
        if barrier.op == Op.MemoryBarrier:
            return Effects(_ANY_SHARED, _ANY_SHARED)
        if fixed(barrier.operands[0]) != Scope.Workgroup:
            return _ANY_EFFECTS
        return Effects(_ANY_SHARED, _ANY_SHARED, waits_for=_ANY_BUFFER)

    @cached_property
    def _of_functions(self) -> dict[int, Effects]:
        """Of those that are called, with all that they call in turn."""
        callers = self._module.callers()
        found = {function: self._of_body(function) for function in callers}
        pending = list(found)
        while pending:
            callee = pending.pop()
            for caller in callers[callee]:
                if (
                    caller in found
                    and (both := found[caller].joined(found[callee])) != found[caller]
                ):
                    found[caller] = both
                    pending.append(caller)
        return found

    def _of_body(self, function: int) -> Effects:
        """Without its calls, and without its own variables, which no caller can see."""
        total = NO_EFFECTS
        body = self._defuse.bodies[function]
        for effects in {self.effects(inst) for inst in body if inst.op != Op.FunctionCall}:
            total = total.joined(Effects(*(regions & _ANYWHERE for regions in effects)))
        return total
