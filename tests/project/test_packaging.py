import ast
import runpy
import sysconfig
import zipfile
from pathlib import Path

import pybind11
import pytest
from harness import ROOT, TESTS, run

from pyvk8bit import _core


def test_the_wheel_is_small_and_needs_nothing(installed):
    assert installed.wheel.stat().st_size < 600_000
    with zipfile.ZipFile(installed.wheel) as wheel:
        names = wheel.namelist()
        metadata = wheel.read(next(n for n in names if n.endswith("METADATA"))).decode()
    assert all("extra ==" in line for line in metadata.splitlines() if "Requires-Dist" in line)
    assert {"pyvk8bit/py.typed", "pyvk8bit/_core.pyi"} <= set(names)


def test_the_wheel_works_outside_the_checkout(installed, lavapipe):
    assert lavapipe.name in run(installed.command).stdout
    assert lavapipe.name in run(installed.python, TESTS / "wheel_smoke.py").stdout
    code = "import pyvk8bit as v; print(v.__file__, v.create_device(v.Feature(5)).enabled.value)"
    where, enabled = run(installed.python, "-c", code).stdout.split()
    assert not Path(where).is_relative_to(ROOT)
    assert enabled == "5"


def test_the_stubs_match_the_extension():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse((ROOT / "pyvk8bit" / "_core.pyi").read_text())
    nodes = {getattr(node, "name", "_"): node for node in stub.body}
    assert public(nodes) == public(vars(_core))
    for name in public(nodes):
        if isinstance(nodes[name], ast.ClassDef):
            members = (getattr(node, "name", "_") for node in nodes[name].body)
            assert public(members) == public(vars(getattr(_core, name)))


@pytest.mark.parametrize("variable", ["VULKAN_SDK", "CONDA_PREFIX"])
def test_header_search(variable, tmp_path, monkeypatch):
    vulkan_prefix = runpy.run_path(str(ROOT / "setup.py"))["vulkan_prefix"]
    header = tmp_path / "include" / "vulkan" / "vulkan_core.h"
    monkeypatch.setattr(Path, "is_file", lambda path: path == header)
    with pytest.raises(SystemExit, match=r"^error: [^\n]*libvulkan-dev[^\n]*$"):
        vulkan_prefix()
    monkeypatch.setenv(variable, str(tmp_path))
    assert vulkan_prefix() == tmp_path


@pytest.mark.parametrize("compiler", ["clang++", "x86_64-w64-mingw32-g++-posix"])
def test_the_core_compiles_elsewhere(compiler, tmp_path):
    for folder in Path("/usr/include").glob("v[uk]*"):  # Vulkan's headers, without glibc's.
        (tmp_path / folder.name).symlink_to(folder)
    sources = sorted((ROOT / "csrc").glob("*.cpp"))
    python = [f"-isystem{sysconfig.get_path('include')}", f"-isystem{pybind11.get_include()}"]
    if "mingw" in compiler:  # There are no Python headers for Windows here.
        sources, python = [source for source in sources if source.name != "module.cpp"], []
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]
    includes = [f"-I{tmp_path}", f"-I{ROOT / 'pyvk8bit/include'}", *python]
    assert run(compiler, "-fsyntax-only", *flags, *includes, *sources).stderr == ""
