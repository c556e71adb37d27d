"""The GPUs that a command is about: this machine's, or those in reports."""

from __future__ import annotations

from .._errors import ArgumentError
from .._lazy import LazyModule
from .._text import dotted, printable, suggestion
from .._vulkan.feature import names
from .._vulkan.info import FIELDS, GpuInfo, label
from .options import Options
from .output import Faults

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .. import _commands as commands
    from .._runtime import gpu
    from . import inputs
else:
    commands, gpu = LazyModule("_commands"), LazyModule("_runtime.gpu")
    inputs = LazyModule("_cli.inputs")

_LISTED = 20  # How many GPUs an error lists.


class Entry:
    """A GPU with its index in this machine's list, or in that of all the reports."""

    def __init__(
        self, index: int, place: int, siblings: Sequence[GpuInfo], report: str | None
    ) -> None:
        """`place` is its index among its `siblings`, the GPUs of the same source."""
        self.index, self.info, self.report = index, siblings[place], report
        self._place, self._siblings = place, siblings

    def __str__(self) -> str:
        source = f" in {self.report}" if self.report else ""
        return printable(f"{self.index}  {label(self.info)}{source}")

    def as_options(self) -> list[str]:
        """Those that name it alone."""
        report = ["--report", commands.as_argument(self.report)] if self.report else []
        if report and len(self._siblings) == 1:
            return report
        return report + commands.gpu_option(self._place, [each.name for each in self._siblings])

    def as_json(self) -> dict[str, object]:
        info = self.info
        return {
            "index": self.index,
            "report": self.report,
            **{name: getattr(info, name) for name in FIELDS},
            "api_version": dotted(info.api_version),
            "supported": names(info.supported),
            "unknown": names(info.unknown),
        }


def find(options: Options, faults: Faults) -> list[Entry]:
    sources = inputs.reports(options.report, faults) if options.report else [(None, gpu.gpus())]
    found: list[Entry] = []
    for report, infos in sources:
        found += [Entry(len(found) + place, place, infos, report) for place in range(len(infos))]
    return _select(found, options.gpu) if found and options.gpu is not None else found


def _select(found: list[Entry], wanted: str) -> list[Entry]:
    """By index, or by part of a name. `#3` is always an index."""
    by_index = [each for each in found if wanted in (str(each.index), f"#{each.index}")]
    by_name = [each for each in found if commands.is_named_by(each.info.name, wanted)]
    if by_index and by_name and by_index != by_name:
        raise ArgumentError(
            f"--gpu {wanted} is both an index and part of a name. "
            f"Give '#{wanted}' for the index, or more of the name:{_listing(by_index + by_name)}"
        )
    if not by_index and not by_name:
        hint = suggestion(wanted, {word for each in found for word in each.info.name.split()})
        raise ArgumentError(
            f"No GPU matches {wanted!r}.{hint} Give an index or a name:{_listing(found)}"
        )
    return by_index or by_name


def _listing(entries: list[Entry]) -> str:
    more = f"\n  and {len(entries) - _LISTED} more" if len(entries) > _LISTED else ""
    return "".join(f"\n  {each}" for each in entries[:_LISTED]) + more
