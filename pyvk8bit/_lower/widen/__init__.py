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
    module, defuse, values = code.module, code.defuse, Values(code, plan.widened)
    _check_interfaces(code, values)
    widener, ids = Widener(code, values), values.before.keys()
    results = [each for each in defuse.code if each.id in ids]
    chosen = [*results, *defuse.users(ids)]
    declared = {
        each.id
        for each in module.globals
        if each.id in ids or (each.op == Op.SpecConstantOp and not ids.isdisjoint(each.ids()))
    }
    for id in sorted(ids & module.decorations.keys() & defuse.definitions.keys()):
        widener.clean_decorations(id)
    code.value_types.update((e.id, values.wide(values.before[e.id]).id) for e in results)

    code.redeclare(widener.redeclare, declared)
    for function in module.functions.values():
        function.head = _with_wide_types(values, function.head)
        function.parameters = [_with_wide_types(values, each) for each in function.parameters]
    code.rewrite(widener.rewrite, chosen)
    code.end_pass()
    _drop_debug_values(code, values)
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


def _drop_debug_values(code: Builder, values: Values) -> None:
    """A half that went straight from a load to a conversion, or back, is no longer defined."""
    module = code.module
    if values.kinds & HALF and module.has_debug_info:
        gone = values.before.keys() - code.defuse.definitions.keys()
        stale = (
            each
            for each in code.defuse.code
            if module.is_debug_info(each) and not gone.isdisjoint(each.ids())
        )
        code.rewrite(lambda _: None, stale)
        code.end_pass()


def _drop_half_modes(code: Builder, values: Values) -> None:
    """They would still ask the GPU for control over halves."""
    module = code.module

    def is_about_halves(each: Instruction) -> bool:
        _, mode, first = (*each.operands, 0, 0)[:3]
        return (mode in FLOAT_CONTROLS and first == 16) or (
            mode == ExecutionMode.FPFastMathDefault and first in values.changing
        )

    dropped = {each.operands[1] for each in module.modes if is_about_halves(each)}
    module.modes = [each for each in module.modes if not is_about_halves(each)]
    unused = dropped.intersection(FLOAT_CONTROLS) - {
        each.operands[1] for each in module.modes if each.operands[1:]
    }
    capabilities.drop(code, [getattr(Capability, names_of(ExecutionMode)[mode]) for mode in unused])
