"""All that `check` needs to know of one shader, small enough to come back from another process."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._errors import CannotLower
from .._lower.target import Target
from .._reflect.notes import Note, notes, rebuild_instruction
from .._reflect.uses import Use
from .._shader import Shader, lower, reflection_of
from .._vulkan.requirements import UNDECLARED, Requirements

PLAIN = Target(frozenset())


class Lowering(NamedTuple):
    requirements: Requirements | None
    """None if it was refused."""
    reasons: dict[str, str]
    """For each narrow feature that must stay, why."""


class Survey(NamedTuple):
    path: str
    requirements: Requirements
    narrow: frozenset[str]
    uses: tuple[Use, ...]
    notes: list[Note]
    constants: set[int | str]
    """Those of the given specialization constants that it has."""
    rebuild: str
    """How to build it for Vulkan 1.1, if nothing in it needs the newer version that it has."""
    lowerings: dict[frozenset[str], Lowering]
    """By the narrow features that are removed."""

    def lowering_for(self, target: Target) -> Lowering | None:
        """If all the narrow features can go, so can any of them, and that one result shows it."""
        return self.lowerings.get(self.narrow - target.features) or self.lowerings.get(self.narrow)


def survey(
    path: str, shader: Shader, targets: Collection[Target], constants: Mapping[int | str, float]
) -> Survey:
    reflection = reflection_of(shader)
    module, narrow = reflection.module, reflection.narrow_features
    own = {key: value for key, value in constants.items() if key in reflection.constants}

    def attempt(target: Target) -> Lowering:
        try:
            lowered, kept = lower(shader, target)
        except CannotLower as refusal:
            return Lowering(None, dict.fromkeys(refusal.missing, refusal.reason))
        result = reflection_of(lowered)
        return Lowering(
            result.requirements(
                result.pack({k: v for k, v in own.items() if k in result.constants})
            ),
            kept,
        )

    lowerings = {}
    removals = {narrow - target.features for target in targets} - {frozenset()}
    if removals or (targets and any(need[0].startswith(UNDECLARED) for need in reflection.others)):
        lowerings[narrow] = plain = attempt(PLAIN)
        if plain.requirements is None:
            lowerings |= {
                removed: attempt(Target(narrow - removed)) for removed in removals - {narrow}
            }
    return Survey(
        path,
        reflection.requirements(reflection.pack(own)),
        narrow,
        reflection.uses,
        list(notes(module)),
        set(own),
        rebuild_instruction(module),
        lowerings,
    )
