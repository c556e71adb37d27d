"""What is asked of a GPU, and the answer. A plain query loads this, so it avoids `typing`."""

from __future__ import annotations

from .._text import printable
from .feature import NONE, Feature, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from .limits import Demand

    ConstantValues = Mapping[int | str, float] | Mapping[int, float] | Mapping[str, float]

Need = tuple[str, ...]
"""Vulkan names of which any one suffices. The need goes by the first."""
FORBIDDEN = "8-bit Input or Output (no GPU allows it)"
INVALID = "invalid SPIR-V"
"""Starts the name of a rule that a module breaks."""
UNDECLARED = "undeclared SPIR-V"
"""Starts the name of a capability or an extension that a module uses, but does not declare."""


class Requirements:
    def __init__(
        self,
        features: Feature = NONE,
        others: Iterable[Need] = (),
        demands: Iterable[Demand] = (),
    ) -> None:
        self.features = features
        self.others = tuple(others)
        self.demands = tuple(demands)
        """On the GPU's limits."""
        self.needs: tuple[Need, ...] = (*((name,) for name in names(features)), *self.others)

    def other_names(self) -> list[str]:
        """Each once, since two needs may go by one name."""
        return list(dict.fromkeys(need[0] for need in self.others))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Requirements) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.needs, self.demands))


class Demanding:
    """The part of a Shader that a GpuInfo needs to know."""

    def _requirements(self, constants: ConstantValues | None) -> Requirements:
        raise NotImplementedError


def requirements_of(
    required: Feature | Demanding, constants: ConstantValues | None = None
) -> Requirements:
    if isinstance(required, Demanding):
        return required._requirements(constants)
    if not isinstance(required, Feature):
        raise TypeError(
            f"required must be Feature flags or a Shader, not {type(required).__name__}"
        )
    if constants:
        raise TypeError("constants= is for a Shader. Feature flags have none.")
    return Requirements(required)


class Verdict:
    """What a GPU is not known to offer."""

    def __init__(
        self,
        lacks: Iterable[str] = (),
        unknown: Iterable[str] = (),
        figures: Iterable[tuple[str, str]] = (),
    ) -> None:
        self.lacks = tuple(dict.fromkeys(lacks))
        self.unknown = tuple(dict.fromkeys(unknown))
        """The source does not say whether the GPU has these."""
        self.figures = dict(figures)
        """For each limit among those, what is needed and what there is."""

    @property
    def missing(self) -> tuple[str, ...]:
        return self.lacks + self.unknown

    @property
    def met(self) -> bool | None:
        return False if self.lacks else None if self.unknown else True

    def __or__(self, other: Verdict) -> Verdict:
        figures = self.figures | other.figures
        return Verdict(self.lacks + other.lacks, self.unknown + other.unknown, figures.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.lacks, self.unknown))

    def __str__(self) -> str:
        groups = {
            "lacks": [name for name in self.lacks if name not in self.figures],
            "exceeds": [name for name in self.lacks if name in self.figures],
            "unknown:": list(self.unknown),
        }
        parts = (
            f"{lead} {', '.join(map(self._with_figures, g))}" for lead, g in groups.items() if g
        )
        return printable("; ".join(parts)) or "met"

    def _with_figures(self, name: str) -> str:
        return f"{name} ({self.figures[name]})" if name in self.figures else name


def any_of(answers: Iterable[bool | None]) -> bool | None:
    """None stands for unknown."""
    result: bool | None = False
    for answer in answers:
        if answer:
            return True
        if answer is None:
            result = None
    return result


def verdict_on(answers: Mapping[Need, bool | None]) -> Verdict:
    return Verdict(
        (need[0] for need, answer in answers.items() if answer is False),
        (need[0] for need, answer in answers.items() if answer is None),
    )


def judge_needs(needs: Iterable[Need], has: Callable[[str], bool | None]) -> Verdict:
    return verdict_on({need: any_of(map(has, need)) for need in needs})
