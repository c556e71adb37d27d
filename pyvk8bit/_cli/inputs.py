"""Finds the files that arguments name, and works through them on all the cores."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from .. import _files, _parallel
from .._errors import ArgumentError, Error, FormatError
from .._lazy import LazyModule
from .._vulkan.info import GpuInfo
from .output import FILE_ERRORS, Faults, with_progress

if TYPE_CHECKING:
    from .. import _report as report
else:
    report = LazyModule("_report")

Result = TypeVar("Result")
OUTPUT_MARK = ".pyvk8bit-output"
"""A file by this name says that the shaders in its folder are results, not originals."""
_SECONDS_FOR_REPORT = 0.002


class ShaderFile(NamedTuple):
    path: str
    relative: str
    """Its path within the folder that was named, or else its name."""


def shader_files(paths: Iterable[str], faults: Faults, output: str = "") -> list[ShaderFile]:
    """What an earlier run wrote to an `output` folder inside one of the paths is left out."""
    found = []
    for path in paths:
        if not os.path.isdir(path):
            found.append(ShaderFile(path, os.path.basename(path)))
            continue
        inside = sorted(
            each for each in _files.under(path, faults.add) if each.lower().endswith(".spv")
        )
        if (
            output
            and _files.is_inside(output, path)
            and os.path.isfile(os.path.join(output, OUTPUT_MARK))
        ):
            inside = [each for each in inside if not _files.is_inside(each, output)]
        if not inside:
            faults.add(
                FormatError(f"{_files.label(path)}: no .spv file here. Name the files instead.")
            )
        found += (ShaderFile(each, os.path.relpath(each, path)) for each in inside)
    return found


def _or_error(job: Callable[[str], Result], path: str) -> Result | Exception:
    gc.disable()  # A job keeps most of what it makes, so collecting meanwhile only costs time.
    try:
        return job(path)
    except FILE_ERRORS as error:
        return error
    finally:
        gc.enable()


def results(
    job: Callable[[str], Result],
    paths: Sequence[str],
    seconds_each: float,
    what: str,
    faults: Faults,
) -> Iterator[tuple[str, Result]]:
    """A file that cannot be read is reported, and left out."""
    done = with_progress(
        _parallel.each(partial(_or_error, job), paths, seconds_each), len(paths), what
    )
    for result, path in zip(done, paths, strict=True):
        if isinstance(result, Exception):
            faults.add(result)
        else:
            yield path, result


def _load_report(standard_input: bytes, path: str) -> list[GpuInfo]:
    if path == _files.STANDARD_STREAM:
        return report.parse(standard_input, "standard input", None)
    return report.load_report(path)


def reports(arguments: Sequence[str], faults: Faults) -> Iterator[tuple[str, list[GpuInfo]]]:
    paths = _files.distinct(
        path
        for named in arguments
        for path in (report.reports_under(named, faults.add) if os.path.isdir(named) else [named])
    )
    piped = b""
    if _files.STANDARD_STREAM in paths:
        if sys.stdin is None:
            raise Error("Standard input is closed. Pipe a report into --report -, or name a file.")
        piped = _files.read(sys.stdin.fileno(), report.MAX_SIZE, "standard input")
    return results(
        partial(_load_report, piped), paths, _SECONDS_FOR_REPORT, "Reading reports:", faults
    )


def refuse_to_overwrite(outputs: Iterable[str], sources: Iterable[str], what: str) -> None:
    """Another name for the same file counts too."""
    read = set(map(_files.identity, sources))
    for output in outputs:
        if os.path.isfile(output) and _files.identity(output) in read:
            raise ArgumentError(
                f"{_files.label(output)} is {what} that this command reads. Name another output."
            )
