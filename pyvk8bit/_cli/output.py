"""Exit statuses, errors, progress and JSON."""

from __future__ import annotations

import sys

from .._errors import FormatError
from .._text import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    Item = TypeVar("Item")

MET, NOT_MET, CANNOT_TELL = 0, 1, 2
FILE_ERRORS = (FormatError, OSError)
_QUICK = 50  # Fewer files than this need no progress line.


def status_of(*answers: bool | None) -> int:
    """All must be met."""
    return NOT_MET if False in answers else CANNOT_TELL if None in answers else MET


class Faults:
    """Reports bad files, while the command goes on with the others."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, error: BaseException) -> None:
        self.messages.append(_explain(error))
        complain(error)


def print_json(document: object) -> None:
    import json

    print(json.dumps(document, indent=2))


def _explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Take fewer files at once, or allow the process more."
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.filename or 'Writing the output'}: {error.strerror}")
    return str(error)


def remark(text: str) -> None:
    """To stderr, if that can still be written."""
    try:
        print(text, file=sys.stderr)
    except OSError:
        return


def complain(error: BaseException) -> None:
    remark(f"pyvk8bit: {_explain(error)}")


def with_progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """Shown only on a terminal. The line is gone while an item is handled, and afterwards."""
    if total < _QUICK or not sys.stderr.isatty():
        yield from items
        return
    line = ""
    for done, item in enumerate(items, 1):
        if isinstance(item, BaseException) and line:
            print(" " * len(line), end="\r", file=sys.stderr)
        yield item
        if done % (total // 100 + 1) == 0:
            line = f"{what} {done:,} of {total:,}"
            print(line, end="\r", file=sys.stderr, flush=True)
    print(" " * len(line), end="\r", file=sys.stderr, flush=True)
