"""A module as lists of instructions that can be changed, added to, and written out again."""

import enum
import struct
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress

from .._errors import Unsupported
from .._feature import Feature, names
from .._spirv.module import Module, Type
from .._spirv.stream import HEADER, MAX_BOUND, ROLES, only
from .._tables.spirv import INSTRUCTIONS, Op
from .._text import printable

Instruction = list[int]
"""The opcode, then the operands, so that each word has the index that it has in the module."""


class Section(enum.IntEnum):
    """SPIR-V's order."""

    CAPABILITIES = 0
    EXTENSIONS = enum.auto()
    IMPORTS = enum.auto()
    MODES = enum.auto()
    NAMES = enum.auto()
    HISTORY = enum.auto()
    ANNOTATIONS = enum.auto()
    GLOBALS = enum.auto()
    CODE = enum.auto()


_OPENS = {
    Op.Extension: Section.EXTENSIONS,
    Op.ExtInstImport: Section.IMPORTS,
    Op.MemoryModel: Section.MODES,
    Op.Name: Section.NAMES,
    Op.MemberName: Section.NAMES,
    Op.ModuleProcessed: Section.HISTORY,
    **{op: Section.ANNOTATIONS for op, row in INSTRUCTIONS.items() if row[1] == "Annotation"},
    **{op: Section.GLOBALS for op, row in INSTRUCTIONS.items() if row[0].startswith("OpType")},
    Op.Line: Section.GLOBALS,
    Op.Function: Section.CODE,
}
_SHARED = (Op.TypeBool, Op.TypeInt, Op.TypeFloat, Op.TypeVector, Op.TypePointer, Op.Constant)


def refusal(module: Module, lacking: Feature, cause: str, remedy: str) -> Unsupported:
    """`lacking` has the features that the shader cannot do without."""
    start = f"Cannot lower {module.name} to run without {', '.join(names(lacking))}"
    return Unsupported(printable(f"{start}: {cause}. {remedy}"), names(lacking))


def string(text: str) -> list[int]:
    data = text.encode() + bytes(4)
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


def roles(instruction: Instruction) -> bytes:
    return ROLES[len(instruction) << 16 | instruction[0]]


def result(instruction: Instruction) -> int | None:
    at = roles(instruction).find(b"R")
    return instruction[at] if at > 0 else None


def referenced(instruction: Instruction) -> list[int]:
    if instruction[0] == Op.SpecConstantOp:  # Its operands' roles depend on the inner opcode.
        return [instruction[1], *instruction[4:]]
    return list(compress(instruction, roles(instruction).translate(only("TI"))))


