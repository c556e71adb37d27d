"""Edits a copy of a module: interned types and constants, typed emission, and writing it out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property
from itertools import chain

from .._errors import FormatError
from .._tables.spirv import Decoration, Op, StorageClass
from .binary import MAX_BOUND, as_operands
from .constants import Constants, fold
from .draft import Draft
from .ir import Block, Function, Instruction, opname
from .module import CONSTANTS, EntryPoint, IdOrMember, Module, decoration_of, target_of
from .types import TYPES, Type

# SPIR-V forbids declaring some of these twice, and the rest need no second copy.
_INTERNED = {Op.TypeVoid, Op.TypeBool, Op.TypeInt, Op.TypeFloat, Op.TypeVector, Op.TypeMatrix}
_INTERNED |= {Op.TypeFunction, Op.TypePointer, Op.Constant, Op.ConstantTrue, Op.ConstantFalse}
_IDENTITIES = {Op.IAdd: 0, Op.ISub: 0, Op.IMul: 1, Op.UDiv: 1, Op.BitwiseOr: 0}
_IDENTITIES |= {Op.ShiftLeftLogical: 0, Op.ShiftRightLogical: 0, Op.BitwiseAnd: 0xFFFFFFFF}
_new = tuple.__new__


class TooLarge(Exception):
    """The module would grow past the allowed number of ids."""


class Builder:
    def __init__(self, original: Module, new_ids: int = MAX_BOUND) -> None:
        self.original = original
        self.module = module = Draft(original)
        self.constants = Constants(module)
        self.bound = original.binary.bound
        self._limit = min(self.bound + new_ids, MAX_BOUND)
        self.value_types = original.binary.value_types.copy()
        self.block = Block(0)
        """Where instructions are emitted."""
        self.blocks: list[Block] = []
        """The function that is being written, up to that block."""
        self.function = 0
        """The id of the function that rewrite() is in."""
        self.specializing = False
        """While this is set, what is emitted becomes a specialization constant."""
        self._interned = {
            (inst.op, inst.type, inst.operands): inst.id
            for inst in module.globals
            if inst.op in _INTERNED and inst.id not in module.decorations
        }
        self._numbers: dict[tuple[int, int], int] = {}
        self._first_unshared = self.bound  # Later ids are for the instruction in hand.
        self._unsorted: set[int] = set()

    def new_id(self) -> int:
        if self.bound >= self._limit:
            raise TooLarge
        self.bound += 1
        return self.bound - 1

    def type_of(self, id: int) -> Type:
        if id not in self.value_types:
            raise self.module.binary.fault(None, f"%{id} is used as a value, but is none")
        return self.module.types[self.value_types[id]]

    def invalid(
        self, inst: Instruction, problem: str = "operands of the wrong type"
    ) -> FormatError:
        return self.module.binary.fault(inst, f"{opname(inst.op)} has {problem}")

    # Declarations

    def declare(self, op: int, type: int, *operands: int, id: int = 0) -> int:
        """A type, a constant or a variable. With `id`, the caller removes its old declaration."""
        key = op, type, operands
        if not id and key in self._interned:
            return self._interned[key]
        inst = Instruction(op, type, id or self.new_id(), operands)
        if op in _INTERNED and not id:
            self._interned[key] = inst.id
        if type:
            self.value_types[inst.id] = type
        self.module.globals.append(inst)
        self.module.declare(inst)
        self._unsorted.add(inst.id)
        return inst.id

    def redeclare(self, replace: Callable[[Instruction], object], ids: Set[int]) -> None:
        """Take these globals out. `replace` may declare each again, and it keeps its place."""
        old, self.module.globals = self.module.globals, []
        for inst in old:
            if inst.id in ids:
                self.forget(inst)
                self._first_unshared = self.bound
                replace(inst)
            else:
                self.module.globals.append(inst)
        self._unsorted.update(ids)

    def forget(self, inst: Instruction) -> None:
        if self._interned.get(key := (inst.op, inst.type, inst.operands)) == inst.id:
            del self._interned[key]

    def type(self, op: int, *operands: int) -> Type:
        return self.module.types[self.declare(op, 0, *operands)]

    @cached_property
    def uint(self) -> Type:
        return self.type(Op.TypeInt, 32, 0)

    @cached_property
    def boolean(self) -> Type:
        return self.type(Op.TypeBool)

    @cached_property
    def truth(self) -> int:
        return self.declare(Op.ConstantTrue, self.boolean.id)

    @cached_property
    def two_words(self) -> Type:
        """The struct that a carry or a wide product comes in."""
        return self.type(Op.TypeStruct, self.uint.id, self.uint.id)

    def vector(self, scalar: Type, count: int) -> Type:
        return scalar if count == 1 else self.type(Op.TypeVector, scalar.id, count)

    def pointer(self, storage: int, pointee: Type) -> Type:
        return self.type(Op.TypePointer, storage, pointee.id)

    def number(self, value: int, type: Type | None = None) -> int:
        """A constant of 32 or 64 bits. A vector has the value in each lane."""
        type = type or self.uint
        key = value % (1 << type.scalar.width), type.id
        if key not in self._numbers:
            if type.parts:
                lanes = [self.number(value, type.scalar)] * type.count
                self._numbers[key] = self.declare(Op.ConstantComposite, type.id, *lanes)
            else:
                words = (value >> shift & 0xFFFFFFFF for shift in range(0, type.width, 32))
                self._numbers[key] = self.declare(Op.Constant, type.id, *words)
        return self._numbers[key]

    def decorate(self, target: IdOrMember, decoration: int, *operands: int) -> None:
        op, ids = (
            (Op.Decorate, [target]) if isinstance(target, int) else (Op.MemberDecorate, target)
        )
        self.module.annotate(Instruction(op, 0, 0, (*ids, decoration, *operands)))

    def undecorate(self, target: IdOrMember, decorations: Iterable[int]) -> None:
        if found := self.module.decorations.get(target):
            self.module.decorations[target] = {d: found[d] for d in found.keys() - decorations}

    def undecorate_all(self, decorations: Collection[int]) -> None:
        for target, found in list(self.module.decorations.items()):
            if not found.keys().isdisjoint(decorations):
                self.undecorate(target, decorations)

    def inherit_non_uniform(self, id: int, source: int) -> None:
        if id != source and Decoration.NonUniform in self.module.decorated(source):
            self.decorate(id, Decoration.NonUniform)

    def set_name(self, target: IdOrMember, name: str) -> None:
        op, ids = (Op.Name, [target]) if isinstance(target, int) else (Op.MemberName, target)
        self.module.add_name(Instruction(op, 0, 0, (*ids, *as_operands(name[:1000]))))

    def copy_names(self, old: Type, new: Type) -> None:
        """Mesa 22 refuses OpCopyLogical between structs whose names differ."""
        if name := self.module.name_of(old.id):
            self.set_name(new.id, name)
        for at in range(len(old.parts)) if old.op == Op.TypeStruct else ():
            if name := self.module.name_of((old.id, at)):
                self.set_name((new.id, at), name)

    def add_string(self, string: str) -> None:
        self.module.sources.insert(0, Instruction(Op.String, 0, self.new_id(), as_operands(string)))

    def add_extension(self, name: str) -> None:
        if name not in self.module.extensions:
            self.module.extensions.append(name)

    def remove_extensions(self, *names: str) -> None:
        self.module.extensions = [name for name in self.module.extensions if name not in names]

    @cached_property
    def glsl(self) -> int:
        """The id of the GLSL.std.450 instruction set."""
        imports = self.module.imports
        id = (
            next((id for id, name in imports.items() if name == "GLSL.std.450"), 0) or self.new_id()
        )
        imports[id] = "GLSL.std.450"
        return id

    def list_in_interface(self, variable: int, where: Callable[[EntryPoint], bool]) -> None:
        self.module.entry_points[:] = [
            entry._replace(interface=(*entry.interface, variable))
            if where(entry) and variable not in entry.interface
            else entry
            for entry in self.module.entry_points
        ]

    # Code

    def emit(self, op: int, type: Type, *operands: int, id: int = 0) -> int:
        if self.specializing:
            return self._specialize(op, type, operands, id)
        id = id or self.new_id()
        self.value_types[id] = type.id
        self.block.instructions.append(_new(Instruction, (op, type.id, id, operands)))
        return id

    def _specialize(self, op: int, type: Type, operands: tuple[int, ...], id: int) -> int:
        if op == Op.CompositeConstruct:
            return self.declare(Op.SpecConstantComposite, type.id, *operands, id=id)
        if op in (Op.Bitcast, Op.CopyObject):  # Not allowed here. Integers can do without.
            op, operands = Op.IAdd, (*operands, self.number(0, type))
        return self.declare(Op.SpecConstantOp, type.id, op, *operands, id=id)

    def do(self, op: int, *operands: int) -> None:
        """Emit an instruction that has no result."""
        self.block.instructions.append(_new(Instruction, (op, 0, 0, operands)))

    def compute(self, op: int, value: int, number: int, type: Type | None = None) -> int:
        """An operation of unsigned words with a constant. One that changes nothing is left out."""
        if _IDENTITIES.get(op) == number & 0xFFFFFFFF:
            return value
        type = type or self.uint
        if value in self.module.constants and (fixed := self.constants.fixed(value)) is not None:
            folded = fold(op, [fixed, number & 0xFFFFFFFF], [32, 32], 32)
            if folded is not None:
                return self.number(folded)
        return self.emit(op, type, value, self.number(number, type))

    def both(self, first: int, second: int) -> int:
        """Of two booleans."""
        return self.emit(Op.LogicalAnd, self.boolean, first, second)

    def cast(self, value: int, type: Type) -> int:
        return value if self.type_of(value).id == type.id else self.emit(Op.Bitcast, type, value)

    def lanes(self, value: int) -> list[int]:
        type = self.type_of(value)
        if type.op != Op.TypeVector:
            return [value]
        return [self.emit(Op.CompositeExtract, type.scalar, value, at) for at in range(type.count)]

    def gather(self, lanes: list[int]) -> int:
        if len(lanes) == 1:
            return lanes[0]
        type = self.vector(self.type_of(lanes[0]), len(lanes))
        return self.emit(Op.CompositeConstruct, type, *lanes)

    def define(self, id: int, value: int) -> None:
        """Give an id to a value that was emitted for it alone, or else copy the value."""
        code = self.module.globals if self.specializing else self.block.instructions
        is_new = value >= self._first_unshared and value not in self.module.decorations
        if is_new and code and code[-1].id == value and code[-1].op not in _INTERNED:
            op, type, _, operands = code.pop()
            if self.specializing:
                self.declare(op, type, *operands, id=id)
            else:
                self.emit(op, self.module.types[type], *operands, id=id)
        else:
            self.emit(Op.CopyObject, self.type_of(value), value, id=id)

    def start_block(self, label: int = 0) -> int:
        self.block = Block(label or self.new_id())
        self.blocks.append(self.block)
        return self.block.label

    def rewrite(
        self, handle: Callable[[Instruction], object], chosen: Iterable[Instruction]
    ) -> None:
        """Replace the chosen instructions in blocks by what `handle` emits, within their block."""
        replaced = set(chosen)
        for function in list(self.module.functions.values()) if replaced else ():
            self.function = function.head.id
            for block in function.blocks:
                if not replaced.isdisjoint(block.instructions):
                    self.block = Block(block.label)
                    for inst in block.instructions:
                        if inst in replaced:
                            self._first_unshared = self.bound
                            handle(inst)
                        else:
                            self.block.instructions.append(inst)
                    block.instructions = self.block.instructions

    def new_local(self, type: Type) -> int:
        """The id of a variable, which add_locals() declares once a function's blocks are final."""
        id = self.new_id()
        self.value_types[id] = self.pointer(StorageClass.Function, type).id
        if type.without_arrays().storage == StorageClass.PhysicalStorageBuffer:
            self.decorate(id, Decoration.AliasedPointer)
        return id

    def add_locals(self, function: Function, ids: Iterable[int]) -> None:
        function.blocks[0].instructions[:0] = [
            Instruction(Op.Variable, self.value_types[id], id, (StorageClass.Function,))
            for id in ids
        ]

    # Writing

    def sort_globals(self) -> None:
        """Move what an added or replaced global refers to in front of it."""
        module = self.module
        by_id, placed, order = {inst.id: inst for inst in module.globals}, {0}, list[Instruction]()

        def needs(inst: Instruction) -> Iterator[Instruction]:
            sortable = (
                inst.op in TYPES or inst.op in CONSTANTS or inst.op in (Op.Variable, Op.Undef)
            )
            ids = (inst.type, *inst.ids()) if sortable else ()
            return (by_id[id] for id in ids if id in by_id and id not in placed)

        for inst in module.globals:
            if inst.op == Op.TypeForwardPointer:
                placed.add(inst.operands[0])
            if inst.id not in self._unsorted and inst.id not in placed:
                placed.add(inst.id)
                order.append(inst)
            elif not inst.id or inst.id in module.forward_pointers:
                order.append(inst)
            elif inst.id not in placed:
                placed.add(inst.id)
                stack = [(inst, needs(inst))]
                while stack:
                    if following := next(stack[-1][1], None):
                        placed.add(following.id)
                        stack.append((following, needs(following)))
                    else:
                        order.append(stack.pop()[0])
        module.globals = order
        self._unsorted.clear()

    def write(self) -> bytes:
        """Names and decorations of what is no longer defined are left out."""
        module = self.module
        self.sort_globals()
        functions = module.functions.values()
        defined = {inst.id for inst in chain(module.globals, module.sources, module.defuse.code)}
        defined.update(module.imports, (b.label for f in functions for b in f.blocks))
        declarations = [
            *(Instruction(Op.Capability, 0, 0, (number,)) for number in module.capabilities),
            *(Instruction(Op.Extension, 0, 0, as_operands(name)) for name in module.extensions),
            *(
                Instruction(Op.ExtInstImport, 0, i, as_operands(n))
                for i, n in module.imports.items()
            ),
            *filter(None, [module.memory_model]),
            *(inst for inst in module.modes if inst.op == Op.SamplerImageAddressingModeNV),
            *(
                Instruction(
                    Op.EntryPoint, 0, 0, (*e.signature, *(i for i in e.interface if i in defined))
                )
                for e in module.entry_points
            ),
            *(inst for inst in module.modes if inst.op != Op.SamplerImageAddressingModeNV),
            *module.sources,
            *(inst for inst in module.names if inst.operands[0] in defined),
            *module.history,
            *(
                inst
                for inst in dict.fromkeys(module.annotations)
                if inst.operands[0] in defined
                and decoration_of(inst) in module.decorations[target_of(inst)]
                and (inst.op != Op.DecorateId or defined.issuperset(inst.ids()))
            ),
            *module.globals,
        ]
        return module.binary.rewritten(module.version, self.bound, declarations, functions)
