"""All that `check` needs to know of one shader, small enough to come back from another process."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from .._errors import CannotLower
from .._lower import hints
from .._lower.pipeline import needs_more_than_features, removable
from .._lower.target import ALL_NEEDS, NEWEST_SPIRV, Target
from .._reflect import narrow
from .._reflect.notes import Note, notes
from .._reflect.reflection import Reflection
from .._reflect.uses import Use
from .._shader import Shader, lower, reflection_of
from .._tables.spirv import Op
from .._vulkan.requirements import Requirements

PLAIN = Target(frozenset(), spirv=3, unwanted=ALL_NEEDS)
"""It has nothing that lowering can do without."""


class Lowering(NamedTuple):
    requirements: Requirements | None
    """None if it was refused."""
    reasons: dict[str, str]
    """For each thing that must stay, why."""


class Survey(NamedTuple):
    path: str
    requirements: Requirements
    has_half_arithmetic: bool
    uses: tuple[Use, ...]
    notes: list[Note]
    constants: set[int | str]
    """Those of the given specialization constants that it has."""
    lowerings: list[Lowering | None]
    """For each of the targets. None where there is nothing to lower."""


def without_what_is_idle(reflection: Reflection, target: Target) -> Target:
    """The target, without what makes no difference to this shader."""
    module = reflection.module
    target = target._replace(forbidden=target.forbidden.intersection(reflection.others))
    if not hints.non_semantic_sets(module):
        target = target._replace(unwanted=ALL_NEEDS)
    if target.accepts(module.version[1]) or module.version <= (1, 3):
        return target._replace(spirv=NEWEST_SPIRV, has_spirv_1_4=False, has_shuffle=False)
    has_shuffle = target.has_shuffle and Op.GroupNonUniformBroadcast in module.opcodes
    return target._replace(has_spirv_1_4=False, has_shuffle=has_shuffle)


def survey(
    path: str, shader: Shader, targets: Collection[Target], constants: Mapping[int | str, float]
) -> Survey:
    reflection = reflection_of(shader)
    module, features = reflection.module, reflection.narrow_features
    own = {key: value for key, value in constants.items() if key in reflection.constants}
    removed_for = cache(lambda target: removable(reflection, target))

    @cache
    def attempt(target: Target) -> Lowering:
        try:
            lowered = lower(shader, target, optimize=False)
        except CannotLower as refusal:
            return Lowering(None, dict.fromkeys(refusal.missing, refusal.reason))
        result = reflection_of(lowered)
        values = result.pack({key: value for key, value in own.items() if key in result.constants})
        return Lowering(result.requirements(values), lowered.kept)

    def lowering_for(given: Target) -> Lowering | None:
        """If all the narrow features can go, so can any of them, and that one result shows it."""
        target = without_what_is_idle(reflection, given)._replace(
            features=given.features & features,
            shared_memory=PLAIN.shared_memory,
            has_subgroups=False,
        )
        if not removed_for(target) and not needs_more_than_features(reflection, target):
            return None
        if target.features == features:
            return attempt(target)
        plain = attempt(target._replace(features=frozenset()))
        return plain if plain.requirements else attempt(target)

    lowerings = list(map(lowering_for, targets))
    return Survey(
        path,
        reflection.requirements(reflection.pack(own)),
        any(lowerings) and narrow.has_half_arithmetic(module),
        reflection.uses,
        list(notes(module)),
        set(own),
        lowerings,
    )
