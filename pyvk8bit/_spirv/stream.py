"""Splits a module into instructions, and refuses what is cut short or malformed.

Each word gets a letter for its role. An instruction's first word has a lower-case letter for its
kind (see KINDS), and the others T (result type), R (result), I (another id) or a dot. Only this
labelling runs in Python for each instruction. Searches and checks are string and set operations.
"""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterator, Set
from functools import cache
from itertools import compress

from .._errors import FormatError
from .._tables.spirv import INSTRUCTIONS, Op

MAGIC = 0x07230203
HEADER = 5
MAX_BOUND = 0x3FFFFF  # SPIR-V's own limit on ids.
REBUILD = "Build or copy the shader again; spirv-val tells more."

# fmt: off
KINDS = {
    Op.Function: "f", Op.FunctionParameter: "p", Op.Label: "l", Op.FunctionEnd: "e",
    Op.FunctionCall: "c", Op.Constant: "d",
    Op.GroupNonUniformRotateKHR: "g",  # The grammar files it under another class.
    **dict.fromkeys((Op.Line, Op.NoLine, Op.ExtInst, Op.ExtInstWithForwardRefsKHR), "n"),
    **dict.fromkeys((  # These end a block.
        Op.Branch, Op.BranchConditional, Op.Switch, Op.Kill, Op.Return, Op.ReturnValue,
        Op.Unreachable, Op.TerminateInvocation, Op.IgnoreIntersectionKHR, Op.TerminateRayKHR,
        Op.EmitMeshTasksEXT, Op.AbortKHR), "t"),
}
# fmt: on
# The other kinds go by the grammar's classes: d declaration, g subgroup, o other, u unknown.
CLASSES = {"Non-Uniform": "g"} | dict.fromkeys(
    ("Annotation", "Debug", "Mode-Setting", "Type-Declaration"), "d"
)
# The groups are not possessive: before Python 3.11.5, those can match wrongly.
WELL_NESTED = re.compile(rb"[^fpletc]*+(?:f[pn]*+(?:l[^fpletd]*+tn*+)*en*+)*")


def opname(opcode: int) -> str:
    return INSTRUCTIONS[opcode][0] if opcode in INSTRUCTIONS else f"opcode {opcode}"


class _Roles(dict[int, bytes]):
    """The roles of an instruction's words, by its first word. KeyError if its length is wrong."""

    def __missing__(self, first: int) -> bytes:
        opcode, count = first & 0xFFFF, (first >> 16) - 1
        _, group, required, optional, repeated = INSTRUCTIONS.get(opcode, ("", "", "", "", "."))
        roles = (required + optional + repeated * count)[:count]
        if not len(required) <= count <= len(roles):
            raise KeyError(first)
        kind = KINDS.get(opcode) or CLASSES.get(group, "o") if group else "u"
        found = (kind + roles).encode()
        if group and count < 64:  # This bounds the cache.
            self[first] = found
        return found


ROLES = _Roles()


@cache
def only(letters: str) -> bytes:
    """The table that translates roles to a mask of those letters."""
    return bytes(chr(code) in letters for code in range(256))


