"""The search for the loader that macOS builds use, on copies of this system's loader."""

import shutil

import pytest
from harness import ROOT, SUPPORT, run, scratch

NAME = "libvulkan.1.dylib"
PLACES = ["VULKAN_SDK", "CONDA_PREFIX", "python", "system"]


@pytest.fixture(scope="module")
def search():
    program = scratch() / "open_loader"
    sources = SUPPORT / "native" / "open_loader.cpp", ROOT / "csrc" / "loader.cpp"
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", f'-DOPENED_LOADER="{NAME}"']
    run("c++", *flags, f"-I{ROOT / 'csrc'}", *sources, "-o", program, "-ldl")

    def search(folder, *loaded, **options):
        env = {name: str(folder / name) for name in PLACES[:2]}
        env["LD_LIBRARY_PATH"] = str(folder / "system" / "lib")
        return run(program, folder / "python", *loaded, env=env, **options).stdout.strip()

    return search


def install(folder, places):
    loader = run("c++", "-print-file-name=libvulkan.so.1").stdout.strip()
    for place in places:
        (folder / place / "lib").mkdir(parents=True)
    return [shutil.copy(loader, folder / place / "lib" / NAME) for place in places]


@pytest.mark.parametrize("first", range(len(PLACES)), ids=PLACES)
def test_the_first_place_with_a_loader_wins(first, search, tmp_path):
    copies = install(tmp_path, PLACES[first:])
    assert search(tmp_path) == str(copies[0])


def test_the_copy_that_the_host_has_loaded_wins(search, tmp_path):
    copies = install(tmp_path, PLACES)
    assert search(tmp_path, copies[2]) == str(copies[2])


def test_a_broken_copy_is_passed_over(search, tmp_path):
    copies = install(tmp_path, PLACES)
    copies[0].write_text("not a library")
    assert search(tmp_path) == str(copies[1])


def test_a_failure_names_the_places(search, tmp_path):
    printed = search(tmp_path, status=1)
    for prefix in (tmp_path / "VULKAN_SDK", tmp_path / "python", "/opt/homebrew", "/usr/local"):
        assert f"{prefix}/lib/{NAME}" in printed
