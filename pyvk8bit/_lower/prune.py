"""Removes what is no longer used, where it would keep a narrow type alive."""

from .._spirv.builder import Builder
from .._spirv.module import Module
from .._tables.spirv import Decoration, Op


def unreachable_functions(code: Builder) -> None:
    """Those that a non-semantic instruction names stay."""
    module = code.module
    named = {id for each in module.globals if each.op == Op.ExtInst for id in each.operands[2:]}
    roots = [*(entry.function for entry in module.entry_points), *(named & module.functions.keys())]
    live = {id for root in roots for id in module.reachable(root)}
    if len(live) < len(module.functions):
        live |= set[int]().union(*map(module.binary.operands_in, live)) & module.functions.keys()
        live = {id for root in live for id in module.reachable(root)}
        module.functions = {id: f for id, f in module.functions.items() if id in live or f.epilogue}


def unused_narrow_declarations(code: Builder) -> None:
    module = code.module
    types = _narrow_types(module)
    candidates = {
        each.id: each
        for each in module.globals
        if each.id in types
        or (
            each.type in types
            and each.op != Op.Variable
            and Decoration.SpecId not in module.decorated(each.id)
        )
    }
    ids, functions = candidates.keys(), code.defuse.code
    others = [
        each for each in module.globals if each.id not in ids and each.op != Op.TypeForwardPointer
    ]
    live = {each.type for each in functions} & ids | {each.type for each in others} & ids
    for each in [e for e in (*functions, *others, *module.modes) if not ids.isdisjoint(e.operands)]:
        live |= ids & set(each.ids())
    pending = list(live)
    for id in pending:
        found = ids & {candidates[id].type, *candidates[id].ids()} - live
        live |= found
        pending += found
    dead = ids - live
    module.globals = [
        each
        for each in module.globals
        if (each.operands[0] if each.op == Op.TypeForwardPointer else each.id) not in dead
    ]
    for id in dead:
        code.forget(candidates[id])
        module.types.pop(id, None)


def _narrow_types(module: Module) -> set[int]:
    """Those that hold narrow numbers, point to them, or take them as parameters."""
    found = {id for id, type in module.types.items() if type.narrow}
    for each in module.globals:
        if each.id in module.types and not found.isdisjoint(each.ids()):
            found.add(each.id)
    return found
