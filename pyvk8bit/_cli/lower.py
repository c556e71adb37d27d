"""pyvk8bit lower"""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from .. import _files
from .._coverage.fleet import Fleet, first
from .._coverage.variants import Rounding, rounding_for
from .._errors import ArgumentError, Unsupported
from .._lower.target import Target
from .._reflect.narrow import in_order
from .._shader import Shader, lower, reflection_of
from .._text import printable
from .._vulkan.feature import names
from .._vulkan.requirements import Requirements
from . import inputs, targets
from .options import Options
from .output import CANNOT_TELL, Faults, complain, print_json, remark, status_of

_SECONDS_EACH = 0.01


class Result(NamedTuple):
    code: bytes
    requirements: Requirements
    dropped: tuple[str, ...]
    kept: dict[str, str]
    rounding: Rounding


def _lower(target: Target, optimize: bool, path: str) -> Result | tuple[Unsupported]:
    shader = Shader.load(path)
    try:
        lowered = lower(shader, target, optimize=optimize)
    except Unsupported as refusal:
        return (refusal,)
    before, after = reflection_of(shader), reflection_of(lowered)
    needed = [{need[0] for need in each.requirements().needs} for each in (before, after)]
    dropped = in_order(needed[0] - needed[1])
    return Result(
        lowered.code, after.requirements(), dropped, lowered.kept, rounding_for(after, before)
    )


def run(options: Options) -> int:
    by_gpus = options.gpu is not None or bool(options.report)
    if by_gpus == (options.features is not None):
        raise ArgumentError("Name the target either with --gpu or --report, or with --features.")
    faults = Faults()
    entries = targets.find(options, faults) if by_gpus else []
    if faults.messages:
        return CANNOT_TELL  # A shader for only some of the targets would look like a success.
    fleet = Fleet([entry.info for entry in entries])
    target = Target.shared_by(fleet.infos) if by_gpus else Target.of(options.features or ())
    is_many = len(options.shaders) > 1 or os.path.isdir(options.shaders[0])
    outputs = _outputs(
        options.output, inputs.shader_files(options.shaders, faults, options.output), is_many
    )
    inputs.refuse_to_overwrite(
        outputs.values(), {entry.report for entry in entries if entry.report}, "a report"
    )
    uses_stdout = _files.descriptor_behind(options.output) is not None and (
        options.output == "-" or _files.is_same(options.output, 1)
    )
    if uses_stdout and options.json:
        raise ArgumentError(
            "The shader and the JSON cannot share standard output. Name a file for -o."
        )

    if options.output != _files.STANDARD_STREAM:
        _mark_as_output(options, list(outputs))
    rows, answers = list[dict[str, object]](), list[bool | None]()
    for path, result in inputs.results(
        partial(_lower, target, options.optimize), list(outputs), _SECONDS_EACH, "Lowering:", faults
    ):
        if not isinstance(result, Result):
            complain(result[0])
            rows.append({"path": path, "output": None, "refused": str(result[0])})
            answers.append(False)
            continue
        _write(outputs[path], result.code, outputs[path] != options.output)
        rows.append(_as_json(path, outputs[path], result))
        if not options.json:
            (remark if uses_stdout else print)("\n".join(_describe(outputs[path], result)))
        for verdict, gpus in fleet.judge(result.requirements).items():
            answers.append(verdict.met)
            if not verdict.met:
                others = gpus.bit_count() - 1
                more = f" and {others:,} more" if others else ""
                remark(
                    f"{printable(path)} on {entries[first(gpus)]}{more}: {verdict}, "
                    "which lowering does not fix"
                )
        answers.append(by_gpus or not result.kept)
    if options.json and (is_many or (rows and rows[0]["output"])):
        print_json({"shaders": rows, "errors": faults.messages} if is_many else rows[0])
    return CANNOT_TELL if faults.messages else status_of(*answers)


def _outputs(output: str, shaders: list[inputs.ShaderFile], is_many: bool) -> dict[str, str]:
    """By the shader's path."""
    if not (is_many or os.path.isdir(output) or output.endswith(("/", os.sep))):
        return {shaders[0].path: output}
    if output == _files.STANDARD_STREAM or (
        os.path.exists(output.rstrip("/")) and not os.path.isdir(output)
    ):
        raise ArgumentError(f"{_files.label(output)} is not a folder. Name one for -o.")
    sources: dict[str, str] = {}
    for shader in shaders:
        path = os.path.join(output, shader.relative)
        if (
            not _files.is_same(sources.setdefault(path, shader.path), shader.path)
            and sources[path] != shader.path
        ):
            both = f"{_files.label(sources[path])} and {_files.label(shader.path)}"
            raise ArgumentError(
                f"{both} would both become {_files.label(path)}. "
                "Name the folder above them instead."
            )
    outputs = {source: path for path, source in sources.items()}
    # Lowering cannot be undone, so only a single file that is named twice may replace itself.
    inputs.refuse_to_overwrite(outputs.values(), outputs, "a shader")
    return outputs


def _mark_as_output(options: Options, shaders: list[str]) -> None:
    """So that the next run does not read a folder inside its input, unless that has originals."""
    output = options.output
    is_inside = any(_files.is_inside(output, named) for named in options.shaders)
    if shaders and is_inside and not any(_files.is_inside(path, output) for path in shaders):
        os.makedirs(output, exist_ok=True)
        _files.write(os.path.join(output, inputs.OUTPUT_MARK), b"")


def _write(path: str, code: bytes, in_folder: bool) -> None:
    if in_folder:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    if _files.descriptor_behind(path) == 1 and os.isatty(1):
        raise ArgumentError(
            "SPIR-V is binary, and standard output is a terminal. Redirect it, or name a file."
        )
    _files.write(path, code)


def _as_json(path: str, output: str, result: Result) -> dict[str, object]:
    rounding, required = result.rounding, result.requirements
    bindings = [
        {"set": slot[0], "binding": slot[1], "multiple": n} for slot, n in rounding.bindings.items()
    ]
    return {
        "path": path,
        "output": output,
        "requires": names(required.features),
        "also_requires": required.other_names(),
        "dropped": result.dropped,
        "kept": result.kept,
        "round_up": rounding._asdict() | {"bindings": bindings},
    }


def _describe(output: str, result: Result) -> Iterator[str]:
    required, rounding = result.requirements, result.rounding
    change = f"dropped {', '.join(result.dropped)}" if result.dropped else "unchanged"
    others = ", ".join(required.other_names())
    needs = ", ".join(names(required.features)) or "no 8-bit feature"
    yield printable(f"{output}: {change}; requires {needs}{others and f'; also {others}'}")
    yield from (f"  keeps {name}: {why}" for name, why in result.kept.items())
    for (set, binding), multiple in rounding.bindings.items():
        yield (
            f"  round up the range of set {set}, "
            f"binding {binding} to a multiple of {multiple} bytes"
        )
    if rounding.push_constants:
        yield "  round up the push constants to a multiple of 4 bytes"
    if rounding.addresses:
        yield "  round up the memory behind buffer references and shader records to whole words"
    yield from (
        f"  round up the size of specialization constant {id} to 4 bytes"
        for id in rounding.constants
    )
