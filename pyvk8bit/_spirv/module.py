"""A module's declarations, and its functions once someone asks for them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from typing import NamedTuple

from .._tables.spirv import Decoration, Op, StorageClass
from .binary import Binary, text, text_length
from .ir import EXTENDED, Function, Instruction, opname, ops_of_class
from .types import NUMBERS, POINTERS, TYPES, Type

MAX_NESTING = 255
MAX_IN_GROUP = 64
CONSTANTS = ops_of_class("Constant-Creation") - {Op.ConstantCompositeContinuedINTEL}
MEMBER_ANNOTATIONS = {Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT}
_ANNOTATIONS = {Op.Decorate, Op.DecorateString, Op.DecorateId, *MEMBER_ANNOTATIONS}
_SOURCES = {Op.String, Op.Source, Op.SourceContinued, Op.SourceExtension}
_DEBUG_INFO = ".DebugInfo"  # Part of the name of each such instruction set.
# The decorations whose one operand we read.
_VALUED = {Decoration.ArrayStride, Decoration.Binding, Decoration.BuiltIn, Decoration.SpecId}
_VALUED |= {Decoration.DescriptorSet, Decoration.MatrixStride, Decoration.Offset}

Decorations = dict[int, int]
"""Each decoration with its first operand, or 0."""
_NO_DECORATIONS: Decorations = {}
IdOrMember = int | tuple[int, int]
"""An id, or a struct's id and a member's index."""


class Variable(NamedTuple):
    id: int
    storage: int
    type: Type
    """What it holds, rather than the pointer to that."""
    initializer: int = 0


class EntryPoint(NamedTuple):
    name: str
    model: int
    function: int
    signature: tuple[int, ...]
    """The operands before the interface."""
    interface: tuple[int, ...]


def target_of(annotation: Instruction) -> IdOrMember:
    """For names too."""
    op, _, _, operands = annotation
    return (
        (operands[0], operands[1])
        if op in MEMBER_ANNOTATIONS or op == Op.MemberName
        else operands[0]
    )


def decoration_of(annotation: Instruction) -> int:
    return annotation.operands[2 if annotation.op in MEMBER_ANNOTATIONS else 1]


class Module:
    """Raises FormatError if the declarations are malformed. It never changes: a Draft does."""

    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.name, self.version = binary.name, binary.version
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.imports: dict[int, str] = {}
        self.memory_model: Instruction | None = None
        self.entry_points: list[EntryPoint] = []
        self.modes: list[Instruction] = []
        self.sources: list[Instruction] = []
        self.names: list[Instruction] = []
        self.history: list[Instruction] = []
        self.annotations: list[Instruction] = []
        """With each decoration group replaced by what it stands for."""
        self.globals: list[Instruction] = []

        self.decorations: dict[IdOrMember, Decorations] = {}
        self.types: dict[int, Type] = {}
        self.constants: dict[int, Instruction] = {}
        self.variables: dict[int, Variable] = {}
        self.forward_pointers: set[int] = set()
        self._groups: dict[int, list[Instruction]] = {}
        self._read(binary.declarations())

    @cached_property
    def functions(self) -> dict[int, Function]:
        values = self.binary.value_types
        for each in self.binary.values_of(set(values.values()) - self.types.keys()):
            self._earlier_type(each, each.type)
        return {function.head.id: function for function in self.binary.functions()}

    # Questions

    @property
    def opcodes(self) -> set[int]:
        return self.binary.opcodes

    @property
    def calls(self) -> dict[int, dict[int, None]]:
        """For each function, those that it calls."""
        return self.binary.calls

    def name_of(self, target: IdOrMember) -> str:
        """The debug name, or "" in a stripped module."""
        each = self._names.get(target)
        return text(each.operands[1 if each.op == Op.Name else 2 :]) if each else ""

    @cached_property
    def _names(self) -> dict[IdOrMember, Instruction]:
        return {target_of(each): each for each in self.names}

    def strings(self) -> dict[int, str]:
        return {each.id: text(each.operands) for each in self.sources if each.op == Op.String}

    def decorated(self, target: IdOrMember) -> Decorations:
        return self.decorations.get(target, _NO_DECORATIONS)

    def pointee(self, pointer: Type) -> Type:
        if not pointer.pointee:
            raise self.binary.fault(None, f"%{pointer.id} is used as a pointer type, but is none")
        return self.types[pointer.pointee]

    def mode(self, entry: EntryPoint, mode: int) -> list[tuple[int, ...]]:
        """The operands of each use of an execution mode."""
        return [
            each.operands[2:] for each in self.modes if each.operands[:2] == (entry.function, mode)
        ]

    def reachable(self, *functions: int) -> list[int]:
        """These functions, and those that they call in any number of steps."""
        calls, found, seen = self.calls, list(dict.fromkeys(functions)), set(functions)
        for caller in found:
            found += (callee for callee in calls[caller] if callee not in seen)
            seen.update(calls[caller])
        return found

    def callers(self) -> dict[int, list[int]]:
        """Of each function that is called."""
        found: dict[int, list[int]] = {}
        for caller, callees in self.calls.items():
            for callee in callees:
                found.setdefault(callee, []).append(caller)
        return found

    def stages(self) -> dict[int, set[int]]:
        """For each function that an entry point reaches, the execution models that run it."""
        found: dict[int, set[int]] = {}
        for model in {entry.model for entry in self.entry_points}:
            entries = (entry.function for entry in self.entry_points if entry.model == model)
            for function in self.reachable(*entries):
                found.setdefault(function, set()).add(model)
        return found

    def instruction_set(self, each: Instruction) -> str:
        """Of an extended instruction. Any other has ""."""
        return self.imports.get(each.operands[0], "") if each.op in EXTENDED else ""

    def is_debug_info(self, each: Instruction) -> bool:
        return _DEBUG_INFO in self.instruction_set(each)

    @property
    def has_debug_info(self) -> bool:
        return any(_DEBUG_INFO in name for name in self.imports.values())

    def is_block(self, variable: Variable) -> bool:
        return Decoration.Block in self.decorated(variable.type.without_arrays().id)

    def is_storage_buffer(self, variable: Variable) -> bool:
        """Before SPIR-V 1.3 these were Uniform variables, marked as BufferBlock."""
        return variable.storage == StorageClass.StorageBuffer or (
            variable.storage == StorageClass.Uniform
            and Decoration.BufferBlock in self.decorated(variable.type.without_arrays().id)
        )

    def all_members_have(self, variable: Variable, decoration: int) -> bool:
        """Whether the variable has the decoration, or else each member of its block."""
        block = variable.type.without_arrays()
        members = [self.decorated((block.id, index)) for index in range(len(block.parts))]
        return decoration in self.decorated(variable.id) or (
            block.op == Op.TypeStruct and all(decoration in found for found in members)
        )

    def references(self) -> list[Variable]:
        """Buffer references need no variable, so each of their pointer types stands in for one."""
        storage = StorageClass.PhysicalStorageBuffer
        pointers = (
            type for type in self.types.values() if type.storage == storage and type.pointee
        )
        return [Variable(type.id, storage, self.pointee(type)) for type in pointers]

    def memory(self) -> list[Variable]:
        return [*self.variables.values(), *self.references()]

    # Reading

    def _read(self, declarations: Iterable[Instruction]) -> None:
        for each in declarations:
            op = each.op
            if op in CONSTANTS:
                self.globals.append(each)
                self.constants[each.id] = each
            elif op in _ANNOTATIONS:
                self.annotate(each)
            elif op == Op.Name or op == Op.MemberName:
                self.names.append(self._with_ended_text(each))
            elif op in TYPES or not self._read_preamble(each):
                self.globals.append(each)
                self.declare(each)
        for missing, absent in (
            ("OpCapability", not self.capabilities),
            ("OpMemoryModel", not self.memory_model),
            ("OpEntryPoint", not self.entry_points),
        ):
            if absent:
                raise self.binary.fault(None, f"the functions start with no {missing} before them")

    def _read_preamble(self, each: Instruction) -> bool:
        """False for an instruction that belongs with the types and the variables."""
        match each.op:
            case Op.Capability:
                self.capabilities.append(each.operands[0])
            case Op.Extension:
                self.extensions.append(text(self._with_ended_text(each).operands))
            case Op.ExtInstImport:
                self.imports[each.id] = text(self._with_ended_text(each).operands)
            case Op.MemoryModel:
                self.memory_model = each
            case Op.EntryPoint:
                self._read_entry_point(each)
            case Op.ExecutionMode | Op.ExecutionModeId | Op.SamplerImageAddressingModeNV:
                self.modes.append(each)
            case op if op in _SOURCES:
                self.sources.append(self._with_ended_text(each) if op == Op.String else each)
            case Op.ModuleProcessed:
                self.history.append(each)
            case Op.DecorationGroup:
                self._groups.setdefault(each.id, [])
            case Op.GroupDecorate | Op.GroupMemberDecorate:
                self._apply_group(each)
            case _:
                return False
        return True

    def _with_ended_text(self, each: Instruction) -> Instruction:
        if each.operands[-1] >> 24:
            raise self.binary.fault(each, "a string has no end")
        return each

    def _read_entry_point(self, each: Instruction) -> None:
        model, function, *rest = each.operands
        if not (length := text_length(rest)):
            raise self.binary.fault(each, "a string has no end")
        if function not in self.binary.calls:
            problem = f"function %{function} is not there: the module may be cut short"
            raise self.binary.fault(each, problem)
        signature, interface = each.operands[: 2 + length], each.operands[2 + length :]
        self.entry_points.append(EntryPoint(text(rest), model, function, signature, interface))

    def add_name(self, each: Instruction) -> None:
        self.names.append(each)
        self._names[target_of(each)] = each

    def annotate(self, each: Instruction) -> None:
        target = target_of(each)
        operands = each.operands[2 if each.op in MEMBER_ANNOTATIONS else 1 :]
        if len(operands) == 1 and operands[0] in _VALUED:
            raise self.binary.fault(each, "a decoration lacks its value")
        self.annotations.append(each)
        # Replaced, not changed, since a copy of the module shares it.
        found = self.decorations.get(target, _NO_DECORATIONS)
        self.decorations[target] = found | {operands[0]: operands[1] if len(operands) > 1 else 0}
        if len(found) > MAX_IN_GROUP:
            raise self.binary.fault(each, f"one id has more than {MAX_IN_GROUP} decorations")

    def _apply_group(self, each: Instruction) -> None:
        group, *targets = each.operands
        if group not in self._groups:
            raise self.binary.fault(each, f"%{group} is no decoration group")
        if not self._groups[group]:
            own = {decoration_of(a): a for a in self.annotations if a.operands[0] == group}
            self._groups[group] = list(own.values())
        for op, _, _, (_, *decoration) in self._groups[group]:
            if each.op == Op.GroupDecorate:
                for target in targets:
                    self.annotate(Instruction(op, 0, 0, (target, *decoration)))
            else:
                op = Op.MemberDecorateString if op == Op.DecorateString else Op.MemberDecorate
                for member in zip(targets[::2], targets[1::2], strict=False):
                    self.annotate(Instruction(op, 0, 0, (*member, *decoration)))

    def declare(self, each: Instruction) -> None:
        """Take note of what one of the globals defines."""
        if each.op in CONSTANTS:
            self.constants[each.id] = each
        elif each.op in TYPES:
            self._declare_type(each)
        elif each.op == Op.TypeForwardPointer and each.operands[0] not in self.types:
            id, storage = each.operands
            self.forward_pointers.add(id)
            self.types[id] = Type(Instruction(each.op, 0, id, (storage,)), self.types.__getitem__)
        elif each.op in (Op.Variable, Op.UntypedVariableKHR):
            self._declare_variable(each)

    def _earlier_type(self, user: Instruction, id: int) -> Type:
        """Types must be declared before use, so none can hold itself."""
        if id not in self.types:
            if self.binary.all_known:
                problem = f"{opname(user.op)} uses %{id}, which is not a type declared before it"
                raise self.binary.fault(user, problem)
            self.types[id] = Type(Instruction(Op.Nop, 0, id, ()), self.types.__getitem__)
        return self.types[id]

    def _declare_type(self, each: Instruction) -> None:
        type, fault = Type(each, partial(self._earlier_type, each)), self.binary.fault
        if type.op in (*NUMBERS, Op.TypeVector, Op.TypeMatrix) and not _is_possible(type):
            raise fault(each, f"{opname(each.op)} has an impossible size or element type")
        if type.op in (Op.TypeArray, Op.TypeVectorIdEXT) and type.length not in self.constants:
            raise fault(each, f"the length of {opname(each.op)} is not a constant")
        for id in each.operands if each.op == Op.TypeFunction else ():
            self._earlier_type(each, id)
        if type.depth > MAX_NESTING:
            raise fault(each, f"types nest deeper than {MAX_NESTING}", "Flatten them.")
        known = self.types.get(each.id)
        if known and known.op == Op.TypeForwardPointer:  # Earlier structs hold it already.
            if type.op not in POINTERS:
                raise fault(each, f"%{each.id} is used before its declaration, yet is no pointer")
            vars(known).update(vars(type))
        else:
            self.types[each.id] = type

    def _declare_variable(self, each: Instruction) -> None:
        pointer, (storage, *rest) = self._earlier_type(each, each.type), each.operands
        expected = Op.TypePointer if each.op == Op.Variable else Op.TypeUntypedPointerKHR
        if pointer.op != expected or pointer.storage != storage:
            problem = f"variable %{each.id} does not have a pointer type of its storage class"
            raise self.binary.fault(each, problem)
        if each.op == Op.Variable:
            self.variables[each.id] = Variable(each.id, storage, self.pointee(pointer), *rest)
        elif rest:
            held = self._earlier_type(each, rest[0])
            self.variables[each.id] = Variable(each.id, storage, held, *rest[1:])


def _is_possible(type: Type) -> bool:
    if not type.parts:
        return 0 < type.width <= 128
    if type.op == Op.TypeMatrix:
        return 2 <= type.count <= 4 and type.parts[0].op == Op.TypeVector
    return 0 < type.count <= 0xFFFF and not type.parts[0].parts
