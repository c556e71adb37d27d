"""Original against lowered, over generated assembly."""

import os
import random

from hypothesis import given, settings
from hypothesis import strategies as st
from programs import SLOTS, programs
from spirv import assert_runs_alike, lowered, ran, validate

DATA = {binding: random.Random(binding).randbytes(16 * SLOTS) for binding in (0, 1)}
TARGETS = [
    ["storageBuffer8BitAccess"],
    ["shaderInt8"],
    ["shaderInt16"],
    ["storageBuffer8BitAccess", "shaderInt8"],
]


@settings(max_examples=2 * int(os.environ.get("LOWER_EXAMPLES", 20)))
@given(programs(), st.sampled_from(TARGETS), st.integers(0, 255))
def test_the_bytes_are_the_same(validation, original, available, special):
    validate(original)
    options = {"groups": 2, "constants": {0: special}}
    expected = assert_runs_alike(original, DATA, **options)
    assert ran(lowered(original, available), DATA, **options) == expected
    assert validation.take() == ""
