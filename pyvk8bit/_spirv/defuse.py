"""Who defines an id, who uses it, and which variables a pointer leads into."""

from collections import deque
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import chain

from .._tables.spirv import Op, StorageClass
from .ir import ACCESS_CHAINS, Instruction
from .module import Module

# What a pointer flows through when it is kept in memory or in a composite. No id is 0.
_MEMORY = 0
_INTO_MEMORY = {Op.Store, Op.CompositeConstruct, Op.CompositeInsert, Op.Variable}
_FROM_MEMORY = {Op.Load, Op.CompositeExtract}
# Pointers of these classes have no global variable to lead into, or none that we care about.
_UNTRACKED = {None, StorageClass.Function, StorageClass.PhysicalStorageBuffer, StorageClass.Input}


class DefUse:
    """A view of a module as it is now. Make a new one after a pass."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.code = list(chain.from_iterable(module.functions.values()))
        """The instructions of all the functions."""

    @cached_property
    def definitions(self) -> dict[int, Instruction]:
        return {each.id: each for each in chain(self._module.globals, self.code)}

    def users(self, ids: Set[int]) -> Iterator[Instruction]:
        """Those in functions, apart from debug information."""
        for each in [each for each in self.code if not ids.isdisjoint(each.operands)]:
            if not ids.isdisjoint(each.ids()) and not self._module.is_debug_info(each):
                yield each

    def values_of(self, types: Set[int]) -> list[Instruction]:
        """The instructions, in functions or not, whose result has one of these types."""
        return [each for each in chain(self._module.globals, self.code) if each.type in types]

    @cached_property
    def roots(self) -> dict[int, frozenset[int]]:
        """For each logical pointer, the global variables that it may point into.

        Pointers are followed through any instruction, call, loop and variable.
        """
        types = {id for id, type in self._module.types.items() if type.storage not in _UNTRACKED}
        pointers = {each.id: each for each in self.values_of(types)}
        roots = {id: frozenset([id]) for id in pointers if id in self._module.variables}
        flows = self._flows(pointers)
        pending = deque(roots)
        while pending:
            source = pending.popleft()
            for target in flows.get(source, ()):
                known = roots.get(target)
                if not known or not known >= roots[source]:
                    roots[target] = known | roots[source] if known else roots[source]
                    pending.append(target)
        roots.pop(_MEMORY, None)
        return roots

    def _flows(self, pointers: dict[int, Instruction]) -> dict[int, list[int]]:
        """For each pointer, those that are made from it. A function's id stands for its result."""
        flows: dict[int, list[int]] = {}
        only_chains = True
        for id, each in pointers.items():
            if each.op in ACCESS_CHAINS:
                flows.setdefault(each.operands[0], []).append(id)
            elif id not in self._module.variables:
                only_chains = False
                for source in [_MEMORY] if each.op in _FROM_MEMORY else each.ids():
                    flows.setdefault(source, []).append(id)
        for source, target in () if only_chains else self._indirect_flows():
            if source in pointers:
                flows.setdefault(source, []).append(target)
        return flows

    def _indirect_flows(self) -> Iterator[tuple[int, int]]:
        functions = self._module.functions
        yield from ((each.initializer, _MEMORY) for each in self._module.variables.values())
        for id, function in functions.items():
            for each in function:
                if each.op == Op.FunctionCall:
                    parameters = (
                        parameter.id for parameter in functions[each.operands[0]].parameters
                    )
                    yield from zip(each.operands[1:], parameters, strict=False)
                elif each.op == Op.ReturnValue:
                    yield each.operands[0], id
                elif each.op in _INTO_MEMORY:
                    kept = each.operands[1:2] if each.op == Op.Store else each.ids()
                    yield from ((source, _MEMORY) for source in kept)
