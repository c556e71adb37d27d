"""The values of integer constants, after specialization."""

import operator
from collections.abc import Callable, Mapping

from .._tables.spirv import Decoration, Op
from .module import Module

# The operations that compilers use for array lengths and workgroup sizes. Values are unsigned.
_FOLDS: dict[int, Callable[..., int]] = {
    Op.IAdd: operator.add,
    Op.ISub: operator.sub,
    Op.IMul: operator.mul,
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
    Op.ShiftRightLogical: operator.rshift,
    Op.ShiftLeftLogical: lambda value, count: value << min(count, 64),
    Op.BitwiseAnd: operator.and_,
    Op.BitwiseOr: operator.or_,
    Op.UConvert: int,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.ULessThan: operator.lt,
    Op.UGreaterThan: operator.gt,
    Op.Select: lambda condition, yes, no: yes if condition else no,
}


class Constants:
    def __init__(self, module: Module, overrides: Mapping[int, int]) -> None:
        """`overrides` has the bits of specialization constants, by SpecId."""
        self.values: dict[int, int] = {}
        """Those that could be worked out."""
        self.composites: dict[int, list[int]] = {}
        self.fixed: set[int] = set()
        """Those that no specialization can change."""
        words = module.words
        for id, at in module.constants.items():
            op, type = words[at] & 0xFFFF, module.types[words[at + 1]]
            operands = words[at + 3 : at + (words[at] >> 16)].tolist()
            value = overrides.get(module.decorated(id).get(Decoration.SpecId, -1))
            if value is None:
                value = self._evaluate(id, op, operands)
            if value is not None and type.op in (Op.TypeInt, Op.TypeBool):
                self.values[id] = value % (1 << min(type.operands[0] if type.operands else 1, 64))
                if op in (Op.Constant, Op.ConstantNull):
                    self.fixed.add(id)

    def _evaluate(self, id: int, op: int, operands: list[int]) -> int | None:
        match op, operands:
            case Op.Constant | Op.SpecConstant, [low, *high]:
                return low | high[0] << 32 if high else low
            case Op.ConstantTrue | Op.SpecConstantTrue, _:
                return 1
            case Op.ConstantFalse | Op.SpecConstantFalse | Op.ConstantNull, _:
                return 0
            case Op.ConstantComposite | Op.SpecConstantComposite, _:
                self.composites[id] = operands
            case Op.SpecConstantOp, [Op.CompositeExtract, composite, index]:
                parts = self.composites.get(composite, [])
                return self.values.get(parts[index]) if index < len(parts) else None
            case Op.SpecConstantOp, [fold, *ids]:
                try:
                    return _FOLDS[fold](*(self.values[each] for each in ids))
                except (KeyError, TypeError, ZeroDivisionError):
                    return None
        return None
