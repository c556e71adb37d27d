"""vulkaninfo's text. Indentation is ignored, because mail and Markdown change it."""

import re
from collections.abc import Iterator

from .record import OPERATIONS, Record

_GPU = re.compile(r"GPU\d+:?")
_STRUCT = re.compile(r"(VkPhysicalDevice\w+):?")
_EXTENSIONS = re.compile(r"Device Extensions:?\s*count\s*=\s*(\d{1,6})")
_EXTENSION = re.compile(r"(VK_\w+)\s*: extension revision")
_OPERATION = re.compile(r"(?:VK_)?(SUBGROUP_FEATURE_\w+)")


def read(content: str) -> Iterator[Record]:
    if not re.search(r"GPU\d+:?[^\S\r\n]*+(?![^\r\n])", content):
        return
    lines = [line.lstrip(">\t \xa0").rstrip() for line in content.splitlines()]
    lines = [line for line in lines if line.strip("-=")]
    starts = [at for at, line in enumerate(lines) if line[:3] == "GPU" and _GPU.fullmatch(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        record = _read_gpu(lines[start].rstrip(":"), lines[start + 1 : end])
        if record.identity:  # Otherwise it was a line of noise.
            yield record


def _read_gpu(place: str, lines: list[str]) -> Record:
    record, struct = Record(place), ""
    for at, line in enumerate(lines):
        if line.startswith(OPERATIONS) and (names := _run_of(_OPERATION, lines, at + 1)):
            record.tell(struct, OPERATIONS[0], [f"VK_{name}" for name in names])
        elif heading := _EXTENSIONS.match(line):
            names = _run_of(_EXTENSION, lines, at + 1)
            record.list_extensions(names, whole=len(names) >= int(heading[1]))
        elif "=" in line:
            member, _, value = line.partition("=")
            record.tell(struct, member.rstrip(), value.lstrip())
        elif heading := _STRUCT.fullmatch(line):
            struct = heading[1]
    return record


def _run_of(pattern: re.Pattern[str], lines: list[str], start: int) -> list[str]:
    """What the pattern captures in the consecutive lines that match it."""
    found: list[str] = []
    while start + len(found) < len(lines) and (match := pattern.match(lines[start + len(found)])):
        found.append(match[1])
    return found
