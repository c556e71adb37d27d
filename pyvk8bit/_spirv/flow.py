"""Emits functions, selections and loops."""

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


def either(
    code: Builder, condition: int, then: Callable[[], None], otherwise: Callable[[], None]
) -> None:
    """Each of the two emits one side of the selection."""
    first, second, merge = code.new_id(), code.new_id(), code.new_id()
    code.do(Op.SelectionMerge, merge, _NO_CONTROL)
    code.do(Op.BranchConditional, condition, first, second)
    for label, side in ((first, then), (second, otherwise)):
        code.start_block(label)
        side()
        code.do(Op.Branch, merge)
    code.start_block(merge)


def repeat(code: Builder, first: int, body: Callable[[int], tuple[int, int]]) -> None:
    """A loop that runs at least once, over one value that starts as `first`.

    `body` takes the value, and returns the next one and the condition for going on. Nothing
    that it computes may be used after the loop: SwiftShader corrupts values that outlive a
    divergent loop whose exit is at the bottom.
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


def for_each_element(code: Builder, array: Type, body: Callable[[int], None]) -> None:
    """`body` takes the index."""
    length = array.length
    if code.type_of(length).width != 32:
        length = code.emit(Op.UConvert, code.uint, length)

    def step(index: int) -> tuple[int, int]:
        body(index)
        following = code.compute(Op.IAdd, index, 1)
        return following, code.emit(Op.ULessThan, code.boolean, following, length)

    repeat(code, code.number(0), step)


def successors(code: Builder, block: Block) -> tuple[int, ...]:
    return block.successors(lambda id: code.type_of(id).width)
