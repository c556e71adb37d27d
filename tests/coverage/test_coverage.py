"""Many shaders against many targets."""

import json
import os
import pty
import subprocess
import sys

import pytest
from harness import cli
from reports import gpuinfo
from spirv import ARITHMETIC, BUFFER, INCREMENT, PUSH, glsl, saved

import pyvk8bit as vk8
from pyvk8bit._coverage.fleet import Fleet, members
from pyvk8bit._vulkan.info import judge
from pyvk8bit._vulkan.requirements import requirements_of

LIMITS = {"maxComputeWorkGroupInvocations": 256, "maxComputeWorkGroupSize": [256] * 3}
CARDS = {
    "Good": (50, gpuinfo(name="Good", core=[1] * 4, limits=LIMITS)),
    "Bare": (25, gpuinfo(name="Bare", core=[0] * 4, limits=LIMITS)),
    "Old": (15, gpuinfo(0, name="Old", limits=LIMITS)),
    "Vague": (10, gpuinfo(name="Vague", core=[1] * 4)),
}
SHADERS = [BUFFER, PUSH, "layout(local_size_x = 200) in; void main() {}"]


@pytest.fixture
def here(tmp_path):
    (tmp_path / "fleet").mkdir()
    for name, (count, content) in CARDS.items():
        for number in range(count):
            (tmp_path / "fleet" / f"{name}{number}.json").write_text(content)
    for number, source in enumerate(SHADERS):
        saved(glsl(source), tmp_path / "shaders" / f"{number}.spv")
    return tmp_path


def check(here, *more, status=1):
    return cli("check", "shaders", "--report", "fleet", *more, cwd=here, status=status).stdout


def test_one_screen(here):
    lines = check(here).splitlines()
    assert lines[:6] == [
        "Of 100 targets, these run all 3 shaders:",
        "  as compiled   50.0% (50 met, 10 unknown, 40 lacking)",
        "  once lowered  75.0% (75 met, 10 unknown, 15 lacking)",
        "What lowering leaves:",
        "  VK_VERSION_1_1 stops 15 (15.0%), in shaders/0.spv and 2 more",
        "    such as Old",
    ]
    assert "unknown for 10" in lines[7] and "vulkaninfo" in lines[9]
    assert lines[-1].endswith("not market share.")
    assert len(lines) <= 24


@pytest.mark.parametrize(
    ("percent", "status"), [("50", 0), ("50.5", 2), ("60%", 2), ("61", 1), ("101", 2), ("nan", 2)]
)
def test_the_gate_keeps_unknown_apart(here, percent, status):
    assert bool(check(here, "--min-coverage", percent, status=status)) == (
        percent not in ("101", "nan")
    )


def test_json_has_it_all(here):
    document = json.loads(check(here, "--json"))
    assert document["coverage"]["once_lowered"] == {"met": 75, "unknown": 10, "lacking": 15}
    assert document["coverage"]["blockers"][0]["shaders"] == [f"shaders/{n}.spv" for n in range(3)]
    bare = document["shaders"][1]["results"][0]
    assert (bare["met"], bare["met_once_lowered"], document["gpus"][0]["name"]) == (
        False,
        True,
        "Bare",
    )
    assert bare["lower"].endswith("--report fleet/Bare0.json")


def test_a_shader_that_lowers_only_for_some(here):
    computing = ARITHMETIC + INCREMENT.replace(
        "uint8_t(uint(source[i]) + 1)", "source[i] + source[i]"
    )
    saved(glsl(computing), here / "measures.spv")
    (here / "storage.json").write_text(gpuinfo(core=[1, 0, 0, 0]))
    done = cli(
        "check",
        "measures.spv",
        "--json",
        "--report",
        "storage.json",
        "fleet/Bare0.json",
        cwd=here,
        status=1,
    )
    assert [
        each["met_once_lowered"] for each in json.loads(done.stdout)["shaders"][0]["results"]
    ] == [True, False]


def test_the_fleet_judges_as_each_gpu_does(here):
    infos = vk8.load_report(here / "fleet") + vk8.gpus()
    for required in (requirements_of(glsl(source)) for source in SHADERS):
        found = {
            at: verdict
            for verdict, gpus in Fleet(infos).judge(required).items()
            for at in members(gpus)
        }
        assert [found[at] for at in range(len(infos))] == [judge(info, required) for info in infos]


def test_progress_shows_only_on_a_terminal(here):
    arguments = ["check", "shaders", "--report", "fleet"]
    assert cli(*arguments, cwd=here, status=1).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "pyvk8bit", *arguments],
        cwd=here,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
    )
    assert b"Reading reports: 100 of 100" in os.read(ours, 1 << 16)
    for descriptor in (ours, theirs):
        os.close(descriptor)


def test_lower_takes_many_shaders_and_goes_on_past_a_refusal(here):
    for number in range(40):
        saved(glsl(PUSH), here / "shaders" / "deep" / f"{number}.spv")
    saved(glsl(INCREMENT), here / "measures.spv")
    done = cli(
        "lower", "measures.spv", "shaders", "-o", "out", "--json", "--features", cwd=here, status=1
    )
    rows = json.loads(done.stdout)["shaders"]
    assert ("OpArrayLength" in rows[0]["refused"], len(rows)) == (True, 44)
    assert rows[1]["round_up"]["bindings"] == [{"set": 0, "binding": 0, "multiple": 4}]
    assert (here / "out" / "deep" / "39.spv").read_bytes() == glsl(PUSH).lower(()).code
    assert (
        "would both become"
        in cli(
            "lower", "shaders/0.spv", "shaders/deep", "-o", "out", "--features", cwd=here, status=2
        ).stderr
    )
