"""Take each guard of guards.toml out of a copy of the package, and see that a test then fails.

    python tools/remove_guards.py [PART OF A NAME...]

Run it where the tests of lowering pass. It exits with 1 if they still pass without some guard.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTEST = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", "-p", "no:cacheprovider"]
TESTS_FAILED = 1


def is_missed(guard: dict[str, str], copy: Path) -> bool:
    path = copy / "pyvk8bit" / guard["file"]
    source = path.read_text()
    if source.count(guard["old"]) != 1:
        sys.exit(f"{guard['file']} must have this once: {guard['old']}")
    path.write_text(source.replace(guard["old"], guard["new"]))
    done = subprocess.run(
        [*PYTEST, f"tests/lower/test_{guard['tests']}.py"],
        cwd=copy,
        env={**os.environ, "PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    path.write_text(source)
    has_crashed = done.returncode < 0
    if done.returncode not in (0, TESTS_FAILED) and not has_crashed:
        sys.exit(done.stdout + done.stderr)
    return done.returncode != 0


def main() -> int:
    guards = tomllib.loads((ROOT / "tools" / "guards.toml").read_text())
    chosen = [name for name in guards if any(part in name for part in sys.argv[1:] or [""])]
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("pyvk8bit", "tests", "examples"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        for name in chosen:
            if is_missed(guards[name], copy):
                print(f"tested    {name}", flush=True)
            else:
                print(f"UNTESTED  {name}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
