"""Removes what is no longer used, above all where it would keep a narrow type alive."""

from .._reflect import narrow
from .._spirv.builder import Builder
from .._spirv.ir import Instruction, ops_of_class
from .._spirv.module import Module
from .._tables.spirv import Decoration, Op
from .storage.pieces import Pieces

_ADDRESSING = ops_of_class("Arithmetic", "Bit", "Composite", "Conversion")
_ADDRESSING |= {Op.AccessChain, Op.Load}


def unreachable_functions(code: Builder) -> None:
    """Those that any other instruction than a call names stay."""
    module = code.module
    functions = module.functions
    if len(functions) == 1:
        return
    named = {id for inst in module.globals if inst.op == Op.ExtInst for id in inst.operands[2:]}
    entries = (entry.function for entry in module.entry_points)
    live = set(module.reachable(*entries, *(named & functions.keys())))
    if len(live) < len(functions):
        dead, defuse = functions.keys() - live, module.defuse
        users = (inst for inst in defuse.users(dead) if inst.op != Op.FunctionCall)
        described = (inst for inst in defuse.code if module.is_debug_info(inst))
        named = {id for inst in (*users, *described) for id in inst.ids()} & dead
        followed = (id for id in dead if functions[id].epilogue)
        live = set(module.reachable(*live, *named, *followed))
        module.functions = {id: function for id, function in functions.items() if id in live}


def copies_of_null_pointers(code: Builder) -> None:
    """They lead into no variable, so `storage` would leave them their narrow types."""
    module = code.module
    pointers = {id for id, type in module.types.items() if type.pointee}
    nulls = {id: id for id, inst in module.constants.items() if inst.type in pointers}
    if not nulls:
        return
    instructions = module.defuse.code
    for inst in instructions:
        if inst.op == Op.CopyObject and inst.pointer in nulls:
            nulls[inst.id] = nulls[inst.pointer]

    def forward(inst: Instruction) -> None:
        if inst.id not in nulls:
            code.block.instructions.append(inst.renamed(nulls))

    code.rewrite(
        forward, (inst for inst in instructions if not nulls.keys().isdisjoint(inst.ids()))
    )


def replaced_pieces(code: Builder, pieces: Pieces) -> None:
    """Removes the loads and the arithmetic that combining has left without a use."""
    for function in code.module.functions.values():
        for block in function.blocks:
            if block.label in pieces.blocks:
                used, kept = set[int](), []
                for inst in reversed(block.instructions):
                    if inst.id < pieces.first_id or inst.id in used or inst.op not in _ADDRESSING:
                        used.update(inst.operands)
                        kept.append(inst)
                block.instructions = kept[::-1]
    if pieces.stores:
        unreachable_functions(code)


def mentions_of_narrow_values(code: Builder) -> None:
    """Without its arithmetic capability a number may only be converted or stored, not even named.

    Debug information about a value that no longer exists goes too.
    """
    module, defuse = code.module, code.module.defuse
    declared = narrow.features_of(module.capabilities)
    limited = sum(kind for kind, name in narrow.ARITHMETIC.items() if name not in declared)
    types = {id for id, type in module.types.items() if type.narrow & limited}
    if values := {inst.id for inst in defuse.values_of(types)}:
        module.names = [inst for inst in module.names if inst.operands[0] not in values]
    if module.has_debug_info:
        gone = (code.value_types.keys() - defuse.definitions.keys()) | values
        described = (inst for inst in defuse.code if module.is_debug_info(inst))
        code.rewrite(lambda _: None, (i for i in described if not gone.isdisjoint(i.ids())))


def unused_narrow_declarations(code: Builder) -> None:
    module = code.module
    types = _narrow_types(module)
    candidates = {
        inst.id: inst
        for inst in module.globals
        if inst.id in types
        or (
            inst.type in types
            and inst.op != Op.Variable
            and Decoration.SpecId not in module.decorated(inst.id)
        )
    }
    ids, functions = candidates.keys(), code.module.defuse.code
    others = [
        inst for inst in module.globals if inst.id not in ids and inst.op != Op.TypeForwardPointer
    ]
    live = ids & {inst.type for inst in (*functions, *others)}
    for inst in [e for e in (*functions, *others, *module.modes) if not ids.isdisjoint(e.operands)]:
        live |= ids & set(inst.ids())
    pending = list(live)
    for id in pending:
        found = (ids & {candidates[id].type, *candidates[id].ids()}) - live
        live |= found
        pending += found
    dead = ids - live
    module.globals = [
        inst
        for inst in module.globals
        if (inst.operands[0] if inst.op == Op.TypeForwardPointer else inst.id) not in dead
    ]
    for id in dead:
        code.forget(candidates[id])
        module.types.pop(id, None)


def _narrow_types(module: Module) -> set[int]:
    """Those that hold narrow numbers, point to them, or take them as parameters."""
    found = {id for id, type in module.types.items() if type.narrow}
    for inst in module.globals:
        if inst.id in module.types and not found.isdisjoint(inst.ids()):
            found.add(inst.id)
    return found
