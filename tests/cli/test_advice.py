"""`check` gives the best remedy, in commands that can be pasted."""

import json
import os
import sys

import pytest
from harness import KHR, Fake, cli, gpu, run
from reports import gpuinfo, text
from spirv import ARITHMETIC, BUFFER, INCREMENT, PUSH, extensions, glsl, saved

NIBBLE = ARITHMETIC + "layout(binding = 0) buffer B { uint8_t a; }; void main() { a >>= 4; }"


def check(folder, shader, report, *more, status=1):
    saved(shader, folder / "s.spv")
    (folder / "r").write_text(report)
    return cli("check", "s.spv", "--report", "r", *more, cwd=folder, status=status).stdout


@pytest.mark.parametrize("source", [NIBBLE, "void main() {}"])
def test_lowering_is_offered_for_a_version_that_is_too_new(source, tmp_path):
    printed = check(tmp_path, glsl(source, env="1.3"), gpuinfo(1))
    assert "Lowering fixes this: pyvk8bit lower s.spv -o s.lowered.spv --report r" in printed
    cli("lower", "s.spv", "-o", "out.spv", "--report", "r", cwd=tmp_path)
    cli("check", "out.spv", "--report", "r", cwd=tmp_path)


def test_it_says_why_a_version_stays(tmp_path):
    assert "no further than SPIR-V 1.3" in check(tmp_path, glsl(NIBBLE, env="1.2"), gpuinfo(0))
    ray = glsl(extensions("EXT_ray_tracing") + "void main() {}", stage="rgen", env="1.2")
    printed = check(tmp_path, ray, gpuinfo(1))
    assert "Lowering cannot remove VK_VERSION_1_2: SPV_KHR_ray_tracing needs SPIR-V 1.4" in printed
    assert "Lowering fixes" not in printed


@pytest.mark.parametrize(("statement", "is_slow"), [("h *= h;", True), ("f = float(h);", False)])
def test_recompiling_is_advised_for_half_arithmetic(statement, is_slow, tmp_path):
    source = (
        f"layout(binding = 0) buffer B {{ float16_t h; float f; }}; void main() {{ {statement} }}"
    )
    printed = check(tmp_path, glsl(ARITHMETIC + source, env="1.2"), gpuinfo(1))
    assert ("compile a version that computes in 32-bit floats" in printed) == is_slow
    assert "Lowering fixes this" in printed


def test_it_says_why_lowering_cannot_help(tmp_path):
    printed = check(tmp_path, glsl(INCREMENT, flags=("-g",)), gpuinfo(1))
    assert "Lowering cannot remove storageBuffer8BitAccess: OpArrayLength on In.source" in printed
    assert "whole words at in:8." in printed


def test_the_driver_is_named(tmp_path):
    report = text(flags="0 0 0 0") + "VkPhysicalDeviceVulkan12Properties:\n\tdriverName = Dozen\n"
    assert "0  Card (Dozen) in r: lacks" in check(tmp_path, glsl(BUFFER), report)


def test_constants(tmp_path):
    shader = glsl(
        "layout(local_size_x_id = 3) in; layout(constant_id = 4) const bool on = true; void "
        "main() { if (on) barrier(); }"
    )
    report = gpuinfo(
        limits={"maxComputeWorkGroupInvocations": 256, "maxComputeWorkGroupSize": [999] * 3}
    )
    check(tmp_path, shader, report, "--constant", "3=256", "--constant", "on=false", status=0)
    assert "(needs 512, has 256)" in check(tmp_path, shader, report, "--constant", "3=0x200")
    for mistake in ("5=1", "3=1.5", "3"):
        assert check(tmp_path, shader, report, "--constant", mistake, status=2) == ""


@pytest.mark.parametrize("name", ["$(touch ran) `x` 'q\".spv", "-o.spv", "tab\t\x1b!\udcff.spv"])
def test_a_suggested_command_survives_pasting(name, tmp_path):
    saved(glsl(PUSH), tmp_path / name)
    (tmp_path / "a b.txt").write_text(text("Vega 0") + text("Radeon").replace("GPU0", "GPU1"))
    printed = cli(
        "check", "--report", "a b.txt", "--gpu", "vega", "--", name, cwd=tmp_path, status=1
    ).stdout
    path = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    run("bash", "-c", printed.partition("Lowering fixes this: ")[2], cwd=tmp_path, env=path)
    assert {each.name for each in tmp_path.iterdir()} == {
        name,
        name[:-4] + ".lowered.spv",
        "a b.txt",
    }


def test_a_number_that_is_both_an_index_and_a_name(tmp_path):
    (tmp_path / "r").write_text(
        "".join(gpuinfo(name="Adreno 650" if n == 3 else "Other") for n in range(651))
    )
    assert (
        "both an index and part of a name"
        in cli("--report", "r", "--gpu", "650", cwd=tmp_path, status=2).stderr
    )
    for wanted, index in (("#650", 650), ("Adreno 650", 3), ("6", 6)):
        (row,) = json.loads(cli("--json", "--report", "r", "--gpu", wanted, cwd=tmp_path).stdout)[
            "gpus"
        ]
        assert row["index"] == index


def test_linked_folders_are_followed_once(tmp_path):
    saved(glsl(PUSH), tmp_path / "elsewhere" / "blur.spv")
    saved(glsl(BUFFER), tmp_path / "top" / "copy.spv")
    (tmp_path / "top" / "more").symlink_to("../elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to("../top")
    done = cli(
        "check",
        "top",
        "--json",
        cwd=tmp_path,
        env=Fake(gpu(features=1, extensions=KHR)).env,
        status=1,
    )
    assert [each["path"] for each in json.loads(done.stdout)["shaders"]] == [
        "top/copy.spv",
        "top/more/blur.spv",
    ]


def test_the_suggested_command_also_drops_hints_and_layouts(tmp_path):
    names = extensions("EXT_scalar_block_layout", "EXT_debug_printf")
    source = f"""{ARITHMETIC}{names}layout(binding = 0, scalar) buffer B {{ u8vec3 rgb[]; }};
        void main() {{ rgb[0] = rgb[1]; debugPrintfEXT("done"); }}"""
    printed = check(tmp_path, glsl(source, env="1.3"), gpuinfo(1))
    cli(*printed.partition("Lowering fixes this: pyvk8bit ")[2].split(), cwd=tmp_path)
    cli("check", "s.lowered.spv", "--report", "r", cwd=tmp_path)
