"""What an entry point takes from the host: buffers, push constants and specialization constants."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._tables.spirv import Decoration, ExecutionMode, Op
from .layout import Layout, Placed
from .module import EntryPoint, Module, Type, Variable

# A lowered block is an array of words. Its name tells how many bytes the original had.
WORDS_FOR = "words_for_{}_bytes"
_WORDS_FOR = re.compile(WORDS_FOR.format(r"(\d{1,12})"))
_WORKGROUP_SIZE = 25  # The BuiltIn.
DERIVING = {
    Op.AccessChain,
    Op.InBoundsAccessChain,
    Op.PtrAccessChain,
    Op.InBoundsPtrAccessChain,
    Op.CopyObject,
}
"""These make a pointer from the pointer in their first operand."""
_READING = {Op.Load, Op.AtomicLoad, Op.ArrayLength, Op.UntypedArrayLengthKHR}


class Access(NamedTuple):
    """The ids of the module's variables that some functions refer to, may write, and measure."""

    used: set[int]
    written: set[int]
    measured: set[int]


def reachable(module: Module, entry: EntryPoint) -> list[int]:
    found = {entry.function: None}
    pending = [entry.function]
    for function in pending:
        start = module.functions[function]
        for at in module.find(b"c", start, module.roles.index(b"e", start)):
            if (callee := module.words[at + 3]) not in found:
                found[callee] = None
                pending.append(callee)
    return pending


def access(module: Module, functions: list[int]) -> Access:
    words, found = module.words, Access(set(), set(), set())
    origins = {id: id for id in module.variables}
    escaped, measures = set(), False
    for at, op, place in _operands(module, functions):
        measures |= op in (Op.ArrayLength, Op.UntypedArrayLengthKHR)
        if (variable := origins.get(words[place])) is None:
            continue
        found.used.add(variable)
        if op in DERIVING:
            origins[words[at + 2]] = variable
        elif op == Op.ArrayLength:
            found.measured.add(variable)
        elif op not in _READING and (op, place - at) != (Op.CopyMemory, 2):
            if not module.is_read_only(module.variables[variable]):
                found.written.add(variable)
            if op != Op.Store and not Op.AtomicStore <= op <= Op.AtomicXor:
                escaped.add(variable)
    if measures:  # A pointer that went through a call or a phi may be the one that is measured.
        found.measured.update(escaped)
    return found


def _operands(module: Module, functions: list[int]) -> Iterator[tuple[int, int, int]]:
    """For each id operand: its instruction's position, the opcode, and its own position."""
    words, roles = module.words, module.roles
    for function in functions:
        at = start = module.functions[function]
        for place, role in enumerate(roles[start : roles.index(b"e", start)].decode(), start):
            if role == "I":
                if not module.is_debug_info(words, at):
                    yield at, words[at] & 0xFFFF, place
            elif role.islower():
                at = place


def slot(module: Module, variable: Variable) -> tuple[int, int] | None:
    """The set and the binding."""
    found = module.decorated(variable.id)
    if Decoration.Binding not in found:
        return None
    return found.get(Decoration.DescriptorSet, 0), found[Decoration.Binding]


def least_size(layout: Layout, block: Type) -> int:
    """How many bytes the host must supply."""
    size = layout.size(Placed(block))
    lowered = _WORDS_FOR.fullmatch(layout.module.name_of(block.id, 0))
    return max(int(lowered[1]), size - 15) if lowered else size


def workgroup_size(layout: Layout, entry: EntryPoint) -> list[int | None]:
    """None stands for a side that cannot be worked out. The list is empty if there is no size."""
    module = layout.module
    for id, found in module.decorations.items():
        if found.get(Decoration.BuiltIn) == _WORKGROUP_SIZE and id in module.constants:
            return layout.constants.components(id)
    if ids := module.modes.get((entry.function, ExecutionMode.LocalSizeId)):
        return list(map(layout.constants.value, ids))
    return list(module.modes.get((entry.function, ExecutionMode.LocalSize), ()))


def specializable(module: Module) -> dict[int | str, tuple[int, Type]]:
    """The SpecId and the type of each specialization constant, by SpecId and by name."""
    found: dict[int | str, tuple[int, Type]] = {}
    for id, at in module.constants.items():
        if (number := module.decorated(id).get(Decoration.SpecId)) is not None:
            found[number] = found[module.name_of(id) or number] = number, module.result_type(at)
    return found
