"""pyvk8bit check"""

import gc
import os
import shlex
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .._errors import Error, FormatError, VulkanUnavailable
from .._feature import names
from .._gpu import gpus
from .._needs import Unmet, describe, needs_of, split, verdict
from .._refusal import ASK_FOR, lowering_mends
from .._shader import Shader
from .._spirv.notes import notes
from .._text import printable, table
from .common import CANNOT_TELL, Faults, Options, Target, print_json, status_of_all, targets

IN_DETAIL = 3  # More shaders than this get a summary.
NAMED = 5  # How many shaders a line of the summary names.


class Checked:
    def __init__(self, path: str, shader: Shader, found: list[Target]) -> None:
        self.path = path
        self.shader = shader
        self.notes = list(notes(shader._module))
        needs = needs_of(shader)
        self.lacks = [target.info._unmet(needs) for target in found]
        self.mends = [self._mend(*pair) for pair in zip(found, self.lacks, strict=True)]

    def _mend(self, target: Target, lacking: Unmet) -> str | None:
        """The command that lowers this shader for the target, if that would make it work."""
        if not lowering_mends(self.shader, target.info, lacking):
            return None
        output = self.path.removesuffix(".spv") + ".lowered.spv"
        where = ["--report", target.report] if target.report else []
        where += ["--gpu", str(target.place)]
        return printable(shlex.join(["pyvk8bit", "lower", self.path, "-o", output, *where]))


def run(options: Options) -> int:
    gc.set_threshold(100_000)  # All that is read stays in use, so collecting finds nothing.
    faults, loaded, found = Faults(), [], []
    if not options.report:
        threading.Thread(target=start_drivers).start()
    for path in expand(options.shaders, faults):
        with faults:
            loaded.append((path, Shader.load(path)))
    try:
        found = targets(options, faults)
    except VulkanUnavailable as error:
        faults.add(error)
    shaders = [Checked(path, shader, found) for path, shader in loaded]

    if options.json:
        rows = [target.as_json() for target in found]
        print_json(
            {"gpus": rows, "shaders": list(map(as_json, shaders)), "errors": faults.messages}
        )
    elif shaders:
        show = in_detail if len(shaders) <= IN_DETAIL else summary
        print("\n".join(show(shaders, found)))
    status = status_of_all(lacking for checked in shaders for lacking in checked.lacks)
    return CANNOT_TELL if faults.messages else status


def start_drivers() -> None:
    """They take as long to start as a hundred shaders take to read. An error will come again."""
    with suppress(Error, ImportError):
        gpus()


def expand(paths: Iterable[str], faults: Faults) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        inside = sorted(
            os.path.join(folder, name)
            for folder, _, files in os.walk(path, onerror=faults.add)
            for name in files
            if name.lower().endswith(".spv")
        )
        if not inside:
            faults.add(
                FormatError(f"{printable(path)}: no .spv file here. Name the files instead.")
            )
        yield from inside


def as_json(checked: Checked) -> dict[str, object]:
    shader = checked.shader
    results = []
    for lacking, mend in zip(checked.lacks, checked.mends, strict=True):
        lacks, unknown = split(lacking)
        results.append({"met": verdict(lacking), "lacks": lacks, "unknown": unknown, "lower": mend})
    return {
        "path": checked.path,
        "requires": names(shader.requires),
        "also_requires": shader.also_requires,
        "uses": [{**use._asdict(), "feature": names(use.feature)[0]} for use in shader.uses],
        "notes": [{"kind": kind, "text": text} for kind, text in checked.notes],
        "results": results,
    }


def requirements(checked: Checked) -> str:
    shader = checked.shader
    also = f"; also {', '.join(shader.also_requires)}" if shader.also_requires else ""
    return printable(f"requires {', '.join(names(shader.requires)) or 'no 8-bit feature'}{also}")


def in_detail(shaders: list[Checked], found: list[Target]) -> Iterator[str]:
    for checked in shaders:
        yield f"{printable(checked.path)} {requirements(checked)}"
        uses = checked.shader.uses
        if uses:
            yield table([["", str(u), u.storage_class, *names(u.feature)] for u in uses[:20]])
        if uses[20:]:
            yield "  ... --json lists more"
        yield from (f"  note: {text}" for _, text in checked.notes)
        for target, lacking, mend in zip(found, checked.lacks, checked.mends, strict=True):
            yield f"  {target}: {describe(lacking) or 'met'}"
            yield from (f"     {line}" for line in advice(target, lacking))
            if mend:
                yield f"     Lowering mends this: {mend}"


def summary(shaders: list[Checked], found: list[Target]) -> Iterator[str]:
    if not found:
        yield from grouped((requirements(checked), checked) for checked in shaders)
    for index, target in enumerate(found):
        failed = [checked for checked in shaders if checked.lacks[index]]
        yield f"{target}: {len(shaders) - len(failed)} of {len(shaders)} shaders met"
        yield from grouped((describe(checked.lacks[index]), checked) for checked in failed)
        lines = (line for checked in failed for line in advice(target, checked.lacks[index]))
        yield from (f"  {line}" for line in dict.fromkeys(lines))
        if mends := [mend for checked in failed if (mend := checked.mends[index])]:
            yield f"  Lowering mends {len(mends)} of these, as in: {mends[0]}"
    yield from grouped(
        (f"note: {text}", checked) for checked in shaders for _, text in checked.notes
    )


def grouped(pairs: Iterable[tuple[str, Checked]]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for heading, checked in pairs:
        groups.setdefault(heading, []).append(checked.path)
    for heading, paths in groups.items():
        more = f" and {len(paths) - NAMED} more" if len(paths) > NAMED else ""
        yield f"  {heading}\n    {printable(', '.join(paths[:NAMED]))}{more}"


def advice(target: Target, lacking: Unmet) -> Iterator[str]:
    for name in split(lacking)[1]:
        if name.startswith("SPIR-V"):
            yield "An unknown SPIR-V name is either not for Vulkan, or newer than this pyvk8bit."
        elif target.report:
            yield f"The report does not tell. {ASK_FOR}"
