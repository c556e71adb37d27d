"""Which accesses may run before or after a point, anywhere in one invocation."""

from collections.abc import Hashable, Iterable, Set

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._spirv.ir import Function, Instruction
from ..._tables.spirv import Op
from ..alias import NO_EFFECTS, Effects, Oracle, Regions

Point = tuple[int, Instruction]
"""A block's label and one of its instructions."""
_Edges = dict[Hashable, list[Hashable]]


class Order:
    """A graph of the instructions that have effects, with an edge wherever one may follow another.

    A call of a function in `entered` leads into it. Any other counts as one instruction.
    """

    def __init__(self, code: Builder, oracle: Oracle, entered: Set[int]) -> None:
        self._code, self._oracle, self._entered = code, oracle, entered
        self._forward: _Edges = {}
        self._backward: _Edges = {}
        self._effects: dict[Hashable, Effects] = {}
        self._answers: dict[Regions, tuple[set[Hashable], set[Hashable]]] = {}
        for id in entered:
            self._add(code.module.functions[id])

    def is_only_write_and_last_access(self, first: Point, last: Point, regions: Regions) -> bool:
        """Whether nothing may write the regions before `first`, or touch them after `last`."""
        if regions not in self._answers:
            effects = self._effects.items()
            writers = [node for node, e in effects if not regions.isdisjoint(e.writes)]
            readers = [node for node, e in effects if not regions.isdisjoint(e.reads)]
            self._answers[regions] = (
                _beyond(writers, self._forward),
                _beyond(writers + readers, self._backward),
            )
        after_a_write, before_an_access = self._answers[regions]
        return first not in after_a_write and last not in before_an_access

    def _add(self, function: Function) -> None:
        """A label stands for its block's start, and a function's id for its return."""
        for block in function.blocks:
            previous: Hashable = block.label
            for inst in block.instructions:
                node = block.label, inst
                if inst.op == Op.FunctionCall and inst.callee in self._entered:
                    self._link(previous, self._code.module.functions[inst.callee].blocks[0].label)
                    previous = inst.callee
                elif (effects := self._oracle.effects(inst)) is not NO_EFFECTS:
                    self._effects[node] = effects
                    self._link(previous, node)
                    previous = node
            if block.instructions[-1].op in (Op.Return, Op.ReturnValue):
                self._link(previous, function.head.id)
            for label in flow.successors(self._code, block):
                self._link(previous, label)

    def _link(self, earlier: Hashable, later: Hashable) -> None:
        self._forward.setdefault(earlier, []).append(later)
        self._backward.setdefault(later, []).append(earlier)


def _beyond(starts: Iterable[Hashable], edges: _Edges) -> set[Hashable]:
    """What one edge or more lead to."""
    found: set[Hashable] = set()
    pending = list(starts)
    while pending:
        for node in edges.get(pending.pop(), ()):
            if node not in found:
                found.add(node)
                pending.append(node)
    return found
