"""First-use work: loading the extension, and the lock that keeps such work out of a fork."""

import os
from _thread import RLock

from ._errors import unavailable

# Held around lazy imports and other first-use work. A child that is forked while another thread
# imports a module would wait for that import forever.
first_use = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=first_use.acquire,
        after_in_parent=first_use.release,
        after_in_child=first_use.release,
    )


def load_extension() -> None:
    """Import pyvk8bit._core, which links the loader. Nothing else in the package needs one."""
    try:
        with first_use:
            __import__(f"{__package__}._core")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"The pyvk8bit in {os.path.dirname(__file__)} has no compiled extension. "
            "Leave the source folder, or build it in place: pip install -e ."
        ) from error
    except ImportError as error:
        raise unavailable(f"the loader did not load ({error})") from error
