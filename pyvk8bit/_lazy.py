"""The one way to put off an import, so that a plain query loads only what it needs."""

import os
from _thread import RLock

# Held around lazy imports and other first-use work. A child that is forked while another thread
# imports a module would wait for that import forever.
first_use = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=first_use.acquire,
        after_in_parent=first_use.release,
        after_in_child=first_use.release,
    )


class LazyModule:
    """Stands for one of the package's modules, which is imported when a name in it is used."""

    def __init__(self, path: str) -> None:
        self._path = f"{__package__}.{path}"

    def __getattr__(self, name: str) -> object:
        with first_use:
            found = vars(self)[name] = getattr(__import__(self._path, fromlist=[name]), name)
        return found
