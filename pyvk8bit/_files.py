"""Reading files whose size is limited."""

import os

from ._errors import FormatError
from ._text import printable

Path = str | os.PathLike[str]


def label(path: Path) -> str:
    return printable(os.fsdecode(path))


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise FormatError(
            f"{name}: larger than the limit of {limit >> 20} MiB. Is it the right file?"
        )


def read(path: Path, limit: int) -> bytes:
    with open(os.fspath(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size, limit, label(path))
        data = file.read(size + 1 if size else limit + 1)  # A pipe has no size.
    check_size(len(data), limit, label(path))
    return data
