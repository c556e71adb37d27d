import json
import platform
from pathlib import Path

import pytest
from harness import ROOT, cli, python, run, wrapped
from spirv import validate

import pyvk8bit as vk8
from pyvk8bit import Feature
from pyvk8bit._runtime import verify

PROBES = Path(verify.FOLDER)
NOT_RUN = ["lowered_halves"] if platform.machine() == "aarch64" else []  # On Debian 12's lavapipe.


def test_lavapipe_passes(lavapipe):
    result = lavapipe.verify()
    assert result
    assert (result.passed, result.failed, result.unsupported) == (~Feature(0), *[Feature(0)] * 2)
    printed = cli("verify").stdout
    assert len(result.outcomes) == len(list(PROBES.glob("*.comp")))
    assert printed.count("passed") == len(result.outcomes) - len(NOT_RUN)


def test_a_driver_that_aborts_on_halves_is_not_given_them(lavapipe, monkeypatch):
    monkeypatch.setattr(verify, "_ABORTING_MACHINE", platform.machine())
    monkeypatch.setattr(verify, "_ABORTING_DRIVER", lavapipe.name)
    others = [o for o in lavapipe.verify().outcomes if o.status != "passed"]
    assert [(o.probe, o.status) for o in others] == [("lowered_halves", "unsupported")]


@pytest.mark.parametrize("lies", [{"minor": 0}, {"minor": 1}, {"discrete": 1}])
def test_other_drivers_pass(lies):
    assert python("print(vk8.gpus()[0].verify().passed.value)", wrapped(**lies)) == "15"


def test_a_corrupted_byte_fails():
    (gpu,) = json.loads(cli("verify", "--json", env=wrapped(corrupt=5), status=1).stdout)["gpus"]
    assert gpu["verified"] is False
    for probe in gpu["probes"][len(NOT_RUN) :]:
        assert (probe["status"], probe["offset"]) == ("failed", 5)
        assert probe["seen"] == probe["expected"] ^ 0x10
    printed = cli("verify", env=wrapped(corrupt=5), status=1).stdout
    assert "storage_store failed byte 5: expected 0x04, seen 0x14" in " ".join(printed.split())


def test_lowered_code_is_tried_on_a_driver_without_the_features(swiftshader):
    result = swiftshader.verify()
    passed = [outcome.probe for outcome in result.outcomes if outcome.status == "passed"]
    assert passed == ["lowered_halves", "lowered_stores", "merged_stores"]
    assert (bool(result), result.passed) == (True, Feature(0))
    needs = {name: verify._shader(name).also_requires for name in passed}
    assert ["VK_SUBGROUP_FEATURE_SHUFFLE_BIT" in each for each in needs.values()] == [
        False,
        False,
        True,
    ]


def test_wrong_lowered_code_fails_though_no_feature_does():
    code = "r = vk8.gpus()[0].verify(); print(bool(r), r.failed.value, repr(r))"
    printed = python(code, wrapped(features=0, corrupt=5))
    failed = [name for name in ("lowered_halves", "lowered_stores") if name not in NOT_RUN]
    assert printed.startswith(f"False 0 <Verification failed: {' '.join(failed)}")


def test_a_lost_device_fails():
    printed = cli("verify", env=wrapped(fail="vkQueueSubmit -4"), status=1).stdout
    assert "failed vkQueueSubmit failed with VK_ERROR_DEVICE_LOST" in " ".join(printed.split())


@pytest.mark.parametrize("features", [0, 0b0001, 0b0100, 0b1000, 0b1011])
def test_unsupported_is_not_failed(features):
    code = "r = vk8.gpus()[0].verify(); print(bool(r), r.passed.value, r.unsupported.value)"
    assert python(code, wrapped(features=features)) == f"True {features} {15 - features}"


def test_each_probe_needs_only_its_own_feature(lavapipe):
    for outcome in lavapipe.verify().outcomes:
        shader = vk8.Shader.load(PROBES / f"{outcome.probe}.spv")
        validate(shader)
        if not outcome.feature:
            continue
        implied = Feature.STORAGE_BUFFER_8BIT_ACCESS if "uniform" in outcome.probe else Feature(0)
        assert shader.requires == outcome.feature | implied


def test_the_glsl_agrees_with_the_shipped_probes(lavapipe, tmp_path, monkeypatch):
    """Compilers differ in their output, so it is their needs and their results that must agree."""
    run(ROOT / "tools" / "compile_probes", tmp_path)
    shipped = lavapipe.verify().outcomes
    monkeypatch.setattr(verify, "FOLDER", tmp_path)
    assert lavapipe.verify().outcomes == shipped
    assert sorted(p.name for p in tmp_path.iterdir()) == sorted(
        p.name for p in PROBES.glob("*.spv")
    )
    for path in tmp_path.iterdir():
        fresh, old = vk8.Shader.load(path), vk8.Shader.load(PROBES / path.name)
        assert (fresh.requires, fresh.also_requires) == (old.requires, old.also_requires)
