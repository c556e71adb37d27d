"""Says which instruction cannot be widened, and finds the common ones before any work is done."""

from collections.abc import Mapping

from ..._reflect import narrow
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, names_of, opname
from ..._spirv.module import Module
from ..._spirv.types import HALF, Type
from ..._tables.spirv import Glsl, Op
from ..obstacle import Obstacle
from .table import CORE, GLSL, Row

_ON_BITS_OF_HALVES = {Op.FConvert, Op.Bitcast, Op.Undef, Op.Function, Op.FunctionParameter}
_ON_BITS_OF_HALVES |= {Op.ConvertUToF, Op.ConvertSToF, Op.ConvertFToU, Op.ConvertFToS}


def row_of(module: Module, inst: Instruction) -> Row | None:
    if module.instruction_set(inst) == "GLSL.std.450":
        return GLSL.get(inst.operands[1])
    return CORE.get(inst.op)


def refuse_half_arithmetic(code: Builder) -> None:
    module, defuse = code.module, code.module.defuse
    types = {id for id, type in module.types.items() if type.narrow & HALF}
    for inst in defuse.values_of(types):
        row = row_of(module, inst)
        if not (
            inst.id in module.constants or inst.op in _ON_BITS_OF_HALVES or (row and row.moves)
        ):
            halves = {
                id: code.type_of(id)
                for id in (inst.id, *inst.ids())
                if code.value_types.get(id) in types
            }
            raise refusal(module, defuse.definitions, inst, halves, HALF)


def refusal(
    module: Module,
    definitions: Mapping[int, Instruction],
    inst: Instruction,
    types: Mapping[int, Type],
    widened: int,
    name: str = "",
) -> Obstacle:
    """`types` has those of the narrow values. It names the variable that one was loaded from."""
    ids = [id for id in (inst.id, *inst.ids()) if id in types]
    kinds = 0
    for type in (types[id] for id in ids):
        kinds |= module.pointee(type).narrow if type.pointee else type.narrow
    kinds &= widened
    if kinds & HALF:  # Its integers may be fine once halves can stay.
        kinds = HALF
    makers = (definitions[id] for id in ids)
    sources = (maker.pointer for maker in makers if maker.op in (Op.Load, Op.AccessChain))
    what = "halves" if kinds == HALF else "narrow numbers"
    cause = f"{name or _name(module, inst)} works on {what}"
    if variable := next(filter(None, map(module.name_of, [*ids, *sources])), ""):
        cause += f" ({variable})"
    return Obstacle(
        narrow.arithmetic_features(kinds), cause, "Convert to 32 bits before computing.", inst
    )


def _name(module: Module, inst: Instruction) -> str:
    extended = module.instruction_set(inst)
    if extended == "GLSL.std.450":
        extended = names_of(Glsl).get(inst.operands[1], "")
    return f"OpExtInst {extended}" if extended else opname(inst.op)
