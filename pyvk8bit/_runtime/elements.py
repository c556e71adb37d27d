"""Refuses an array whose elements cannot be what a block holds."""

import sys
from collections.abc import Iterable, Iterator, Sequence, Set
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
    check_elements(view, holds, "push")
    given, dtype = _element(view), getattr(value, "dtype", None)
    if given and not members and not all(_can_carry(given, wanted) for wanted in holds):
        raise _refusal(f"push is an array of {given}", holds)
    fields: Iterable[_Field] = ()
    if given and not given.startswith("complex"):
        end = min(view.nbytes, max((member.offset + member.size for member in members), default=0))
        offsets = enumerate(range(0, end, view.itemsize))
        fields = (_Field(f"push[{index}]", at, view.itemsize, given) for index, at in offsets)
    elif getattr(dtype, "fields", None):
        fields = _fields(dtype, "push", 0)
    for field in fields:
        if holds and not members and not any(_can_be(field.type, wanted) for wanted in holds):
            raise _refusal(f"{field.name} is {field.type}", holds)
        for member in members:
            _check_field(field, member)


def _check_field(field: _Field, member: Number) -> None:
    overlaps = (
        member.offset < field.offset + field.size and field.offset < member.offset + member.size
    )
    if overlaps and not (member.offset == field.offset and _can_carry(field.type, member.type)):
        raise ArgumentError(
            f"{field.name} is {field.type} at byte {field.offset}, but the shader has "
            f"{member.type} at byte {member.offset}. Give each member its type and its offset, "
            f"or {_AS_BYTES}."
        )


def _fields(dtype: Any, name: str, offset: int) -> Iterator[_Field]:
    """The numbers in a NumPy record, apart from raw bytes."""
    if dtype.fields:
        for own in dtype.names:
            inner, start, *_ = dtype.fields[own]
            yield from _fields(inner, f"{name}[{own!r}]", offset + start)
    elif dtype.subdtype:
        for start in range(0, dtype.itemsize, dtype.base.itemsize or 1):
            yield from _fields(dtype.base, name, offset + start)
    elif dtype.kind not in "VS" and dtype.itemsize > 1:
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


def _can_carry(given: str, wanted: str) -> bool:
    """A word may also stand for a narrow integer and the padding after it."""
    is_padded = _can_be(given, "int32") and wanted.removeprefix("u") in ("int8", "int16")
    return _can_be(given, wanted) or (is_padded and sys.byteorder == "little")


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