class Editor:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.bound = module.bound
        self.sections: list[list[Instruction]] = [[] for _ in Section]
        section = Section.CAPABILITIES
        for _, op, operands in module.instructions(HEADER, len(module.words)):
            if op in _OPENS and _OPENS[op] > section:
                section = _OPENS[op]
            self.sections[section].append([op, *operands])
        self.globals = self.sections[Section.GLOBALS]
        self.code = self.sections[Section.CODE]
        self.removed: set[int] = set()
        """Ids that are no longer defined. Their names, decorations and debug info go too."""
        self.redecorated: set[int] = set()
        """Ids whose old decorations go."""
        self._annotations: list[Instruction] = []
        self._first: dict[int, None] = {}
        self._last: set[int] = set()
        self._shared = {
            self._key(each): result(each) for each in self.globals if each[0] in _SHARED
        }

    @staticmethod
    def _key(instruction: Instruction) -> tuple[int, ...]:
        at = roles(instruction).index(b"R")
        return (*instruction[:at], *instruction[at + 1 :])

    @cached_property
    def types_of(self) -> dict[int, Type]:
        """The type of each value in the original."""
        words, types = self.module.words, self.module.types
        return {words[at + 1]: types[words[at]] for at in self.module.places("T")}

    def take_code(self) -> list[Instruction]:
        """Empty the functions, to be emitted again."""
        old = self.code.copy()
        self.code.clear()
        return old

    def new_id(self) -> int:
        if self.bound >= MAX_BOUND:
            raise Unsupported(f"{self.module.name} would pass SPIR-V's limit on ids. Split it.")
        self.bound += 1
        return self.bound - 1

    def emit(self, op: int, type: int, *operands: int) -> int:
        id = self.new_id()
        self.code.append([op, type, id, *operands])
        return id

    def define(self, id: int, type: int, value: int) -> None:
        """Give the original's id to a value that was emitted for it alone."""
        last = self.code[-1]
        if value >= self.module.bound and result(last) == value and last[0] != Op.AccessChain:
            last[2] = id
        else:
            self.code.append([Op.CopyObject, type, id, value])

    def declare(self, op: int, *operands: int) -> int:
        """A type or a constant. Scalars, vectors, pointers and plain constants are reused."""
        id = self._shared.get((op, *operands))
        if id is None:
            id = self.new_id()
            instruction = [op, *operands]
            instruction.insert(1 + INSTRUCTIONS[op][2].index("R"), id)
            self.globals.append(instruction)
            if op in _SHARED:
                self._shared[op, *operands] = id
        return id

    @cached_property
    def uint(self) -> int:
        return self.declare(Op.TypeInt, 32, 0)

    @cached_property
    def two_words(self) -> int:
        """The struct that a carry or a wide product comes in."""
        return self.declare(Op.TypeStruct, self.uint, self.uint)

    @cached_property
    def glsl(self) -> int:
        """The id of GLSL's extended instructions."""
        name = "GLSL.std.450"
        id = next((id for id, known in self.module.imports.items() if known == name), None)
        if id is None:
            id = self.new_id()
            self.sections[Section.IMPORTS].append([Op.ExtInstImport, id, *string(name)])
        return id

    def vector(self, scalar: int, count: int) -> int:
        return scalar if count == 1 else self.declare(Op.TypeVector, scalar, count)

    def number(self, value: int) -> int:
        return self.declare(Op.Constant, self.uint, value & 0xFFFFFFFF)

    def compute(self, op: int, value: int, number: int) -> int:
        """A 32-bit operation with a constant, left out where it would change nothing."""
        neutral = {Op.IMul: 1, Op.UDiv: 1, Op.BitwiseAnd: -1}.get(op, 0)
        return value if number == neutral else self.emit(op, self.uint, value, self.number(number))

    def decorate(self, id: int, *operands: int) -> None:
        self._annotations.append([Op.Decorate, id, *operands])

    def decorate_member(self, id: int, *operands: int) -> None:
        self._annotations.append([Op.MemberDecorate, id, *operands])

    def add_extension(self, name: str) -> None:
        if name not in self.module.extensions:
            self.sections[Section.EXTENSIONS].append([Op.Extension, *string(name)])

    def list_beside(self, old: int, new: int) -> None:
        """From SPIR-V 1.4 on, an entry point lists every variable that it uses."""
        for each in self.sections[Section.MODES]:
            if each[0] == Op.EntryPoint:
                name_end = next(at for at in range(3, len(each)) if each[at] < 1 << 24)
                if old in each[name_end + 1 :]:
                    each.append(new)

    def declare_first(self, *ids: int) -> None:
        """For types that older declarations now refer to. They keep the order given."""
        self._first.update(dict.fromkeys(ids))

    def retype_variable(self, instruction: Instruction, storage: int, holds: int) -> None:
        instruction[1], instruction[3] = self.declare(Op.TypePointer, storage, holds), storage
        self._last.add(instruction[2])

    def remove_unused_types(self, candidates: set[int]) -> None:
        used = {id for each in self.code for id in referenced(each)}
        for each in reversed(self.globals):
            id = result(each)
            if id in candidates and id not in used:
                self.removed.add(id)
            elif each[0] != Op.TypeForwardPointer:
                used.update(referenced(each))

    def finish(self) -> Module:
        sections = self.sections.copy()
        names = sections[Section.NAMES]
        sections[Section.NAMES] = [each for each in names if each[1] not in self.removed]
        sections[Section.ANNOTATIONS] = [*self._kept_annotations(), *self._annotations]
        sections[Section.GLOBALS] = self._in_order(self._living(self.globals))
        sections[Section.CODE] = list(self._living(self.code))
        words = array("I", self.module.words[:HEADER])
        words[3] = self.bound
        for section in sections:
            for each in section:
                words.append(len(each) << 16 | each[0])
                words.extend(each[1:])
        return Module(words.tobytes(), self.module.name)

    def _kept_annotations(self) -> Iterator[Instruction]:
        gone = self.removed | self.redecorated
        for each in self.sections[Section.ANNOTATIONS]:
            if each[0] in (Op.GroupDecorate, Op.GroupMemberDecorate):
                step = 1 if each[0] == Op.GroupDecorate else 2
                lost = gone if step == 1 else self.removed
                kept = (at for at in range(2, len(each), step) if each[at] not in lost)
                yield each[:2] + [word for at in kept for word in each[at : at + step]]
            elif each[1] not in (gone if each[0] == Op.Decorate else self.removed):
                yield each

    def _living(self, instructions: list[Instruction]) -> Iterator[Instruction]:
        for each in instructions:
            if self.module.is_debug_info(each) and not self.removed.isdisjoint(each[5:]):
                self.removed.add(each[2])
            elif (
                instructions is self.code
                or (each[1] if each[0] == Op.TypeForwardPointer else result(each))
                not in self.removed
            ):
                yield each

    def _in_order(self, declarations: Iterable[Instruction]) -> list[Instruction]:
        """A retyped variable, and whatever refers to it, goes after the new types."""
        first: dict[int, Instruction] = {}
        middle, last = [], []
        for each in declarations:
            id = result(each)
            if id is not None and id in self._first:
                first[id] = each
            elif id and (id in self._last or not self._last.isdisjoint(referenced(each))):
                self._last.add(id)
                last.append(each)
            else:
                middle.append(each)
        return [first[id] for id in self._first if id in first] + middle + last
