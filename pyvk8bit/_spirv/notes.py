"""What a shader's author would want to know about its 8-bit declarations."""

from collections.abc import Iterator

from .._feature import UB, names
from .._tables.spirv import Capability, StorageClass
from .module import Module
from .requirements import declared, required, unused
from .uses import holders


def notes(module: Module) -> Iterator[tuple[str, str]]:
    """A kind, for programs, and a sentence."""
    for name in names(unused(module)):
        yield "unused", f"The capability for {name} is declared but unused. Lowering drops it."
    for name in names(required(module) & ~declared(module)):
        yield "undeclared", f"{name} is needed, but its capability is not declared."
    uniforms = [each for each in holders(module) if each.storage == StorageClass.Uniform]
    if uniforms and all(map(module.is_storage_buffer, uniforms)):
        advice = f"Compiling with --target-env vulkan1.1 would drop the need for {names(UB)[0]}."
        yield "retarget", advice
    if Capability.UntypedPointersKHR in module.capabilities:
        yield "inexact", "With untyped pointers, only the declared capabilities are certain."
    if module.swapped:
        yield "byte-swapped", "The file is byte-swapped. Give Vulkan Shader.code, not the file."
