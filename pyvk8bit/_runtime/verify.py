"""Runs the probes on a GPU, and compares every byte."""

import os
import platform
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from .._errors import VulkanError
from .._lower.target import Target
from .._paths import PACKAGE
from .._shader import Shader, lower
from .._text import table
from .._vulkan.feature import NONE, Feature, names
from .._vulkan.requirements import requirements_of
from .device import Device, create_device
from .gpu import Gpu
from .probes import PROBES, UNTOUCHED

FOLDER = os.path.join(PACKAGE, "probes")
# This driver ends the process when it compiles a shader that uses the bits of an unpacked half.
_ABORTING_MACHINE, _ABORTING_DRIVER = "aarch64", "llvmpipe (LLVM 15."


class Outcome(NamedTuple):
    probe: str
    feature: Feature
    """Empty for a probe of lowered code."""
    status: str
    """One of "passed", "failed" and "unsupported"."""
    detail: str = ""
    offset: int | None = None
    """The first wrong byte in the probe's output, with the two values that follow."""
    expected: int | None = None
    seen: int | None = None


class Verification:
    """True when every probe that could run gave the right bytes."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._outcomes = tuple(outcomes)

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return self._outcomes

    @property
    def failed(self) -> Feature:
        return self._with("failed")

    @property
    def passed(self) -> Feature:
        return self._with("passed") & ~self.failed

    @property
    def unsupported(self) -> Feature:
        """The features for which no probe could run."""
        return ~(self.passed | self.failed)

    def _with(self, status: str) -> Feature:
        found = NONE
        for outcome in self._outcomes:
            found |= outcome.feature if outcome.status == status else NONE
        return found

    def __bool__(self) -> bool:
        return all(outcome.status != "failed" for outcome in self._outcomes)

    def __str__(self) -> str:
        return table(
            [
                [*(names(o.feature) or ["no feature"]), o.probe, o.status, o.detail]
                for o in self._outcomes
            ]
        )

    def __repr__(self) -> str:
        kinds = {"passed": self.passed, "failed": self.failed, "unsupported": self.unsupported}
        named = {kind: list(names(flags)) for kind, flags in kinds.items()}
        named["failed"] += (
            o.probe for o in self._outcomes if o.status == "failed" and not o.feature
        )
        parts = (f"{kind}: {' '.join(found)}" for kind, found in named.items() if found)
        return f"<Verification {', '.join(parts)}>"


def verify(gpu: Gpu) -> Verification:
    return Verification(_outcomes(gpu))


def _shader(name: str) -> Shader:
    shader, probe = Shader.load(os.path.join(FOLDER, f"{name}.spv")), PROBES[name]
    if probe.feature:
        return shader
    return lower(shader, Target(frozenset(), has_subgroups=True), optimize=probe.optimize)


def _aborts_on_halves(gpu: Gpu) -> bool:
    return platform.machine() == _ABORTING_MACHINE and gpu.name.startswith(_ABORTING_DRIVER)


def _outcomes(gpu: Gpu) -> Iterator[Outcome]:
    shaders = {name: _shader(name) for name in PROBES}
    if _aborts_on_halves(gpu):
        del shaders["lowered_halves"]
        yield Outcome("lowered_halves", NONE, "unsupported", "this driver aborts on unpackHalf2x16")
    # Making a device is the slow part, so probes with the very same needs share one.
    for _, group in groupby(shaders, key=lambda name: requirements_of(shaders[name]).needs):
        probes = list(group)
        if missing := gpu.missing(shaders[probes[0]]):
            detail = f"needs {', '.join(missing)}"
            yield from (
                Outcome(name, PROBES[name].feature, "unsupported", detail) for name in probes
            )
            continue
        while probes:
            with create_device(shaders[probes[0]], gpu=gpu) as device:
                outcomes = list(_until_one_fails(device, probes, shaders))
            yield from outcomes
            del probes[: len(outcomes)]


def _until_one_fails(
    device: Device, probes: list[str], shaders: dict[str, Shader]
) -> Iterator[Outcome]:
    """After a failure the device may be lost."""
    for name in probes:
        outcome = _try(device, name, shaders[name])
        yield outcome
        if outcome.status == "failed":
            return


def _try(device: Device, name: str, shader: Shader) -> Outcome:
    feature = PROBES[name].feature
    expected = seen = b""
    for trial in PROBES[name].trials():
        result = bytearray(UNTOUCHED * len(trial.expected))
        buffers: dict[int, bytes | bytearray] = {0: trial.source} if trial.source else {}
        try:
            device.run(shader, buffers | {1: result}, groups=trial.groups, push=trial.push)
        except VulkanError as error:
            return Outcome(name, feature, "failed", str(error))
        expected, seen = expected + trial.expected, seen + result
    if seen == expected:
        return Outcome(name, feature, "passed")
    at = next(at for at in range(len(seen)) if seen[at] != expected[at])
    detail = f"byte {at}: expected {expected[at]:#04x}, seen {seen[at]:#04x}"
    return Outcome(name, feature, "failed", detail, at, expected[at], seen[at])
