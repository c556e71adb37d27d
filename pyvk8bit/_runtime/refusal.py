"""The words for a request that no GPU meets."""

from collections.abc import Sequence

from .._commands import gpu_option, lower_command
from .._errors import CannotLower, Unsupported
from .._reflect.narrow import has_half_arithmetic
from .._reflect.notes import SLOW_HALVES
from .._shader import Shader, path_of, reflection_of
from .._text import printable
from .._vulkan.feature import names
from .._vulkan.info import GpuInfo, label
from .._vulkan.requirements import Verdict

_ASK_AGAIN = (
    "The instance cannot be asked: create it for Vulkan 1.1 or with "
    "VK_KHR_get_physical_device_properties2, and tell borrow() so."
)


def for_members(shader: Shader, verdict: Verdict) -> str:
    """' for Params.radius', or nothing."""
    members = [str(use) for use in shader.uses if names(use.feature)[0] in verdict.missing]
    more = f" and {len(members) - 3} more" if len(members) > 3 else ""
    return f" for {', '.join(members[:3])}{more}" if members else ""


def refusal(
    gpus: Sequence[GpuInfo], verdicts: list[Verdict], chosen: bool, required: object = None
) -> Unsupported:
    """`missing` is what the nearest GPU lacks."""
    shader = required if isinstance(required, Shader) else None
    at, nearest = min(enumerate(verdicts), key=lambda pair: len(pair[1].missing))
    common = [name for name in nearest.missing if all(name in each.missing for each in verdicts)]
    needed = ", ".join(f"a higher {name}" if name in nearest.figures else name for name in common)
    context = "The GPU cannot enable" if chosen else "No GPU supports"
    purpose = (
        f", which {reflection_of(shader).module.name} needs{for_members(shader, nearest)}"
        if shader
        else ""
    )
    lines = [printable(f"{context} {needed or 'all that is required'}{purpose}.")]
    for index, (gpu, verdict) in enumerate(zip(gpus, verdicts, strict=True)):
        lines.append(f"  {'' if chosen else f'{index}  '}{printable(label(gpu))}: {verdict}")
    if gpus[at].unknown and nearest.met is None:
        lines.append(_ASK_AGAIN)
    elif shader:
        lines.append(
            _remedy(
                shader,
                gpus[at],
                nearest,
                [] if chosen else gpu_option(at, [gpu.name for gpu in gpus]),
            )
        )
    else:
        lines.append("Ask for less (see optional=), update the driver, or use another GPU.")
    return Unsupported("\n".join(lines), nearest.missing)


def _remedy(shader: Shader, gpu: GpuInfo, verdict: Verdict, option: list[str]) -> str:
    """Lowering is tried before it is offered."""
    otherwise = "Change the shader, update the driver, or use another GPU."
    try:
        lowered = shader.lower(gpu, optimize=False)
    except CannotLower as refusal:
        return f"Lowering cannot remove {', '.join(refusal.missing)}: {refusal.reason}"
    if left := gpu.missing(lowered):
        reasons = (
            f"Lowering cannot remove {n}: {lowered.kept[n]}" for n in left if n in lowered.kept
        )
        return next(reasons, otherwise)
    path = path_of(shader)
    command = f", or run: {lower_command(path, option)}" if path and option else ""
    is_slow = "shaderFloat16" in verdict.missing and has_half_arithmetic(
        reflection_of(shader).module
    )
    return "\n".join(
        [*([SLOW_HALVES] if is_slow else []), f"Try lowering: shader.lower(gpu){command}"]
    )
