"""A module's specialization constants, and Python values as their bytes."""

import operator
import struct
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._errors import ArgumentError
from .._spirv.module import Module
from .._tables.spirv import Decoration, Op
from .._text import printable, suggestion
from .markers import original_constants

Packed = tuple[tuple[int, bytes], ...]
"""By rising SpecId."""
_FORMATS = {"bool": "I", "float16": "e", "float32": "f", "float64": "d"}
_FORMATS |= {"int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_FORMATS |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}


class Constant(NamedTuple):
    spec_id: int
    type: str
    """As the shader's author declared it."""
    size: int
    """In this module. Lowering makes it 4."""


def list_constants(module: Module) -> dict[int | str, Constant]:
    """By SpecId and by name."""
    found: dict[int | str, Constant] = {}
    before = original_constants(module)
    for id, each in module.constants.items():
        number = module.decorated(id).get(Decoration.SpecId)
        if number is not None and (type := module.types.get(each.type)):
            name = "bool" if type.op == Op.TypeBool else before.get(number, str(type))
            found[number] = found[module.name_of(id) or number] = Constant(
                number, name, type.width // 8 or 4
            )
    return found


def pack(name: str, known: Mapping[int | str, Constant], values: Mapping[Any, float]) -> Packed:
    """`name` is the shader's."""
    packed = {}
    for key, value in values.items():
        if key not in known:
            hint = suggestion(str(key), (each for each in known if isinstance(each, str)))
            listing = printable(", ".join(map(str, known)) or "none")
            raise ArgumentError(
                f"{name} has no specialization constant {key!r}.{hint} Its ids and names: "
                f"{listing}."
            )
        try:
            packed[known[key].spec_id] = _pack(known[key], value)
        except (struct.error, TypeError, OverflowError, KeyError):
            raise ArgumentError(
                f"Specialization constant {key!r} cannot hold {value!r}. "
                f"Pass {_describe(known[key].type)}."
            ) from None
    return tuple(sorted(packed.items()))


def as_bits(packed: Packed) -> dict[int, int]:
    return {number: int.from_bytes(data, sys.byteorder) for number, data in packed}


def _pack(constant: Constant, value: Any) -> bytes:
    if constant.type == "bool":
        value = {False: 0, True: 1}[value]
    elif "int" in constant.type:
        value = operator.index(value)
    bits = int.from_bytes(struct.pack("<" + _FORMATS[constant.type], value), "little")
    return bits.to_bytes(constant.size, sys.byteorder)


def _describe(type: str) -> str:
    sign, is_integer, width = type.partition("int")
    if is_integer:
        return f"{'an unsigned' if sign else 'a signed'} integer of {width} bits"
    return "True or False" if type == "bool" else "a number that fits its IEEE float type"
