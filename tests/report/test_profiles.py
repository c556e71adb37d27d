"""A profile has what it promises, with what its version guarantees, and lacks the rest."""

import pytest
from reports import load, profiles, promise
from spirv import extensions, glsl

import pyvk8bit as vk8
from pyvk8bit._vulkan.info import facts_of, has, judge
from pyvk8bit._vulkan.requirements import requirements_of

BLOCKS = {
    "bytes": promise("storageBuffer8BitAccess", "shaderInt8", maxPushConstantsSize=256),
    "push": promise("storageBuffer8BitAccess", "storagePushConstant8", maxPushConstantsSize=192),
}


def test_each_profile_is_a_target():
    floor, modern = load(profiles(BLOCKS, VP_floor=("1.3.0", ["bytes"]), VP_modern=("1.4.0", [])))
    assert (floor.name, floor.api_version, floor.supported.value, floor.unknown.value) == (
        "VP_floor",
        (1, 3, 0),
        9,
        0,
    )
    assert (modern.supported.value, has(modern, "shaderInt16"), has(floor, "shaderInt16")) == (
        9,
        True,
        False,
    )
    assert (has(floor, "maintenance4"), has(floor, "VK_KHR_shader_clock")) == (True, False)


def test_beyond_the_guaranteed_limits_it_lacks():
    (floor,) = load(profiles({}, VP_floor=("1.1.0", [])))
    head = extensions("KHR_shader_subgroup_basic")
    for size, met in ((128, True), (129, False)):
        shader = glsl(
            f"{head}layout(local_size_x = {size}) in; void main() {{ subgroupBarrier(); }}"
        )
        assert judge(floor, requirements_of(shader)).met is met


def test_blocks_add_up_and_alternatives_share():
    both, either = load(
        profiles(BLOCKS, both=("1.2.0", ["bytes", "push"]), either=("1.2.0", [["bytes", "push"]]))
    )
    assert (both.supported.value, facts_of(both).limit("maxPushConstantsSize")) == (13, 256)
    assert (either.supported.value, facts_of(either).limit("maxPushConstantsSize")) == (1, 192)


def test_parents_in_the_file_and_in_its_folder(tmp_path):
    (tmp_path / "base.json").write_text(profiles(BLOCKS, base=("1.1.0", ["bytes"])), "utf-16")
    (tmp_path / "junk.json").write_text("{")
    (tmp_path / "ours.json").write_text(
        profiles(BLOCKS, child=("1.2.0", [], "middle"), middle=("1.2.0", ["push"], "base"))
    )
    assert [info.supported.value for info in vk8.load_report(tmp_path / "ours.json")] == [13, 13]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            profiles({}, child=("1.2.0", [], "VP_gone")),
            "builds on VP_gone, which is not in this file or its folder",
        ),
        (profiles({}, a=("1.2.0", [], "b"), b=("1.2.0", [], "a")), "descends from itself"),
        (profiles({}, a=("1.2.0", ["typo"])), "names the capabilities typo"),
        (profiles({}, a=("soon", [])), "no valid api-version"),
        (profiles(BLOCKS), "neither a profile nor a `device`"),
    ],
    ids=range(5),
)
def test_refusals(content, cause):
    with pytest.raises(vk8.FormatError, match=cause):
        load(content)
