"""Inlines small functions that store narrow data, so that their callers' stores can be merged."""

from collections.abc import Iterator

from .._spirv.builder import Builder
from .._spirv.ir import Function, Instruction
from .._tables.spirv import Decoration, Op
from .plan import Plan

MAX_LENGTH = 64  # Instructions in one function.
MAX_COPIED = 2000  # Instructions in all the copies.
_DONT_INLINE = 2


def small_stores(code: Builder, plan: Plan) -> None:
    module = code.module
    if not plan.worded or module.has_debug_info:
        return  # Debug information describes each function by its id.
    storing, room = set(_storing_functions(code, plan)), MAX_COPIED
    for callee in (pending := [module.functions[id] for id in sorted(storing)]):
        if callee.head.id not in module.functions or not _is_simple(code, callee):
            continue
        calls = list(code.defuse.users({callee.head.id}))
        room -= len(calls) * len(callee.blocks[0].instructions) + MAX_LENGTH
        if room < 0:
            return
        if calls and all(each.op == Op.FunctionCall for each in calls):
            pending += _inline(code, callee, calls)


def _storing_functions(code: Builder, plan: Plan) -> Iterator[int]:
    roots = code.defuse.roots
    for id, function in code.module.functions.items():
        if len(function.blocks) == 1 and any(
            each.op == Op.Store
            and not plan.worded.keys().isdisjoint(roots.get(each.operands[0], ()))
            for each in function
        ):
            yield id


def _is_simple(code: Builder, function: Function) -> bool:
    """Whether it is one short block, and a copy of that block says all that the function does."""
    module, head, body = code.module, function.head, function.blocks[0].instructions
    signature = (head, *function.parameters)
    return (
        len(function.blocks) == 1
        and len(body) <= MAX_LENGTH
        and body[-1].op in (Op.Return, Op.ReturnValue)
        and not (head.operands[0] & _DONT_INLINE or function.epilogue or module.calls[head.id])
        and not any(each.op == Op.Variable and each.operands[1:] for each in body)
        and all(module.decorated(e.id).keys() <= {Decoration.RelaxedPrecision} for e in signature)
        and not any(head.id in each.ids() for each in module.globals if each.op == Op.ExtInst)
        and not any(entry.function == head.id for entry in module.entry_points)
    )


def _inline(code: Builder, callee: Function, calls: list[Instruction]) -> list[Function]:
    """Returns the callers."""
    module, (*body, end) = code.module, callee.blocks[0].instructions
    results = {each.id: each.type for each in body if each.id}
    annotations = [each for each in module.annotations if each.operands[0] in results]
    variables: dict[int, list[int]] = {}  # By the label of the block that the call is in.

    def copy(call: Instruction) -> None:
        arguments = call.operands[1:]
        if len(arguments) != len(callee.parameters):
            raise code.invalid(call, "the wrong number of arguments")
        names = {each.id: id for each, id in zip(callee.parameters, arguments, strict=True)}
        names |= {id: code.new_id() for id in results}
        code.value_types.update((names[id], type) for id, type in results.items())
        for each in annotations:
            module.annotate(each.renamed(names))
        for each in body:
            if each.op == Op.Variable:
                variables.setdefault(code.block.label, []).append(names[each.id])
            else:
                code.block.instructions.append(
                    each.renamed(names)._replace(id=names.get(each.id, 0))
                )
        if end.op == Op.ReturnValue:
            code.emit(
                Op.CopyObject, code.type_of(call.id), *end.renamed(names).operands, id=call.id
            )

    code.rewrite(copy, calls)
    del module.functions[callee.head.id]
    callers = [f for id, f in module.functions.items() if callee.head.id in module.calls[id]]
    for caller in callers:
        remaining = module.calls[caller.head.id].keys() - {callee.head.id}
        module.calls[caller.head.id] = dict.fromkeys(sorted(remaining))
        for block in caller.blocks:
            for id in variables.get(block.label, ()):
                code.add_local(caller, id)
    code.end_pass()
    return callers
