"""The declarations of a module: capabilities, entry points, names, types and variables."""

from collections.abc import Sequence
from typing import NamedTuple

from .._tables.spirv import INSTRUCTIONS, Decoration, Op, StorageClass
from .stream import Stream, opname

MAX_NESTING = 255
INTEGERS, FLOATS = 1, 2
ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)
VECTORS = (Op.TypeVector, Op.TypeVectorIdEXT)
_EXTENDED = (Op.ExtInst, Op.ExtInstWithForwardRefsKHR)
POINTERS = (Op.TypePointer, Op.TypeUntypedPointerKHR)
# Types whose first operand is the type of their elements.
_SEQUENCES = {
    *ARRAYS,
    *VECTORS,
    Op.TypeMatrix,
    Op.TypeCooperativeMatrixKHR,
    Op.TypeCooperativeMatrixNV,
}
NUMBERS = (Op.TypeInt, Op.TypeFloat)
_COUNTED = {*NUMBERS, Op.TypeVector, Op.TypeMatrix}
_WITH_LENGTH = {Op.TypeArray, Op.TypeVectorIdEXT}
_NAMES = (Op.Name, Op.MemberName)
_TYPES = {op for op, row in INSTRUCTIONS.items() if row[0].startswith("OpType") and "R" in row[2]}
_CONSTANTS = {
    op for op, row in INSTRUCTIONS.items() if row[1] == "Constant-Creation" and "R" in row[2]
}
# The decorations whose one operand we read.
_VALUED = {
    Decoration.ArrayStride,
    Decoration.Binding,
    Decoration.BuiltIn,
    Decoration.DescriptorSet,
    Decoration.MatrixStride,
    Decoration.Offset,
    Decoration.SpecId,
}

Decorations = dict[int, int]
"""Each decoration with its first operand, or 0."""
NO_DECORATIONS: Decorations = {}


class Type:
    __slots__ = ("bytes", "depth", "halves", "id", "op", "operands", "parts", "vectors")

    def __init__(self, id: int, op: int, operands: list[int], parts: "list[Type]") -> None:
        self.id = id
        self.op = op
        self.operands = operands
        """The words after the result id."""
        self.parts = parts
        """A struct's members, or the one type of a sequence's elements. Pointers have none."""
        self.depth: int = 0
        self.bytes: int = 0
        """Which of INTEGERS and FLOATS it holds in 8 bits, not counting what it points to."""
        self.halves: bool = False
        """Whether it holds 16-bit numbers."""
        self.vectors: bool = op in VECTORS
        if op in NUMBERS:
            self.halves = operands[0] == 16
            if operands[0] == 8:
                self.bytes = INTEGERS if op == Op.TypeInt else FLOATS
        for part in parts:
            self.bytes |= part.bytes
            self.halves |= part.halves
            self.vectors |= part.vectors
            if part.depth >= self.depth:
                self.depth = part.depth + 1

    def without_arrays(self) -> "Type":
        return self.parts[0].without_arrays() if self.op in ARRAYS else self


class Variable(NamedTuple):
    id: int
    storage: int
    type: Type
    """What it holds, rather than the pointer to that."""
    initialized: bool


class EntryPoint(NamedTuple):
    name: str
    model: int
    function: int


