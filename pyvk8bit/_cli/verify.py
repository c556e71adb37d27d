"""pyvk8bit verify"""

import textwrap

from .._errors import Error
from .._runtime.gpu import Gpu
from .._vulkan.feature import names
from . import targets
from .options import Options
from .output import CANNOT_TELL, Faults, print_json, status_of


def run(options: Options) -> int:
    faults, rows, passed = Faults(), [], True
    for entry in targets.find(options, faults):
        assert isinstance(entry.info, Gpu)  # This command takes no reports.
        try:
            result = entry.info.verify()
        except Error as error:
            faults.add(Error(f"{entry}: {error}"))
            continue
        passed &= bool(result)
        if options.json:
            probes = [
                {**each._asdict(), "feature": next(iter(names(each.feature)), None)}
                for each in result.outcomes
            ]
            rows.append({**entry.as_json(), "verified": bool(result), "probes": probes})
        else:
            print(f"{entry}\n{textwrap.indent(str(result), '   ')}")
    if options.json:
        print_json({"gpus": rows, "errors": faults.messages})
    return CANNOT_TELL if faults.messages and passed else status_of(passed)
