"""Says which instruction cannot be widened, and finds the common ones before any work is done."""

from ..._reflect import narrow
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, names_of, opname
from ..._spirv.module import Module
from ..._spirv.types import HALF
from ..._tables.spirv import Capability, ExecutionMode, Glsl, Op
from ..obstacle import Obstacle
from .values import Values


def check_float_controls(code: Builder) -> None:
    """Arithmetic in floats rounds to nearest and keeps subnormals, and promises nothing more."""
    module, found = code.module, []
    if Capability.FloatControls2 in module.capabilities:
        found.append("SPV_KHR_float_controls2")
    for entry in module.entry_points:
        for mode in (ExecutionMode.RoundingModeRTZ, ExecutionMode.DenormFlushToZero):
            if (16,) in module.mode(entry, mode):
                found.append(names_of(ExecutionMode)[mode])
        preserved = module.mode(entry, ExecutionMode.SignedZeroInfNanPreserve)
        if (16,) in preserved and (32,) not in preserved:
            found.append("SignedZeroInfNanPreserve, which its floats do not have")
    if found:
        cause = f"it computes with halves under {found[0]}"
        raise Obstacle([narrow.ARITHMETIC[HALF]], cause, "Compile without that.")


def refusal(values: Values, inst: Instruction, name: str = "") -> Obstacle:
    """It names the variable that an operand was loaded from, where there is one."""
    module = values.code.module
    ids = [id for id in (inst.id, *inst.ids()) if id in values.before]
    kinds = 0
    for type in (values.before[id] for id in ids):
        kinds |= module.pointee(type).narrow if type.pointee else type.narrow
    if kinds & values.kinds & HALF:  # Its integers may be fine once halves can stay.
        kinds = HALF
    makers = (values.defuse.definitions[id] for id in ids)
    sources = (maker.pointer for maker in makers if maker.op in (Op.Load, Op.AccessChain))
    what = "halves" if kinds == HALF else "narrow numbers"
    cause = f"{name or _name(module, inst)} works on {what}"
    if variable := next(filter(None, map(module.name_of, [*ids, *sources])), ""):
        cause += f" ({variable})"
    return Obstacle(values.features(kinds), cause, "Convert to 32 bits before computing.", inst)


def _name(module: Module, inst: Instruction) -> str:
    extended = module.instruction_set(inst)
    if extended == "GLSL.std.450":
        extended = names_of(Glsl).get(inst.operands[1], "")
    return f"OpExtInst {extended}" if extended else opname(inst.op)
