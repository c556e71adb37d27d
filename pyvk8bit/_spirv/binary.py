"""Checks, searches, decodes and encodes SPIR-V. No other file sees a module's raw words.

Each word gets a letter for its role. An instruction's first word has a lower-case letter for its
kind (see _KINDS), and the others have those of ir.roles(). Only this labelling runs in Python for
each instruction. Checks and searches are string and set operations, so that a shader's needs are
known without decoding its functions.
"""

import re
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, cached_property
from itertools import compress, pairwise

from .._errors import FormatError
from .._tables.spirv import INSTRUCTIONS, Op
from .ir import EXTENDED, Block, Function, Instruction, opname, ops_of_class, roles

MAX_BOUND = 0x3FFFFF  # SPIR-V's own limit on ids.
_MAGIC = 0x07230203
_HEADER = 5
_FEW_WORDS = 12  # Searching the bytes for so many is quicker than one walk over the words.
_REBUILD = "Build or copy the shader again; spirv-val reports more."

_DECLARING = ops_of_class("Annotation", "Debug", "Mode-Setting", "Type-Declaration")
_DECLARING |= ops_of_class("Constant-Creation") | {Op.Extension, Op.ExtInstImport}
# fmt: off
_KINDS = {
    **dict.fromkeys(INSTRUCTIONS, "o"), **dict.fromkeys(_DECLARING, "d"),
    Op.Function: "f", Op.FunctionParameter: "p", Op.Label: "l", Op.FunctionEnd: "e",
    Op.FunctionCall: "c", **dict.fromkeys((Op.Line, Op.NoLine, *EXTENDED), "n"),
    **dict.fromkeys((  # These end a block.
        Op.Branch, Op.BranchConditional, Op.Switch, Op.Kill, Op.Return, Op.ReturnValue,
        Op.Unreachable, Op.TerminateInvocation, Op.IgnoreIntersectionKHR, Op.TerminateRayKHR,
        Op.EmitMeshTasksEXT, Op.AbortKHR), "t"),
}
# fmt: on
_ANY_KIND = "odfplecntu"  # u is for an instruction that is newer than the tables.
_TERMINATORS = {op for op, kind in _KINDS.items() if kind == "t"}
# The groups are not possessive: before Python 3.11.5, those can match wrongly.
_WELL_NESTED = re.compile(rb"[^fpletc]*+(?:f[pn]*+(?:l[^fpletd]*+tn*+)*en*+)*")
_FIRST_OPERAND = {
    op: 1 + len(row[2]) - len(row[2].lstrip("TR")) for op, row in INSTRUCTIONS.items()
}
_new = tuple.__new__  # Twice as quick as a NamedTuple's own constructor.


class _Roles(dict[int, bytes]):
    """The roles of an instruction's words, by its first word. KeyError if its length is wrong."""

    def __missing__(self, first: int) -> bytes:
        op, count = first & 0xFFFF, (first >> 16) - 1
        rest = roles(op, count)
        if rest is None:
            raise KeyError(first)
        found = (_KINDS.get(op, "u") + rest).encode()
        if op in _KINDS and count < 64:  # This bounds the cache.
            self[first] = found
        return found


_ROLES = _Roles()


@cache
def _only(letters: str) -> bytes:
    """The table that translates roles to a mask of those letters."""
    return bytes(chr(code) in letters for code in range(256))


def text(operands: Sequence[int]) -> str:
    """The string that these operands start with."""
    data = struct.pack(f"<{len(operands)}I", *operands)
    return data.partition(b"\0")[0].decode(errors="replace")


def text_length(operands: Sequence[int]) -> int:
    """How many operands that string takes, or 0 if it has no end."""
    return next((at for at, word in enumerate(operands, 1) if not word >> 24), 0)


def as_operands(string: str) -> tuple[int, ...]:
    data = string.encode() + bytes(4)
    return struct.unpack_from(f"<{len(data) // 4}I", data)


