"""`pyvk8bit bundle`, and vk8::choose."""

import json
import re
import shutil
import struct
import sys

import pytest
from harness import ROOT, SUPPORT, cli, run, without_loader
from reports import gpuinfo, profiles, promise
from spirv import ARITHMETIC, INCREMENT, PUSH, glsl, saved

import pyvk8bit as vk8

SOURCES = {
    "push": PUSH,
    "fill": (
        "layout(binding = 0) buffer B { uint8_t b[]; }; void main() { "
        "b[gl_GlobalInvocationID.x] = uint8_t(1); }"
    ),
    "wide": "layout(local_size_x = 200) in; void main() {}",
    "shorts": ARITHMETIC
    + "layout(binding = 0) buffer B { uint a; }; void main() { a = uint16_t(a) * 3us; }",
}
COMPILE = [
    "c++",
    "-std=c++17",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    "-Werror",
    "-I.",
]


@pytest.fixture
def here(tmp_path):
    for name, source in SOURCES.items():
        saved(glsl(source), tmp_path / "shaders" / f"{name}.spv")
    block = promise(maxComputeWorkGroupInvocations=256, maxComputeWorkGroupSize=[256] * 3)
    block["properties"]["VkPhysicalDeviceSubgroupProperties"] = {"supportedOperations": 0x1F}
    (tmp_path / "phone.json").write_text(profiles({"b": block}, VP_phone=("1.1.0", ["b"])))
    (tmp_path / "old.json").write_text(gpuinfo(0, name="Old"))
    return tmp_path


def bundle(here, *more, **options):
    return cli(
        "bundle", "shaders", "-o", "shaders.hpp", *more, cwd=here, env=without_loader(), **options
    )


def test_choose_goes_by_what_is_enabled(here):
    bundle(here, "--report", "phone.json")
    run(
        *COMPILE,
        f"-I{vk8.get_include()}",
        SUPPORT / "native" / "choose.cpp",
        "-o",
        "choose",
        cwd=here,
    )
    assert run(here / "choose").stdout.splitlines() == [
        "supported only: 1 2 -1 1",
        "properties: 1 1 0 1",
        "own struct: 0 0 0 0",
        "without its extension: 1 1 0 0",
        "with its extension: 0 0 0 0",
        "no Device scope: 0 -1 0 0",
        "too old: -1 -1 -1 -1",
        "5 8 4",
    ]


def test_the_variants_are_the_original_and_the_lowered_ones_with_no_duplicates(here):
    rows = json.loads(bundle(here, "--json").stdout)["shaders"]
    assert {row["name"]: len(row["variants"]) for row in rows} == {
        "fill": 2,
        "push": 2,
        "shorts": 2,
        "wide": 1,
    }
    arrays = re.findall(r"_code\[\] = \{(.*?)\}", (here / "shaders.hpp").read_text(), re.DOTALL)
    codes = [
        b"".join(struct.pack("I", int(word)) for word in re.findall(r"\d+", each))
        for each in arrays
    ]
    assert codes[:2] == [glsl(SOURCES["fill"]).code, glsl(SOURCES["fill"]).lower(()).code]


def test_it_is_deterministic_and_needs_no_extension(here):
    shutil.copytree(
        ROOT / "pyvk8bit", here / "bare" / "pyvk8bit", ignore=shutil.ignore_patterns("*.so")
    )
    bundle(here, "--report", "phone.json")
    files = [here / "shaders" / f"{name}.spv" for name in reversed(SOURCES)]
    command = [
        sys.executable,
        "-S",
        "-m",
        "pyvk8bit",
        "bundle",
        *files,
        "-o",
        "shaders.hpp",
        "--report",
        here / "phone.json",
    ]
    run(*command, cwd=here / "bare", env={"PYTHONHASHSEED": "7"})
    assert (here / "bare" / "shaders.hpp").read_bytes() == (here / "shaders.hpp").read_bytes()


def test_a_target_that_is_left_with_none_fails_and_writes_nothing(here):
    done = bundle(here, "--report", "phone.json", "old.json", status=1)
    assert (
        "No variant of shaders/fill.spv fits 1  Old in old.json: lacks VK_VERSION_1_1"
        in done.stderr
    )
    assert not (here / "shaders.hpp").exists()
    assert (
        "50.0%" in bundle(here, "--report", "phone.json", "old.json", "--min-coverage", "50").stdout
    )


def test_a_shader_that_cannot_be_lowered_is_named(here):
    saved(glsl(INCREMENT), here / "shaders" / "measures.spv")
    assert "no plain 32-bit variant" in bundle(here).stderr
    assert (
        "measures.spv fits 0  VP_phone" in bundle(here, "--report", "phone.json", status=1).stderr
    )


def test_any_file_name_gives_valid_names(tmp_path):
    names = {
        "3d blur.comp.spv": "shader_3d_blur_comp",
        "class.spv": "class_",
        '*"\n\\.spv': "shader",
    }
    names |= {
        "\u6f22.spv": "u6f22",
        "sub/__x.SPV": "sub_x",
        "NULL.spv": "NULL_",
        "linux.spv": "linux_",
        "vk8.spv": "vk8_",
    }
    for name in names:
        saved(glsl(PUSH), tmp_path / "in" / name)
    cli("bundle", "in", "-o", "main.hpp", cwd=tmp_path)
    uses = " + ".join(f"main_::{name}.size()" for name in names.values())
    (tmp_path / "t.cpp").write_text(
        f'#include "main.hpp"\nstatic_assert({uses} == {2 * len(names)});\nint main() {{}}'
    )
    run(*COMPILE, "-std=gnu++17", f"-I{vk8.get_include()}", "-fsyntax-only", "t.cpp", cwd=tmp_path)
    saved(glsl(PUSH), tmp_path / "in" / "sub-x.spv")
    assert (
        "would both be called sub_x"
        in cli("bundle", "in", "-o", "main.hpp", cwd=tmp_path, status=2).stderr
    )


def test_a_bundle_from_another_release_stops_the_compile(here):
    bundle(here)
    (here / "other.cpp").write_text(
        (here / "shaders.hpp")
        .read_text()
        .replace("FORMAT != ", "FORMAT != 9")
        .replace("#pragma once", "")
    )
    errors = run(
        *COMPILE, f"-I{vk8.get_include()}", "-fsyntax-only", "other.cpp", cwd=here, status=1
    ).stderr
    assert errors.count("error:") == 1
    assert "Run pyvk8bit bundle again" in errors