class Module(Stream):
    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.imports: dict[int, str] = {}
        self.memory_model: int | None = None
        self.entry_points: list[EntryPoint] = []
        self.modes: dict[tuple[int, int], list[int]] = {}
        """By function and execution mode."""
        self.decorations: dict[int, Decorations] = {}
        self.member_decorations: dict[tuple[int, int], Decorations] = {}
        self.types: dict[int, Type] = {}
        self.constants: dict[int, int] = {}
        """Where each one's instruction starts."""
        self.variables: dict[int, Variable] = {}
        self.references: list[Variable] = []
        """Buffer references need no variable, so each pointer type stands in for one."""
        self.functions = {self.words[at + 2]: at for at in self.find(b"f")}
        self._names: dict[tuple[int, int | None], int] = {}
        self._read_declarations()
        self._check_references()

    def name_of(self, id: int, member: int | None = None) -> str:
        """The debug name, or "" in a stripped module."""
        at = self._names.get((id, member))
        return self.string(at, 1 if member is None else 2) if at else ""

    def decorated(self, id: int) -> Decorations:
        return self.decorations.get(id, NO_DECORATIONS)

    def member(self, struct: Type, index: int) -> Decorations:
        return self.member_decorations.get((struct.id, index), NO_DECORATIONS)

    def pointee(self, pointer: Type) -> Type:
        return self.types[pointer.operands[1]]

    def result_type(self, at: int) -> Type:
        return self._type(at, self.words[at + 1])

    def check_result_types(self) -> None:
        """A pass over every function, which only running and lowering need."""
        for at in self.occurrences("T", set(self.select("T")) - self.types.keys()):
            self.result_type(at - 1)

    def is_debug_info(self, words: Sequence[int], at: int = 0) -> bool:
        """Whether the instruction belongs to a set that changes nothing in what the shader does."""
        is_extended = words[at] & 0xFFFF in _EXTENDED
        return is_extended and ".DebugInfo" in self.imports.get(words[at + 3], "")

    @property
    def memory(self) -> list[Variable]:
        """The variables and the buffer references."""
        return [*self.variables.values(), *self.references]

    @property
    def casts_addresses(self) -> bool:
        """Whether OpBitcast may turn a buffer reference into two words and back."""
        return self.version >= (1, 5) or "SPV_KHR_physical_storage_buffer" in self.extensions

    def is_storage_buffer(self, variable: Variable) -> bool:
        """Before SPIR-V 1.3 these were Uniform variables, marked as BufferBlock."""
        return variable.storage == StorageClass.StorageBuffer or (
            variable.storage == StorageClass.Uniform
            and Decoration.BufferBlock in self.decorated(variable.type.without_arrays().id)
        )

    def is_read_only(self, variable: Variable) -> bool:
        block = variable.type.without_arrays()
        return Decoration.NonWritable in self.decorated(variable.id) or all(
            Decoration.NonWritable in self.member(block, index) for index in range(len(block.parts))
        )

    def _read_declarations(self) -> None:
        words = self.words[: self.body].tolist()
        for at in self.places("dno", self.body):
            op, end = words[at] & 0xFFFF, at + (words[at] >> 16)
            if op in _CONSTANTS:
                self.constants[words[at + 2]] = at
            elif op in _NAMES:
                if words[end - 1] >> 24:
                    raise self.fault(at, "a string has no end")
                self._names[words[at + 1], None if op == Op.Name else words[at + 2]] = at
            elif op in _TYPES:
                self._read_type(at, op, words[at + 1], words[at + 2 : end])
            elif op == Op.Decorate:
                found = self.decorations.setdefault(words[at + 1], {})
                self._decorate(at, found, words[at + 2 : end])
            elif op == Op.MemberDecorate:
                found = self.member_decorations.setdefault((words[at + 1], words[at + 2]), {})
                self._decorate(at, found, words[at + 3 : end])
            elif op in (Op.Variable, Op.UntypedVariableKHR):
                self._read_variable(at, op, words[at + 1 : end])
            else:
                self._read_rare(at, op, words[at + 1 : end])

    def _read_rare(self, at: int, op: int, operands: list[int]) -> None:
        if op in (Op.Extension, Op.ExtInstImport, Op.String) and operands[-1] >> 24:
            raise self.fault(at, "a string has no end")
        match op:
            case Op.Capability:
                self.capabilities.append(operands[0])
            case Op.Extension:
                self.extensions.append(self.string(at, 0))
            case Op.ExtInstImport:
                self.imports[operands[0]] = self.string(at, 1)
            case Op.MemoryModel:
                self.memory_model = operands[1]
            case Op.EntryPoint:
                if min(operands[2:]) >> 24:
                    raise self.fault(at, "a string has no end")
                self.entry_points.append(EntryPoint(self.string(at, 2), operands[0], operands[1]))
                self._require_function(at, operands[1])
            case Op.ExecutionMode | Op.ExecutionModeId:
                self.modes[operands[0], operands[1]] = operands[2:]
            case Op.TypeForwardPointer if operands[0] not in self.types:
                self.types[operands[0]] = Type(operands[0], op, [operands[1]], [])
            case Op.GroupDecorate | Op.GroupMemberDecorate:
                group = self.decorated(operands[0])
                if len(group) > 64:
                    raise self.fault(at, "a decoration group has more than 64 decorations")
                if op == Op.GroupDecorate:
                    for target in operands[1:]:
                        self.decorations.setdefault(target, {}).update(group)
                else:
                    for member in zip(operands[1::2], operands[2::2], strict=False):
                        self.member_decorations.setdefault(member, {}).update(group)

    def _decorate(self, at: int, target: Decorations, operands: list[int]) -> None:
        if len(operands) < 2 and operands[0] in _VALUED:
            raise self.fault(at, "a decoration lacks its value")
        target[operands[0]] = operands[1] if len(operands) > 1 else 0

    def _type(self, at: int, id: int) -> Type:
        """Types must be declared before use, so none can hold itself."""
        if id not in self.types:
            if self.all_known:
                user = opname(self.words[at] & 0xFFFF)
                raise self.fault(at, f"{user} uses %{id}, which is not a type declared before it")
            self.types[id] = Type(id, Op.Nop, [], [])  # Newer than our grammar.
        return self.types[id]

    def _read_type(self, at: int, op: int, id: int, operands: list[int]) -> None:
        parts = []
        if op == Op.TypePointer:
            pointee = self._type(at, operands[1])
            if operands[0] == StorageClass.PhysicalStorageBuffer:
                self.references.append(Variable(id, operands[0], pointee, False))
        elif op == Op.TypeStruct:
            parts = [self._type(at, part) for part in operands]
        elif op in _SEQUENCES:
            parts = [self._type(at, operands[0])]
        declared = Type(id, op, operands, parts)
        if op in _COUNTED:
            count = operands[1 if parts else 0]
            if not 0 < count <= 0xFFFF or declared.depth > (op == Op.TypeMatrix) + 1:
                raise self.fault(at, f"{opname(op)} has an impossible size or element type")
        elif op in _WITH_LENGTH and operands[1] not in self.constants:
            raise self.fault(at, f"the length of {opname(op)} is not a constant")
        if declared.depth > MAX_NESTING:
            raise self.fault(at, f"types nest deeper than {MAX_NESTING}", "Flatten them.")
        known = self.types.setdefault(id, declared)
        if known is not declared:  # A forward pointer, which earlier structs hold already.
            if op not in POINTERS:
                raise self.fault(at, f"%{id} is used before its declaration, yet is no pointer")
            known.op, known.operands = op, operands

    def _read_variable(self, at: int, op: int, operands: list[int]) -> None:
        pointer, id, storage = self._type(at, operands[0]), operands[1], operands[2]
        if pointer.op != POINTERS[op != Op.Variable] or pointer.operands[0] != storage:
            raise self.fault(
                at, f"variable %{id} does not have a pointer type of its storage class"
            )
        if op == Op.Variable:
            self.variables[id] = Variable(id, storage, self.pointee(pointer), len(operands) > 3)
        elif len(operands) > 3:
            self.variables[id] = Variable(
                id, storage, self._type(at, operands[3]), len(operands) > 4
            )

    def _require_function(self, at: int, id: int) -> None:
        if id not in self.functions:
            raise self.fault(at, f"function %{id} is not there: the module may be cut short")

    def _check_references(self) -> None:
        for missing, absent in (
            ("OpCapability", not self.capabilities),
            ("OpMemoryModel", self.memory_model is None),
            ("OpEntryPoint", not self.entry_points),
        ):
            if absent:
                raise self.fault(self.body, f"the functions start with no {missing} before them")
        for at in self.find(b"c"):
            self._require_function(at, self.words[at + 3])
