"""What the command line asked for."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Options:
    command = "list"
    json = False
    gpu: str | None = None
    require: Sequence[str] = ()
    report: Sequence[str] = ()
    shaders: Sequence[str] = ()
    features: Sequence[str] | None = None
    constant: Sequence[tuple[int | str, float]] = ()
    min_coverage: float | None = None
    optimize = True
    output = ""
