"""The values of integer constants, after specialization."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress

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
        self.module = module
        self.overrides = overrides
        self._composites: dict[int, list[int]] = {}
        self._derived: dict[int, int | None] | None = None

    def fixed(self, id: int) -> int | None:
        """The value of an integer that no specialization can change."""
        at = self.module.constants.get(id)
        if at and self.module.words[at] & 0xFFFF in (Op.Constant, Op.ConstantNull):
            return self._read(id, at)
        return None

    def value(self, id: int) -> int | None:
        """None if it cannot be worked out."""
        if (value := self.fixed(id)) is not None:
            return value
        if self._derived is None:
            self._derived = {}  # In the module's order, so that no evaluation recurses.
            for each, at in self.module.constants.items():
                if self.module.words[at] & 0xFFFF != Op.Constant:
                    self._derived[each] = self._read(each, at)
        return self._derived.get(id)

    def components(self, id: int) -> list[int | None]:
        self.value(id)
        return list(map(self.value, self._composites.get(id, ())))

    def _read(self, id: int, at: int) -> int | None:
        module, words = self.module, self.module.words
        value = self.overrides.get(module.decorated(id).get(Decoration.SpecId, -1))
        if value is None:
            operands = words[at + 3 : at + (words[at] >> 16)].tolist()
            value = self._evaluate(id, words[at] & 0xFFFF, operands)
        type = module.types.get(words[at + 1])
        if value is None or not type or type.op not in (Op.TypeInt, Op.TypeBool):
            return None
        return value % (1 << min(type.operands[0] if type.operands else 1, 64))

    def _evaluate(self, id: int, op: int, operands: list[int]) -> int | None:
        match op, operands:
            case Op.Constant | Op.SpecConstant, [low, *high]:
                return low | high[0] << 32 if high else low
            case Op.ConstantTrue | Op.SpecConstantTrue, _:
                return 1
            case Op.ConstantFalse | Op.SpecConstantFalse | Op.ConstantNull, _:
                return 0
            case Op.ConstantComposite | Op.SpecConstantComposite, _:
                self._composites[id] = operands
            case Op.SpecConstantOp, [Op.CompositeExtract, composite, index]:
                parts = self._composites.get(composite, [])
                return self.value(parts[index]) if index < len(parts) else None
            case Op.SpecConstantOp, [fold, *ids]:
                values = list(map(self.value, ids))
                with suppress(KeyError, TypeError, ZeroDivisionError):
                    return None if None in values else _FOLDS[fold](*values)
        return None
