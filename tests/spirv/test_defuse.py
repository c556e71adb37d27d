"""The one pointer analysis, through which `run` knows what to copy back."""

import pytest
from spirv import buffers, ran

POINTERS = (
    "%pa = OpAccessChain %p8 %a %0u %0u %pb = OpAccessChain %p8 %b %0u %0u %no = OpIEqual %bool "
    "%i %1u"
)
WAYS = {
    "a phi whose input comes later": """OpBranch %head %head = OpLabel
        %p = OpPhi %p8 %pa %entry %later %body %n = OpPhi %u32 %0u %entry %next %body
        %more = OpULessThan %bool %n %2u OpLoopMerge %end %body None
        OpBranchConditional %more %body %end
        %body = OpLabel OpStore %p %seven %later = OpAccessChain %p8 %b %0u %0u
        %next = OpIAdd %u32 %n %1u OpBranch %head %end = OpLabel""",
    "a selection": "%p = OpSelect %p8 %no %pa %pb OpStore %p %seven",
    "a call and its result": "%p = OpFunctionCall %p8 %same %pb OpStore %p %seven",
    "a variable": "OpStore %slot %pb %p = OpLoad %p8 %slot OpStore %p %seven",
}


@pytest.mark.parametrize("way", WAYS)
def test_a_write_is_seen_through(way):
    shader = buffers(
        f"{POINTERS} {WAYS[way]}",
        "%seven = OpConstant %u8 7 %pp = OpTypePointer Function %p8 %unary = OpTypeFunction "
        "%p8 %p8",
        variables="%slot = OpVariable %pp Function",
        functions=(
            "%same = OpFunction %p8 None %unary %q = OpFunctionParameter %p8 %l = OpLabel "
            "OpReturnValue %q OpFunctionEnd"
        ),
        capabilities="VariablePointers",
    )
    assert ran(shader, {0: bytes(1), 1: bytes(1)})[1] == b"\7"
