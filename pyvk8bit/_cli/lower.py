"""pyvk8bit lower"""

import os
import shutil
import sys
import tempfile

from .._errors import ArgumentError
from .._feature import BY_NAME, NONE, names
from .._needs import describe, needs_of
from .._shader import Shader
from .._text import printable, suggestion
from .common import CANNOT_TELL, Faults, Options, print_json, status_of_all, targets


def run(options: Options) -> int:
    by_gpus = options.gpu is not None or bool(options.report)
    if by_gpus == (options.features is not None):
        raise ArgumentError("Name the target either with --gpu or --report, or with --features.")
    shader, faults = Shader.load(options.shaders[0]), Faults()
    found = targets(options, faults) if by_gpus else []
    if faults.messages:
        return CANNOT_TELL  # A shader for only some of the targets would look like a success.

    available = ~NONE if by_gpus else NONE
    for target in found:
        available &= target.info.supported
    for name in options.features or ():
        if name not in BY_NAME:
            hint = suggestion(name, BY_NAME) or f" They are: {', '.join(BY_NAME)}."
            raise ArgumentError(f"{name!r} is not one of the four 8-bit features.{hint}")
        available |= BY_NAME[name]
    lowered = shader.lower(available)
    write_atomically(options.output, lowered.code)

    requires, dropped = names(lowered.requires), names(shader.requires & ~lowered.requires)
    if options.json:
        print_json({"output": options.output, "requires": requires, "dropped": dropped})
    else:
        change = f"dropped {', '.join(dropped)}" if dropped else "unchanged"
        needs = ", ".join(requires) or "no 8-bit feature"
        print(f"{printable(options.output)}: {change}; requires {needs}")
    lacks = [target.info._unmet(needs_of(lowered)) for target in found]
    for target, lacking in zip(found, lacks, strict=True):
        if lacking:
            print(f"{target}: {describe(lacking)}, which lowering does not mend", file=sys.stderr)
    return status_of_all(lacks)


def write_atomically(path: str, data: bytes) -> None:
    """The file is either as it was or complete. It keeps its mode, and a link stays a link."""
    target = os.path.realpath(path)
    try:
        if os.path.exists(target) and not os.path.isfile(target):  # /dev/null must stay a device.
            with open(path, "wb") as file:
                file.write(data)
            return
        with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".lower") as folder:
            draft = os.path.join(folder, "draft")
            with open(draft, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if os.path.exists(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