def is_spirv(start: bytes) -> bool:
    """By a file's first four bytes."""
    return start in (_MAGIC.to_bytes(4, "little"), _MAGIC.to_bytes(4, "big"))


class Binary:
    """A module whose structure is sound. Raises FormatError for any other."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        other_order = _MAGIC.to_bytes(4, "big" if sys.byteorder == "little" else "little")
        self.swapped = data[:4] == other_order
        self._words = self._read_words(data)
        self.code = self._words.tobytes() if self.swapped else data
        _, version, generator, self.bound, _ = self._words[:_HEADER]
        self.version = version >> 16 & 0xFF, version >> 8 & 0xFF
        self.generator = generator >> 16
        """Khronos's number for the tool that wrote it."""
        if self.version[0] != 1 or version & 0xFF0000FF:
            raise self._fault(1, f"{version:#x} is no SPIR-V version")
        if not 0 < self.bound <= MAX_BOUND:
            raise self._fault(3, f"the id bound {self.bound} is not within 1 to {MAX_BOUND}")
        words = self._words.tolist()  # Quicker to walk, but ten times the size, so it is not kept.
        self._roles = self._label(words)
        self.all_known = b"u" not in self._roles
        starts = list(self._starts_of_kind(b"f"))
        self._check_nesting(starts)
        self._check_ids(words)
        self._body = starts[0]
        self._spans = {words[at + 2]: (at, end) for at, end in pairwise([*starts, len(words)])}
        self._first_words = set(compress(words, self._mask(_ANY_KIND)))
        self.opcodes = {first & 0xFFFF for first in self._first_words}
        self.calls = {id: self._callees(*span) for id, span in self._spans.items()}
        """For each function, those that it calls."""

    def fault(self, culprit: Instruction | None, problem: str, remedy: str = "") -> FormatError:
        """The error for an instruction, which gives its place if it is in the file."""
        places = self._places(_ANY_KIND) if culprit else ()
        alike = (at for at in places if culprit and self._words[at] & 0xFFFF == culprit.op)
        at = next((at for at in alike if self._decode_at(at) == culprit), self._body)
        return self._fault(at, problem, remedy)

    def _fault(self, at: int, problem: str, remedy: str = "") -> FormatError:
        return FormatError(f"{self.name}: byte {4 * at}: {problem}. {remedy or _REBUILD}")

    # Checking

    def _read_words(self, data: bytes) -> "array[int]":
        if not self.swapped and not _MAGIC.to_bytes(4, sys.byteorder).startswith(data[:4]):
            raise FormatError(f"{self.name}: byte 0: this is not SPIR-V. {_what_it_is(data)}")
        if len(data) % 4 or len(data) < 4 * _HEADER:
            problem = f"{len(data)} bytes is no whole module: it is cut short"
            raise self._fault(len(data) // 4, problem)
        words = array("I", data)
        if self.swapped:
            words.byteswap()
        return words

    def _label(self, words: list[int]) -> bytes:
        found, at, end = bytearray(b"." * _HEADER), _HEADER, len(words)
        try:
            while at < end:
                found += _ROLES[words[at]]
                at = len(found)
        except KeyError:
            problem = f"{opname(words[at] & 0xFFFF)} cannot be {words[at] >> 16} words long"
            raise self._fault(at, problem) from None
        if at > end:
            last = len(found.rstrip(b"TRI.")) - 1
            raise self._fault(last, f"{opname(words[last] & 0xFFFF)} is cut short")
        return bytes(found)

    def _check_nesting(self, functions: list[int]) -> None:
        if not functions:
            problem = "the module ends before any function: it is cut short"
            raise self._fault(len(self._words), problem)
        kinds = self._roles.translate(None, b"TRI.")
        if not self.all_known:  # An unknown instruction may be one that ends a block.
            kinds = re.sub(rb"(?<=u)(?=[le])", b"t", kinds)
        match = _WELL_NESTED.match(kinds)
        if match and match.end() < len(kinds):
            at = functions[min(kinds.count(b"f", 0, match.end()), len(functions) - 1)]
            raise self._fault(at, "this function is cut short, or its blocks are malformed")

    def _check_ids(self, words: list[int]) -> None:
        results = list(compress(words, self._mask("R")))
        defined = set(results)
        if len(defined) < len(results):
            twice = {result for result, count in Counter(results).items() if count > 1}
            raise self._id_fault("R", twice, "is defined twice")
        if 0 in defined or max(defined) >= self.bound:
            outside = {result for result in defined if not 0 < result < self.bound}
            raise self._id_fault("R", outside, f"is outside the id bound {self.bound}")
        if self.all_known and not defined.issuperset(compress(words, self._mask("TI"))):
            undefined = set(self._select("TI")) - defined
            raise self._id_fault("TI", undefined, "is never defined: the module may be cut short")

    def _id_fault(self, letters: str, ids: Set[int], problem: str) -> FormatError:
        at = next(self._occurrences(letters, ids))
        return self._fault(at, f"%{self._words[at]} {problem}")

    def _callees(self, start: int, end: int) -> dict[int, None]:
        callees: dict[int, None] = {}
        for at in self._starts_of_kind(b"c", start, end):
            if (callee := self._words[at + 3]) not in self._spans:
                raise self._fault(at, f"function %{callee} is not there")
            callees[callee] = None
        return callees

    # Searching

    def find(self, ops: Set[int]) -> Iterator[Instruction]:
        """The instructions with one of these opcodes. It costs next to nothing if there is none."""
        if self.opcodes.isdisjoint(ops):
            return iter(())
        firsts = {first for first in self._first_words if first & 0xFFFF in ops}
        return map(self._decode_at, self._occurrences(_ANY_KIND, firsts))

    def values_of(self, types: Set[int]) -> Iterator[Instruction]:
        """The instructions whose result has one of these types."""
        return (
            (self._decode_at(at - 1) for at in self._occurrences("T", types)) if types else iter(())
        )

    def users(self, ids: Set[int]) -> Iterator[Instruction]:
        """The instructions in functions that take one of these ids as an operand."""
        last = 0
        for at in self._occurrences("I", ids, self._body) if ids else ():
            while self._roles[at] in b"TRI.":
                at -= 1
            if at > last:
                yield self._decode_at(at)
            last = at

    def operands_in(self, function: int) -> set[int]:
        """The ids that a function refers to."""
        start, end = self._spans[function]
        return set(compress(self._words[start:end], self._roles[start:end].translate(_only("I"))))

    def opcodes_in(self, function: int) -> set[int]:
        start, end = self._spans[function]
        firsts = compress(
            self._words[start:end], self._roles[start:end].translate(_only(_ANY_KIND))
        )
        return {first & 0xFFFF for first in set(firsts)}

    @cached_property
    def value_types(self) -> dict[int, int]:
        """The id of each value's type."""
        mask = self._mask("T")
        return dict(
            zip(compress(self._words, b"\0" + mask), compress(self._words, mask), strict=True)
        )

    def _mask(self, letters: str) -> bytes:
        return self._roles.translate(_only(letters))

    def _select(self, letters: str) -> Iterator[int]:
        return compress(self._words, self._mask(letters))

    def _places(self, letters: str) -> Iterator[int]:
        return compress(range(len(self._words)), self._mask(letters))

    def _occurrences(self, letters: str, words: Set[int], start: int = 0) -> Iterator[int]:
        """Where one of the words stands in one of those roles."""
        if len(words) <= _FEW_WORDS:
            places = (at for word in words for at in self._places_of(word, start))
            return iter(sorted(at for at in places if chr(self._roles[at]) in letters))
        mask = self._mask(letters)[start:]
        hits = map(words.__contains__, compress(self._words[start:], mask))
        return compress(compress(range(start, len(self._words)), mask), hits)

    def _places_of(self, word: int, start: int) -> Iterator[int]:
        wanted, at = word.to_bytes(4, sys.byteorder), 4 * start - 1
        while (at := self.code.find(wanted, at + 1)) >= 0:
            if not at % 4:
                yield at // 4

    def _starts_of_kind(self, kind: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        while (start := self._roles.find(kind, start + 1, end)) > 0:
            yield start

    # Decoding

    def declarations(self) -> list[Instruction]:
        """All that stands before the first function."""
        return self._decode(_HEADER, self._body)

    def functions(self) -> Iterator[Function]:
        for start, end in self._spans.values():
            instructions = iter(self._decode(start, end))
            function = Function(next(instructions))
            for inst in instructions:  # Line numbers outside blocks are dropped.
                if inst.op == Op.FunctionParameter:
                    function.parameters.append(inst)
                elif inst.op == Op.Label:
                    function.blocks.append(Block(inst.id, _rest_of_block(instructions)))
                elif inst.op == Op.FunctionEnd:
                    function.epilogue += instructions
            yield function

    def _decode_at(self, at: int) -> Instruction:
        return self._decode(at, at + (self._words[at] >> 16))[0]

    def _decode(self, start: int, end: int) -> list[Instruction]:
        words, at, end, found = tuple(self._words[start:end]), 0, end - start, []
        while at < end:
            op, stop = words[at] & 0xFFFF, at + (words[at] >> 16)
            skip = _FIRST_OPERAND.get(op)
            if skip == 3:
                fields = op, words[at + 1], words[at + 2], words[at + 3 : stop]
            elif skip == 2:
                fields = op, 0, words[at + 1], words[at + 2 : stop]
            else:
                fields = op, 0, 0, words[at + 1 : stop]
            found.append(_new(Instruction, fields))
            at = stop
        return found

    # Encoding

    def rewritten(
        self,
        version: tuple[int, int],
        bound: int,
        declarations: Iterable[Instruction],
        functions: Iterable[Function],
    ) -> bytes:
        """A module with this one's generator."""
        major, minor = version
        words = [_MAGIC, major << 16 | minor << 8, self._words[2], bound, 0]
        _encode(words, declarations)
        for function in functions:
            _encode(words, (function.head, *function.parameters))
            for block in function.blocks:
                words += (2 << 16 | Op.Label, block.label)
                _encode(words, block.instructions)
            words.append(1 << 16 | Op.FunctionEnd)
            _encode(words, function.epilogue)
        return array("I", words).tobytes()


def _rest_of_block(instructions: Iterator[Instruction]) -> list[Instruction]:
    found = []
    for inst in instructions:
        found.append(inst)
        if inst.op in _TERMINATORS:
            break
    return found


def _encode(words: list[int], instructions: Iterable[Instruction]) -> None:
    for op, type, id, operands in instructions:
        if type:
            words += (len(operands) + 3 << 16 | op, type, id)
        elif id:
            words += (len(operands) + 2 << 16 | op, id)
        else:
            words.append(len(operands) + 1 << 16 | op)
        words += operands


def _what_it_is(data: bytes) -> str:
    start = data[:4096].replace(b"\0", b"")
    if b"OpCapability" in start:
        return "It is SPIR-V assembly. Assemble it: spirv-as SHADER -o shader.spv"
    if b"0x07230203" in start:
        return "It lists the words as text. Compile to a binary file, without -x, --vn or -mfmt."
    if start.startswith(b"version https://git-lfs"):
        return "It is a Git LFS pointer. Get the file itself: git lfs pull"
    if b"\x03\x02\x23\x07" in start[:8]:
        return "It was saved as text, which damages it. Use the compiler's -o, not a redirection."
    return "If it is GLSL, compile it: glslangValidator --target-env vulkan1.1 SHADER -o shader.spv"
