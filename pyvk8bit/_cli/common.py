"""What the commands share: options, exit statuses, the choice of GPUs, and output."""

from __future__ import annotations

import sys

from .._errors import ArgumentError, FormatError
from .._feature import names
from .._gpu import gpus
from .._needs import Unmet, verdict
from .._text import dotted, printable, suggestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from .._info import GpuInfo

MET, NOT_MET, CANNOT_TELL = 0, 1, 2


class Options:
    command = "list"
    json = False
    gpu: str | None = None
    require: Sequence[str] = ()
    report: Sequence[str] = ()
    shaders: Sequence[str] = ()
    features: Sequence[str] | None = None
    output = ""


def status_of(met: bool | None) -> int:
    return MET if met else CANNOT_TELL if met is None else NOT_MET


def status_of_all(lacks: Iterable[Unmet]) -> int:
    verdicts = set(map(verdict, lacks))
    return status_of(False if False in verdicts else None if None in verdicts else True)


class Faults:
    """Reports a bad file and lets the command go on. As a context manager, it catches one."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, error: Exception) -> None:
        self.messages.append(explain(error))
        complain(error)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, FormatError | OSError):
            self.add(error)
            return True
        return False


class Target:
    """A GPU with its index in this machine's list, or in that of all the reports."""

    def __init__(self, index: int, place: int, info: GpuInfo, report: str | None) -> None:
        self.index = index
        self.place = place
        """The index within its own report."""
        self.info = info
        self.report = report

    def __str__(self) -> str:
        source = f" in {self.report}" if self.report else ""
        return printable(f"{self.index}  {self.info.name}{source}")

    def as_json(self) -> dict[str, object]:
        return {
            "index": self.index,
            "report": self.report,
            **self.info._fields(),
            "api_version": dotted(self.info.api_version),
            "supported": names(self.info.supported),
            "unknown": names(self.info.unknown),
        }


def targets(options: Options, faults: Faults) -> list[Target]:
    found: list[Target] = []
    for path in options.report:
        from .._report import load_report

        with faults:
            for place, info in enumerate(load_report(path)):
                found.append(Target(len(found), place, info, path))
    if not options.report:
        found = [Target(index, index, gpu, None) for index, gpu in enumerate(gpus())]
    return select(found, options.gpu) if found else []


def select(found: list[Target], wanted: str | None) -> list[Target]:
    """By index, or else by part of a name: `--gpu 4070` is a name."""
    if wanted is None:
        return found
    chosen = [each for each in found if str(each.index) == wanted]
    if not chosen and not (wanted.isdigit() and len(wanted) < 3):
        chosen = [each for each in found if wanted.casefold() in each.info.name.casefold()]
    if not chosen:
        hint = suggestion(wanted, (word for each in found for word in each.info.name.split()))
        listing = "".join(f"\n  {each}" for each in found)
        raise ArgumentError(f"No GPU matches {wanted!r}.{hint} Give an index or a name:{listing}")
    return chosen


def print_json(document: object) -> None:
    import json

    print(json.dumps(document, indent=2))


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return printable(f"{error.filename}: {error.strerror}")
    return str(error)


def complain(error: Exception) -> None:
    print(f"pyvk8bit: {explain(error)}", file=sys.stderr)
