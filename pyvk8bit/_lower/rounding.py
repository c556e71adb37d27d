"""Does by arithmetic what FPRoundingMode asks for, where a half stays but its store does not.

The decoration is valid only on a conversion that goes straight to 16-bit storage.
"""

from .._spirv.builder import Builder
from .._spirv.ir import Instruction, names_of
from .._spirv.types import HALF
from .._tables.spirv import Decoration, FPRoundingMode, Op
from .obstacle import Obstacle
from .plan import Plan
from .widen.halves import Halves


def make_explicit(code: Builder, plan: Plan) -> None:
    module = code.module
    rounded = {
        id: found[Decoration.FPRoundingMode]
        for id, found in module.decorations.items()
        if Decoration.FPRoundingMode in found
    }
    if not rounded:
        return
    halves, worded = Halves(code), [v for v in module.memory() if v.id in plan.worded]

    def holders(inst: Instruction) -> list[int]:
        kind = module.types[inst.type].narrow & ~plan.widened
        return [holder.id for holder in worded if holder.type.narrow & kind]

    def convert(inst: Instruction) -> None:
        type, mode = module.types[inst.type], rounded[inst.id]
        is_known = mode in (FPRoundingMode.RTE, FPRoundingMode.RTZ)
        if inst.op != Op.FConvert or type.narrow != HALF or not is_known:
            features = frozenset[str]().union(*(plan.worded[id] for id in holders(inst)))
            cause = (
                f"a conversion has the FPRoundingMode {names_of(FPRoundingMode).get(mode, mode)}"
            )
            raise Obstacle(features, cause, "Compile without that mode.", inst)
        bits = halves.from_floats(inst.operands[0], towards_zero=mode == FPRoundingMode.RTZ)
        shorts = code.vector(code.type(Op.TypeInt, 16, 0), type.count)
        code.undecorate(inst.id, module.decorated(inst.id).keys())
        code.emit(Op.Bitcast, type, code.emit(Op.UConvert, shorts, bits), id=inst.id)

    conversions = (inst for inst in module.defuse.code if inst.id in rounded and inst.type)
    code.rewrite(convert, filter(holders, conversions))