class Stream:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self.swapped = data[:4] == MAGIC.to_bytes(
            4, "big" if sys.byteorder == "little" else "little"
        )
        self.words = self._read_words(data)
        self.code = self.words.tobytes() if self.swapped else data
        self.version = self.words[1] >> 16 & 0xFF, self.words[1] >> 8 & 0xFF
        self.bound = self.words[3]
        if self.version[0] != 1 or self.words[1] & 0xFF0000FF:
            raise self.fault(1, f"{self.words[1]:#x} is no SPIR-V version")
        if not 0 < self.bound <= MAX_BOUND:
            raise self.fault(3, f"the id bound {self.bound} is not within 1 to {MAX_BOUND}")
        words = self.words.tolist()  # Quicker to walk, but ten times the size, so it is not kept.
        self.roles = self._label(words)
        self.body = self.roles.find(b"f")
        self.all_known = b"u" not in self.roles
        self._check_nesting()
        self._check_ids(words)

    def fault(self, at: int, problem: str, remedy: str = REBUILD) -> FormatError:
        return FormatError(f"{self.name}: byte {4 * at}: {problem}. {remedy}")

    def _read_words(self, data: bytes) -> "array[int]":
        if not self.swapped and not MAGIC.to_bytes(4, sys.byteorder).startswith(data[:4]):
            raise FormatError(f"{self.name}: byte 0: this is not SPIR-V. {_what_it_is(data)}")
        if len(data) % 4 or len(data) < 4 * HEADER:
            raise self.fault(
                len(data) // 4, f"{len(data)} bytes is no whole module: it is cut short"
            )
        words = array("I", data)
        if self.swapped:
            words.byteswap()
        return words

    def _label(self, words: list[int]) -> bytes:
        roles, at, end = bytearray(b"." * HEADER), HEADER, len(words)
        try:
            while at < end:
                roles += ROLES[words[at]]
                at = len(roles)
        except KeyError:
            problem = f"{opname(words[at] & 0xFFFF)} cannot be {words[at] >> 16} words long"
            raise self.fault(at, problem) from None
        if at > end:
            last = len(roles.rstrip(b"TRI.")) - 1
            raise self.fault(last, f"{opname(words[last] & 0xFFFF)} is cut short")
        return bytes(roles)

    def _check_nesting(self) -> None:
        if self.body < 0:
            raise self.fault(
                len(self.words), "the module ends before any function: it is cut short"
            )
        kinds = self.roles.translate(None, b"TRI.")
        if not self.all_known:  # An unknown instruction may be one that ends a block.
            kinds = re.sub(rb"(?<=u)(?=[le])", b"t", kinds)
        match = WELL_NESTED.match(kinds)
        if match and match.end() < len(kinds):
            functions = list(self.find(b"f"))
            at = functions[min(kinds.count(b"f", 0, match.end()), len(functions) - 1)]
            raise self.fault(at, "this function is cut short, or its blocks are malformed")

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
            undefined = set(self.select("TI")) - defined
            raise self._id_fault("TI", undefined, "is never defined: the module may be cut short")

    def _id_fault(self, letters: str, ids: Set[int], problem: str) -> FormatError:
        at = next(self.occurrences(letters, ids))
        return self.fault(at, f"%{self.words[at]} {problem}")

    def _mask(self, letters: str) -> bytes:
        return self.roles.translate(only(letters))

    def select(self, letters: str) -> Iterator[int]:
        """The words that have one of those roles."""
        return compress(self.words, self._mask(letters))

    def places(self, letters: str, end: int | None = None) -> Iterator[int]:
        """Where the words with one of those roles stand."""
        return compress(range(end or len(self.words)), self._mask(letters))

    def occurrences(self, letters: str, ids: Set[int]) -> Iterator[int]:
        """Where the ids stand in one of those roles."""
        return compress(self.places(letters), map(ids.__contains__, self.select(letters)))

    def find(self, kind: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Where the instructions of one kind start. For rare kinds it is quicker than places()."""
        while (start := self.roles.find(kind, start + 1, end)) > 0:
            yield start

    def start_of(self, at: int) -> int:
        """Where the instruction that holds this word starts."""
        while self.roles[at] in b"TRI.":
            at -= 1
        return at

    def instructions(self, start: int, end: int) -> Iterator[tuple[int, int, list[int]]]:
        """Position, opcode and operands."""
        words = self.words
        while start < end:
            following = start + (words[start] >> 16)
            yield start, words[start] & 0xFFFF, words[start + 1 : following].tolist()
            start = following

    def string(self, at: int, skip: int) -> str:
        """The text that follows `skip` operands in the instruction at that position."""
        words = self.words[at + 1 + skip : at + (self.words[at] >> 16)]
        if sys.byteorder == "big":
            words.byteswap()
        return words.tobytes().partition(b"\0")[0].decode(errors="replace")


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
