import json
import os

import pytest
from harness import NAMES, Fake, cli, gpu, without_loader
from reports import gpuinfo, text
from spirv import INCREMENT, PUSH, glsl, saved

import pyvk8bit as vk8

LOWER = ["lower", "in.spv", "-o", "out.spv"]


@pytest.fixture
def here(tmp_path):
    saved(glsl(PUSH), tmp_path / "in.spv")
    (tmp_path / "out.spv").write_bytes(b"earlier")
    (tmp_path / "radeon.txt").write_text(text("Radeon"))
    (tmp_path / "vague.json").write_text(gpuinfo(name="Vague"))
    return tmp_path


@pytest.mark.parametrize(
    "target",
    [["--features"], ["--features", *NAMES[:2]], ["--report", "radeon.txt", "vague.json"]],
)
def test_targets_that_need_no_vulkan(here, target):
    printed = cli(*LOWER, *target, cwd=here, env=without_loader()).stdout
    assert printed.splitlines() == [
        "out.spv: dropped storagePushConstant8; requires no 8-bit feature; also VK_VERSION_1_1",
        "  round up the push constants to a multiple of 4 bytes",
    ]
    assert vk8.Shader.load(here / "out.spv") == glsl(PUSH).lower(vk8.Feature(0))


@pytest.mark.parametrize(("name", "dropped"), [("full", []), ("bare", [NAMES[2]])])
def test_a_gpu_as_the_target(here, name, dropped):
    env = Fake(gpu("Full"), gpu("Bare", features=0)).env
    document = json.loads(cli(*LOWER, "--gpu", name, "--json", cwd=here, env=env).stdout)
    assert document["dropped"] == dropped
    assert ((here / "out.spv").read_bytes() == glsl(PUSH).code) == (not dropped)


def test_other_needs_of_the_target_are_told(here):
    done = cli(*LOWER, "--gpu", "0", cwd=here, env=Fake(gpu(minor=0)).env, status=1)
    assert "lacks VK_VERSION_1_1, which lowering does not fix" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (LOWER, 2, "Name the target"),
        ([*LOWER, "--features", "shaderInt"], 2, "Did you mean shaderInt8?"),
        ([*LOWER, "--report", "radeon.txt", "gone.txt"], 2, "gone.txt: No such file"),
        (["lower", "measures.spv", "-o", "out.spv", "--features"], 1, "OpArrayLength on In.source"),
        (["lower", "in.spv", "-o", "no/out.spv", "--features"], 2, "no/out.spv: No such file"),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(here, arguments, status, cause):
    saved(glsl(INCREMENT), here / "measures.spv")
    before = sorted(here.iterdir())
    assert cause in cli(*arguments, cwd=here, status=status).stderr
    assert (here / "out.spv").read_bytes() == b"earlier"
    assert sorted(here.iterdir()) == before


def test_a_write_that_fails_half_way(here):
    def small_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = cli(*LOWER, "--features", cwd=here, status=2, preexec_fn=small_disk)
    assert "out.spv: File too large" in done.stderr
    assert (here / "out.spv").read_bytes() == b"earlier"


def test_links_and_modes_survive(here):
    (here / "link.spv").symlink_to("in.spv")
    (here / "in.spv").chmod(0o640)
    cli("lower", "link.spv", "-o", "link.spv", "--features", cwd=here)
    assert (here / "link.spv").is_symlink()
    assert os.stat(here / "in.spv").st_mode & 0o777 == 0o640
    assert not vk8.Shader.load(here / "in.spv").requires


def test_no_optimize_leaves_the_optional_passes_out(tmp_path):
    shader = glsl("""layout(binding = 0) buffer B { uint8_t b[]; };
        void main() { b[0] = uint8_t(1); b[1] = uint8_t(2); }""")
    path = saved(shader, tmp_path / "in.spv")
    cli("lower", path, "-o", tmp_path / "out.spv", "--no-optimize", "--features")
    unoptimized = vk8.Shader.load(tmp_path / "out.spv")
    assert unoptimized == shader.lower((), optimize=False) != shader.lower(())
