"""Original, plain and optimized code agree on generated kernels, for random sets of features."""

import os
import random

import kernels
import pytest
from spirv import glsl, lowered, optimized, ran_in_place

from pyvk8bit._lower.target import Target
from pyvk8bit._reflect.narrow import NARROW

DATA = random.Random(0).randbytes(kernels.SIZE)
FIRST = int(os.environ.get("LOWER_SEED", "0"))
SEEDS = range(FIRST, FIRST + 2 * int(os.environ.get("LOWER_EXAMPLES", "20")))


def result(shader, on):
    return ran_in_place(shader, DATA, {2: bytes(kernels.SIZE)}, groups=kernels.GROUPS, on=on)


@pytest.mark.parametrize("seed", SEEDS)
def test_all_forms_agree(seed):
    kernel, choose = kernels.kernel(seed), random.Random(seed)
    env = choose.choice(["1.1", "1.2"])
    original = glsl(kernel.source, env=env)
    if choose.random() < 0.4:  # spirv-opt takes readonly memory to be unchanging.
        original = optimized(glsl(kernel.source.replace("readonly", ""), env=env))
    expected = result(glsl(kernel.model), "llvmpipe")

    nothing = Target(frozenset(), has_subgroups=True)
    some = Target.of([name for name in NARROW if choose.random() < 0.4])
    some = some._replace(has_subgroups=choose.random() < 0.5)
    forms = [(nothing, "SwiftShader"), (nothing, "llvmpipe")]
    if "storageBuffer8BitAccess" not in some.features:
        forms.append((some, "llvmpipe"))
    else:  # The views stay, and so the driver may reorder them. The model has only one.
        assert result(lowered(glsl(kernel.model), some), "llvmpipe") == expected
    for target, on in forms:
        for optimize in (False, True):
            shader = lowered(original, target, optimize=optimize)
            assert result(shader, on) == expected, (target, on, optimize)
