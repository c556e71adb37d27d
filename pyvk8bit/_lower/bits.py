"""Emits the conversions between values of any width and the 32-bit words that carry them."""

from .._spirv.module import POINTERS, Type
from .._tables.spirv import Op
from .editor import Editor

_UNPACK_HALF_2X16 = 62


def shape(type: Type) -> tuple[Type, int]:
    """The scalar type and the number of lanes."""
    return (type.parts[0], type.operands[1]) if type.op == Op.TypeVector else (type, 1)


def width(scalar: Type) -> int:
    return 64 if scalar.op in POINTERS else scalar.operands[0]


def gather(editor: Editor, scalar: int, lanes: list[int]) -> int:
    if len(lanes) == 1:
        return lanes[0]
    return editor.emit(Op.CompositeConstruct, editor.vector(scalar, len(lanes)), *lanes)


def scatter(editor: Editor, scalar: int, value: int, count: int) -> list[int]:
    if count == 1:
        return [value]
    return [editor.emit(Op.CompositeExtract, scalar, value, lane) for lane in range(count)]


def narrow(editor: Editor, type: Type, lanes: list[int]) -> int:
    """An 8- or 16-bit integer scalar or vector from the low bits of words.

    The vector is built first: with only a storage capability, width conversion is all there is.
    """
    scalar, count = shape(type)
    words = gather(editor, editor.uint, lanes)
    if scalar.op == Op.TypeInt:
        return editor.emit(Op.SConvert if scalar.operands[1] else Op.UConvert, type.id, words)
    integers = editor.vector(editor.declare(Op.TypeInt, 8, 0), count)  # For an 8-bit float.
    return editor.emit(Op.Bitcast, type.id, editor.emit(Op.UConvert, integers, words))


def extend(editor: Editor, type: Type, value: int) -> list[int]:
    """The reverse of narrow(): a word for each lane, zero above the lane's bits."""
    scalar, count = shape(type)
    if scalar.op == Op.TypeFloat:
        value = editor.emit(
            Op.Bitcast, editor.vector(editor.declare(Op.TypeInt, 8, 0), count), value
        )
    words = editor.emit(Op.UConvert, editor.vector(editor.uint, count), value)
    return scatter(editor, editor.uint, words, count)


def cast(editor: Editor, to: int, source: int, value: int) -> int:
    return value if to == source else editor.emit(Op.Bitcast, to, value)


def from_word(editor: Editor, type: Type, word: int) -> int:
    """A value of 16 or 32 bits in all, from the low bits of a word."""
    scalar, count = shape(type)
    if width(scalar) * count == 32:
        return cast(editor, type.id, editor.uint, word)
    if scalar.op == Op.TypeInt:
        return narrow(editor, type, [word])
    pair = editor.emit(Op.Bitcast, editor.vector(scalar.id, 2), word)
    return editor.emit(Op.CompositeExtract, scalar.id, pair, 0)


def to_word(editor: Editor, type: Type, value: int) -> int:
    """The reverse of from_word(). Above a 16-bit value, the word may hold anything."""
    scalar, count = shape(type)
    if width(scalar) * count == 32:
        return cast(editor, editor.uint, type.id, value)
    if scalar.op == Op.TypeInt:
        return extend(editor, type, value)[0]
    return editor.emit(Op.Bitcast, editor.uint, gather(editor, scalar.id, [value, value]))


def pack(editor: Editor, by_position: dict[int, int]) -> int:
    """One word from zero-extended bytes."""
    parts = [editor.compute(Op.ShiftLeftLogical, byte, 8 * at) for at, byte in by_position.items()]
    word = parts[0]
    for part in parts[1:]:
        word = editor.emit(Op.BitwiseOr, editor.uint, word, part)
    return word


def unpack_half(editor: Editor, word: int) -> int:
    """The 16-bit float in a word's low half, as a 32-bit float. This needs no capability."""
    single = editor.declare(Op.TypeFloat, 32)
    pair = editor.emit(Op.ExtInst, editor.vector(single, 2), editor.glsl, _UNPACK_HALF_2X16, word)
    return editor.emit(Op.CompositeExtract, single, pair, 0)
