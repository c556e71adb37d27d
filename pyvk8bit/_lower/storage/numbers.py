"""Converts between scalars or vectors of any width and the words that carry their bits."""

from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.layout import Layout, Placed, scalar_size
from ..._spirv.types import Type
from ..._tables.spirv import Op


class Lane(NamedTuple):
    """A vector's lane, or half of a 64-bit one. Both are in bytes."""

    offset: int
    size: int


def lanes(layout: Layout, placed: Placed) -> list[Lane]:
    type, size = placed.type, scalar_size(placed.type.scalar)
    stride = layout.element(placed)[0] if type.parts else 0
    return [
        Lane(lane * stride + half, min(size, 4))
        for lane in range(type.count)
        for half in range(0, size, 4)
    ]


def _unsigned(code: Builder, type: Type) -> Type:
    return code.vector(code.type(Op.TypeInt, type.scalar.width, 0), type.count)


def from_words(code: Builder, type: Type, words: list[int], id: int) -> None:
    """Defines `id`. A word has a lane in its low bits, and anything above them."""
    scalar = type.scalar
    if scalar.width == 64:
        pairs = (code.gather(words[at : at + 2]) for at in range(0, len(words), 2))
        code.define(id, code.gather([code.emit(Op.Bitcast, scalar, pair) for pair in pairs]))
        return
    value = code.gather(words)
    if scalar.op == Op.TypeBool:
        code.emit(Op.INotEqual, type, value, code.number(0, code.type_of(value)), id=id)
    elif scalar.width == 32:
        code.emit(Op.CopyObject if scalar is code.uint else Op.Bitcast, type, value, id=id)
    elif scalar.op == Op.TypeInt:
        code.emit(Op.SConvert if scalar.signed else Op.UConvert, type, value, id=id)
    else:
        code.emit(Op.Bitcast, type, code.emit(Op.UConvert, _unsigned(code, type), value), id=id)


def to_words(code: Builder, value: int) -> list[int]:
    """A word for each lane, with zeros above its bits."""
    type = code.type_of(value)
    scalar, words = type.scalar, code.vector(code.uint, type.count)
    if scalar.width == 64:
        pairs = (
            code.emit(Op.Bitcast, code.vector(code.uint, 2), lane) for lane in code.lanes(value)
        )
        return [word for pair in pairs for word in code.lanes(pair)]
    if scalar.op == Op.TypeBool:
        return code.lanes(
            code.emit(Op.Select, words, value, code.number(1, words), code.number(0, words))
        )
    if scalar.width == 32:
        return code.lanes(code.cast(value, words))
    if scalar.op == Op.TypeFloat:
        value = code.emit(Op.Bitcast, _unsigned(code, type), value)
    return code.lanes(code.emit(Op.UConvert, words, value))
