"""The command line. Each command is a module with `run(options) -> exit status`."""

from __future__ import annotations

import io
import os
import sys

from .._errors import Error, Unsupported
from .common import CANNOT_TELL, NOT_MET, Options, complain


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = Options()
    if sys.argv[1:] not in ([], ["list"]):  # Loading argparse takes longer than a plain query.
        from .arguments import parse

        parse(sys.argv[1:], options)
    try:
        status: int = __import__(f"{__name__}.{options.command}", fromlist=["run"]).run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CANNOT_TELL
    except (Error, OSError, ImportError) as error:
        complain(error)
        return NOT_MET if isinstance(error, Unsupported) else CANNOT_TELL
    except KeyboardInterrupt:
        return 130
    return status
