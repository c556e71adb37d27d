"""Expands integer dot products into plain arithmetic."""

from .._reflect.narrow import DOT_PRODUCT
from .._spirv.builder import Builder
from .._spirv.ir import Instruction
from .._spirv.types import Type
from .._tables.spirv import Glsl, Op
from .plan import Plan

# Whether each of the two vectors is signed.
_SIGNS = {
    Op.SDot: (True, True),
    Op.UDot: (False, False),
    Op.SUDot: (True, False),
    Op.SDotAccSat: (True, True),
    Op.UDotAccSat: (False, False),
    Op.SUDotAccSat: (True, False),
}
_SATURATING = (Op.SDotAccSat, Op.UDotAccSat, Op.SUDotAccSat)


def expand(code: Builder, plan: Plan) -> None:
    """All of them if the target lacks the feature, and otherwise those on widened numbers."""
    if code.module.opcodes.isdisjoint(_SIGNS):
        return

    def must_go(inst: Instruction) -> bool:
        kinds = (code.type_of(id).narrow & plan.widened for id in (inst.id, *inst.ids()))
        return DOT_PRODUCT in plan.lacking or any(kinds)

    products = (inst for inst in code.module.defuse.code if inst.op in _SIGNS)
    code.rewrite(lambda inst: code.define(inst.id, _dot(code, inst)), filter(must_go, products))


def _dot(code: Builder, inst: Instruction) -> int:
    result, signs = code.module.types[inst.type], _SIGNS[inst.op]
    types = [result, *(code.type_of(id).scalar for id in inst.ids())]
    if (
        any(t.op != Op.TypeInt for t in types)
        or len({code.type_of(id).count for id in inst.operands[:2]}) > 1
    ):
        raise code.invalid(inst)
    work = code.type(Op.TypeInt, max(result.width, 32), 0)
    first, second = (
        _lanes(code, id, signed, work) for id, signed in zip(inst.operands, signs, strict=False)
    )
    total, *products = (code.emit(Op.IMul, work, a, b) for a, b in zip(first, second, strict=True))
    for product in products:
        total = code.emit(Op.IAdd, work, total, product)
    if inst.op in _SATURATING:
        accumulator = _resized(code, inst.operands[2], signs[0], work)
        total = _saturating_sum(code, total, accumulator, signs[0], result.width)
    return _resized(code, total, result.signed, result)


def _resized(code: Builder, value: int, signed: bool, type: Type) -> int:
    if code.type_of(value).scalar.width == type.scalar.width:
        return code.cast(value, type)
    return code.emit(Op.SConvert if signed else Op.UConvert, type, value)


def _lanes(code: Builder, vector: int, signed: bool, work: Type) -> list[int]:
    type = code.type_of(vector)
    if type.op == Op.TypeVector:
        return code.lanes(_resized(code, vector, signed, code.vector(work, type.count)))
    word = code.cast(vector, code.uint)
    shift = Op.ShiftRightArithmetic if signed else Op.ShiftRightLogical
    tops = (code.compute(Op.ShiftLeftLogical, word, 24 - 8 * lane) for lane in range(4))
    return [_resized(code, code.compute(shift, top, 24), signed, work) for top in tops]


def _saturating_sum(code: Builder, a: int, b: int, signed: bool, width: int) -> int:
    """SPIR-V lets only this last step overflow."""
    work = code.type_of(a)
    total, half = code.emit(Op.IAdd, work, a, b), 1 << (width - 1)
    lowest, highest = (-half, half - 1) if signed else (0, 2 * half - 1)
    top, bottom = code.number(highest, work), code.number(lowest, work)
    if width < work.width:
        return code.emit(
            Op.ExtInst, work, code.glsl, Glsl.SClamp if signed else Glsl.UClamp, total, bottom, top
        )
    if not signed:
        return code.emit(
            Op.Select, work, code.emit(Op.ULessThan, code.boolean, total, a), top, total
        )
    falls = code.emit(Op.SLessThan, code.boolean, b, code.number(0, work))
    fell = code.emit(Op.SLessThan, code.boolean, total, a)
    overflowed = code.emit(Op.LogicalNotEqual, code.boolean, falls, fell)
    return code.emit(
        Op.Select, work, overflowed, code.emit(Op.Select, work, falls, bottom, top), total
    )
