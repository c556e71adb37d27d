"""Refuses an array whose elements cannot be what a block holds."""

import sys
from collections.abc import Set

from .._errors import ArgumentError

_OWN_ORDER = "@=<" if sys.byteorder == "little" else "@=>!"
_RAW = ("B", "c", "x")  # Bytes, uint8, and NumPy's void.


def check_elements(view: memoryview, holds: Set[str], label: str) -> None:
    """`holds` has number types as NumPy spells them. Signs do not matter, since the bits agree."""
    format = view.format
    code = format.lstrip("@=<>!0123456789")
    if code.startswith("T{") or code in _RAW or not holds:
        return
    bits = 8 * view.itemsize
    if code in ("s", "w", "u", "p"):
        given = "strings"
    elif format[0] in "<>!" and format[0] not in _OWN_ORDER and bits > 8:
        given = f"{'little' if format[0] == '<' else 'big'}-endian {_name(code, bits)}"
    else:
        given = _name(code, bits)
        element = {"Z": f"float{bits // 2}", "?": "int8"}.get(code[0], given.removeprefix("u"))
        if element in (name.removeprefix("u") for name in holds) or (
            element == "int16" and "bfloat16" in holds
        ):
            return
    wanted = sorted(holds)
    remedy = (
        f"Convert it with .astype(numpy.{wanted[0]})"
        if len(wanted) == 1
        else "Use a structured array"
    )
    raise ArgumentError(
        f"{label} is an array of {given}, but the shader has {' and '.join(wanted)} there. "
        f"{remedy}, or pass its bytes as they are with .view(numpy.uint8)."
    )


def _name(code: str, bits: int) -> str:
    if code == "?":
        return "bool"
    if code[0] == "Z":
        return f"complex{bits}"
    if code in "efdg":
        return f"float{bits}"
    kind = "int" if code.islower() else "uint"
    return f"{kind}{bits}"
