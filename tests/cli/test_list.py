import json
import os
import subprocess
import sys

import pytest
from harness import NAMES, Fake, cli, gpu, without_loader

import pyvk8bit as vk8


@pytest.fixture
def two():
    return Fake(gpu("Soft", kind=4, features=0b0101), gpu("Radeon 7800 XT", features=0b1011)).env


def test_table(two):
    assert cli(env=two).stdout.splitlines()[:3] == [
        "#  GPU             kind      Vulkan  storage  uniform  push  int8  driver",
        "0  Radeon 7800 XT  discrete  1.3.7   yes      yes      no    yes   fake",
        "1  Soft            software  1.3.7   yes      no       yes   no    fake",
    ]


def test_json_on_lavapipe(lavapipe):
    (row,) = json.loads(cli("list", "--json").stdout)["gpus"]
    assert (row["name"], row["uuid"], row["supported"]) == (lavapipe.name, lavapipe.uuid, NAMES)


@pytest.mark.parametrize(("wanted", "index"), [("1", 1), ("radeon", 0), ("7800", 0)])
def test_gpu_option(two, wanted, index):
    rows = json.loads(cli("--json", "--gpu", wanted, env=two).stdout)["gpus"]
    assert [row["index"] for row in rows] == [index]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--require", "storagePushConstant8"], 0, ""),
        (["--require", "STORAGE_PUSH_CONSTANT_8"], 2, "Did you mean storagePushConstant8?"),
        (["--require", "storagePushConstant8", "--gpu", "0"], 1, "lacks storagePushConstant8"),
        (
            ["--require", "storagePushConstant8", "--require", "shaderInt8"],
            1,
            "Soft (fake): lacks shaderInt8",
        ),
        (["--require", "storageBufer8bitAcess"], 2, "Did you mean storageBuffer8BitAccess?"),
        (["--gpu", "Radeom"], 2, "Did you mean Radeon?"),
        (["--gpu", "7"], 2, "1  Soft"),
        (["lsit"], 2, "Did you mean list?"),
    ],
)
def test_exit_status(two, arguments, status, message):
    assert message in cli(*arguments, env=two, status=status).stderr


def test_hostile_names_stay_text():
    name = "\x1b[2J\u202e\u663e\u5361\udcff"
    env = Fake(gpu(name)).env
    assert "\\x1b[2J\\u202e\u663e\u5361\ufffd" in cli(env=env | {"PYTHONUTF8": "1"}).stdout
    assert "\\u663e" in cli(env=env | {"PYTHONIOENCODING": "ascii"}).stdout
    assert json.loads(cli("--json", env=env).stdout)["gpus"][0]["name"] == name[:-1] + "\ufffd"


def test_without_vulkan():
    assert "libvulkan1" in cli(env=without_loader(), status=2).stderr
    assert cli("--version", env=without_loader()).stdout == f"pyvk8bit {vk8.__version__}\n"


def test_a_closed_pipe_is_quiet(two):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pyvk8bit"]
    done = subprocess.run(command, env=os.environ | two, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")
