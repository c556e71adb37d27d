"""Replaces the kinds of narrow number that the plan names by 32-bit integers, exactly.

Memory whose layout others rely on keeps its types, and values are converted as they cross.
"""

from ..._reflect import narrow
from ..._reflect.rules.modes import FLOAT_CONTROLS
from ..._reflect.uses import block_name
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction, names_of
from ..._spirv.types import HALF
from ..._tables.spirv import Capability, ExecutionMode, Op
from .. import capabilities
from ..obstacle import Obstacle
from ..plan import Plan
from .instructions import Widener
from .values import Values


def to_32_bits(code: Builder, plan: Plan) -> None:
    if not plan.widened:
        return
    module, defuse, values = code.module, code.module.defuse, Values(code, plan.widened)
    _check_interfaces(code, values)
    widener, ids = Widener(code, values), values.before.keys()
    results = [inst for inst in defuse.code if inst.id in ids]
    chosen = [*results, *defuse.users(ids)]
    declared = {
        inst.id
        for inst in module.globals
        if inst.id in ids or (inst.op == Op.SpecConstantOp and not ids.isdisjoint(inst.ids()))
    }
    for id in sorted(ids & module.decorations.keys() & defuse.definitions.keys()):
        widener.clean_decorations(id)
    code.value_types.update((inst.id, values.wide(values.before[inst.id]).id) for inst in results)

    code.redeclare(widener.redeclare, declared)
    for function in module.functions.values():
        function.head = _with_wide_types(values, function.head)
        function.parameters = [_with_wide_types(values, inst) for inst in function.parameters]
    code.rewrite(widener.rewrite, chosen)
    if plan.widened & HALF and not any(v.type.narrow & HALF for v in module.memory()):
        _drop_half_modes(code, values)


def _check_interfaces(code: Builder, values: Values) -> None:
    module = code.module
    for holder in module.variables.values():
        is_shared_with_others = values.keeps_layout(holder.storage) and not narrow.has_fixed_layout(
            module, holder
        )
        if is_shared_with_others and holder.type.narrow & values.kinds:
            cause = f"the layout of {block_name(module, holder)} must match another shader's"
            raise Obstacle(
                values.features(holder.type.narrow), cause, "Widen its members to 32 bits."
            )


def _with_wide_types(values: Values, head: Instruction) -> Instruction:
    types = values.code.module.types
    return head.renamed(
        {id: values.wide(types[id]).id for id in (head.type, *head.ids()) if id in values.changing}
    )


def _drop_half_modes(code: Builder, values: Values) -> None:
    """They would still ask the GPU for control over halves."""
    module = code.module

    def is_about_halves(inst: Instruction) -> bool:
        _, mode, first = (*inst.operands, 0, 0)[:3]
        return (mode in FLOAT_CONTROLS and first == 16) or (
            mode == ExecutionMode.FPFastMathDefault and first in values.changing
        )

    dropped = {inst.operands[1] for inst in module.modes if is_about_halves(inst)}
    module.modes = [inst for inst in module.modes if not is_about_halves(inst)]
    unused = dropped.intersection(FLOAT_CONTROLS) - {
        inst.operands[1] for inst in module.modes if inst.operands[1:]
    }
    capabilities.drop(code, [getattr(Capability, names_of(ExecutionMode)[mode]) for mode in unused])
