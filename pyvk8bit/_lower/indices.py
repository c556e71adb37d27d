"""What is known about the low bits of 32-bit indices.

Where an index is a multiple of four plus a constant, a byte's place in its word is fixed. That
saves a shift, and lets the driver see that neighbouring loads read one word.
"""

import math
from typing import NamedTuple

from .._spirv.constants import Constants
from .._tables.spirv import Op
from .editor import Editor

_FOLLOWED = (Op.IAdd, Op.IMul, Op.ShiftLeftLogical, Op.BitwiseAnd)


class Sum(NamedTuple):
    """The value of `base` plus `constant`, modulo 2 ** 32."""

    base: int
    constant: int = 0
    factor: int = 1
    """1, 2 or 4: what `base` is known to be a multiple of."""


def sums(editor: Editor, constants: Constants) -> dict[int, Sum]:
    """By id. Anything that is not here may have any value."""
    found: dict[int, Sum] = {}

    def factor(id: int) -> int:
        if (fixed := constants.fixed(id)) is not None:
            return math.gcd(fixed, 4)
        return math.gcd(found[id].factor, found[id].constant) if id in found else 1

    for op, type, id, first, second in (each for each in editor.code if each[0] in _FOLLOWED):
        result = editor.module.types[type]
        if result.op != Op.TypeInt or result.operands[0] != 32:
            continue
        if op == Op.IAdd and constants.fixed(first) is not None:
            first, second = second, first
        fixed = constants.fixed(second)
        if op == Op.IAdd and fixed is not None:
            start = found.get(first, Sum(first, 0, factor(first)))
            found[id] = start._replace(constant=start.constant + fixed)
        elif op == Op.IAdd:
            found[id] = Sum(id, 0, min(factor(first), factor(second)))
        elif op == Op.BitwiseAnd:
            found[id] = Sum(id, 0, max(factor(first), factor(second)))
        else:
            by = factor(second) if op == Op.IMul else 1 << min(fixed or 0, 2)
            found[id] = Sum(id, 0, min(factor(first) * by, 4))
    return found
