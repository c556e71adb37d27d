"""The command line. Each command is a module with `run(options) -> exit status`."""

from __future__ import annotations

import io
import os
import sys

from .._errors import Error, Unsupported
from .._lazy import LazyModule
from .options import Options
from .output import CANNOT_TELL, NOT_MET, complain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import arguments
else:
    arguments = LazyModule("_cli.arguments")


def main() -> int:
    if sys.stderr is None:  # It is closed, and print() would fall back on stdout.
        sys.stderr = io.StringIO()
    try:
        status = _run()
        sys.stdout.flush()
    except (Error, OSError, ImportError, MemoryError) as error:
        if not isinstance(error, BrokenPipeError):
            complain(error)
        status = NOT_MET if isinstance(error, Unsupported) else CANNOT_TELL
    except KeyboardInterrupt:
        _close_streams()
        os._exit(130)  # Python would wait for the workers, which end with this process anyway.
    return status if _close_streams() else CANNOT_TELL


def _run() -> int:
    if sys.stdout is None:
        raise Error("Standard output is closed. Redirect it to /dev/null instead.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = Options()
    if sys.argv[1:] not in ([], ["list"]):  # Loading argparse takes longer than a plain query.
        try:
            arguments.parse(sys.argv[1:], options)
        except SystemExit as exit:
            return int(exit.code or 0)
    run = LazyModule(f"_cli.{options.command}").run
    assert callable(run)
    return int(run(options))


def _close_streams() -> bool:
    """Whether all was written. What was not must not fail again when Python exits."""
    written = True
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            written = False
    return written
