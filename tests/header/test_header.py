"""vk8bit.hpp as a native host meets it."""

import os
import re
from pathlib import Path

import pytest
from harness import (
    FLOAT16_INT8,
    ROOT,
    SUPPORT,
    Validation,
    driver,
    run,
    scratch,
    swiftshader_manifest,
)

import pyvk8bit as vk8

# Set VULKAN_SDK to try other headers than the system's.
HEADERS = Path(os.environ.get("VULKAN_SDK", "/usr")) / "include"
FLAGS = ["-std=c++17", f"-I{vk8.get_include()}", f"-I{HEADERS}"]
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fno-exceptions -fno-rtti"


@pytest.mark.parametrize(
    ("compiler", "neighbour"),
    [
        ("g++", "-O2"),
        ("g++", "-fsanitize=address,undefined -fno-sanitize-recover=all"),
        ("clang++", "-O2"),
        ("g++", "-include volk.h"),
        ("g++", "-DVULKAN_HPP_NO_EXCEPTIONS -include vulkan/vulkan.hpp"),
    ],
)
def test_it_is_a_good_guest(compiler, neighbour, tmp_path):
    """No loader is linked, so a direct call to Vulkan would not link."""
    command = [compiler, *FLAGS[:2], f"-isystem{HEADERS}" if HEADERS.parent.name != "usr" else "-g"]
    command += [*STRICT.split(), *neighbour.split(), SUPPORT / "native" / "guest.cpp"]
    run(*command, "-DSECOND_UNIT", "-c", "-o", tmp_path / "second.o")
    run(*command, tmp_path / "second.o", "-o", tmp_path / "guest")
    assert run(tmp_path / "guest").stdout.splitlines() == [
        "-3 -3 1 The instance cannot be asked about shaderInt8. "
        "The query failed: see Support::result.",
        f"{FLOAT16_INT8} VK_KHR_storage_buffer_storage_class",
    ]


@pytest.mark.parametrize("bits", [32, 64])
def test_the_size_table_agrees_with_the_headers(bits, tmp_path):
    table = (Path(vk8.get_include()) / "vk8bit" / "chain_structs.inc").read_text()
    header = (HEADERS / "vulkan" / "vulkan_core.h").read_text()
    rows = re.findall(r"{\d+, (\d+), (\d+), .*// (\w+)", table)
    checks = [
        f"static_assert(sizeof({name}) == {size32 if bits == 32 else size64});"
        for size32, size64, name in rows
        if f"typedef struct {name} " in header
    ]
    assert len(checks) > 130
    checks.append(f"static_assert(sizeof(VkLayerDeviceCreateInfo) == {bits // 2});")
    source = tmp_path / "sizes.cpp"
    source.write_text("#include <vulkan/vk_layer.h>\n" + "\n".join(checks))
    run("g++", *FLAGS, f"-m{bits}", "-ffreestanding", "-fsyntax-only", source)


@pytest.fixture(scope="module")
def examples(installed):
    build = scratch()
    cmake_dir = run(installed.command, "--cmake-dir").stdout.strip()
    assert not Path(cmake_dir).is_relative_to(ROOT)
    options = [f"-Dvk8bit_DIR={cmake_dir}", f"-DPython_EXECUTABLE={installed.python}"]
    run("cmake", "-S", ROOT / "examples", "-B", build, *options)
    run("cmake", "--build", build, "--parallel")
    return build


def test_the_include_flag(installed):
    assert (Path(run(installed.command, "--include-dir").stdout.strip()) / "vk8bit.hpp").is_file()


def test_one_binary_draws_the_same_triangle_on_both_drivers(examples):
    """The program itself checks every pixel."""
    pixels = "shaders: inside 255 128 7, outside 0 0 0\n"
    assert run(examples / "triangle").stdout == f"8-bit {pixels}"
    assert (
        run(examples / "triangle", env=driver(swiftshader_manifest())).stdout == f"lowered {pixels}"
    )


def test_scripted(examples):
    printed = run(examples / "scripted", ROOT / "examples" / "scripted" / "decide.py").stdout
    assert "enabling Feature.STORAGE_BUFFER_8BIT_ACCESS | Feature.SHADER_INT8\n" in printed
    assert "built an 8-bit pipeline\n" in printed


def test_the_script_really_decides(examples, tmp_path):
    script = (ROOT / "examples" / "scripted" / "decide.py").read_text()
    (tmp_path / "less.py").write_text(script.replace("STORAGE_BUFFER_8BIT_ACCESS", "SHADER_INT8"))
    layer = Validation()
    command = f"{examples / 'scripted'} {tmp_path / 'less.py'} || true"  # Newer layers fail it.
    run("sh", "-c", command, env=layer.env)
    assert "storageBuffer8BitAccess" in layer.take()
