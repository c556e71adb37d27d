"""A SPIR-V module, and what it requires."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from . import _files
from ._errors import Error
from ._feature import Feature, names, require_feature
from ._info import GpuInfo
from ._needs import Need
from ._spirv import interface, requirements
from ._spirv.module import Module, Type
from ._spirv.uses import Use, list_uses
from ._startup import first_use

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MAX_SIZE = 64 << 20


class Shader:
    """Immutable SPIR-V. Reading it needs no Vulkan. Raises FormatError if it is malformed."""

    __module__ = "pyvk8bit"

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
        self._hold(Module(data if type(data) is bytes else view.tobytes(), name))

    def _hold(self, module: Module) -> None:
        self._module = module
        self._requires = requirements.required(module)
        self._lowerable: dict[Feature, bool] = {}

    @classmethod
    def load(cls, path: _files.Path) -> Shader:
        return cls(_files.read(path, MAX_SIZE), name=_files.label(path))

    @property
    def code(self) -> bytes:
        """The module, in this machine's byte order."""
        return self._module.code

    @property
    def requires(self) -> Feature:
        """What it declares, what that implies, and what its types need."""
        return self._requires

    @property
    def also_requires(self) -> tuple[str, ...]:
        """Its other needs by Vulkan name: features, extensions, properties and a version."""
        return tuple(need[0] for need in self._other_needs)

    @property
    def uses(self) -> tuple[Use, ...]:
        """Where it keeps 8-bit data, and the feature that each place needs."""
        return self._uses

    def lower(self, available: Feature | GpuInfo) -> Shader:
        """A shader that gives the same bytes, but needs only the `available` 8-bit features.

        Bound ranges must then be rounded up to whole words, or to 16 bytes for uniforms, as
        Device.run does. Returns this shader if it fits, and raises Unsupported if no exact
        rewrite is known.
        """
        with first_use:
            from ._lower import lower
        features = available.supported if isinstance(available, GpuInfo) else available
        module = lower(self._module, require_feature(features, "available"))
        if module is self._module:
            return self
        _files.check_size(len(module.code), MAX_SIZE, module.name)
        lowered = Shader.__new__(Shader)  # The module has been read already.
        lowered._hold(module)
        return lowered

    def _lowers_to(self, available: Feature) -> bool:
        """Remembered, since many GPUs have the same features."""
        if available not in self._lowerable:
            try:
                self.lower(available)
                self._lowerable[available] = True
            except Error:
                self._lowerable[available] = False
        return self._lowerable[available]

    @cached_property
    def _uses(self) -> tuple[Use, ...]:
        return list_uses(self._module)

    @cached_property
    def _other_needs(self) -> list[Need]:
        return requirements.other_needs(self._module, self._requires)

    @cached_property
    def _specializable(self) -> dict[int | str, tuple[int, Type]]:
        return interface.specializable(self._module)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shader) and self.code == other.code

    def __hash__(self) -> int:
        return hash(self._module.code)

    def __repr__(self) -> str:
        needs = " ".join(names(self.requires)) or "no 8-bit feature"
        return f"<Shader {self._module.name!r}, {len(self.code)} bytes, requires: {needs}>"
