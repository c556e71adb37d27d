"""The integer instructions that need more than other types and extended operands.

Each function emits the code for one, and returns its value.
"""

from collections.abc import Callable

from ..._spirv.ir import Instruction
from ..._spirv.types import Type
from ..._tables.spirv import Op
from .table import SIGN, ZEROS
from .values import Values


def _convert(values: Values, inst: Instruction, type: Type) -> int:
    code, source = values.code, values.original_type(inst.operands[0])
    value, result = inst.operands[0], values.wide(type)
    if type.scalar.width > source.scalar.width:
        value = values.extended(value, SIGN if inst.op == Op.SConvert else ZEROS)
        if inst.op == Op.UConvert and type.id in values.changing:
            values.with_zeros.add(inst.id)
    if code.type_of(value).scalar.width == result.scalar.width:
        return code.cast(value, result)
    return code.emit(inst.op, result, value)


def _to_words(values: Values, value: int) -> list[int]:
    """Its bits, in as few words as hold them."""
    code, type = values.code, values.original_type(value)
    width = type.scalar.width
    if width >= 32:
        return code.lanes(code.cast(value, code.vector(code.uint, width * type.count // 32)))
    if value in values.before:
        lanes = code.lanes(values.extended(value, ZEROS))
    elif type.scalar.op == Op.TypeInt:
        lanes = code.lanes(code.emit(Op.UConvert, code.vector(code.uint, type.count), value))
    else:
        filled = (
            code.emit(Op.Bitcast, code.uint, code.gather([lane] * (32 // width)))
            for lane in code.lanes(value)
        )
        lanes = [code.compute(Op.BitwiseAnd, word, (1 << width) - 1) for word in filled]
    words: list[int] = []
    for at, lane in enumerate(lanes):
        if shift := at * width % 32:
            words[-1] = code.emit(
                Op.BitwiseOr, code.uint, words[-1], code.compute(Op.ShiftLeftLogical, lane, shift)
            )
        else:
            words.append(lane)
    return words


def _bitcast(values: Values, inst: Instruction, type: Type) -> int:
    code, value, scalar = values.code, inst.operands[0], type.scalar
    source = values.original_type(value)
    if not scalar.width or scalar.width * type.count != source.scalar.width * source.count:
        raise code.invalid(inst)
    if value in values.before and type.id in values.changing and source.count == type.count:
        if value in values.with_zeros:
            values.with_zeros.add(inst.id)
        return value
    words = _to_words(values, value)
    if scalar.width >= 32:
        return code.cast(code.gather(words), type)
    places = [divmod(at * scalar.width, 32) for at in range(type.count)]
    if scalar.op == Op.TypeFloat and type.id not in values.changing:
        vectors = [
            code.emit(Op.Bitcast, code.vector(scalar, 32 // scalar.width), word) for word in words
        ]
        return code.gather(
            [
                code.emit(Op.CompositeExtract, scalar, vectors[k], bit // scalar.width)
                for k, bit in places
            ]
        )
    lanes = code.gather([code.compute(Op.ShiftRightLogical, words[k], bit) for k, bit in places])
    return lanes if type.id in values.changing else code.emit(Op.SConvert, type, lanes)


def _reverse(values: Values, inst: Instruction, type: Type) -> int:
    code, words = values.code, values.wide(type)
    values.with_zeros.add(inst.id)
    return code.compute(
        Op.ShiftRightLogical,
        code.emit(inst.op, words, *inst.operands),
        32 - type.scalar.width,
        words,
    )


# The plain operation behind each that gives two results, and how it needs its operands.
_TWO_RESULTS = {
    Op.IAddCarry: (Op.IAdd, ZEROS),
    Op.ISubBorrow: (Op.ISub, ZEROS),
    Op.UMulExtended: (Op.IMul, ZEROS),
    Op.SMulExtended: (Op.IMul, SIGN),
}


def _two_results(values: Values, inst: Instruction, type: Type) -> int:
    """Twice a narrow width fits in a word."""
    code = values.code
    op, form = _TWO_RESULTS[inst.op]
    half = values.original_type(inst.operands[0])
    words = values.wide(half)
    low = code.emit(op, words, *(values.extended(id, form) for id in inst.operands))
    high = code.compute(
        Op.ShiftRightLogical, low, 31 if op == Op.ISub else half.scalar.width, words
    )
    return code.emit(Op.CompositeConstruct, values.wide(type), low, high)


def _signed_extreme(values: Values, inst: Instruction, type: Type) -> int:
    """At the top of the word, so that an exclusive scan starts with the narrow identity."""
    code, (scope, operation, value, *rest) = values.code, inst.operands
    words, spare = values.wide(type), 32 - type.scalar.width
    top = code.compute(Op.ShiftLeftLogical, value, spare, words)
    result = code.emit(
        inst.op, words, scope, operation, top, *(values.extended(id, ZEROS) for id in rest)
    )
    values.with_zeros.add(inst.id)
    return code.compute(Op.ShiftRightLogical, result, spare, words)


SPECIAL: dict[int, Callable[[Values, Instruction, Type], int]] = {
    Op.UConvert: _convert,
    Op.SConvert: _convert,
    Op.Bitcast: _bitcast,
    Op.BitReverse: _reverse,
    Op.GroupNonUniformSMin: _signed_extreme,
    Op.GroupNonUniformSMax: _signed_extreme,
    **dict.fromkeys(_TWO_RESULTS, _two_results),
}
