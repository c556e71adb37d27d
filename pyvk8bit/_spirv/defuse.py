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
    """A snapshot of a module's instructions. Later edits do not show in it."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.globals = module.globals.copy()
        self.bodies = {id: list(function) for id, function in module.functions.items()}
        """The instructions of each function."""

    def has_same_instructions(self, other: "DefUse") -> bool:
        return self.bodies == other.bodies and self.globals == other.globals

    @cached_property
    def code(self) -> list[Instruction]:
        """The instructions of all the functions."""
        return list(chain.from_iterable(self.bodies.values()))

    @cached_property
    def definitions(self) -> dict[int, Instruction]:
        return {inst.id: inst for inst in chain(self.globals, self.code)}

    @cached_property
    def opcodes(self) -> set[int]:
        return {inst.op for inst in chain(self.globals, self.code)}

    @cached_property
    def calls(self) -> dict[int, dict[int, None]]:
        call = Op.FunctionCall
        return {
            id: dict.fromkeys(inst.callee for inst in body if inst.op == call)
            for id, body in self.bodies.items()
        }

    def users(self, ids: Set[int]) -> Iterator[Instruction]:
        """Those in functions, apart from debug information."""
        avoids = frozenset(ids).isdisjoint
        for inst in [inst for inst in self.code if not avoids(inst.operands)]:
            if not avoids(inst.ids()) and not self._module.is_debug_info(inst):
                yield inst

    def values_of(self, types: Set[int]) -> list[Instruction]:
        """The instructions, in functions or not, whose result has one of these types."""
        if not types:
            return []
        return [inst for inst in chain(self.globals, self.code) if inst.type in types]

    @cached_property
    def roots(self) -> dict[int, frozenset[int]]:
        """For each logical pointer, the global variables that it may point into.

        Pointers are followed through any instruction, call, loop and variable.
        """
        types = {id for id, type in self._module.types.items() if type.storage not in _UNTRACKED}
        pointers = {inst.id: inst for inst in self.values_of(types)}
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
        for id, inst in pointers.items():
            if inst.op in ACCESS_CHAINS:
                flows.setdefault(inst.pointer, []).append(id)
            elif id not in self._module.variables:
                only_chains = False
                for source in [_MEMORY] if inst.op in _FROM_MEMORY else inst.ids():
                    flows.setdefault(source, []).append(id)
        for source, target in () if only_chains else self._indirect_flows():
            if source in pointers:
                flows.setdefault(source, []).append(target)
        return flows

    def _indirect_flows(self) -> Iterator[tuple[int, int]]:
        yield from ((variable.initializer, _MEMORY) for variable in self._module.variables.values())
        for id, body in self.bodies.items():
            for inst in body:
                if inst.op == Op.FunctionCall:
                    parameters = self.bodies[inst.callee][1 : 1 + len(inst.arguments)]
                    yield from zip(inst.arguments, (p.id for p in parameters), strict=False)
                elif inst.op == Op.ReturnValue:
                    yield inst.operands[0], id
                elif inst.op in _INTO_MEMORY:
                    kept = [inst.stored] if inst.op == Op.Store else inst.ids()
                    yield from ((source, _MEMORY) for source in kept)
