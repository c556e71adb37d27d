"""How each shader fares on each GPU, what would help, and the totals."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from .._commands import ASK_FOR_REPORT
from .._vulkan.limits import LIMITS
from .._vulkan.requirements import INVALID, UNDECLARED, Verdict
from .fleet import Fleet
from .survey import Lowering, Survey

UNKNOWN_REMEDY = f"The report does not say. {ASK_FOR_REPORT}"


class Outcome(NamedTuple):
    """Of one shader on some GPUs."""

    gpus: int
    verdict: Verdict
    lowered: Verdict
    """Once it is lowered as far as can be done. That is `verdict` if lowering does not apply."""
    reasons: dict[str, str]
    """Why something cannot be removed."""

    @property
    def is_fixed_by_lowering(self) -> bool:
        return bool(self.lowered.met) and not self.verdict.met


class Judge:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet

    def outcomes(self, shader: Survey) -> list[Outcome]:
        fleet, found = self.fleet, []
        after = list(self._after_lowering(shader))
        for verdict, gpus in fleet.judge(shader.requirements).items():
            if verdict.met:
                found.append(Outcome(gpus, verdict, verdict, {}))
                continue
            for lowered, reasons, theirs in after:
                if both := gpus & theirs:
                    found.append(Outcome(both, verdict, lowered or verdict, reasons))
        return found

    def _after_lowering(
        self, shader: Survey
    ) -> Iterator[tuple[Verdict | None, dict[str, str], int]]:
        by_lowering: dict[int, tuple[Lowering | None, int]] = {}
        for lowering, gpus in zip(shader.lowerings, self.fleet.targets.values(), strict=True):
            by_lowering[id(lowering)] = lowering, by_lowering.get(id(lowering), (None, 0))[1] | gpus
        for lowering, gpus in by_lowering.values():
            if lowering and lowering.requirements:
                for verdict, theirs in self.fleet.judge(lowering.requirements).items():
                    yield verdict, lowering.reasons, gpus & theirs
            else:
                yield None, lowering.reasons if lowering else {}, gpus


def remedy(name: str, shader: Survey, outcome: Outcome) -> str:
    """For something that is still missing once the shader is lowered."""
    if name.startswith("SPIR-V"):
        return "An unknown SPIR-V name is either not for Vulkan, or newer than this pyvk8bit."
    if name in outcome.lowered.unknown:
        if name in LIMITS and any(
            d.limit == name and d.amount is None for d in shader.requirements.demands
        ):
            return "Check the specialization constants, or freeze them with spirv-opt."
        return UNKNOWN_REMEDY
    if name in outcome.reasons:
        return f"Lowering cannot remove {name}: {outcome.reasons[name]}"
    if name.startswith((UNDECLARED, INVALID)):
        return "The module is not valid: spirv-val says where. Build it again."
    if name in LIMITS:
        varies = any(
            each.limit == name and each.specializable for each in shader.requirements.demands
        )
        return "Take less of it" + (
            ": specialization constants set it (see --constant)." if varies else "."
        )
    return "Do without it, or leave these GPUs out."


class Share(NamedTuple):
    """Three sets of GPUs that do not overlap."""

    met: int
    unknown: int
    lacking: int

    @staticmethod
    def of(everyone: int, verdicts: Iterable[tuple[Verdict, int]]) -> "Share":
        """A GPU counts as met if every verdict on it is."""
        lacking = unknown = 0
        for verdict, gpus in verdicts:
            lacking |= gpus if verdict.lacks else 0
            unknown |= gpus if verdict.unknown else 0
        return Share(everyone & ~lacking & ~unknown, unknown & ~lacking, lacking)

    def reaches(self, percent: float) -> bool | None:
        """None if that depends on what is unknown."""
        met, unknown, lacking = (gpus.bit_count() for gpus in self)
        wanted = Fraction(str(percent)) * (met + unknown + lacking)
        return True if 100 * met >= wanted else None if 100 * (met + unknown) >= wanted else False


class Blocker(NamedTuple):
    name: str
    is_unknown: bool
    gpus: int
    shaders: dict[str, None]
    remedy: str


def blockers(results: Iterable[tuple[Survey, list[Outcome]]]) -> list[Blocker]:
    """What lowering leaves, those that stop the most GPUs first. The unknown ones come last."""
    found: dict[tuple[str, bool], Blocker] = {}
    for shader, outcomes in results:
        for outcome in outcomes:
            for name in outcome.lowered.missing:
                key = name, name not in outcome.lowered.lacks
                known = found.get(key) or Blocker(*key, 0, {}, remedy(name, shader, outcome))
                if name in outcome.reasons and outcome.gpus.bit_count() > known.gpus.bit_count():
                    known = known._replace(remedy=remedy(name, shader, outcome))
                known.shaders[shader.path] = None
                found[key] = known._replace(gpus=known.gpus | outcome.gpus)
    return sorted(
        found.values(), key=lambda each: (each.is_unknown, -each.gpus.bit_count(), each.name)
    )
