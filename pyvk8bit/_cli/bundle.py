"""pyvk8bit bundle"""

from collections.abc import Iterator, Sequence
from functools import partial

from .. import _files
from .._coverage import header
from .._coverage.fleet import Fleet, first
from .._coverage.outcomes import Share
from .._coverage.variants import Variant, variants
from .._errors import ArgumentError
from .._lower.target import Target
from .._shader import Shader
from .._spirv.binary import is_spirv
from .._text import printable
from .._vulkan.requirements import Verdict
from . import inputs, targets
from .findings_json import counts
from .findings_text import share
from .options import Options
from .output import CANNOT_TELL, Faults, print_json, remark, status_of

_SECONDS_EACH = 0.02
_LISTED = 10  # How many gaps in the coverage are named.


def _variants(wanted: Sequence[Target], path: str) -> tuple[list[Variant], list[str]]:
    return variants(Shader.load(path), wanted)


def run(options: Options) -> int:
    has_targets, faults = options.gpu is not None or bool(options.report), Faults()
    if options.min_coverage is not None and not has_targets:
        raise ArgumentError("--min-coverage needs targets. Name them with --report.")
    uses_stdout = _files.descriptor_behind(options.output) == 1
    if uses_stdout and options.json:
        raise ArgumentError(
            "The header and the JSON cannot share standard output. Name a file for -o."
        )
    if options.output.lower().endswith(".spv") or is_spirv(_files.start_of(options.output, 4)):
        raise ArgumentError(
            f"{_files.label(options.output)} is a shader, and the output is a C++ header. "
            "Name that first: -o shaders.hpp"
        )
    entries = targets.find(options, faults) if has_targets else []
    fleet = Fleet([entry.info for entry in entries])
    names = _names(inputs.shader_files(options.shaders, faults))
    inputs.refuse_to_overwrite(
        [options.output], {*names, *(e.report for e in entries if e.report)}, "a file"
    )

    shaders = {}
    job = partial(_variants, list(fleet.targets))
    for path, (found, remarks) in inputs.results(
        job, list(names), _SECONDS_EACH, "Lowering:", faults
    ):
        shaders[path] = _useful(fleet, found)
        for text in remarks:
            remark(f"note: there is no plain 32-bit variant. {text}")
    gaps = [(path, *gap) for path, found in shaders.items() for gap in _gaps(fleet, found)]
    coverage = Share.of(fleet.all, ((verdict, gpus) for _, verdict, gpus in gaps))
    reached = (
        None
        if faults.messages
        else coverage.reaches(100 if options.min_coverage is None else options.min_coverage)
    )
    for path, verdict, gpus in sorted(gaps, key=lambda gap: -gap[2].bit_count())[:_LISTED]:
        more = f" and {gpus.bit_count() - 1:,} more" if gpus.bit_count() > 1 else ""
        remark(f"No variant of {printable(path)} fits {entries[first(gpus)]}{more}: {verdict}")

    if reached:  # A build must not find a fresh header after a failure, and take it for a success.
        by_name = {names[path]: found for path, found in shaders.items()}
        _files.write(options.output, header.header(header.namespace_for(options.output), by_name))
    if options.json:
        rows = [
            {"path": path, "name": names[path], "variants": list(map(_as_json, found))}
            for path, found in shaders.items()
        ]
        output = options.output if reached else None
        print_json(
            {
                "output": output,
                "shaders": rows,
                "coverage": counts(coverage),
                "errors": faults.messages,
            }
        )
    else:
        sizes = {"shader": len(shaders), "variant": sum(map(len, shaders.values()))}
        made = ", ".join(f"{n:,} {what}{'' if n == 1 else 's'}" for what, n in sizes.items())
        covered = f"; targets covered: {share(coverage).strip()}" if entries else ""
        line = f"{_files.label(options.output)}: {made if reached else 'not written'}{covered}"
        (print if reached and not uses_stdout else remark)(line)
    return CANNOT_TELL if faults.messages else status_of(reached)


def _names(shaders: list[inputs.ShaderFile]) -> dict[str, str]:
    """The C++ name of each path."""
    paths: dict[str, str] = {}
    for shader in shaders:
        name = header.identifier(shader.relative, ".spv")
        other = paths.setdefault(name, shader.path)
        if other != shader.path and not _files.is_same(other, shader.path):
            both = f"{_files.label(other)} and {_files.label(shader.path)}"
            raise ArgumentError(
                f"{both} would both be called {name}. Rename one, or name the folder above them."
            )
    return {path: name for name, path in paths.items()}


def _met(fleet: Fleet, variant: Variant) -> int:
    return fleet.judge(variant.requirements).get(Verdict(), 0)


def _useful(fleet: Fleet, found: list[Variant]) -> list[Variant]:
    """Between the original and the plainest, only those that are the first to fit some target."""
    kept, served = [], 0
    for at, variant in enumerate(found):
        if at in (0, len(found) - 1) or _met(fleet, variant) & ~served:
            kept.append(variant)
            served |= _met(fleet, variant)
    return kept


def _gaps(fleet: Fleet, found: list[Variant]) -> Iterator[tuple[Verdict, int]]:
    """The targets that no variant is known to fit, with the verdict on the nearest variant."""
    left = fleet.all
    for variant in found:
        left &= ~_met(fleet, variant)
    groups = (group for variant in found for group in fleet.judge(variant.requirements).items())
    for verdict, gpus in (
        sorted(groups, key=lambda group: (len(group[0].lacks), len(group[0].unknown)))
        if left
        else ()
    ):
        if gpus & left:
            yield verdict, gpus & left
            left &= ~gpus


def _as_json(variant: Variant) -> dict[str, object]:
    return {"size": len(variant.code), "needs": [need[0] for need in variant.requirements.needs]}
