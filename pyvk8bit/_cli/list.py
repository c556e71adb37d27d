"""pyvk8bit list"""

import sys

from .._feature import Feature
from .._needs import Need, any_of, describe, verdict
from .._text import dotted, table
from .common import CANNOT_TELL, MET, NOT_MET, Options, Target, print_json, targets

HEADINGS = ["storage", "uniform", "push", "int8"]
LEGEND = (
    "storage = storageBuffer8BitAccess, uniform = uniformAndStorageBuffer8BitAccess,\n"
    "push = storagePushConstant8, int8 = shaderInt8"
)


def row(target: Target) -> list[str]:
    info = target.info
    flags = ["yes" if f in info.supported else "?" if f in info.unknown else "no" for f in Feature]
    return [str(target.index), info.name, info.kind, dotted(info.api_version), *flags, info.driver]


def run(options: Options) -> int:
    if options.require:
        from .._facts import require_known

        require_known(options.require)
    found = targets(options)
    if options.json:
        print_json({"gpus": [target.as_json() for target in found]})
    else:
        print(table([["#", "GPU", "kind", "Vulkan", *HEADINGS, "driver"], *map(row, found)]))
        print(f"\n{LEGEND}")
    return gate(found, [(name,) for name in options.require])


def gate(found: list[Target], needs: list[Need]) -> int:
    lacks = [target.info._unmet(needs) for target in found]
    status = {True: MET, False: NOT_MET, None: CANNOT_TELL}[any_of(map(verdict, lacks))]
    if status != MET:
        for target, lacking in zip(found, lacks, strict=True):
            print(f"{target}: {describe(lacking)}", file=sys.stderr)
    return status
