"""The words for a request that no GPU meets."""

from __future__ import annotations

from ._errors import Unsupported
from ._feature import BY_NAME, names
from ._needs import Unmet, describe, verdict
from ._text import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._info import GpuInfo
    from ._shader import Shader

ASK_FOR = "Ask for the whole output of: vulkaninfo > report.txt"
ASK_AGAIN = (
    "The instance cannot be asked: create it for Vulkan 1.1 or with "
    "VK_KHR_get_physical_device_properties2, and tell borrow() so."
)


def for_members(shader: Shader, lacking: Unmet) -> str:
    """' for Params.radius', or nothing."""
    members = [str(use) for use in shader.uses if names(use.feature)[0] in lacking]
    more = f" and {len(members) - 3} more" if len(members) > 3 else ""
    return f" for {', '.join(members[:3])}{more}" if members else ""


def lowering_mends(shader: Shader, gpu: GpuInfo, lacking: Unmet) -> bool:
    """Lowering adds no need that a GPU could lack, so whether it succeeds is all that matters."""
    return bool(lacking) and lacking.keys() <= BY_NAME.keys() and shader._lowers_to(gpu.supported)


def refusal(
    gpus: Sequence[GpuInfo], lacks: list[Unmet], chosen: bool, shader: Shader | None = None
) -> Unsupported:
    """`missing` is what the nearest GPU lacks."""
    gpu, nearest = min(zip(gpus, lacks, strict=True), key=lambda pair: len(pair[1]))
    common = ", ".join(name for name in nearest if all(name in lacking for lacking in lacks))
    subject = "The GPU cannot enable" if chosen else "No GPU supports"
    purpose = f", which {shader._module.name} needs{for_members(shader, nearest)}" if shader else ""
    lines = [printable(f"{subject} {common or 'all that is required'}{purpose}.")]
    for index, (each, lacking) in enumerate(zip(gpus, lacks, strict=True)):
        label = each.name if chosen else f"{index}  {each.name}"
        lines.append(f"  {printable(label)}: {describe(lacking)}")
    if gpu.unknown and verdict(nearest) is None:
        lines.append(ASK_AGAIN)
    elif shader and lowering_mends(shader, gpu, nearest):
        command = f"pyvk8bit lower {shader._module.name} -o OUT --gpu {gpus.index(gpu)}"
        lines.append(
            f"Lowering mends this: shader.lower(gpu){'' if chosen else f', or run: {command}'}"
        )
    elif shader:
        lines.append("Change the shader, update the driver, or use another GPU.")
    else:
        lines.append("Ask for less (see optional=), update the driver, or use another GPU.")
    return Unsupported("\n".join(lines), tuple(nearest))
