"""vulkaninfo's text and HTML. Indentation is ignored, because mail and Markdown change it."""

import html
import re

from .._commands import ASK_FOR_REPORT
from .._errors import FormatError
from .._text import printable
from .record import CORE, Record

_GPU = re.compile(r"GPU(\d{1,4}):?")
_MENTION = re.compile(r"GPU id\s*[=:]\s*(\d{1,4}) \((.*?)\)(?: \[.*)?:?")
_STRUCT = re.compile(rf"({CORE}\w+):?")
_EXTENSIONS = re.compile(r"Device Extensions:?\s*count\s*=\s*(\d{1,6})")
_EXTENSION = re.compile(r"(VK_\w+)\s*: extension revision")
_LIST = re.compile(r"(\w+)(?::?\s*count\s*=\s*(\d{1,3})|:)?")
_ELEMENT = re.compile(r"(-?\d+|0x\w+|(?:VK_)?(?:SUBGROUP_FEATURE|SHADER_STAGE)_\w+)$")
_PREFIXED = re.compile(r"\S[ \t]+deviceName[ \t]+= ")
_TAG = re.compile(r"<[^<>]*+>")


def read(content: str) -> list[Record]:
    if "GPU" not in content and "deviceName" not in content:
        return []
    if "<summary>" in content:
        content = html.unescape(_TAG.sub("", content.replace("</summary>", "\n")))
    lines = [line.lstrip(">\t \xa0\ufeff").rstrip() for line in content.splitlines()]
    lines = [line for line in lines if line.strip("-=")]
    reader = _Reader()
    for at, line in enumerate(lines):
        reader.read(line, lines, at + 1)
    records = [record for record in reader.records if record.identity]  # The rest was noise.
    if any(map(_PREFIXED.search, (line for line in lines if "deviceName" in line))):
        raise FormatError(
            "This is vulkaninfo's text with a prefix on each line, as in a log. "
            "Remove the prefixes, or get the file itself."
        )
    reader.require_every_gpu()
    return records


class _Reader:
    def __init__(self) -> None:
        self.records = [Record("The text")]
        self._struct = ""
        self._numbers: list[tuple[int, Record]] = []
        self._mentioned: dict[tuple[int, str], None] = {}

    def read(self, line: str, lines: list[str], following: int) -> None:
        record = self.records[-1]
        if line.startswith("GPU"):
            if heading := _GPU.fullmatch(line):
                self._start(f"GPU{heading[1]}")
                self._numbers.append((int(heading[1]), self.records[-1]))
            elif mention := _MENTION.fullmatch(line[:400]):
                self._mentioned[int(mention[1]), mention[2]] = None
        elif heading := _EXTENSIONS.match(line):
            names = _run_of(_EXTENSION, lines, following)
            record.list_extensions(names, whole=len(names) >= int(heading[1]))
        elif line.startswith(CORE) and (heading := _STRUCT.fullmatch(line)):
            if heading[1] == f"{CORE}Properties" and "deviceName" in record.identity:
                self._start(f"The GPU after {record.place}")  # Its heading was lost.
            self._struct = heading[1]
        elif line[:3] in ("max", "sup", "sub", "coo") and (heading := _LIST.fullmatch(line)):
            elements = _run_of(_ELEMENT, lines, following)
            # A list that was cut short would understate, and its last number may be wrong.
            if elements and following + len(elements) < len(lines):
                record.add(self._struct, heading[1], elements)
        elif "=" in line:
            member, _, value = line.partition("=")
            member = member.rstrip()
            is_repeated = member in ("apiVersion", "deviceName") and member in record.identity
            # Lines that were picked out have lost the heading of a GPU, and of its properties.
            if is_repeated and (not self._struct or "Features" in self._struct):
                self._start(f"The GPU after {record.place}")
            self.records[-1].add(self._struct, member, value.lstrip())

    def _start(self, place: str) -> None:
        self.records.append(Record(place))
        self._struct = ""

    def require_every_gpu(self) -> None:
        """The lists of layers and surfaces name them all, and their sections count from 0."""
        names = [record.identity.get("deviceName") for record in self.records if record.identity]
        if not names:
            return
        highest = max((number for number, record in self._numbers if record.identity), default=0)
        highest = max(highest, *(number for number, _ in self._mentioned), 0)
        lost = [f"GPU{n} ({name})" for n, name in self._mentioned if name not in names]
        if not lost and len(names) <= highest:
            present = {number for number, record in self._numbers if record.identity}
            lost = [f"GPU{number}" for number in range(highest + 1) if number not in present]
        if lost:
            raise FormatError(
                printable(f"The section for {', '.join(lost[:8])} is missing. ") + ASK_FOR_REPORT
            )


def _run_of(pattern: re.Pattern[str], lines: list[str], start: int) -> list[str]:
    """What the pattern captures in the consecutive lines that match it."""
    found: list[str] = []
    while start + len(found) < len(lines) and (match := pattern.match(lines[start + len(found)])):
        found.append(match[1])
    return found
