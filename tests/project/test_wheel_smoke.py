"""The wheels' smoke test passes a good package on either driver, and fails each broken one."""

import shutil
import sys
from pathlib import Path

import pytest
from harness import TESTS, driver, run, swiftshader_manifest, without_loader

import pyvk8bit as vk8


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(Path(vk8.__file__).parent, tmp_path / "pyvk8bit")


def smoke(package, env, status):
    env = {"PYTHONPATH": str(package.parent), **env}
    return run(sys.executable, "-S", TESTS / "wheel_smoke.py", env=env, status=status)


def test_a_driver_without_the_features_is_enough(package):
    assert "SwiftShader" in smoke(package, driver(swiftshader_manifest()), 0).stdout


def test_a_text_file_for_an_extension_fails(package):
    for extension in package.glob("_core*.so"):
        extension.write_text("not a library")
    assert "ImportError" in smoke(package, {}, 1).stderr


def test_a_bundled_loader_fails(package):
    (bundled := package.with_suffix(".libs")).mkdir()
    (bundled / "libvulkan-0123abcd.so.1").touch()
    assert "in check_files" in smoke(package, {}, 1).stderr


def test_a_machine_without_vulkan_fails(package):
    assert "libvulkan.so.1" in smoke(package, without_loader(), 1).stderr
    assert "VulkanUnavailable" in smoke(package, driver("/nonexistent.json"), 1).stderr
