"""Replaces the kinds of narrow number that the plan names by 32-bit ones, exactly.

Halves become floats if the shader computes with them, and otherwise travel as bits, like integers.
Memory whose layout others rely on keeps its types, and values are converted as they cross.
"""

from ..._reflect.rules.modes import FLOAT_CONTROLS
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, names_of
from ..._spirv.types import HALF
from ..._tables.spirv import Capability, ExecutionMode
from .. import capabilities
from ..plan import Plan
from .floats import hold_halves_as_floats
from .instructions import Widener
from .values import Values


def to_32_bits(code: Builder, plan: Plan) -> None:
    as_integers = plan.widened
    if plan.has_half_arithmetic:
        hold_halves_as_floats(code)
        as_integers &= ~HALF
    if as_integers:
        values = Values(code, as_integers, code.uint)
        widener = Widener(code, values)
        values.replace(widener.redeclare, widener.rewrite)
    if plan.widened & HALF and not any(v.type.narrow & HALF for v in code.module.memory()):
        _drop_half_modes(code)


def _drop_half_modes(code: Builder) -> None:
    """They would still ask the GPU for control over halves."""
    module = code.module

    def is_about_halves(inst: Instruction) -> bool:
        _, mode, first = (*inst.operands, 0, 0)[:3]
        if mode == ExecutionMode.FPFastMathDefault:
            return first in module.types and module.types[first].narrow == HALF
        return mode in FLOAT_CONTROLS and first == 16

    dropped = {inst.operands[1] for inst in module.modes if is_about_halves(inst)}
    module.modes = [inst for inst in module.modes if not is_about_halves(inst)]
    unused = dropped.intersection(FLOAT_CONTROLS) - {
        inst.operands[1] for inst in module.modes if inst.operands[1:]
    }
    capabilities.drop(code, [getattr(Capability, names_of(ExecutionMode)[mode]) for mode in unused])
