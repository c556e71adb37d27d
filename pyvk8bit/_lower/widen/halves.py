"""Converts between 32-bit floats and the bits of halves, whatever a GPU does with subnormals."""

import struct
from collections.abc import Callable
from functools import cached_property, partial

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._spirv.types import Type
from ..._tables.spirv import Decoration, Glsl, Op
from ..word import Word, constant

_SIGN, _INFINITY, _QUIET_NAN = 0x8000, 0x7C00, 0x7E00
_FLOAT_INFINITY, _POINT_FIVE = 0x7F800000, 0x3F000000
_ONE, _TOO_LARGE = 0x3F800000, 0x477FF000  # The second is 65,520, which rounds to infinity.
_DROPPED_BITS = 23 - 10  # Of the fraction.
_REBIAS = (127 - 15) << 23
_LEAST_NORMAL = _REBIAS + (1 << 23)  # 2 ** -14, as the bits of a 32-bit float.


class Halves:
    def __init__(self, code: Builder, *, keeps_nans: bool = False) -> None:
        """With `keeps_nans`, a NaN that becomes a float and then a half again has the same bits."""
        self._code, self._keeps_nans = code, keeps_nans
        self._functions: dict[str, int] = {}

    @cached_property
    def single(self) -> Type:
        return self._code.type(Op.TypeFloat, 32)

    def to_floats(self, bits: int) -> int:
        return self._on_each_lane("half_to_float", self._to_float, bits)

    def from_floats(self, value: int, *, towards_zero: bool) -> int:
        """Rounds to nearest even otherwise. The result has zeros above its bits."""
        width = self._code.type_of(value).scalar.width
        if width == 64:
            value = self._on_each_lane("double_to_odd_float", self._round_to_odd, value)
        elif width != 32:
            value = self._code.emit(
                Op.FConvert, self._code.vector(self.single, self._code.type_of(value).count), value
            )
        name = "float_to_half_towards_zero" if towards_zero else "float_to_half"
        return self._on_each_lane(name, partial(self._from_float, towards_zero), value)

    def rounded(self, value: int) -> int:
        """The nearest half, ties to even, for each float of a scalar, a vector or a matrix."""
        code, type = self._code, self._code.type_of(value)
        if type.op == Op.TypeMatrix:
            columns = (
                code.emit(Op.CompositeExtract, type.parts[0], value, at) for at in range(type.count)
            )
            return code.emit(Op.CompositeConstruct, type, *map(self.rounded, columns))
        name = f"round_{type.count}_to_half"
        if name not in self._functions:
            self._functions[name] = flow.add_function(code, name, [type], self._round)
        return flow.call(code, self._functions[name], value)

    def _round(self, id: int) -> int:
        """Scales a half's last digit to 1, which is exact, and rounds to an integer there."""
        code, floats = self._code, self._code.type_of(id)
        words = code.vector(code.uint, floats.count)
        bits = Word(code, code.cast(id, words), words)
        size = bits & 0x7FFFFFFF
        power = size.clamp(_LEAST_NORMAL, _TOO_LARGE) & _FLOAT_INFINITY
        step = power - (10 << 23)
        per_step = constant(code, 2 * _ONE, words) - step

        def times(value: int, factor: Word) -> int:
            product = code.emit(Op.FMul, floats, value, code.cast(factor.id, floats))
            code.decorate(product, Decoration.NoContraction)
            return product

        steps = times(code.cast(size.id, floats), per_step)
        whole = code.emit(Op.ExtInst, floats, code.glsl, Glsl.RoundEven, steps)
        nearest = Word(code, code.cast(times(whole, step), words), words)
        # What is too large becomes an infinity, and a NaN keeps its bits.
        beyond = size.clamp(_FLOAT_INFINITY, 0x7FFFFFFF)
        return code.cast(
            (beyond.unless(size.is_below(_TOO_LARGE), nearest) | (bits & 0x80000000)).id, floats
        )

    def _on_each_lane(self, name: str, body: Callable[[int], int], value: int) -> int:
        code = self._code
        if name not in self._functions:
            self._functions[name] = flow.add_function(
                code, name, [code.type_of(value).scalar], body
            )
        return code.gather(
            [flow.call(code, self._functions[name], lane) for lane in code.lanes(value)]
        )

    def _scaled(self, value: int, factor: float) -> int:
        (bits,) = struct.unpack("<I", struct.pack("<f", factor))
        return self._code.emit(Op.FMul, self.single, value, self._code.number(bits, self.single))

    def _to_float(self, id: int) -> int:
        code, half = self._code, Word(self._code, id)
        pair = code.emit(
            Op.ExtInst, code.vector(self.single, 2), code.glsl, Glsl.UnpackHalf2x16, id
        )
        unpacked = code.cast(code.emit(Op.CompositeExtract, self.single, pair, 0), code.uint)
        # Unpacking may flush a subnormal half, which counts steps of 2 ** -24, as the last bits of
        # the float 0.5 do. Any other half, read in that way, comes out no larger than it is.
        above_half = code.cast(((half & 0x7FFF) | _POINT_FIVE).id, self.single)
        steps = code.emit(Op.FSub, self.single, above_half, code.number(_POINT_FIVE, self.single))
        subnormal = Word(code, code.cast(steps, code.uint)) | ((half & _SIGN) << 16)
        larger = code.emit(Op.ExtInst, code.uint, code.glsl, Glsl.UMax, unpacked, subnormal.id)
        if self._keeps_nans:
            fraction = (half & 0x3FF) << _DROPPED_BITS
            special = ((half & _SIGN) << 16) | _FLOAT_INFINITY | fraction
            larger = Word(code, larger).unless((half & _INFINITY).equals(_INFINITY), special).id
        return code.cast(larger, self.single)

    def _from_float(self, towards_zero: bool, id: int) -> int:
        code = self._code
        bits = Word(code, code.cast(id, code.uint))
        size = bits & 0x7FFFFFFF
        steps = self._scaled(code.cast(size.clamp(0, _LEAST_NORMAL).id, self.single), 2**24)
        rebiased = size - _REBIAS
        if towards_zero:
            finite = (rebiased >> _DROPPED_BITS).clamp(0, _INFINITY - 1)
            normal = finite.unless(size.equals(_FLOAT_INFINITY), _INFINITY)
        else:
            # Just under half a step, and one more for an odd result, so that a tie goes to even.
            nudge = ((size >> _DROPPED_BITS) & 1) + 0xFFF
            normal = ((rebiased + nudge) >> _DROPPED_BITS).clamp(0, _INFINITY)
            steps = code.emit(Op.ExtInst, self.single, code.glsl, Glsl.RoundEven, steps)
        subnormal = Word(code, code.emit(Op.ConvertFToU, code.uint, steps))
        number = normal.unless(size.is_below(_LEAST_NORMAL), subnormal)
        payload = (size >> _DROPPED_BITS) & 0x3FF
        not_a_number = (payload | _INFINITY).unless(payload.equals(0), _QUIET_NAN)
        unsigned = not_a_number.unless(size.is_below(_FLOAT_INFINITY + 1), number)
        return (unsigned | ((bits >> 16) & _SIGN)).id

    def _round_to_odd(self, id: int) -> int:
        """A float that rounds to the same half as the double, which rounding twice would not."""
        code = self._code
        low, high = (
            Word(code, word) for word in code.lanes(code.cast(id, code.vector(code.uint, 2)))
        )
        exponent = (high >> 20) & 0x7FF
        rebiased = (exponent.clamp(897, 1150) - 896).unless(exponent.equals(0x7FF), 0xFF)
        fraction = ((high & 0xFFFFF) << 3) | (low >> 29) | (low << 3).clamp(0, 1)
        return code.cast(((high & 0x80000000) | (rebiased << 23) | fraction).id, self.single)
