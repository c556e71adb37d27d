"""No command loses a GPU from its input, harms a file, or leaves a process behind."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from harness import cli, python
from reports import gpuinfo, text
from spirv import BUFFER, PUSH, glsl, saved

import pyvk8bit as vk8


def names(path):
    return [gpu.name for gpu in vk8.load_report(path)]


@pytest.mark.parametrize(
    "name", ["bug-7.md", "licence-host.txt", ".hidden", ".old/a.txt", "a.csv", "#7#"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_whatever_holds_a_gpu_is_read(name, encoding, tmp_path):
    (tmp_path / ".old").mkdir()
    (tmp_path / "README.md").write_text("Look for a `deviceName = ...` line.")
    (tmp_path / name).write_text(text("Second"), encoding)
    (tmp_path / "first.txt").write_text(text("First"))
    assert sorted(names(tmp_path)) == ["First", "Second"]


def test_litter_and_pipes_cause_no_error(tmp_path):
    (tmp_path / "r.txt").write_text(text("Only", flags="1 1 1 1"))
    saved(glsl(BUFFER), tmp_path / "a.spv")
    for name in ("Thumbs.db", "desktop.ini", "._a.spv", ".~lock.r.txt#", "~$r.docx"):
        (tmp_path / name).write_bytes(b"\0\5deviceName = ")
    (tmp_path / ".#a.spv").symlink_to("someone@somewhere")
    os.mkfifo(tmp_path / "pipe.spv")
    os.mkfifo(tmp_path / "pipe.txt")
    found = json.loads(
        cli("check", ".", "--report", ".", "--json", cwd=tmp_path, timeout=20).stdout
    )
    assert (len(found["gpus"]), len(found["shaders"]), found["errors"]) == (1, 1, [])


@pytest.mark.parametrize("encodings", [("utf-8", "utf-16"), ("utf-16", "utf-8")])
def test_a_mix_of_encodings_is_refused(encodings, tmp_path):
    (tmp_path / "r").write_bytes(b"".join(text().encode(each) for each in encodings))
    with pytest.raises(vk8.FormatError, match="mixes encodings"):
        vk8.load_report(tmp_path / "r")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("length", [9, 33, 50])
def test_cut_json_after_a_text_report_is_refused(indent, length, tmp_path):
    document = json.dumps({"core11": {"features": {"multiview": True, "other": 1}}}, indent=indent)
    (tmp_path / "r").write_text(f"{text()}\n{document[:length]}")
    with pytest.raises(vk8.FormatError, match="cut short"):
        vk8.load_report(tmp_path / "r")


def test_a_report_that_is_named_twice_counts_once(tmp_path):
    (tmp_path / "r").write_text(gpuinfo())
    (tmp_path / "link").symlink_to("r")
    printed = cli("--json", "--report", "r", "./r", ".", "link", cwd=tmp_path).stdout
    assert len(json.loads(printed)["gpus"]) == len(names(tmp_path)) == 1


@pytest.mark.parametrize(("percent", "status"), [("64.4", 0), ("64.41", 1)])
def test_coverage_is_compared_exactly(percent, status, tmp_path):
    (tmp_path / "r").write_text(gpuinfo(3) * 644 + gpuinfo(0) * 356)
    saved(glsl("void main() {}"), tmp_path / "a.spv")
    cli("check", "a.spv", "--report", "r", "--min-coverage", percent, cwd=tmp_path, status=status)


@pytest.mark.parametrize(
    "command",
    [
        ["bundle", "-o", "a.spv", "b.spv"],
        ["bundle", "-o", "c.bin", "b.spv"],
        ["lower", ".", "-o", ".", "--features"],
        ["lower", "a.spv", "-o", ".", "--features"],
        ["lower", "a.spv", "b.spv", "-o", "./", "--features"],
        ["lower", "a.spv", "-o", "", "--features"],
    ],
)
def test_an_original_is_not_overwritten(command, tmp_path):
    paths = [saved(glsl(PUSH), tmp_path / name) for name in ("a.spv", "b.spv", "c.bin")]
    cli(*command, cwd=tmp_path, status=2)
    assert {path.read_bytes() for path in paths} == {glsl(PUSH).code}


def test_one_file_that_is_named_as_both_is_replaced(tmp_path):
    path = saved(glsl(PUSH), tmp_path / "a.spv")
    cli("lower", path, "-o", path, "--features")
    assert not vk8.Shader.load(path).requires


def test_an_output_folder_inside_the_input_works_twice(tmp_path):
    saved(glsl(PUSH), tmp_path / "a.spv")
    for _ in range(2):
        cli("lower", ".", "-o", "out", "--features", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "out").rglob("*.spv")] == ["a.spv"]


def test_originals_in_an_output_folder_inside_the_input_are_safe(tmp_path):
    saved(glsl(BUFFER), tmp_path / "a.spv")
    other = saved(glsl(PUSH), tmp_path / "sub" / "a.spv")
    cli("lower", ".", "-o", "sub", "--features", cwd=tmp_path, status=2)
    assert other.read_bytes() == glsl(PUSH).code


def test_a_line_of_noise_may_end_a_report(tmp_path):
    (tmp_path / "r").write_text(text("Only") + '\n{"level": info, "done": yes}\n')
    assert names(tmp_path / "r") == ["Only"]


SLOW = """
import os, time
from pyvk8bit import _cli, _parallel
_parallel._cores = lambda: 2
def job(item):
    print("started", flush=True)
    time.sleep(60)
if __name__ == "__main__":
    _cli._run = lambda: list(_parallel.each(job, range(8), 1))
    _cli.main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(number, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    with subprocess.Popen(
        [sys.executable, tmp_path / "slow.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        assert parent.stdout.readline().startswith(b"started")
        parent.send_signal(number)
        start = time.monotonic()
        parent.stdout.read()  # It ends only once no worker holds the pipe.
    assert time.monotonic() - start < 30


@pytest.mark.parametrize("broken", ["os.fork", "threading.Thread.start"])
def test_a_pool_that_cannot_start_leaves_the_work_to_one_process(broken):
    code = f"""
        import multiprocessing, os, threading
        from pyvk8bit import _parallel
        multiprocessing.set_start_method("fork")
        _parallel._cores = lambda: 2
        def refuse(*_):
            raise {"BlockingIOError" if broken == "os.fork" else "RuntimeError"}
        {broken} = refuse
        import logging; logging.disable()
        print(list(_parallel.each(abs, [-1, -2], 1)))
    """
    assert python(code, timeout=30) == "[1, 2]"
