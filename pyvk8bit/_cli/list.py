"""pyvk8bit list"""

import sys

from .._feature import Feature
from .._needs import Need, any_of, describe, verdict
from .._refusal import ASK_FOR
from .._text import dotted, table
from .common import CANNOT_TELL, Faults, Options, Target, print_json, status_of, targets

HEADINGS = ["storage", "uniform", "push", "int8"]
LEGEND = (
    "storage = storageBuffer8BitAccess, uniform = uniformAndStorageBuffer8BitAccess,\n"
    "push = storagePushConstant8, int8 = shaderInt8"
)


def row(target: Target) -> list[str]:
    info = target.info
    flags = ["yes" if f in info.supported else "?" if f in info.unknown else "no" for f in Feature]
    cells = [str(target.index), info.name, info.kind, dotted(info.api_version), *flags, info.driver]
    return [*cells, target.report] if target.report else cells


def run(options: Options) -> int:
    if options.require:
        from .._facts import require_known

        require_known(options.require)
    faults = Faults()
    found = targets(options, faults)
    if options.json:
        print_json({"gpus": [target.as_json() for target in found], "errors": faults.messages})
    elif found:
        headings = ["#", "GPU", "kind", "Vulkan", *HEADINGS, "driver"]
        print(table([headings + ["report"] * bool(options.report), *map(row, found)]))
        print(f"\n{LEGEND}")
        if any(target.info.unknown for target in found):
            print(f"? = the report does not tell. {ASK_FOR}")
    status = gate(found, [(name,) for name in options.require])
    return CANNOT_TELL if faults.messages else status


def gate(found: list[Target], needs: list[Need]) -> int:
    lacks = [target.info._unmet(needs) for target in found]
    met = any_of(map(verdict, lacks))
    if not met:
        for target, lacking in zip(found, lacks, strict=True):
            print(f"{target}: {describe(lacking)}", file=sys.stderr)
    return status_of(met)
