"""The tests that drive the C++ core, again, on a build with AddressSanitizer and UBSan."""

import shutil
import sys

from harness import ROOT, TESTS, run

FLAGS = "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
# ASan's quarantine makes memory grow, and its records of locks and threads do not survive a fork.
SELECTION = "not thousand and not fork and not vulkaninfo and not slow_modules"
FILES = ["test_query.py", "test_create.py", "test_lifetime.py", "test_embed.py"]
FILES += ["test_run.py", "test_run_refusals.py", "test_run_drivers.py"]


def test_the_core_is_clean(tmp_path):
    for name in ("csrc", "pyvk8bit"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.so"))
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    flags = dict.fromkeys(["CFLAGS", "CXXFLAGS", "LDFLAGS"], FLAGS)
    run(sys.executable, "setup.py", "build_ext", "--inplace", env=flags, cwd=tmp_path, timeout=900)

    runtimes = [
        run("c++", f"-print-file-name={n}").stdout.strip() for n in ("libasan.so", "libstdc++.so")
    ]
    env = {
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0",  # CPython and the drivers keep memory until exit.
        "PYTHONPATH": str(tmp_path),
    }
    code = "import pyvk8bit._core as core; print(core.__file__)"
    extension = run(sys.executable, "-c", code, env=env).stdout.strip()
    assert extension.startswith(str(tmp_path))
    assert "__asan_report" in run("nm", "-D", extension).stdout
    pytest = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "-k", SELECTION]
    assert (
        " passed"
        in run(*pytest, *(TESTS / "runtime" / f for f in FILES), env=env, timeout=1800).stdout
    )
