"""pyvk8bit list"""

from __future__ import annotations

from .._lazy import LazyModule
from .._text import dotted, table
from .._vulkan.feature import Feature
from .._vulkan.info import judge
from . import targets
from .options import Options
from .output import CANNOT_TELL, MET, Faults, print_json, remark, status_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .. import _commands as commands
    from .._vulkan import facts, requirements
else:
    commands, facts = LazyModule("_commands"), LazyModule("_vulkan.facts")
    requirements = LazyModule("_vulkan.requirements")

HEADINGS = ["storage", "uniform", "push", "int8"]
LEGEND = (
    "storage = storageBuffer8BitAccess, uniform = uniformAndStorageBuffer8BitAccess,\n"
    "push = storagePushConstant8, int8 = shaderInt8"
)


def row(entry: targets.Entry) -> list[str]:
    info = entry.info
    flags = ["yes" if f in info.supported else "?" if f in info.unknown else "no" for f in Feature]
    cells = [str(entry.index), info.name, info.kind, dotted(info.api_version), *flags, info.driver]
    return [*cells, entry.report] if entry.report else cells


def run(options: Options) -> int:
    if options.require:
        facts.require_known(options.require)
    faults = Faults()
    found = targets.find(options, faults)
    if options.json:
        print_json({"gpus": [entry.as_json() for entry in found], "errors": faults.messages})
    elif found:
        headings = ["#", "GPU", "kind", "Vulkan", *HEADINGS, "driver"]
        if options.report:
            headings.append("report")
        print(table([headings, *map(row, found)]))
        print(f"\n{LEGEND}")
        if any(entry.info.unknown for entry in found):
            print(f"? = the report does not say. {commands.ASK_FOR_REPORT}")
    status = gate(found, options.require) if options.require else MET
    return CANNOT_TELL if faults.messages else status


def gate(found: list[targets.Entry], names: Sequence[str]) -> int:
    required = requirements.Requirements(others=[(name,) for name in names])
    verdicts = [judge(entry.info, required) for entry in found]
    met = requirements.any_of(verdict.met for verdict in verdicts)
    for entry, verdict in () if met else zip(found, verdicts, strict=True):
        remark(f"{entry}: {verdict}")
    return status_of(met)
