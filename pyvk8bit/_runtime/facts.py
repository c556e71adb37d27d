"""Asks the driver, one struct at a time and only when needed."""

from .._core import Gpu
from .._tables.vulkan import STRUCTS
from .._vulkan.facts import HOMES, Facts, is_feature
from .._vulkan.info import unpack_version


class LiveFacts(Facts):
    def __init__(self, native: Gpu) -> None:
        self.version = unpack_version(native.effective_version)[:2]
        self._native = native
        self._extensions = {name.decode(errors="replace") for name in native.extensions}
        self._values = native.limits()

    def lists(self, extension: str) -> bool:
        return extension in self._extensions

    def values(self, member: str) -> set[int]:
        if member not in self._values and (
            home := next(filter(self.provides, HOMES.get(member, ())), None)
        ):
            stype, _, members = STRUCTS[home]
            ask = self._native.features if is_feature(member) else self._native.properties
            for answer in ask({stype: [0] * len(members)}).values():
                self._values.update(zip(members, answer, strict=True))
        return {self._values[member]} if member in self._values else set()
