"""CMake, the ways that people use it."""

import os
import re

import pytest
from harness import ROOT, run
from reports import profiles
from spirv import BUFFER, PUSH, glsl, saved

import pyvk8bit as vk8

WAYS = {
    "FetchContent": (
        "include(FetchContent)\nFetchContent_Declare(vk8bit SOURCE_DIR "
        f"{ROOT})\nFetchContent_MakeAvailable(vk8bit)"
    ),
    "add_subdirectory": f"add_subdirectory({ROOT} vk8bit)",
    "prefix": "find_package(vk8bit 0.2 REQUIRED)",
}
# As Vulkan-Headers does when a project vendors it, and after us.
VENDORED = """
    get_directory_property(imported IMPORTED_TARGETS)
    list(REMOVE_ITEM imported vk8bit::vk8bit)
    if(imported)
      message(FATAL_ERROR "It defined ${imported}")
    endif()
    add_library(Vulkan-Headers INTERFACE)
    target_compile_definitions(Vulkan-Headers INTERFACE VENDORED=0)
    add_library(Vulkan::Headers ALIAS Vulkan-Headers)
"""


def configure(folder, way, body, *options, **more):
    prefix = folder / "pre fix"
    if way == "prefix":
        run("cmake", "-S", ROOT, "-B", folder / "ours")
        run("cmake", "--install", folder / "ours", "--prefix", prefix)
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(host "
        f"CXX)\n{WAYS[way]}\nadd_executable(host main.cpp)\n{body}"
    )
    return run(
        "cmake",
        "-S",
        folder,
        "-B",
        folder / "build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *options,
        **more,
    )


@pytest.mark.parametrize("way", WAYS)
def test_the_header_needs_no_python_and_uses_the_hosts_vulkan(way, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <vk8bit.hpp>\nint main() { return *vk8::name(VENDORED); }"
    )
    configure(tmp_path, way, f"target_link_libraries(host PRIVATE vk8bit::vk8bit)\n{VENDORED}")
    run("cmake", "--build", tmp_path / "build")
    assert not re.search("(?im)^_?python", (tmp_path / "build" / "CMakeCache.txt").read_text())


@pytest.mark.parametrize("way", ["add_subdirectory", "prefix"])
def test_bundling_follows_its_inputs_and_fails_the_build(way, tmp_path):
    def build(status=0):
        return run("cmake", "--build", tmp_path / "build", status=status)

    def touched(path):
        os.utime(path, (later := (tmp_path / "build" / "host").stat().st_mtime + 0.01, later))

    (tmp_path / "main.cpp").write_text(
        '#include "gpu.hpp"\nint main() { return gpu::a_b[0].features; }'
    )
    shader, spec = saved(glsl(PUSH), tmp_path / "a b.spv"), tmp_path / "spec.json"
    spec.write_text(profiles({}, floor=("1.1.0", [])))
    configure(
        tmp_path, way, 'vk8bit_bundle(host HEADER gpu.hpp SHADERS "a b.spv" REPORTS spec.json)'
    )
    assert "Bundling" in build().stdout
    run(tmp_path / "build" / "host", status=4)
    assert "Bundling" not in build().stdout
    touched(saved(glsl(BUFFER), shader))
    build()
    run(tmp_path / "build" / "host", status=1)
    spec.write_text(profiles({}, floor=("1.0.0", [])))
    touched(spec)
    for _ in range(2):
        assert "lacks VK_VERSION_1_1" in build(status=2).stderr


@pytest.mark.parametrize(
    ("version", "status"), [("0.2.0 EXACT", 0), ("0.1...0.3", 0), ("", 0), ("0.1", 1), ("0.3", 1)]
)
def test_versions(version, status, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(host NONE)\nfind_package(vk8bit "
        f"{version} REQUIRED)\nmessage(${{vk8bit_VERSION}})"
    )
    done = run(
        "cmake",
        "-S",
        tmp_path,
        "-B",
        tmp_path / "build",
        f"-Dvk8bit_DIR={vk8.get_cmake_dir()}",
        status=status,
    )
    assert re.search(rf"\b{re.escape(vk8.__version__)}\b", done.stderr)
