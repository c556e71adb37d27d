"""What is known about 32-bit indices: which differ by a constant, and what they are multiples of.

That fixes a byte's place in its word, and shows which accesses share a word.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..._spirv.builder import Builder
from ..._spirv.constants import signed
from ..._spirv.ir import ACCESS_CHAINS, Block, Instruction, ops_of_class
from ..._tables.spirv import Op
from ..alias import Oracle

MAX_DEPTH = 24
MAX_TERMS = 12
_PURE = ops_of_class("Arithmetic", "Bit", "Conversion") | {*ACCESS_CHAINS, Op.CompositeExtract}
_LINEAR = (Op.IAdd, Op.ISub, Op.IMul, Op.ShiftLeftLogical)


class LinearExpr(NamedTuple):
    """Modulo 2 ** 32, a constant plus some values that are each multiplied by a coefficient."""

    terms: dict[int, int]
    constant: int = 0

    def plus(self, other: LinearExpr, times: int = 1) -> LinearExpr:
        terms = self.terms.copy()
        for id, coefficient in other.terms.items():
            terms[id] = signed(terms.get(id, 0) + times * coefficient, 32)
        return LinearExpr(terms, signed(self.constant + times * other.constant, 32))


ZERO = LinearExpr({})


class Indices:
    def __init__(self, code: Builder, oracle: Oracle, blocks: Iterable[Block]) -> None:
        """Variables are followed only within those blocks."""
        self._code, self._oracle = code, oracle
        self._definitions = code.module.defuse.definitions
        self._expressions: dict[int, LinearExpr] = {}
        self._representatives: dict[int, int] = {}
        self._by_operands: dict[tuple[int, ...], int] = {}
        self._factors: dict[int, int] = {}
        self._forwarded: dict[int, int] = {}
        """For the load of a variable, an earlier value of its block that it must give."""
        for block in blocks:
            self._follow_variables(block)

    def _follow_variables(self, block: Block) -> None:
        """Compilers that do not optimize keep every value in a variable."""
        oracle = self._oracle
        held: dict[int, dict[int, int]] = {}  # By region, and then by pointer.
        for inst, effects in oracle.effects_in(block):
            for region in effects.writes:
                held.pop(region, None)
            if inst.op in (Op.Load, Op.Store) and oracle.is_invocations_own(inst):
                (region,) = oracle.regions(inst.pointer)
                known, pointer = held.setdefault(region, {}), self._representative(inst.pointer, 0)
                if inst.op == Op.Store:
                    known[pointer] = inst.stored
                elif known.setdefault(pointer, inst.id) != inst.id:
                    self._forwarded[inst.id] = known[pointer]

    def expression(self, id: int, depth: int = 0) -> LinearExpr:
        if (found := self._expressions.get(id)) is None:
            found = self._expand(id, depth + 1) if depth < MAX_DEPTH else None
            if found is None or len(found.terms) > MAX_TERMS:
                found = LinearExpr({self._representative(id, depth): 1})
            self._expressions[id] = found
        return found

    def _expand(self, id: int, depth: int) -> LinearExpr | None:
        type = self._code.type_of(id)
        if type.op != Op.TypeInt:
            return None
        if (fixed := self._code.constants.fixed(id)) is not None:
            return LinearExpr({}, signed(fixed, type.width))
        if type.width != 32 or id not in self._definitions:
            return None  # Narrower arithmetic wraps sooner.
        if id in self._forwarded:
            return self.expression(self._forwarded[id], depth)
        op, _, _, operands = self._definitions[id]
        if op in (Op.Bitcast, Op.CopyObject) and self._code.type_of(operands[0]).op == Op.TypeInt:
            return self.expression(operands[0], depth)
        if op not in _LINEAR:
            return None
        left, right = (self.expression(operand, depth) for operand in operands)
        if op in (Op.IAdd, Op.ISub):
            return left.plus(right, 1 if op == Op.IAdd else -1)
        if op == Op.ShiftLeftLogical:
            return None if right.terms else ZERO.plus(left, 1 << right.constant % 32)
        if not right.terms:
            return ZERO.plus(left, right.constant)
        return None if left.terms else ZERO.plus(right, left.constant)

    def _representative(self, id: int, depth: int) -> int:
        """The same id for all values that are computed in the same way from the same values."""
        if id not in self._representatives:
            inst, found = self._definitions.get(id), id
            if inst and depth < MAX_DEPTH:
                if id in self._forwarded:
                    found = self._representative(self._forwarded[id], depth + 1)
                elif inst.op in _PURE or (inst.op == Op.Load and self._oracle.is_unchanging(inst)):
                    operands = inst.mapped(lambda operand: self._representative(operand, depth + 1))
                    found = self._by_operands.setdefault((inst.op, inst.type, *operands), id)
            self._representatives[id] = found
        return self._representatives[id]

    def factor(self, value: LinearExpr, depth: int = 0) -> int:
        """1, 2 or 4: what the terms add up to a multiple of."""
        multiples = (
            coefficient * self._factor(id, depth + 1)
            for id, coefficient in value.terms.items()
            if coefficient % 4
        )
        return math.gcd(4, *multiples)

    def _whole_factor(self, value: LinearExpr, depth: int) -> int:
        return math.gcd(self.factor(value, depth), value.constant)

    def _factor(self, id: int, depth: int) -> int:
        inst = self._definitions.get(id)
        if not inst or self._code.type_of(id).width != 32:
            return 1
        key = inst.pointer if inst.op == Op.Load else id  # All loads of a variable have one.
        if key not in self._factors and depth < MAX_DEPTH:
            self._factors[key] = 1  # What a cycle finds.
            self._factors[key] = self._work_out_factor(inst, depth)
        return self._factors.get(key, 1)

    def _work_out_factor(self, inst: Instruction, depth: int) -> int:
        if inst.op in (Op.BitwiseAnd, Op.IMul, Op.BitwiseOr):
            left, right = (self._whole_factor(self.expression(id), depth) for id in inst.operands)
            if inst.op == Op.BitwiseAnd:
                return max(left, right)
            return min(left * right, 4) if inst.op == Op.IMul else min(left, right)
        if inst.op == Op.Phi:
            sources = list(inst.operands[::2])
        elif inst.op == Op.Load:
            sources = self._oracle.values_stored_to(inst.pointer)
        else:
            return 1
        steps = (self._without_earlier(inst, self.expression(source)) for source in sources)
        return min((self._whole_factor(step, depth) for step in steps), default=1)

    def _without_earlier(self, inst: Instruction, value: LinearExpr) -> LinearExpr:
        """Leaves out the earlier values of the same phi or variable, as induction allows."""

        def is_earlier(id: int) -> bool:
            other = self._definitions.get(id)
            if other and other.op == inst.op == Op.Load:
                return other.pointer == inst.pointer
            return id == inst.id

        terms = {id: coefficient for id, coefficient in value.terms.items() if not is_earlier(id)}
        return LinearExpr(terms, value.constant)
