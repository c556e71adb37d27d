"""Refuses an array whose elements cannot be what a block holds."""

import sys
from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

from .._errors import ArgumentError
from .._reflect.interface import Number

_OWN_ORDER = "@=<" if sys.byteorder == "little" else "@=>!"
_AS_BYTES = "pass its bytes as they are with .view(numpy.uint8)"


class _Field(NamedTuple):
    name: str
    offset: int
    size: int
    type: str


def check_elements(view: memoryview, holds: Set[str], label: str) -> None:
    """`holds` has number types as NumPy spells them."""
    given = _element(view)
    if given and holds and not any(_can_be(given, wanted) for wanted in holds):
        raise _refusal(f"{label} is an array of {given}", holds)


def check_push(value: Any, view: memoryview, holds: Set[str], members: Sequence[Number]) -> None:
    """Every member counts. A lowered block has lost its `members`, and has only `holds`."""
    given = _element(view)
    if given and not all(_can_be(given, wanted) for wanted in holds):
        raise _refusal(f"push is an array of {given}", holds)
    dtype = getattr(value, "dtype", None)
    for field in _fields(dtype, "push", 0) if getattr(dtype, "fields", None) else ():
        subject, end = f"{field.name} is {field.type}", field.offset + field.size
        for member in members:
            overlaps = member.offset < end and field.offset < member.offset + member.size
            if overlaps and not (
                member.offset == field.offset and _can_be(field.type, member.type)
            ):
                raise ArgumentError(
                    f"{subject} at byte {field.offset}, but the shader has {member.type} at byte "
                    f"{member.offset}. Give each field its type and its offset, or {_AS_BYTES}."
                )
        if holds and not members and not any(_can_be(field.type, wanted) for wanted in holds):
            raise _refusal(subject, holds)


def _fields(dtype: Any, name: str, offset: int) -> Iterator[_Field]:
    """The numbers in a NumPy record, apart from raw bytes."""
    if dtype.fields:
        for own in dtype.names:
            inner, start, *_ = dtype.fields[own]
            yield from _fields(inner, f"{name}[{own!r}]", offset + start)
    elif dtype.subdtype:
        for start in range(0, dtype.itemsize, dtype.base.itemsize or 1):
            yield from _fields(dtype.base, name, offset + start)
    elif dtype.kind != "V" and dtype.itemsize > 1:
        type = dtype.name if dtype.isnative else f"byte-swapped {dtype.name}"
        yield _Field(name, offset, dtype.itemsize, type)


def _element(view: memoryview) -> str:
    """Its type as NumPy spells it. Empty for raw data: records, and numbers of one byte."""
    format = view.format
    code, bits = format.lstrip("@=<>!0123456789"), 8 * view.itemsize
    if code in ("s", "w", "u", "p"):
        return "strings"
    if code.startswith("T{") or code == "x" or bits == 8:
        return ""
    if code[0] == "Z":
        name = f"complex{bits}"
    elif code in "efdg":
        name = f"float{bits}"
    else:
        name = f"int{bits}" if code.islower() else f"uint{bits}"
    if format[0] in "<>!" and format[0] not in _OWN_ORDER:
        return f"{'little' if format[0] == '<' else 'big'}-endian {name}"
    return name


def _can_be(given: str, wanted: str) -> bool:
    """Signs do not matter, since the bits agree."""
    given, wanted = given.removeprefix("u"), wanted.removeprefix("u")
    if given.startswith("complex"):
        given = f"float{int(given.removeprefix('complex')) // 2}"
    return given == wanted or (given, wanted) == ("int16", "bfloat16")


def _refusal(subject: str, holds: Set[str]) -> ArgumentError:
    wanted = sorted(holds)
    if holds <= {"int32", "uint32"}:  # Converting packed data would give garbage without a word.
        remedy = (
            f"If the shader unpacks it from words, {_AS_BYTES}. "
            f"If it reads one number from each, convert it with .astype(numpy.{wanted[0]})"
        )
    elif len(wanted) == 1:
        remedy = f"Convert it with .astype(numpy.{wanted[0]}), or {_AS_BYTES}"
    else:
        remedy = f"Use a structured array, or {_AS_BYTES}"
    return ArgumentError(f"{subject}, but the shader has {' and '.join(wanted)} there. {remedy}.")
