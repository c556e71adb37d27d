"""Python values as the bytes of specialization constants."""

import operator
import struct
from collections.abc import Mapping
from typing import Any

from .._errors import ArgumentError
from .._shader import Shader
from .._spirv.module import Type
from .._tables.spirv import Op
from .._text import printable, suggestion

Packed = tuple[tuple[int, bytes], ...]
_INTEGERS = {8: "B", 16: "H", 32: "I", 64: "Q"}
_FLOATS: dict[tuple[int, ...], str] = {(16,): "e", (32,): "f", (64,): "d"}


def pack(shader: Shader, constants: Mapping[Any, float]) -> Packed:
    known, packed = shader._specializable, {}
    for key, value in constants.items():
        if key not in known:
            hint = suggestion(str(key), (name for name in known if isinstance(name, str)))
            listing = printable(", ".join(map(str, known)) or "none")
            raise ArgumentError(
                f"{shader._module.name} has no specialization constant {key!r}.{hint} "
                f"Its ids and names: {listing}."
            )
        number, type = known[key]
        try:
            packed[number] = _pack(type, value)
        except (struct.error, TypeError, OverflowError, KeyError, IndexError):
            raise ArgumentError(
                f"Specialization constant {key!r} cannot hold {value!r}. Pass {_describe(type)}."
            ) from None
    return tuple(sorted(packed.items()))


def _pack(type: Type, value: Any) -> bytes:
    if type.op == Op.TypeBool:
        return struct.pack("=I", {False: 0, True: 1}[value])
    if type.op == Op.TypeFloat:
        return struct.pack("=" + _FLOATS[tuple(type.operands)], value)
    letter = _INTEGERS[type.operands[0]]
    return struct.pack(
        "=" + (letter.lower() if type.operands[1] else letter), operator.index(value)
    )


def _describe(type: Type) -> str:
    if type.op == Op.TypeInt:
        width, signed = type.operands
        return f"{'a signed' if signed else 'an unsigned'} integer of {width} bits"
    return "True or False" if type.op == Op.TypeBool else "a number that fits its IEEE float type"
