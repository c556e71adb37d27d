"""The examples in the manual work, and its links lead somewhere."""

import re
import shlex
import shutil
import sys

import pytest
from harness import ROOT, cli, run
from reports import text
from spirv import ran, tool

import pyvk8bit as vk8

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [pytest.param(b, id=p.name) for p in PAGES for b in pattern.findall(p.read_text())]


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "report.txt").write_text(text())
    return tmp_path


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples(code, checkout):
    printed = run(sys.executable, "-c", code, cwd=checkout).stdout
    assert all(shown in printed for shown in re.findall(r"print\(.*\)  # (\[.*)", code))


@pytest.mark.parametrize("block", blocks("console"))
def test_commands(block, checkout):
    for command in re.findall(r"^\$ pyvk8bit(.*)", block, re.MULTILINE):
        assert cli(*shlex.split(command, comments=True), cwd=checkout).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / path).read_text(), re.MULTILINE)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        ]


def test_the_example_shader_agrees_with_its_glsl():
    source = ROOT / "examples" / "dequantize.comp"
    compiler = ["glslangValidator", "--target-env", "vulkan1.1", "-S", "comp", "-o", "out"]
    fresh = vk8.Shader(tool(*compiler, data=source.read_bytes()))
    shipped = vk8.Shader.load(source.with_suffix(".spv"))
    buffers = {0: bytes(range(256)), 1: bytes(1024)}
    assert fresh.uses == shipped.uses
    assert ran(fresh, buffers, groups=4, push=b"abcd") == ran(
        shipped, buffers, groups=4, push=b"abcd"
    )
