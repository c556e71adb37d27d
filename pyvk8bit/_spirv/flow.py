"""Emits functions, selections and loops, and finds the blocks of a loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .._tables.spirv import Op
from .builder import Builder
from .ir import Block, Function, Instruction
from .types import Type

_NO_CONTROL = 0


def add_function(
    code: Builder, name: str, parameters: Sequence[Type], body: Callable[..., int | None]
) -> int:
    """`body` takes the parameters' ids, emits the code, and returns the result if there is one."""
    outer = code.block, code.blocks, code.specializing
    code.blocks, code.specializing = [], False
    heads = [Instruction(Op.FunctionParameter, type.id, code.new_id(), ()) for type in parameters]
    code.value_types.update((each.id, each.type) for each in heads)
    code.start_block()
    result = body(*(each.id for each in heads))
    code.do(*([Op.ReturnValue, result] if result else [Op.Return]))
    returns = code.type_of(result) if result else code.type(Op.TypeVoid)
    signature = code.type(Op.TypeFunction, returns.id, *(type.id for type in parameters))
    head = Instruction(Op.Function, returns.id, code.new_id(), (_NO_CONTROL, signature.id))
    code.module.functions[head.id] = Function(head, heads, code.blocks)
    code.value_types[head.id] = returns.id
    code.set_name(head.id, name)
    code.block, code.blocks, code.specializing = outer
    return head.id


def call(code: Builder, function: int, *arguments: int) -> int:
    return code.emit(Op.FunctionCall, code.type_of(function), function, *arguments)


@contextmanager
def when(code: Builder, condition: int) -> Iterator[None]:
    """What is emitted inside runs only if the condition holds."""
    then, merge = code.new_id(), code.new_id()
    code.do(Op.SelectionMerge, merge, _NO_CONTROL)
    code.do(Op.BranchConditional, condition, then, merge)
    code.start_block(then)
    yield
    code.do(Op.Branch, merge)
    code.start_block(merge)


def repeat(code: Builder, first: int, body: Callable[[int], tuple[int, int]]) -> None:
    """A loop that runs at least once, over one value that starts as `first`.

    `body` takes the value, and returns the next one and the condition for going on.
    """
    before, header, inside, latch, merge = code.block.label, *(code.new_id() for _ in range(4))
    type, value = code.type_of(first), code.new_id()
    code.value_types[value] = type.id
    code.do(Op.Branch, header)
    code.start_block(header)
    head = code.block.instructions
    code.do(Op.LoopMerge, merge, latch, _NO_CONTROL)
    code.do(Op.Branch, inside)
    code.start_block(inside)
    following, goes_on = body(value)
    head.insert(0, Instruction(Op.Phi, type.id, value, (first, before, following, latch)))
    code.do(Op.Branch, latch)
    code.start_block(latch)
    code.do(Op.BranchConditional, goes_on, header, merge)
    code.start_block(merge)


def successors(code: Builder, block: Block) -> tuple[int, ...]:
    return block.successors(lambda id: code.type_of(id).width)


def innermost_loops(code: Builder, function: Function) -> Iterator[tuple[list[Block], int]]:
    """For each loop that holds no other: its blocks, the header first, and its merge label."""
    by_label = {block.label: block for block in function.blocks}
    for header in function.blocks:
        if merge := header.loop_merge:
            blocks, seen = [header], {header.label, merge.operands[0]}
            for block in blocks:
                if block is not header and block.loop_merge:
                    break
                labels = [
                    label for label in dict.fromkeys(successors(code, block)) if label not in seen
                ]
                seen.update(labels)
                blocks += (by_label[label] for label in labels if label in by_label)
            else:
                yield blocks, merge.operands[0]
