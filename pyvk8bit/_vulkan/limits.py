"""The limits that a shader can exceed, and what Vulkan guarantees of each."""

import enum
from typing import NamedTuple

from .._tables.vulkan import STAGE_BITS


class Test(enum.Enum):
    """How a GPU's value must compare with a demand's amount. vk8bit/variant.hpp has the same."""

    at_least = 0
    at_most = 1
    has_bits = 2
    one_of = 3
    """The amount has a bit for each value that will do."""

    def holds(self, value: int, amount: int) -> bool:
        if self is Test.at_least:
            return value >= amount
        if self is Test.at_most:
            return value <= amount
        return (
            value & amount == amount
            if self is Test.has_bits
            else bool(0 <= value < 32 and amount >> value & 1)
        )


class Limit(NamedTuple):
    guaranteed: int
    since_1_4: int | None = None
    test: Test = Test.at_least

    def floor(self, version: tuple[int, int] = (1, 0)) -> int:
        return self.since_1_4 if self.since_1_4 and version >= (1, 4) else self.guaranteed


def _sides(name: str, *sides: Limit) -> dict[str, Limit]:
    return {f"{name}[{axis}]": side for axis, side in enumerate(sides)}


# VkShaderFloatControlsIndependence
INDEPENDENCE = {"32_BIT_ONLY": 0, "ALL": 1, "NONE": 2}
_COMPUTE = STAGE_BITS["VK_SHADER_STAGE_COMPUTE_BIT"]
# From the specification's table of required limits.
LIMITS = {
    "maxBoundDescriptorSets": Limit(4, 7),
    "maxPushConstantsSize": Limit(128, 256),
    "maxStorageBufferRange": Limit(1 << 27),
    "maxUniformBufferRange": Limit(16384, 65536),
    "maxPerStageDescriptorInputAttachments": Limit(4),
    "maxPerStageDescriptorSampledImages": Limit(16),
    "maxPerStageDescriptorSamplers": Limit(16),
    "maxPerStageDescriptorStorageBuffers": Limit(4),
    "maxPerStageDescriptorStorageImages": Limit(4),
    "maxPerStageDescriptorUniformBuffers": Limit(12, 15),
    "maxPerStageResources": Limit(44, 200),  # Before 1.4 it may be the sum of the others.
    "maxComputeSharedMemorySize": Limit(16384),
    "maxComputeWorkGroupInvocations": Limit(128, 256),
    **_sides("maxComputeWorkGroupSize", Limit(128, 256), Limit(128, 256), Limit(64)),
    **_sides("maxComputeWorkGroupCount", *[Limit(65535)] * 3),
    "maxVertexInputAttributes": Limit(16),
    "maxVertexOutputComponents": Limit(64),
    "maxTessellationPatchSize": Limit(32),
    "maxTessellationControlPerVertexInputComponents": Limit(64),
    "maxTessellationControlPerVertexOutputComponents": Limit(64),
    "maxTessellationEvaluationInputComponents": Limit(64),
    "maxTessellationEvaluationOutputComponents": Limit(64),
    "maxGeometryInputComponents": Limit(64),
    "maxGeometryOutputComponents": Limit(64),
    "maxGeometryOutputVertices": Limit(256),
    "maxGeometryShaderInvocations": Limit(32),
    "maxFragmentInputComponents": Limit(64),
    "maxFragmentOutputAttachments": Limit(4),
    "maxFragmentCombinedOutputResources": Limit(4, 16),
    "maxTexelOffset": Limit(7),
    "maxTexelGatherOffset": Limit(7),
    "minTexelOffset": Limit(-8, test=Test.at_most),
    "minTexelGatherOffset": Limit(-8, test=Test.at_most),
    "maxTaskWorkGroupInvocations": Limit(128),
    **_sides("maxTaskWorkGroupSize", *[Limit(128)] * 3),
    "maxTaskPayloadSize": Limit(16384),
    "maxTaskSharedMemorySize": Limit(32768),
    "maxTaskPayloadAndSharedMemorySize": Limit(32768),
    "maxMeshWorkGroupInvocations": Limit(128),
    **_sides("maxMeshWorkGroupSize", *[Limit(128)] * 3),
    "maxMeshSharedMemorySize": Limit(28672),
    "maxMeshPayloadAndSharedMemorySize": Limit(28672),
    "maxMeshOutputComponents": Limit(128),
    "maxMeshOutputPrimitives": Limit(256),
    "maxMeshOutputVertices": Limit(256),
    "maxVectorComponents": Limit(1024),
    "subgroupSupportedStages": Limit(_COMPUTE, test=Test.has_bits),
    "cooperativeMatrixSupportedStages": Limit(_COMPUTE, test=Test.has_bits),
    "denormBehaviorIndependence": Limit(INDEPENDENCE["NONE"], test=Test.one_of),
    "roundingModeIndependence": Limit(INDEPENDENCE["NONE"], test=Test.one_of),
}


class Demand(NamedTuple):
    """How much of a limit a shader takes."""

    limit: str
    amount: int | None
    """None if it cannot be worked out."""
    specializable: bool = False
    """Whether specialization constants can change the amount."""

    def is_met_by(self, value: int) -> bool:
        return self.amount is not None and LIMITS[self.limit].test.holds(value, self.amount)

    def figures(self, value: int | None) -> str:
        """`value` is the GPU's."""
        if self.amount is None:
            return "the shader's size cannot be worked out"
        test, needs, has = LIMITS[self.limit].test, str(self.amount), str(value)
        if test is Test.has_bits:
            needs, has = _stages(self.amount), _stages(value or 0)
        elif test is Test.one_of:
            needs = " or ".join(
                name for name, bit in INDEPENDENCE.items() if self.amount >> bit & 1
            )
            has = next((name for name, number in INDEPENDENCE.items() if number == value), has)
        return f"needs {needs}" if value is None else f"needs {needs}, has {has}"


def _stages(mask: int) -> str:
    names = {bit: name for name, bit in STAGE_BITS.items() if mask & bit and "_BIT" in name}
    return " and ".join(n[16:].partition("_BIT")[0].lower() for n in names.values()) or "none"
