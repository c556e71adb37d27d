"""Requirements, and three-valued answers to them: True, False, or None for unknown."""

from __future__ import annotations

from ._feature import Feature, names
from ._text import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ._shader import Shader

Need = tuple[str, ...]
"""Vulkan names of which any one suffices. The need goes by the first."""
Unmet = dict[str, bool | None]
"""Needs that are not known to be met: False if lacking, None if unknown."""


def any_of(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for answer in answers:
        if answer:
            return True
        if answer is None:
            result = None
    return result


def features_of(required: Feature | Shader) -> Feature:
    features = required if isinstance(required, Feature) else getattr(required, "requires", None)
    if not isinstance(features, Feature):
        raise TypeError(
            f"required must be Feature flags or a Shader, not {type(required).__name__}"
        )
    return features


def needs_of(required: Feature | Shader) -> list[Need]:
    ours: list[Need] = [(name,) for name in names(features_of(required))]
    return ours if isinstance(required, Feature) else ours + required._other_needs


def unmet(needs: Iterable[Need], has: Callable[[str], bool | None]) -> Unmet:
    return {need[0]: answer for need in needs if not (answer := any_of(map(has, need)))}


def verdict(lacking: Unmet) -> bool | None:
    return True if not lacking else False if False in lacking.values() else None


def split(lacking: Unmet) -> tuple[list[str], list[str]]:
    """What is known to be lacking, and what is unknown."""
    return [n for n in lacking if lacking[n] is False], [n for n in lacking if lacking[n] is None]


def describe(lacking: Unmet) -> str:
    parts = zip(("lacks", "unknown:"), split(lacking), strict=True)
    return printable("; ".join(f"{lead} {', '.join(group)}" for lead, group in parts if group))
