"""`check` for people: in detail, by GPU, or as the coverage of a fleet."""

from collections.abc import Iterable, Iterator

from .._coverage.outcomes import Share
from .._coverage.survey import Survey
from .._text import printable, table
from .._vulkan.feature import names
from .findings import Findings, advice, fix

SHADERS_IN_DETAIL = 3  # More shaders than this get a summary for each GPU.
GPUS_IN_DETAIL = 8  # More GPUs than this get only their coverage.
NAMED = 5  # How many shaders a line of the summary names.
USES = 20
BLOCKERS = 5
ADVICE = 6  # Lines for each GPU in the summary.


def describe(findings: Findings, min_coverage: float | None) -> Iterator[str]:
    is_fleet = len(findings.entries) > GPUS_IN_DETAIL
    if not is_fleet:
        yield from (_in_detail if len(findings.results) <= SHADERS_IN_DETAIL else _by_gpu)(findings)
    if is_fleet or (min_coverage is not None and findings.entries):
        yield from _coverage(findings)
    if min_coverage is not None and findings.entries:
        reached = {True: "reached", False: "not reached", None: "depends on what is unknown"}
        yield (
            f"--min-coverage {min_coverage:g} as compiled: "
            f"{reached[findings.as_compiled.reaches(min_coverage)]}"
        )


def _requirements(shader: Survey) -> str:
    others = ", ".join(shader.requirements.other_names())
    ours = ", ".join(names(shader.requirements.features)) or "no 8-bit feature"
    return printable(f"requires {ours}{others and f'; also {others}'}")


def _in_detail(findings: Findings) -> Iterator[str]:
    for shader, outcomes in findings.results:
        yield f"{printable(shader.path)} {_requirements(shader)}"
        if shader.uses:
            yield table(
                [["", str(u), u.storage_class, *names(u.feature)] for u in shader.uses[:USES]]
            )
        if shader.uses[USES:]:
            yield "  ... --json lists more"
        yield from (f"  note: {note.text}" for note in shader.notes)
        for entry, outcome in zip(findings.entries, findings.by_gpu(outcomes), strict=True):
            yield f"  {entry}: {outcome.verdict}"
            yield from (f"     {line}" for line in advice(shader, outcome))
            if command := fix(shader, outcome, entry):
                yield f"     Lowering fixes this: {command}"


def _by_gpu(findings: Findings) -> Iterator[str]:
    shaders = [shader for shader, _ in findings.results]
    if not findings.entries:
        yield from _grouped((_requirements(shader), shader) for shader in shaders)
    rows = [findings.by_gpu(outcomes) for _, outcomes in findings.results]
    for at, entry in enumerate(findings.entries):
        failed = [
            (shader, row[at])
            for shader, row in zip(shaders, rows, strict=True)
            if not row[at].verdict.met
        ]
        yield f"{entry}: {len(shaders) - len(failed)} of {len(shaders)} shaders met"
        yield from _grouped((str(outcome.verdict), shader) for shader, outcome in failed)
        lines = list(dict.fromkeys(line for pair in failed for line in advice(*pair)))
        yield from (f"  {line}" for line in lines[:ADVICE])
        if lines[ADVICE:]:
            yield "  ... --json has more advice"
        if fixes := [command for pair in failed if (command := fix(*pair, entry))]:
            yield f"  Lowering fixes {len(fixes)} of these, as in: {fixes[0]}"
    yield from _grouped(
        (f"note: {note.text}", shader) for shader in shaders for note in shader.notes
    )


def _some(names: list[str], count: int) -> str:
    more = f" and {len(names) - count:,} more" if len(names) > count else ""
    return printable(", ".join(names[:count])) + more


def _grouped(pairs: Iterable[tuple[str, Survey]]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for heading, shader in pairs:
        groups.setdefault(heading, []).append(shader.path)
    for heading, paths in groups.items():
        yield f"  {heading}\n    {_some(paths, NAMED)}"


def percent(gpus: int, total: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{1000 * gpus.bit_count() // total / 10:.1f}%"


def share(of: Share) -> str:
    total = sum(gpus.bit_count() for gpus in of)
    counts = (
        f"{gpus.bit_count():,} {word}"
        for gpus, word in zip(of, ("met", "unknown", "lacking"), strict=True)
    )
    return f"{percent(of.met, total):>6} ({', '.join(counts)})"


def _coverage(findings: Findings) -> Iterator[str]:
    total, count = len(findings.entries), len(findings.results)
    yield (
        f"Of {total:,} targets, "
        f"these run {f'all {count:,} shaders' if count > 1 else 'the shader'}:"
    )
    yield f"  as compiled  {share(findings.as_compiled)}"
    yield f"  once lowered {share(findings.once_lowered)}"
    if findings.blockers:
        yield "What lowering leaves:"
    for blocker in findings.blockers[:BLOCKERS]:
        state = "unknown for" if blocker.is_unknown else "stops"
        yield printable(
            f"  {blocker.name} {state} {blocker.gpus.bit_count():,} "
            f"({percent(blocker.gpus, total)}), in "
        ) + _some(list(blocker.shaders), 1)
        yield printable(f"    such as {'; '.join(findings.examples(blocker.gpus, 2))}")
        yield f"    {blocker.remedy}"
    more = (
        f"{len(findings.blockers) - BLOCKERS} more are in --json. "
        if len(findings.blockers) > BLOCKERS
        else ""
    )
    yield f"{more}These are shares of reports, not market share."
