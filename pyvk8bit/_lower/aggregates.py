"""Splits each load, store and copy of a struct, an array or a matrix that later passes must see.

They then meet only scalars and vectors. A whole value goes through a local variable, and a long
array is copied in a loop.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from .._reflect import narrow
from .._spirv import flow
from .._spirv.builder import Builder
from .._spirv.ir import Block, Function, Instruction, opname
from .._spirv.layout import scalar_size
from .._spirv.types import ARRAYS, Type
from .._tables.spirv import Op, StorageClass
from .alias import Oracle
from .memory_operands import NO_OPERANDS, MemoryOperands, memory_operands
from .obstacle import Obstacle
from .plan import Plan

MAX_UNROLLED = 32  # Scalars and vectors in one array.
MAX_UNROLLED_IDS = 4000  # Once the pass has added this many, every array gets a loop.
_UNCOUNTABLE = 1 << 32
_ACCESSES = {Op.Load, Op.Store, Op.CopyMemory}


class _Path(NamedTuple):
    """A pointer, and the way from it to one of its parts."""

    pointer: int
    type: Type
    operands: MemoryOperands = NO_OPERANDS
    indices: tuple[int, ...] = ()

    def into(self, index: int, member: int = 0) -> _Path:
        return self._replace(type=self.type.parts[member], indices=(*self.indices, index))


def split(code: Builder, plan: Plan) -> None:
    if plan.worded or plan.widened:
        _Splitter(code, plan).run()


class _Splitter:
    def __init__(self, code: Builder, plan: Plan) -> None:
        self.code, self.module, self.plan = code, code.module, plan
        self.defuse, self.oracle = code.module.defuse, Oracle(code)
        self.first_id = code.bound
        self.has_worded_references = not plan.worded.keys() <= code.module.variables.keys()
        self.plain: dict[Type, Type] = {}
        self.leaves: dict[Type, int] = {}
        self.temporaries: dict[Type, int] = {}
        """Those of the function in hand. Each holds a value only within one access."""
        self.copied: dict[int, Instruction] = {}
        """For the value of a store that can be a copy from memory, the load of it."""
        self.sampled: dict[int, Instruction] = {}
        self.skipped: set[int] = set()

    def run(self) -> None:
        aggregates = {id for id, type in self.module.types.items() if type.is_aggregate}
        types, chosen = self.code.value_types, set[Instruction]()
        for inst in [inst for inst in self.defuse.code if inst.op in _ACCESSES]:
            if inst.op == Op.CopyMemory:
                pointers = inst.operands[:2]
            elif types.get(inst.id if inst.op == Op.Load else inst.stored) in aggregates:
                pointers = (inst.pointer,)
            else:
                continue
            if any(map(self._matters, pointers)):
                chosen.add(inst)
        for function in self.module.functions.values() if chosen else ():
            if not chosen.isdisjoint(function):
                self._split_function(function, chosen)

    def _matters(self, pointer: int) -> bool:
        module, type = self.module, self.code.type_of(pointer)
        roots = self.defuse.roots.get(pointer, frozenset())
        if type.storage == StorageClass.PhysicalStorageBuffer and self.has_worded_references:
            return True
        if any(id in self.plan.worded for id in roots):
            return True
        is_fixed = type.storage in (*narrow.ACCESS, *narrow.STAGE_INTERFACE) or any(
            module.is_block(module.variables[id]) for id in roots
        )
        return is_fixed and bool(module.pointee(type).narrow & self.plan.widened)

    # Control flow

    def _split_function(self, function: Function, chosen: set[Instruction]) -> None:
        code, blocks, last_labels, originals = self.code, list[Block](), {}, []
        for block in function.blocks:
            if not chosen.isdisjoint(block.instructions):
                self._find_copies(block, chosen)
                code.blocks = []
                code.start_block(block.label)
                for inst in block.instructions:
                    if inst.id in self.skipped:
                        continue
                    if inst in chosen:
                        self._split_access(inst)
                    else:
                        self._keep(inst)
                if block.loop_merge and len(code.blocks) > 1:
                    self._restore_header(block)
                last_labels[block.label] = code.block.label
                originals.append(code.blocks[0])
                blocks += code.blocks
            else:
                originals.append(block)
                blocks.append(block)
        for block in originals:
            block.instructions = [
                e.renamed(last_labels) if e.op == Op.Phi else e for e in block.instructions
            ]
        function.blocks = blocks
        code.add_locals(function, self.temporaries.values())
        self.temporaries.clear()

    def _keep(self, inst: Instruction) -> None:
        """A sampled image must be made in the block that uses it, which a loop may have split."""
        code = self.code
        for id in self.sampled.keys() & set(inst.ids()) if len(code.blocks) > 1 else ():
            maker = self.sampled[id]
            again = code.emit(maker.op, code.type_of(id), *maker.operands)
            code.inherit_non_uniform(again, id)
            inst = inst.renamed({id: again})
        if inst.op == Op.SampledImage:
            self.sampled[inst.id] = inst
        code.block.instructions.append(inst)

    def _restore_header(self, original: Block) -> None:
        """A loop's OpLoopMerge must stay in the block that the back edge leads to."""
        code, header, last = self.code, self.code.blocks[0], self.code.block
        branch, (merge, latch, *control) = last.instructions.pop(), last.instructions.pop().operands
        inner = set(flow.successors(code, original)) - {merge, latch, header.label}
        if len(inner) > 1:
            cause = "a long array is copied in the header of a loop that branches two ways"
            raise Obstacle((), cause, "Copy it in the loop's body.", original.instructions[-1])
        if latch == header.label:
            latch = code.new_id()
            code.do(Op.Branch, latch)
            code.start_block(latch)
        code.block.instructions.append(branch)
        body = Block(code.new_id(), [inst for inst in header.instructions if inst.op != Op.Phi])
        phis = [inst for inst in header.instructions if inst.op == Op.Phi]
        following = code.blocks[1].instructions  # The header of the first loop that was added.
        following[0] = following[0].renamed({header.label: body.label})
        code.blocks.insert(1, body)
        merging = Instruction(Op.LoopMerge, 0, 0, (merge, latch, *control))
        header.instructions = [*phis, merging, Instruction(Op.Branch, 0, 0, (body.label,))]

    # Copies from memory to memory

    @cached_property
    def _use_counts(self) -> Counter[int]:
        return Counter(id for inst in self.defuse.code for id in inst.ids())

    def _find_copies(self, block: Block, chosen: set[Instruction]) -> None:
        """A value that is only loaded to be stored need not exist as a whole."""
        chains: dict[int, list[Instruction]] = {}
        for inst in block.instructions:
            if inst.op == Op.Store and (chain := chains.get(inst.stored)):
                load, only_here = chain[0], all(self._use_counts[link.id] == 1 for link in chain)
                if only_here and (inst in chosen or load in chosen):
                    self.copied[inst.stored] = load
                    self.skipped.update(link.id for link in chain)
                    chosen.add(inst)
            if self.oracle.effects(inst).writes:
                chains.clear()
            elif inst.op == Op.Load and self.module.types[inst.type].is_aggregate:
                chains[inst.id] = [inst]
            elif inst.op == Op.CopyLogical and inst.operands[0] in chains:
                chains[inst.id] = [*chains[inst.operands[0]], inst]

    # Accesses

    def _path(self, inst: Instruction, at: int) -> _Path:
        """`at` is 1 for the source of a copy, which may have memory operands of its own."""
        sets, pointer = memory_operands(self.code, inst), inst.operands[at]
        type = self.module.pointee(self.code.type_of(pointer))
        return _Path(pointer, type, sets[-1] if at else sets[0])

    def _move(self, culprit: Instruction, target: _Path, source: _Path) -> None:
        """As if all of the source were read before any of the target is written."""
        may_overlap = self.oracle.may_overlap_shifted(target.pointer, source.pointer)
        if may_overlap and source.type.is_aggregate:
            local = self._temporary(source.type)
            self._copy(culprit, local, source)
            source = local
        self._copy(culprit, target, source)

    def _split_access(self, inst: Instruction) -> None:
        code, memory = self.code, self._path(inst, 0)
        if inst.op == Op.CopyMemory:
            self._move(inst, memory, self._path(inst, 1))
        elif inst.op == Op.Store and inst.stored in self.copied:
            self._move(inst, memory, self._path(self.copied[inst.stored], 0))
        elif inst.op == Op.Store:
            local = self._temporary(memory.type)
            code.do(Op.Store, local.pointer, self._as_type(inst.stored, local.type))
            self._copy(inst, memory, local)
        else:
            local = self._temporary(memory.type)
            self._copy(inst, local, memory)
            code.define(
                inst.id, self._as_type(code.emit(Op.Load, local.type, local.pointer), memory.type)
            )

    def _as_type(self, value: int, type: Type) -> int:
        return (
            value
            if self.code.type_of(value) is type
            else self.code.emit(Op.CopyLogical, type, value)
        )

    def _temporary(self, type: Type) -> _Path:
        type = self._without_layout(type)
        if type not in self.temporaries:
            self.temporaries[type] = self.code.new_local(type)
        return _Path(self.temporaries[type], type)

    def _without_layout(self, type: Type) -> Type:
        """From SPIR-V 1.4 on, a local variable's type must have no offsets and no strides."""
        if self.module.version < (1, 4) or type.op not in (Op.TypeStruct, Op.TypeArray):
            return type
        if type not in self.plain:
            parts = [self._without_layout(part).id for part in type.parts]
            self.plain[type] = self.code.type(type.op, *parts, *type.operands[len(parts) :])
            self.code.copy_names(type, self.plain[type])
        return self.plain[type]

    def _count_leaves(self, type: Type) -> int:
        if type not in self.leaves:
            count = type.count
            if type.op in ARRAYS:
                count = self.code.constants.fixed(type.length) or _UNCOUNTABLE
            leaves = sum(map(self._count_leaves, type.parts))
            self.leaves[type] = min(count * leaves, _UNCOUNTABLE) if type.is_aggregate else 1
        return self.leaves[type]

    def _copy(self, culprit: Instruction, target: _Path, source: _Path) -> None:
        code, type = self.code, source.type
        if (type.op, len(type.parts)) != (target.type.op, len(target.type.parts)):
            raise code.invalid(culprit)
        if not type.is_aggregate:
            value = code.emit(Op.Load, type, *self._leaf(Op.Load, source))
            pointer, *operands = self._leaf(Op.Store, target)
            code.do(Op.Store, pointer, value, *operands)
        elif type.op == Op.TypeRuntimeArray:
            cause = f"{opname(culprit.op)} takes an array without a length"
            raise Obstacle((), cause, "Copy it in a loop.", culprit)
        elif type.op == Op.TypeArray and (
            self._count_leaves(type) > MAX_UNROLLED or code.bound - self.first_id > MAX_UNROLLED_IDS
        ):
            flow.for_each_element(
                code, type, lambda at: self._copy(culprit, target.into(at), source.into(at))
            )
        elif type.op == Op.TypeStruct:
            for member in range(len(type.parts)):
                index = code.number(member)
                self._copy(culprit, target.into(index, member), source.into(index, member))
        else:
            count = code.constants.fixed(type.length) if type.length else type.count
            for index in map(code.number, range(count or 0)):
                self._copy(culprit, target.into(index), source.into(index))

    def _leaf(self, op: int, path: _Path) -> tuple[int, ...]:
        """The pointer and the memory operands."""
        code, pointer = self.code, path.pointer
        if path.indices:
            type = code.pointer(code.type_of(pointer).storage or 0, path.type)
            pointer = code.emit(Op.AccessChain, type, pointer, *path.indices)
            code.inherit_non_uniform(pointer, path.pointer)
        return pointer, *path.operands.encoded(
            op, min(path.operands.alignment, scalar_size(path.type.scalar))
        )
