"""pyvk8bit verify"""

import textwrap

from .._errors import Error
from .._feature import names
from .._gpu import Gpu
from .common import CANNOT_TELL, Faults, Options, print_json, status_of, targets


def run(options: Options) -> int:
    faults, rows, passed = Faults(), [], True
    for target in targets(options, faults):
        assert isinstance(target.info, Gpu)  # This command takes no reports.
        try:
            result = target.info.verify()
        except Error as error:
            faults.add(Error(f"{target}: {error}"))
            continue
        passed &= bool(result)
        if options.json:
            probes = [
                {**each._asdict(), "feature": names(each.feature)[0]} for each in result.outcomes
            ]
            rows.append({**target.as_json(), "verified": bool(result), "probes": probes})
        else:
            print(f"{target}\n{textwrap.indent(str(result), '   ')}")
    if options.json:
        print_json({"gpus": rows, "errors": faults.messages})
    return CANNOT_TELL if faults.messages and passed else status_of(passed)
