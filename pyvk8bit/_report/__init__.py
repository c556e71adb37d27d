"""Reads the device reports that customers send, and Vulkan profiles."""

import json
import os
import re
from collections.abc import Callable

from .. import _files
from .._commands import ASK_FOR_REPORT
from .._errors import FormatError
from .._vulkan.info import GpuInfo
from . import documents, text
from .record import MAX_SIZE, Record

__all__ = ["MAX_SIZE", "load_report", "parse", "reports_under"]
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTAINERS = {
    "a zip archive": re.compile(rb"PK\x03\x04"),
    "a tar archive": re.compile(rb"(?s).{257}ustar"),
    "a compressed archive": re.compile(
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"
    ),
}
_OF_A_GPU = re.compile(rb'deviceName["\s]*+[=:]|"api-version"\s*+:')
_A_VERSION = re.compile(rb"(?:apiVersion|api-version)[^\d\n]{1,40}\d")
_SELDOM_REPORTS = re.compile(
    r"(?i)^[.#]|^(readme|licen[cs]e|cmakelists)\b|(~|\.(md|tsv|csv|spv|lock|lck))$"
)


def load_report(path: _files.Path) -> list[GpuInfo]:
    """The GPUs in a report, the targets in a file of Vulkan profiles, or all those in a folder.

    What a report does not say is unknown. Raises FormatError if it describes no GPU, or has
    lost one.
    """
    if os.path.isdir(path):
        return [
            info for each in reports_under(os.fsdecode(path), _raise) for info in load_report(each)
        ]
    return parse(
        _files.read(path, MAX_SIZE), _files.label(path), os.path.dirname(os.path.abspath(path))
    )


def _raise(error: Exception) -> None:
    raise error


def reports_under(folder: str, on_error: Callable[[Exception], object]) -> list[str]:
    """Any file may be one, so one is passed over only if neither its name nor its text says so."""

    def is_wanted(path: str) -> bool:
        *folders, name = path[len(folder) :].split(os.sep)
        if _SELDOM_REPORTS.search(name) or any(each.startswith(".") for each in folders):
            data = _files.start_of(path, MAX_SIZE).replace(b"\0", b"")
            return bool(_OF_A_GPU.search(data) and _A_VERSION.search(data))
        return True

    found = _files.distinct(filter(is_wanted, _files.under(folder, on_error)))
    if not found:
        on_error(FormatError(f"{_files.label(folder)}: no report here. {ASK_FOR_REPORT}"))
    return found


def _count_gpus(data: bytes) -> int:
    """The places that speak of one, in any encoding of Unicode."""
    return len(_OF_A_GPU.findall(data.replace(b"\0", b"")))


def parse(data: bytes, name: str, folder: str | None) -> list[GpuInfo]:
    """`folder` is where a profile's parents may be."""
    for what, signature in _CONTAINERS.items():
        if signature.match(data):
            raise FormatError(
                f"{name}: This is {what}. Unpack it, and name the files or their folder."
            )
    content = data.decode(json.detect_encoding(data), errors="replace")
    if b"\0" in data and _count_gpus(data) > len(
        _OF_A_GPU.findall(content.encode(errors="replace"))
    ):
        raise FormatError(
            f"{name}: It mixes encodings, as when a UTF-16 report is joined to a UTF-8 one. "
            "Give each report a file of its own."
        )
    try:
        return list(
            map(
                Record.finish,
                _records(_COLOURS.sub("", content) if "\x1b" in content else content, folder),
            )
        )
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from None


def _records(content: str, folder: str | None) -> list[Record]:
    found: list[Record] = []
    parts = list(documents.split(content))
    for part in parts:
        found += text.read(part) if isinstance(part, str) else documents.read(part, folder)
    if found:
        return found
    if len(parts) > 1:
        raise FormatError(f"The JSON has no deviceName and no profile. {ASK_FOR_REPORT}")
    raise FormatError(
        f"This is neither vulkaninfo's text about a GPU nor a JSON report. {ASK_FOR_REPORT}"
    )
