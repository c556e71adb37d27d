"""A SPIR-V module, and what it requires."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from . import _files
from ._lazy import LazyModule
from ._reflect.reflection import Reflection
from ._reflect.uses import Use
from ._spirv.binary import Binary
from ._spirv.module import Module
from ._vulkan.feature import Feature, names
from ._vulkan.info import GpuInfo
from ._vulkan.requirements import Demanding, Requirements

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from ._lower import pipeline, target
    from ._vulkan.requirements import ConstantValues
else:
    pipeline, target = LazyModule("_lower.pipeline"), LazyModule("_lower.target")

MAX_SIZE = 64 << 20


class Shader(Demanding):
    """Immutable SPIR-V. Reading it needs no Vulkan. Raises FormatError if it is malformed."""

    _path: str | None = None
    _kept: tuple[tuple[str, str], ...] = ()

    def __init__(self, data: ReadableBuffer, *, name: str = "shader") -> None:
        """`name` is what messages call it."""
        try:
            view = memoryview(data)
        except TypeError:
            raise TypeError(
                f"Shader takes SPIR-V as bytes, not {type(data).__name__}. "
                "For a file, use Shader.load(path)."
            ) from None
        _files.check_size(view.nbytes, MAX_SIZE, name)
        binary = Binary(data if type(data) is bytes else view.tobytes(), name)
        self._code, self._name = binary.code, name
        self._reflection = Reflection(Module(binary))

    @cached_property
    def _reflection(self) -> Reflection:
        """What lowering wrote is not read again until something is asked about it."""
        return Reflection(Module(Binary(self._code, self._name)))

    @classmethod
    def load(cls, path: _files.Path) -> Shader:
        shader = cls(_files.read(path, MAX_SIZE), name=_files.label(path))
        shader._path = os.fsdecode(path)
        return shader

    @property
    def code(self) -> bytes:
        """The module, in this machine's byte order."""
        return self._code

    @property
    def requires(self) -> Feature:
        """What it declares, what that implies, and what its types need."""
        return self._reflection.features

    @property
    def also_requires(self) -> tuple[str, ...]:
        """Its other needs by Vulkan name: features, extensions, properties and a version."""
        return tuple(Requirements(others=self._reflection.others).other_names())

    @property
    def uses(self) -> tuple[Use, ...]:
        """Where it keeps 8-bit data, and the feature that each place needs."""
        return self._reflection.uses

    @property
    def kept(self) -> dict[str, str]:
        """Of a result of lower(): what had to stay, by Vulkan name, each with the reason."""
        return dict(self._kept)

    @property
    def round_up(self) -> dict[tuple[int, int], int]:
        """Of a lowered shader: the multiple that the range of each (set, binding) must be."""
        return dict(self._reflection.round_up)

    def lower(
        self, available: Feature | GpuInfo | Iterable[str], *, optimize: bool = True
    ) -> Shader:
        """A shader that gives the same bytes, but needs only what is `available`.

        That is 8-bit flags, a GPU, or Vulkan names. Bound ranges must then be rounded up as
        `round_up` says, which Device.run does. Returns this shader if it fits. Raises Unsupported
        if an 8-bit feature cannot be removed exactly; anything else that must stay is in `kept`.
        With `optimize` false, each access is rewritten alone, with nothing shared or merged.
        """
        return lower(self, target.Target.of(available), optimize=optimize)

    def _requirements(self, constants: ConstantValues | None) -> Requirements:
        return self._reflection.requirements(self._reflection.pack(constants))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.code, self._name, self._kept)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shader) and self.code == other.code

    def __hash__(self) -> int:
        return hash(self._code)

    def __repr__(self) -> str:
        needs = " ".join(names(self.requires)) or "no 8-bit feature"
        return f"<Shader {self._name!r}, {len(self.code)} bytes, requires: {needs}>"


def _unpickle(code: bytes, name: str, kept: tuple[tuple[str, str], ...] = ()) -> Shader:
    shader = Shader(code, name=name)
    shader._kept = kept
    return shader


def reflection_of(shader: Shader) -> Reflection:
    return shader._reflection


def path_of(shader: Shader) -> str | None:
    """The file that it was loaded from."""
    return shader._path


def lower(shader: Shader, to: target.Target, *, optimize: bool = True) -> Shader:
    code, kept = pipeline.lower(shader._reflection, to, optimize=optimize)
    if code == shader.code and kept == shader.kept:
        return shader
    lowered = Shader.__new__(Shader)
    lowered._code, lowered._name, lowered._kept = code, shader._name, tuple(kept.items())
    return lowered
