"""`check --json`. It has a row for each pair of shader and GPU, so it is written row by row."""

import json
import sys
from collections.abc import Iterator

from .._coverage.outcomes import Outcome, Share
from .._coverage.survey import Survey
from .._vulkan.feature import names
from .findings import Findings, advice, fix

EXAMPLES = 5


def counts(share: Share) -> dict[str, int]:
    return {name: gpus.bit_count() for name, gpus in share._asdict().items()}


def print_findings(findings: Findings, errors: list[str]) -> None:
    blockers = [
        {
            "name": each.name,
            "unknown": each.is_unknown,
            "gpus": each.gpus.bit_count(),
            "examples": findings.examples(each.gpus, EXAMPLES),
            "shaders": list(each.shaders),
            "remedy": each.remedy,
        }
        for each in findings.blockers
    ]
    coverage = {
        "as_compiled": counts(findings.as_compiled),
        "once_lowered": counts(findings.once_lowered),
        "blockers": blockers,
    }
    head = {
        "gpus": [entry.as_json() for entry in findings.entries],
        "errors": errors,
        "coverage": coverage,
    }
    write = sys.stdout.write
    write(json.dumps(head, indent=2).removesuffix("\n}") + ',\n  "shaders": [')
    for at, (shader, outcomes) in enumerate(findings.results):
        write(f'{"," if at else ""}\n    {json.dumps(_shader(shader))[:-1]}, "results": [\n      ')
        write(",\n      ".join(_results(findings, shader, outcomes)) + "]}")
    write("\n  ]\n}\n")


def _shader(shader: Survey) -> dict[str, object]:
    required = shader.requirements
    return {
        "path": shader.path,
        "requires": names(required.features),
        "also_requires": required.other_names(),
        "limits": [demand._asdict() for demand in required.demands],
        "uses": [{**use._asdict(), "feature": names(use.feature)[0]} for use in shader.uses],
        "notes": [note._asdict() for note in shader.notes],
    }


def _results(findings: Findings, shader: Survey, outcomes: list[Outcome]) -> Iterator[str]:
    starts = {}
    for outcome in outcomes:
        verdict = outcome.verdict
        row = {
            "met": verdict.met,
            "lacks": verdict.lacks,
            "unknown": verdict.unknown,
            "limits": verdict.figures,
        }
        row |= {"met_once_lowered": outcome.lowered.met, "advice": tuple(advice(shader, outcome))}
        starts[id(outcome)] = json.dumps(row)[:-1] + ', "lower": '
    for entry, outcome in zip(findings.entries, findings.by_gpu(outcomes), strict=True):
        command = fix(shader, outcome, entry)
        yield f"{starts[id(outcome)]}{json.dumps(command) if command else 'null'}}}"
