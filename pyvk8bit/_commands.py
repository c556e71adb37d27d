"""The commands that messages suggest. Each can be pasted into a shell as it is."""

import os
import sys
from collections.abc import Iterable

ASK_FOR_REPORT = (
    "Ask for the whole output of: vulkaninfo > report.txt "
    "(on Android: adb shell cmd gpu vkjson > report.json)"
)


def _quoted(word: str) -> str:
    if word and all(c.isascii() and (c.isalnum() or c in "_-+./:") for c in word):
        return word
    if sys.platform == "win32":  # For PowerShell.
        return "'" + word.replace("'", "''") + "'"
    if word.isprintable():
        return "'" + word.replace("'", "'\\''") + "'"
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"\\'!" else f"\\{b:03o}" for b in os.fsencode(word)
    )
    return f"$'{''.join(plain)}'"


def as_argument(path: str) -> str:
    """So that it cannot be taken for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") and path != "-" else path


def lower_command(path: str, target: Iterable[str]) -> str:
    """`target` has the options that name it."""
    path = as_argument(path)
    words = "pyvk8bit", "lower", path, "-o", path.removesuffix(".spv") + ".lowered.spv", *target
    return " ".join(map(_quoted, words))


def is_named_by(name: str, wanted: str) -> bool:
    """A short number must be a whole word, or `--gpu 0` would name most GPUs."""
    if wanted.isdecimal() and len(wanted) < 3:
        return wanted in name.split()
    return wanted.casefold() in name.casefold()


def gpu_option(index: int, names: list[str]) -> list[str]:
    """Chooses that one among GPUs with these names."""
    is_ambiguous = any(is_named_by(name, str(index)) for name in names)
    return ["--gpu", f"#{index}" if is_ambiguous else str(index)]
