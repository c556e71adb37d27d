"""Every test runs under the validation layer, and fails if the layer says anything."""

import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("harness", "spirv")

import harness  # noqa: E402

import pyvk8bit as vk8  # noqa: E402
from pyvk8bit._runtime import gpu  # noqa: E402

LAYER = harness.Validation()
# This process has both drivers. Those that it starts have only lavapipe, unless told otherwise.
os.environ.update(
    LAYER.env | harness.driver(harness.lavapipe_manifest(), harness.swiftshader_manifest())
)
vk8.gpus()
gpu._found.sort(key=lambda each: "llvmpipe" not in each.name)  # Loaders differ in their order.
os.environ.update(harness.driver(harness.lavapipe_manifest()))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lavapipe():
    assert LAYER.log.exists(), "the validation layer is not installed: run scripts/setup"
    return harness.gpu_named("llvmpipe")


@pytest.fixture(scope="session")
def swiftshader():
    return harness.gpu_named("SwiftShader")


@pytest.fixture(autouse=True)
def validation(lavapipe):
    yield LAYER
    assert LAYER.take() == ""


@pytest.fixture(scope="session")
def installed():
    """A new environment outside the checkout, with a wheel that was built from the sdist."""
    folder = harness.scratch()
    harness.run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, harness.ROOT)
    (wheel,) = folder.glob("*.whl")
    python = folder / "venv" / "bin" / "python"
    harness.run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    harness.run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel)
    return SimpleNamespace(wheel=wheel, python=python, command=python.with_name("pyvk8bit"))
