"""What `check` found, for both of the ways to print it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from .._commands import lower_command
from .._coverage.fleet import members
from .._coverage.outcomes import UNKNOWN_REMEDY, Blocker, Outcome, Share, blockers, remedy
from .._coverage.survey import Survey
from .._reflect.notes import SLOW_HALVES
from .targets import Entry


class Findings:
    def __init__(self, entries: list[Entry], results: list[tuple[Survey, list[Outcome]]]) -> None:
        self.entries, self.results = entries, results
        outcomes = [outcome for _, found in results for outcome in found]
        everyone = (1 << len(entries)) - 1
        self.as_compiled = Share.of(everyone, ((each.verdict, each.gpus) for each in outcomes))
        self.once_lowered = Share.of(everyone, ((each.lowered, each.gpus) for each in outcomes))

    @cached_property
    def blockers(self) -> list[Blocker]:
        return blockers(self.results)

    def by_gpu(self, outcomes: list[Outcome]) -> list[Outcome]:
        """One for each entry."""
        found = {at: outcome for outcome in outcomes for at in members(outcome.gpus)}
        return [found[at] for at in range(len(self.entries))]

    def examples(self, gpus: int, count: int) -> list[str]:
        """Different names, the most reported first."""
        names = Counter(self.entries[at].info.name for at in members(gpus))
        return [name for name, _ in names.most_common(count)]


def fix(shader: Survey, outcome: Outcome, entry: Entry) -> str | None:
    """The command that lowers the shader for that GPU, if it would then be met."""
    if not outcome.is_fixed_by_lowering:
        return None
    return lower_command(shader.path, entry.as_options())


def advice(shader: Survey, outcome: Outcome) -> Iterator[str]:
    """For what lowering alone does not fix, or fixes badly."""
    left = outcome.lowered.missing
    if outcome.verdict.met is None and not left:
        yield UNKNOWN_REMEDY
    yield from dict.fromkeys(remedy(name, shader, outcome) for name in left)
    lowers_halves = shader.has_half_arithmetic and "shaderFloat16" in outcome.verdict.lacks
    if lowers_halves and outcome.is_fixed_by_lowering:
        yield SLOW_HALVES
