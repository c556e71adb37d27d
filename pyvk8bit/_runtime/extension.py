"""Loads the extension, and Vulkan's loader with it."""

import os

from .._errors import Error, unavailable
from .._lazy import LazyModule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .. import _core as core
else:
    core = LazyModule("_core")

__all__ = ["core", "require_extension"]


def require_extension() -> None:
    """Before the first use of `core`, so that a failure gets its true cause."""
    try:
        _ = core.gpus
    except ModuleNotFoundError as error:
        raise ImportError(
            f"The pyvk8bit in {os.path.dirname(os.path.dirname(__file__))} has no compiled "
            "extension. Leave the source folder, or build it in place: pip install -e ."
        ) from error
    except ImportError as error:
        if str(error).endswith(("sub-interpreter", "subinterpreters")):  # Our words, or Python's.
            raise Error(
                "pyvk8bit cannot use GPUs from a sub-interpreter. Do that in the main interpreter, "
                "or in another process. Shaders and reports work anywhere."
            ) from error
        raise unavailable(f"the loader did not load ({error})") from error
