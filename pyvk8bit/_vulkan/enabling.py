"""Turns needs beyond the four 8-bit features into structs and extensions for vkCreateDevice."""

from collections.abc import Collection, Iterable

from .._tables.vulkan import BUILDS_ON, EXTENSIONS, PROMOTED, STANDS_FOR, STRUCTS
from .facts import HOMES, PORTABILITY, Facts, is_aggregate, is_feature, version_of
from .feature import BY_NAME
from .requirements import Need, Verdict

MEMORY_MODEL, DEVICE_SCOPE = "vulkanMemoryModel", "vulkanMemoryModelDeviceScope"
_AFTER_BIND = ("UniformBuffer", "StorageBuffer", "UniformTexelBuffer", "StorageTexelBuffer")
_ROBUST, _ROBUST_AFTER_BIND = "robustBufferAccess", "robustBufferAccessUpdateAfterBind"


class Enabling:
    """What to enable on a GPU that is known to meet the needs."""

    def __init__(
        self, facts: Facts, instance_extensions: Collection[str], needs: Iterable[Need]
    ) -> None:
        self._facts = facts
        self._instance_extensions = instance_extensions
        self.features: dict[str, str] = {}
        """Each feature, and the struct that it goes in."""
        self.extensions: list[str] = []
        self._lacking: list[str] = []
        for need in needs:
            self._meet(need)
        # Without it, no shader on the device could use Device scope (VUID-RuntimeSpirv-06265).
        if MEMORY_MODEL in self.features and facts.has(DEVICE_SCOPE):
            self._add_feature(DEVICE_SCOPE)
        after_bind = (f"descriptorBinding{kind}UpdateAfterBind" for kind in _AFTER_BIND)
        clashes = _ROBUST in self.features and not self.features.keys().isdisjoint(after_bind)
        if clashes and not facts.has(_ROBUST_AFTER_BIND):  # VUID-VkDeviceCreateInfo-10247
            self._lacking.append(_ROBUST_AFTER_BIND)
        self._use_aggregates()

    @property
    def verdict(self) -> Verdict:
        """On the dependencies of what was asked for."""
        return Verdict(self._lacking)

    def structs(self) -> dict[int, list[int]]:
        """By sType."""
        rows = (STRUCTS[home] for home in set(self.features.values()))
        return {
            stype: [int(name in self.features) for name in members] for stype, _, members in rows
        }

    def granted(self, name: str) -> bool | None:
        """Whether a shader may rely on it, on the device."""
        if _is_chosen(name) or name in EXTENSIONS:
            return name in self.features or name in self.extensions
        return self._facts.has(name)

    def _meet(self, need: Need) -> None:
        offered = [name for name in need if self._facts.has(name)]
        if need[0] in BY_NAME or any(map(version_of, offered)):
            return
        if _is_chosen(offered[0]):
            self._add_feature(offered[0])
        elif offered[0] in EXTENSIONS:
            self._add_extension(offered[0])

    def _add_feature(self, name: str) -> None:
        if name in self.features:
            return
        if not self._facts.has(name):
            self._lacking.append(name)
            return
        self.features[name] = home = next(filter(self._facts.provides, HOMES[name]))
        provider = next(filter(self._facts.has, STRUCTS[home][1]))  # A version, if one does.
        if provider in EXTENSIONS:
            self._add_extension(provider)
        for base in BUILDS_ON.get(name, ()):
            self._add_feature(base)

    def _add_extension(self, name: str) -> None:
        if name in self.extensions:
            return
        self.extensions.append(name)

        def to_add(group: tuple[str, ...]) -> list[str]:
            return [each for each in group if not self._is_present(each)]

        def lacking(group: list[str]) -> list[str]:
            return [each for each in group if not self._facts.has(each)]

        groups = map(to_add, EXTENSIONS[name])
        for each in min(groups, key=lambda group: (len(lacking(group)), len(group))):
            if self._facts.has(each):
                self._add_extension(each)
            elif each in EXTENSIONS or version_of(each):
                self._lacking.append(each)
            else:
                self._lacking.append(
                    f"{each} (an instance extension: borrow() an instance that has it)"
                )

    def _is_present(self, name: str) -> bool:
        version = version_of(PROMOTED.get(name, name))
        in_core = version is not None and self._facts.version >= version
        return in_core or name in self._instance_extensions

    def _use_aggregates(self) -> None:
        """An aggregate is used only for a member that has no other home. It then excludes the
        structs that it absorbed, and must have the flags for the extensions that it absorbed."""
        for aggregate in set(filter(is_aggregate, self.features.values())):
            for name in STRUCTS[aggregate][2]:
                if name in self.features or STANDS_FOR.get(name) in self.extensions:
                    self.features[name] = aggregate


def _is_chosen(name: str) -> bool:
    """Every device gets all the portability features that its driver has."""
    return is_feature(name) and HOMES[name][0] != PORTABILITY
