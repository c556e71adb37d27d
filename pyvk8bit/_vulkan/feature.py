"""The four feature flags."""

import enum


class Feature(enum.Flag):
    """The three flags of VkPhysicalDevice8BitStorageFeatures, and 8-bit arithmetic."""

    # The values are those of vk8bit.hpp.
    STORAGE_BUFFER_8BIT_ACCESS = 1
    UNIFORM_AND_STORAGE_BUFFER_8BIT_ACCESS = 2
    STORAGE_PUSH_CONSTANT_8 = 4
    SHADER_INT8 = 8

    def __repr__(self) -> str:
        return " | ".join(f"Feature.{flag.name}" for flag in self) or "Feature(0)"

    __str__ = __repr__


NONE = Feature(0)
SB, UB, PC, INT8 = Feature
BY_NAME = {
    "storageBuffer8BitAccess": SB,
    "uniformAndStorageBuffer8BitAccess": UB,
    "storagePushConstant8": PC,
    "shaderInt8": INT8,
}


def names(features: Feature) -> tuple[str, ...]:
    """The Vulkan names of the flags."""
    return tuple(name for name, flag in BY_NAME.items() if flag in features) if features else ()


def require_feature(value: object, argument: str) -> Feature:
    if isinstance(value, Feature):
        return value
    raise TypeError(
        f"{argument} must be pyvk8bit.Feature flags joined with |, not {type(value).__name__}"
    )
