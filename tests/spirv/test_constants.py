"""Specialization arithmetic is folded as a driver folds it."""

import numpy as np
import pytest
from spirv import glsl, ran

from pyvk8bit._shader import reflection_of
from pyvk8bit._spirv.constants import Constants

EXPRESSIONS = [
    "a / b",
    "a % 7 * 0 + -a",
    "a >> 2",
    "~a ^ b",
    "a < b ? 3 : 4",
    "a >= b && b != 0 ? a : b",
]
EXPRESSIONS += [
    "int(uint(a) >> 2)",
    "ivec2(a, b).yx.x * 3",
    "(ivec2(a, b) + ivec2(1, 2)).y",
    "a << 28",
]


@pytest.mark.parametrize("values", [(-17, 5), (17, -5), (-16, -4)])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_against_the_driver(expression, values):
    shader = glsl(f"""layout(constant_id = 0) const int a = 1;
        layout(constant_id = 1) const int b = 1;
        const int c = {expression}; layout(binding = 0) buffer B {{ int result; }};
        void main() {{ result = c; }}""")
    module = reflection_of(shader).module
    (id,) = (id for id in module.constants if module.name_of(id) == "c")
    (expected,) = np.frombuffer(
        ran(shader, {0: bytes(4)}, constants=dict(enumerate(values)))[0], np.uint32
    )
    assert (
        Constants(module, {at: value % 2**32 for at, value in enumerate(values)}).value(id)
        == expected
    )


def test_a_length_from_signed_division():
    shader = glsl("""layout(constant_id = 0) const int N = 16;
        layout(binding = 1) buffer A { uint a[N / 2]; };
        layout(binding = 0) buffer B { uint b[8]; };
        void main() { for (int i = 0; i < 8; i++) b[i] = a[i]; }""")
    data = np.arange(1, 9, dtype=np.uint32).tobytes()
    assert ran(shader, {0: bytes(32), 1: data})[0] == data
    with pytest.raises(ValueError, match="at least 32"):
        ran(shader, {0: bytes(32), 1: data[:28]})
