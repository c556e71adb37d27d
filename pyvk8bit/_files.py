"""Finding, reading and writing the user's files."""

import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator

from ._errors import FormatError
from ._text import printable

Path = str | os.PathLike[str]
STANDARD_STREAM = "-"
# What operating systems, editors and version control leave in folders.
_LITTER = re.compile(
    r"(?i)thumbs\.db|desktop\.ini|\.ds_store|(\._|\.#|\.~lock\.|~\$).*|\..*\.sw[op]"
)
_LITTER_FOLDERS = (".git", ".hg", ".svn", "__MACOSX")


def label(path: Path) -> str:
    return printable(os.fsdecode(path))


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise FormatError(
            f"{name}: larger than the limit of {limit >> 20} MiB. Is it the right file?"
        )


def read(path: Path | int, limit: int, name: str = "") -> bytes:
    """An int is a file descriptor, which stays open and goes by `name`."""
    name = name if isinstance(path, int) else label(path)
    with open(
        path if isinstance(path, int) else os.fspath(path), "rb", closefd=not isinstance(path, int)
    ) as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size, limit, name)
        data = file.read(size + 1 if size else limit + 1)  # A pipe has no size.
    check_size(len(data), limit, name)
    return data


def under(folder: str, on_error: Callable[[OSError], object]) -> Iterator[str]:
    """The files at any depth, in order. Linked folders are followed, each only once.

    Litter is left out, and so are pipes and devices, which could block. A broken link is not.
    """
    seen = set()
    for here, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(here)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = (name for name in folders if name not in _LITTER_FOLDERS)
        folders.sort(key=lambda name: (os.path.islink(os.path.join(here, name)), name))
        paths = (os.path.join(here, name) for name in sorted(names) if not _LITTER.fullmatch(name))
        yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))


def identity(path: str) -> tuple[int, int] | None:
    """The same for all the names of one file. None if there is no such file."""
    try:
        status = os.fstat(0) if path == STANDARD_STREAM else os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def distinct(paths: Iterable[str]) -> list[str]:
    """The first name of each file."""
    first: dict[object, str] = {}
    for path in paths:
        first.setdefault(identity(path) or path, path)
    return list(first.values())


def start_of(path: str, size: int) -> bytes:
    """Nothing for a file that cannot be read, or that is not a regular one."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size)
    except OSError:
        pass
    return b""


def is_inside(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))


def is_same(path: str, other: str | int) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.stat(other))
    except OSError:
        return False


def descriptor_behind(path: str) -> int | None:
    """For `-`, /dev/stdout and their like: a stream that this process has open."""
    if path == STANDARD_STREAM:
        return 1
    for _ in range(8):  # /dev/stdout is a link to /proc/self/fd/1, which links to the file.
        folder, name = os.path.split(path)
        if name.isdecimal() and any(is_same(folder, each) for each in ("/dev/fd", "/proc/self/fd")):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def write(path: str, data: bytes) -> None:
    """A file is either as it was or complete. It keeps its mode, and a link stays a link.

    A stream, a pipe or a device is written to, never replaced.
    """
    try:
        descriptor = descriptor_behind(path)
        if descriptor is None and (os.path.isfile(path) or not os.path.exists(path)):
            _replace(os.path.realpath(path), data)
        else:
            with open(
                path if descriptor is None else descriptor, "wb", closefd=descriptor is None
            ) as stream:
                stream.write(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _replace(target: str, data: bytes) -> None:
    exists = os.path.exists(target)
    # A folder's permissions would allow replacing such a file, and so would root's.
    if exists and not (
        os.access(target, os.W_OK)
        and os.stat(target).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    ):
        raise OSError(errno.EACCES, "It is read-only. Make it writable, or name another output")
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".pyvk8bit") as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if exists:
            shutil.copymode(target, draft)
        os.replace(draft, target)
