"""The command line harms nothing, whatever its streams are."""

import os
import sys

import pytest
from harness import run
from reports import text
from spirv import PUSH, glsl, saved

COMMAND = f"{sys.executable} -m pyvk8bit"
LOWER = f"{COMMAND} lower in.spv --report r.txt -o"


@pytest.fixture
def shell(tmp_path):
    saved(glsl(PUSH), tmp_path / "in.spv")
    (tmp_path / "r.txt").write_text(text())

    def run_line(line, status=0):
        done = run(
            "bash",
            "-c",
            f"set -o pipefail; {line}",
            cwd=tmp_path,
            status=status,
            env={"VK_INSTANCE_LAYERS": ""},
        )
        assert "Traceback" not in done.stderr and "Exception" not in done.stderr
        return done

    return run_line


@pytest.mark.parametrize(
    "line",
    [
        f"{LOWER} - > out.spv",
        f"{LOWER} /dev/stdout | cat > out.spv",
        f"{LOWER} >(cat > out.spv); wait $!",
        f"mkfifo pipe; cat pipe > out.spv & {LOWER} pipe; wait",
        f"{LOWER} new/folder/ && mv new/folder/in.spv out.spv",
        f"{COMMAND} lower in.spv -o out.spv --report - < r.txt",
    ],
)
def test_outputs_do_what_they_say(shell, line, tmp_path):
    shell(line)
    assert (tmp_path / "out.spv").read_bytes() == glsl(PUSH).lower(()).code


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1"])
def test_the_log_behind_standard_output_is_kept(shell, stream, tmp_path):
    shell(f"echo earlier > log; {LOWER} {stream} >> log")
    assert (tmp_path / "log").read_bytes() == b"earlier\n" + glsl(PUSH).lower(()).code


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{LOWER} r.txt", "is a report that this command reads"),
        (f"ln r.txt same; {LOWER} same", "is a report"),
        (f"{COMMAND} lower in.spv -o r.txt --report - < r.txt", "is a report"),
        (f"{COMMAND} bundle in.spv -o r.txt --report r.txt", "that this command reads"),
        (f"chmod 444 r.txt; {COMMAND} lower in.spv -o r.txt --features", "r.txt: It is read-only"),
        (f"{COMMAND} lower in.spv -o r.txt/ --features", "not a folder"),
        (f"{LOWER} - --json", "cannot share standard output"),
    ],
)
def test_nothing_of_the_users_is_overwritten(shell, line, cause, tmp_path):
    assert cause in shell(line, 2).stderr
    assert (tmp_path / "r.txt").read_text() == text()


@pytest.mark.parametrize("streams", [">&-", "> /dev/full", "> /dev/full 2> /dev/full", ">&- 2>&-"])
@pytest.mark.parametrize(
    "arguments", ["--version", "--report r.txt", "check in.spv --json --report r.txt"]
)
def test_closed_and_full_streams(shell, arguments, streams):
    assert shell(f"{COMMAND} {arguments} {streams}", 2).stdout == ""


@pytest.mark.parametrize("streams", ["2>&-", "2> /dev/full"])
def test_errors_never_land_in_json(shell, streams):
    printed = shell(f"{COMMAND} check gone.spv --json --report r.txt {streams}", 2).stdout
    assert printed.startswith("{") and "pyvk8bit:" not in printed


def test_running_out_of_memory(shell, tmp_path):
    (tmp_path / "big.spv").write_bytes(glsl(PUSH).code[:20] + os.urandom(60 << 20))
    assert (
        "Out of memory"
        in shell(f"ulimit -v 250000; {COMMAND} check big.spv --report r.txt", 2).stderr
    )
