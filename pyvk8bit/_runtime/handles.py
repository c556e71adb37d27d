"""Raw handles and addresses, as hosts have them and as we give them out."""

from __future__ import annotations

import sys

from .._errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Handle(int):
    """An int that keeps the object behind it from being collected."""

    owner: object

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


def owned(value: int, owner: object) -> int:
    handle = Handle(value)
    handle.owner = owner
    return handle


def address(value: Any, argument: str) -> int:
    """Of an int, or a pointer or struct from ctypes or cffi."""
    number = _as_int(value)
    if number is None:
        raise TypeError(
            f"{argument} must be an int, or a pointer from ctypes or cffi, "
            f"not {type(value).__name__}"
        )
    if not 0 < number <= 2 * sys.maxsize + 1:
        raise ArgumentError(
            f"{argument} is {number}. Pass the host's pointer, which is never null."
        )
    return number


def _as_int(value: Any) -> int | None:
    """A value can come from ctypes or cffi only if that is loaded already."""
    if hasattr(value, "__index__"):
        return None if isinstance(value, bool) else int(value.__index__())
    if (cffi := sys.modules.get("_cffi_backend")) and isinstance(value, cffi.FFI.CData):
        ffi = cffi.FFI()
        return int(
            ffi.cast(
                "uintptr_t", ffi.addressof(value) if ffi.typeof(value).kind == "struct" else value
            )
        )
    if not (ctypes := sys.modules.get("ctypes")) or isinstance(value, str | bytes | None):
        return None
    if isinstance(value, ctypes.Structure):
        return int(ctypes.addressof(value))
    if type(getattr(value, "value", None)) is int:
        return int(value.value)
    try:
        return int(ctypes.cast(value, ctypes.c_void_p).value or 0)
    except ctypes.ArgumentError:
        return None
