"""pyvk8bit check"""

from collections.abc import Collection, Mapping
from functools import partial

from .._coverage.fleet import Fleet
from .._coverage.outcomes import Judge
from .._coverage.survey import Survey, survey
from .._errors import ArgumentError, VulkanUnavailable
from .._lower.target import Target
from .._reflect.narrow import NARROW
from .._shader import Shader
from . import inputs, targets
from .findings import Findings
from .findings_json import print_findings
from .findings_text import describe
from .options import Options
from .output import CANNOT_TELL, Faults, status_of

_SECONDS_TO_READ, _SECONDS_TO_LOWER = 0.001, 0.01


def _survey(wanted: Collection[Target], constants: Mapping[int | str, float], path: str) -> Survey:
    return survey(path, Shader.load(path), wanted, constants)


def run(options: Options) -> int:
    faults, constants = Faults(), dict(options.constant)
    paths = [each.path for each in inputs.shader_files(options.shaders, faults)]
    try:
        entries = targets.find(options, faults)
    except VulkanUnavailable as error:
        faults.add(error)
        entries = []
    judge = Judge(Fleet([entry.info for entry in entries]))
    wanted = list(judge.fleet.targets)
    seconds = (
        _SECONDS_TO_READ
        if all(len(target.features) == len(NARROW) for target in wanted)
        else _SECONDS_TO_LOWER
    )
    shaders = [
        s
        for _, s in inputs.results(
            partial(_survey, wanted, constants), paths, seconds, "Checking shaders:", faults
        )
    ]
    for key in constants:
        if shaders and not any(key in shader.constants for shader in shaders):
            raise ArgumentError(
                f"No shader has the specialization constant {key!r}. Give its id or its name."
            )

    findings = Findings(entries, [(shader, judge.outcomes(shader)) for shader in shaders])
    if options.json:
        print_findings(findings, faults.messages)
    elif shaders:
        print("\n".join(describe(findings, options.min_coverage)))
    percent = 100 if options.min_coverage is None else options.min_coverage
    return CANNOT_TELL if faults.messages else status_of(findings.as_compiled.reaches(percent))
