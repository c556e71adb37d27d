"""What is known about 32-bit indices: which differ by a constant, and what they are multiples of.

That fixes a byte's place in its word, and shows which accesses share a word.
"""

import math
from collections.abc import Set
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.constants import signed
from ..._spirv.ir import ACCESS_CHAINS, Block, ops_of_class
from ..._tables.spirv import Op, StorageClass

MAX_DEPTH = 24
MAX_TERMS = 12
_PURE = ops_of_class("Arithmetic", "Bit", "Conversion") | {*ACCESS_CHAINS, Op.CompositeExtract}
_CONSTANT_MEMORY = (StorageClass.Input, StorageClass.PushConstant)


class Sum(NamedTuple):
    """Modulo 2 ** 32, a constant plus some values that are each multiplied by a coefficient."""

    terms: dict[int, int]
    constant: int = 0

    def plus(self, other: "Sum", times: int = 1) -> "Sum":
        terms = self.terms.copy()
        for id, coefficient in other.terms.items():
            terms[id] = signed(terms.get(id, 0) + times * coefficient, 32)
        return Sum(terms, signed(self.constant + times * other.constant, 32))


ZERO = Sum({})


class Indices:
    def __init__(self, code: Builder) -> None:
        self._code, self._definitions = code, code.defuse.definitions
        self._sums: dict[int, Sum] = {}
        self._representatives: dict[int, int] = {}
        self._by_operands: dict[tuple[int, ...], int] = {}
        self._factors: dict[int, int] = {}
        self._same: dict[int, int] = {}
        """For the load of a local integer, an earlier value of its block that it must give."""
        self._stored: dict[int, list[int]] = {}
        """For a local integer that no other function sees, all that is stored to it."""
        self._follow_locals()

    def _follow_locals(self) -> None:
        """Compilers that do not optimize keep every value in a variable."""
        code, types = self._code, self._code.module.types
        local = (t for t in types.values() if t.storage == StorageClass.Function and t.pointee)
        pointers = code.defuse.values_of({t.id for t in local if types[t.pointee].op == Op.TypeInt})
        variables = {each.id for each in pointers if each.op == Op.Variable}
        parameters = {each.id for each in pointers if each.op == Op.FunctionParameter}
        self._stored = {e.id: list(e.operands[1:]) for e in pointers if e.id in variables}
        if any(each.op == Op.CopyObject for each in pointers):  # A variable may have two names.
            self._stored.clear()
        elif followed := variables | parameters:
            for function in code.module.functions.values():
                for block in function.blocks:
                    self._follow_block(block, followed, parameters)

    def _follow_block(self, block: Block, followed: Set[int], parameters: Set[int]) -> None:
        held: dict[int, int] = {}
        for each in [
            each
            for each in block.instructions
            if not followed.isdisjoint(each.operands) or each.op == Op.Store
        ]:
            op, _, id, operands = each
            if op == Op.Load:
                if operands[0] in followed and not operands[1:]:
                    self._same[id] = held.setdefault(operands[0], id)
            elif op == Op.Store:
                if operands[0] not in self._stored:  # It may be what a parameter points to.
                    held = {key: held[key] for key in held.keys() - parameters}
                else:
                    self._stored[operands[0]].append(operands[1])
                if operands[0] in followed:
                    held[operands[0]] = operands[1]
            elif not followed.isdisjoint(each.ids()) and not self._code.module.is_debug_info(each):
                held.clear()
                for id in each.ids():
                    self._stored.pop(id, None)

    def sum(self, id: int, depth: int = 0) -> Sum:
        if (found := self._sums.get(id)) is None:
            found = self._expand(id, depth + 1) if depth < MAX_DEPTH else None
            if found is None or len(found.terms) > MAX_TERMS:
                found = Sum({self._representative(id, depth): 1})
            self._sums[id] = found
        return found

    def _expand(self, id: int, depth: int) -> Sum | None:
        type = self._code.type_of(id)
        if type.op != Op.TypeInt:
            return None
        if (fixed := self._code.constants.fixed(id)) is not None:
            return Sum({}, signed(fixed, type.width))
        if type.width != 32 or id not in self._definitions:
            return None
        op, _, _, operands = self._definitions[id]
        if self._same.get(id, id) != id:
            return self.sum(self._same[id], depth)
        if op in (Op.Bitcast, Op.CopyObject) and self._code.type_of(operands[0]).op == Op.TypeInt:
            return self.sum(operands[0], depth)
        if op not in (Op.IAdd, Op.ISub, Op.IMul, Op.ShiftLeftLogical):
            return None
        a, b = self.sum(operands[0], depth), self.sum(operands[1], depth)
        if op in (Op.IAdd, Op.ISub):
            return a.plus(b, 1 if op == Op.IAdd else -1)
        if op == Op.ShiftLeftLogical:
            return None if b.terms else ZERO.plus(a, 1 << b.constant % 32)
        if a.terms and b.terms:
            return None
        return ZERO.plus(b, a.constant) if b.terms else ZERO.plus(a, b.constant)

    def _representative(self, id: int, depth: int) -> int:
        """The same id for all values that are computed in the same way from the same values."""
        if id not in self._representatives:
            each, found = self._definitions.get(id), id
            if each and depth < MAX_DEPTH:
                if self._same.get(id, id) != id:
                    found = self._representative(self._same[id], depth + 1)
                elif each.op in _PURE or (each.op == Op.Load and self._is_constant(each.operands)):
                    names = {id: self._representative(id, depth + 1) for id in each.ids()}
                    found = self._by_operands.setdefault(
                        (each.op, each.type, *each.renamed(names).operands), id
                    )
            self._representatives[id] = found
        return self._representatives[id]

    def _is_constant(self, operands: tuple[int, ...]) -> bool:
        return not operands[1:] and self._code.type_of(operands[0]).storage in _CONSTANT_MEMORY

    def factor(self, value: Sum, depth: int = 0) -> int:
        """1, 2 or 4: what the terms add up to a multiple of."""
        return math.gcd(
            4, *(n * self._factor(id, depth + 1) for id, n in value.terms.items() if n % 4)
        )

    def _whole_factor(self, value: Sum, depth: int) -> int:
        return math.gcd(self.factor(value, depth), value.constant)

    def _factor(self, id: int, depth: int) -> int:
        each = self._definitions.get(id)
        if (
            id not in self._factors
            and each
            and depth < MAX_DEPTH
            and self._code.type_of(id).width == 32
        ):
            self._factors[id] = 1  # What a cycle finds.
            if each.op in (Op.BitwiseAnd, Op.IMul, Op.BitwiseOr):
                a, b = (self._whole_factor(self.sum(operand), depth) for operand in each.operands)
                self._factors[id] = {Op.BitwiseAnd: max(a, b), Op.IMul: min(a * b, 4)}.get(
                    each.op, min(a, b)
                )
            elif sources := self._sources(id):
                others = (self._without(id, self.sum(source)) for source in sources)
                self._factors[id] = min(self._whole_factor(other, depth) for other in others)
        return self._factors.get(id, 1)

    def _sources(self, id: int) -> list[int]:
        """All that a phi or a load may give, if that is known."""
        op, _, _, operands = self._definitions[id]
        if op == Op.Phi:
            return list(operands[::2])
        return self._stored.get(operands[0], []) if op == Op.Load else []

    def _without(self, id: int, value: Sum) -> Sum:
        """The sum without the earlier values of the same phi or variable."""
        op, _, _, operands = self._definitions[id]

        def is_same(other: int) -> bool:
            each = self._definitions.get(other)
            return other == id or (
                op == Op.Load and each is not None and (each.op, each.operands) == (op, operands)
            )

        return Sum(
            {other: n for other, n in value.terms.items() if not is_same(other)}, value.constant
        )

    def step(self, value: Sum, defined_in_loop: Set[int]) -> int:
        """A guess at what each round of a loop adds to the sum, from the loop's counters."""
        total = 0
        for id, coefficient in value.terms.items():
            for source in self._sources(id) if id in defined_in_loop else ():
                change = self._without(id, self.sum(source))
                if source in defined_in_loop and not change.terms and self.sum(source).terms:
                    total += coefficient * change.constant
        return total
