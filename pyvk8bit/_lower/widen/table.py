"""How each instruction carries over to 32 bits. What is not here, or in special.py, is refused.

A widened number sits in the low bits of an unsigned word, and the bits above it may hold anything.
So most instructions only change their type, and a mask is spent only where those bits would show.
"""

import enum
from typing import NamedTuple, TypeVar

from ..._spirv.ir import ACCESS_CHAINS, Instruction
from ..._spirv.module import Module
from ..._tables.spirv import Glsl, Op

Entry = TypeVar("Entry")


class Form(enum.Enum):
    """What an instruction needs above a narrow operand's bits."""

    ANY = enum.auto()
    ZEROS = enum.auto()
    SIGN = enum.auto()


class Row(NamedTuple):
    forms: tuple[Form, ...]
    """For each narrow operand's place among the id operands. The last one repeats."""
    gives_zeros: bool = False
    """Whether the result has zeros above its bits."""
    moves: bool = False
    """Whether it never looks at the bits, so that halves may pass too."""


ANY, ZEROS, SIGN = Form


def _rows(row: Row, *ops: int) -> dict[int, Row]:
    return dict.fromkeys(ops, row)


# fmt: off
CORE = {
    **_rows(Row((ANY,), moves=True),
        Op.CompositeConstruct, Op.CompositeConstructReplicateEXT, Op.CompositeExtract,
        Op.CompositeInsert, Op.CopyLogical, Op.CopyMemory, Op.CopyObject, Op.ExpectKHR,
        Op.FunctionCall, Op.Load, Op.Phi, Op.ReturnValue, Op.Select, Op.Store, Op.Variable,
        Op.VectorShuffle, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff, Op.GroupNonUniformBroadcastFirst,
        Op.GroupNonUniformQuadSwap),
    **_rows(Row((ANY, SIGN), moves=True), *ACCESS_CHAINS),
    **_rows(Row((ANY, ZEROS), moves=True), Op.VectorExtractDynamic),
    **_rows(Row((ANY, ANY, ZEROS), moves=True),
        Op.VectorInsertDynamic, Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast,
        Op.GroupNonUniformRotateKHR, Op.GroupNonUniformShuffle, Op.GroupNonUniformShuffleDown,
        Op.GroupNonUniformShuffleUp, Op.GroupNonUniformShuffleXor),
    **_rows(Row((ANY,)),
        Op.IAdd, Op.ISub, Op.IMul, Op.SNegate, Op.Not, Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor),
    **_rows(Row((ANY, ANY, ZEROS)),
        Op.BitFieldInsert, Op.GroupNonUniformIAdd, Op.GroupNonUniformIMul,
        Op.GroupNonUniformBitwiseAnd, Op.GroupNonUniformBitwiseOr, Op.GroupNonUniformBitwiseXor),
    **_rows(Row((ANY, ZEROS)), Op.ShiftLeftLogical, Op.BitFieldSExtract),
    **_rows(Row((ANY, ZEROS), gives_zeros=True), Op.BitFieldUExtract),
    **_rows(Row((SIGN, ZEROS)), Op.ShiftRightArithmetic),
    **_rows(Row((ZEROS,), gives_zeros=True), Op.ShiftRightLogical, Op.UDiv, Op.UMod),
    **_rows(Row((ZEROS,)),
        Op.IEqual, Op.INotEqual, Op.ULessThan, Op.ULessThanEqual, Op.UGreaterThan,
        Op.UGreaterThanEqual, Op.BitCount, Op.ConvertUToF, Op.ConvertUToPtr, Op.ConvertPtrToU,
        Op.GroupNonUniformUMin, Op.GroupNonUniformUMax, Op.GroupNonUniformAllEqual,
        Op.GroupNonUniformPartitionEXT, Op.GroupNonUniformBallotBitExtract,
        Op.GroupNonUniformBallotBitCount, Op.GroupNonUniformBallotFindLSB,
        Op.GroupNonUniformBallotFindMSB),
    **_rows(Row((SIGN,)),
        Op.SDiv, Op.SRem, Op.SMod, Op.SLessThan, Op.SLessThanEqual, Op.SGreaterThan,
        Op.SGreaterThanEqual, Op.ConvertSToF, Op.ConvertFToS, Op.ConvertFToU),
}
GLSL = {
    **_rows(Row((SIGN,)),
        Glsl.SAbs, Glsl.SSign, Glsl.SMin, Glsl.SMax, Glsl.SClamp, Glsl.FindSMsb, Glsl.Ldexp),
    **_rows(Row((ZEROS,), gives_zeros=True), Glsl.UMin, Glsl.UMax, Glsl.UClamp),
    **_rows(Row((ZEROS,)), Glsl.FindILsb, Glsl.FindUMsb),
}


class Result(enum.Enum):
    """Whether what an instruction makes of halves that are held as floats is a half already."""

    EXACT = enum.auto()
    TO_ROUND = enum.auto()


_FLOAT_CORE = {
    **{op: Result.EXACT for op, row in CORE.items() if row.moves},
    **dict.fromkeys((
        Op.Undef, Op.Transpose, Op.FNegate, Op.IsNan, Op.IsInf, Op.ConvertFToS, Op.ConvertFToU,
        *range(Op.FOrdEqual, Op.FUnordGreaterThanEqual + 1), Op.GroupNonUniformAllEqual,
        Op.GroupNonUniformFMin, Op.GroupNonUniformFMax), Result.EXACT),
    **dict.fromkeys((
        Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FMod, Op.Dot, Op.VectorTimesScalar,
        Op.MatrixTimesScalar, Op.VectorTimesMatrix, Op.MatrixTimesVector, Op.MatrixTimesMatrix,
        Op.OuterProduct, Op.ConvertSToF, Op.ConvertUToF, Op.GroupNonUniformFAdd,
        Op.GroupNonUniformFMul), Result.TO_ROUND),
}
_FLOAT_GLSL = {
    **dict.fromkeys((
        Glsl.Round, Glsl.RoundEven, Glsl.Trunc, Glsl.FAbs, Glsl.FSign, Glsl.Floor, Glsl.Ceil,
        Glsl.FMin, Glsl.FMax, Glsl.FClamp, Glsl.NMin, Glsl.NMax, Glsl.NClamp, Glsl.Step, Glsl.Modf,
        Glsl.ModfStruct, Glsl.Frexp, Glsl.FrexpStruct, Glsl.FaceForward), Result.EXACT),
    **dict.fromkeys((
        *range(Glsl.Fract, Glsl.MatrixInverse + 1), Glsl.FMix, Glsl.SmoothStep, Glsl.Fma,
        Glsl.Ldexp, Glsl.Length, Glsl.Distance, Glsl.Cross, Glsl.Normalize, Glsl.Reflect,
        Glsl.Refract), Result.TO_ROUND),
}
# fmt: on


def row_of(module: Module, inst: Instruction) -> Row | None:
    return _look_up(module, inst, CORE, GLSL)


def rounding_of(module: Module, inst: Instruction) -> Result | None:
    return _look_up(module, inst, _FLOAT_CORE, _FLOAT_GLSL)


def _look_up(
    module: Module, inst: Instruction, core: dict[int, Entry], glsl: dict[int, Entry]
) -> Entry | None:
    if module.instruction_set(inst) == "GLSL.std.450":
        return glsl.get(inst.operands[1])
    return core.get(inst.op)
