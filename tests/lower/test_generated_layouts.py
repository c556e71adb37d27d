"""Original against lowered, over generated layouts, on devices that have only what each needs."""

import os
import random
import struct

import pytest
from addresses import addressed
from blocks import ITEMS, sources
from harness import gpu_named
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from spirv import glsl, lowered, ran

import pyvk8bit as vk8
from pyvk8bit import Feature

EXAMPLES = int(os.environ.get("LOWER_EXAMPLES", 20))
# No float of any width is a NaN, whose bits a conversion may change.
DATA = bytes(b for b in random.Random(0).randbytes(16384) if b & 0x7C != 0x7C)[:8192]
FILLER = DATA[::-1]


TARGETS = [*map(Feature, [0, 8, 1, 9, 4, 11]), (), ["shaderInt16", "shaderFloat16"]]
TARGETS += [
    ["storageBuffer8BitAccess", "storageBuffer16BitAccess"],
    ["storageBuffer16BitAccess", "shaderInt8"],
]


def results(shader, kind, on="llvmpipe"):
    seen = bytearray(4096)
    if kind == "reference":
        with (
            vk8.create_device(shader, gpu=gpu_named(on)) as device,
            addressed(device, DATA + FILLER) as (address, memory),
        ):
            push = struct.pack("2Q", address, address + len(DATA))
            device.run(shader, {2: seen}, groups=1, push=push)
            return bytes(memory), seen
    if kind == "push":
        return ran(shader, {1: FILLER, 2: seen}, groups=ITEMS, push=DATA[:128], on=on)
    return ran(shader, {0: DATA, 1: FILLER, 2: seen}, on=on)


@pytest.mark.parametrize("rule", ["std140", "std430", "scalar"])
@pytest.mark.parametrize("kind", ["buffer", "uniform", "push", "reference"])
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_the_bytes_are_the_same(validation, swiftshader, kind, rule, data):
    env = data.draw(st.sampled_from(["1.2", "1.1", "1.0"][: 1 if kind == "reference" else 3]))
    original = glsl(data.draw(sources(kind, rule)), env=env)
    available = data.draw(st.sampled_from(TARGETS))
    try:
        expected = results(original, kind)
    except vk8.Unsupported as error:
        assume(error.missing != ("maxPushConstantsSize",))
        raise
    assert results(lowered(original, available), kind) == expected
    if kind != "reference" and not swiftshader.missing(words := lowered(original, swiftshader)):
        assert results(words, kind, "SwiftShader") == expected
    assert validation.take() == ""
