import json
import re
import shlex

import pytest
from harness import Fake, cli, gpu, without_loader
from reports import gpuinfo, text
from spirv import BUFFER, INCREMENT, PUSH, byte_buffer, glsl, saved

import pyvk8bit as vk8


@pytest.fixture
def here(tmp_path):
    saved(glsl(PUSH), tmp_path / "blur.spv")
    saved(glsl(BUFFER), tmp_path / "copy.spv")
    (tmp_path / "amd report.txt").write_text(text("Radeon"))
    (tmp_path / "vague.json").write_text(gpuinfo(name="Vague"))
    return tmp_path


def test_met_on_this_machine(here, lavapipe):
    assert cli("check", "blur.spv", cwd=here).stdout.splitlines() == [
        "blur.spv requires storagePushConstant8; also VK_VERSION_1_1",
        "  Params.radius  PushConstant  storagePushConstant8",
        f"  0  {lavapipe.name} ({lavapipe.driver}): met",
    ]


def test_reports_need_no_vulkan_and_the_printed_command_fixes(here):
    options = {"cwd": here, "env": without_loader()}
    report = ["--report", "amd report.txt"]
    printed = cli("check", "blur.spv", *report, status=1, **options).stdout
    assert "0  Radeon in amd report.txt: lacks storagePushConstant8" in printed
    _, *command = shlex.split(printed.partition("Lowering fixes this: ")[2])
    cli(*command, **options)
    assert ": met" in cli("check", "blur.lowered.spv", *report, **options).stdout


def test_unknown_is_neither_met_nor_failed(here):
    printed = cli("check", "copy.spv", "--report", "vague.json", cwd=here, status=2).stdout
    assert "unknown: storageBuffer8BitAccess" in printed
    assert "vulkaninfo > report.txt" in printed
    listing = cli("--report", "vague.json", "--require", "shaderInt8", cwd=here, status=2).stdout
    assert listing.splitlines()[1].split()[4:] == ["?", "?", "?", "?", "vague.json"]
    cli("--report", "vague.json", "--require", "shaderInt16", cwd=here)


def test_with_no_gpu_it_still_tells_the_requirements(here):
    done = cli("check", "blur.spv", cwd=here, env=without_loader(), status=2)
    assert "requires storagePushConstant8" in done.stdout
    assert "Vulkan is unavailable" in done.stderr


def test_a_folder_gets_a_summary(here):
    for number in range(7):
        saved(glsl(PUSH), here / "more" / f"{number}.spv")
    env = Fake(gpu("Good"), gpu("Radeon", features=0b1011)).env
    lines = cli("check", "copy.spv", "more", cwd=here, env=env, status=1).stdout.splitlines()
    assert lines[:4] == [
        "0  Good (fake): 8 of 8 shaders met",
        "1  Radeon (fake): 1 of 8 shaders met",
        "  lacks storagePushConstant8",
        "    more/0.spv, more/1.spv, more/2.spv, more/3.spv, more/4.spv and 2 more",
    ]
    assert lines[4].startswith("  Lowering fixes 7 of these, as in: pyvk8bit lower more/0.spv")
    cli("check", "more", "--gpu", "good", cwd=here, env=env)


def test_bad_files_do_not_hide_the_rest(here):
    (here / "source.comp").write_text(BUFFER)
    (here / "empty").mkdir()
    files = ["source.comp", "gone\x1b.spv", "empty", "blur.spv"]
    reports = ["--report", "source.comp", "amd report.txt"]
    done = cli("check", *files, "--json", *reports, cwd=here, status=2)
    document = json.loads(done.stdout)
    assert len(document["errors"]) == len(done.stderr.splitlines()) == 4
    assert "gone\\x1b.spv: No such file" in done.stderr
    (shader,) = document["shaders"]
    assert shader["uses"][0]["member"] == "radius"
    assert shader["results"][0]["lacks"] == ["storagePushConstant8"]
    assert shader["results"][0]["met"] is False


@pytest.mark.parametrize(
    ("make", "kinds"),
    [
        (lambda: glsl(BUFFER), []),
        (lambda: glsl(BUFFER, env="1.0"), ["retarget"]),
        (lambda: vk8.Shader(byte_buffer("UniformAndStorageBuffer8BitAccess")), ["unused"]),
        (lambda: vk8.Shader(byte_buffer("Int8")), ["unused", "undeclared"]),
    ],
)
def test_notes(make, kinds, tmp_path):
    (shader,) = json.loads(cli("check", saved(make(), tmp_path / "s"), "--json").stdout)["shaders"]
    assert [note["kind"] for note in shader["notes"]] == kinds


def test_hostile_names_in_a_shader_stay_text(tmp_path):
    (tmp_path / "s").write_bytes(glsl(PUSH).code.replace(b"radius", b"\x1b[2J\n\xff"))
    assert "Params.\\x1b[2J\\n" in cli("check", tmp_path / "s").stdout


def test_the_order_of_arguments(here):
    saved(glsl(PUSH), here / "check" / "blur.spv")
    assert json.loads(cli("check", "--json", "check", cwd=here).stdout)["shaders"]
    done = cli("check", "--report", "vague.json", "blur.spv", cwd=here, status=2)
    assert "SHADER. Name it before the options that take a list." in done.stderr


def test_lowering_is_not_offered_where_it_would_refuse(here):
    saved(glsl(INCREMENT), here / "measures.spv")
    env = Fake(gpu(features=0)).env
    printed = cli("check", "measures.spv", "copy.spv", cwd=here, env=env, status=1).stdout
    assert printed.count("lacks storageBuffer8BitAccess") == 2
    assert re.findall(r"Lowering fixes this: pyvk8bit lower (\S+)", printed) == ["copy.spv"]
