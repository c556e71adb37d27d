"""Turns needs beyond the four 8-bit features into structs and extensions for vkCreateDevice."""

from ._facts import HOMES, LiveFacts, is_aggregate, is_feature, version_of
from ._feature import BY_NAME
from ._needs import Need, Unmet
from ._tables.vulkan import BUILDS_ON, EXTENSIONS, PROMOTED, STANDS_FOR, STRUCTS


class Extras:
    """What to enable on a GPU that is known to meet the needs."""

    def __init__(self, facts: LiveFacts, needs: list[Need]) -> None:
        self._facts = facts
        self.features: dict[str, str] = {}
        """Each feature, and the struct that it goes in."""
        self.extensions: list[str] = []
        self.unmet: Unmet = {}
        """Dependencies that cannot be had."""
        for need in needs:
            self._meet(need)
        self._use_aggregates()

    def structs(self) -> dict[int, list[int]]:
        """By sType."""
        rows = (STRUCTS[home] for home in set(self.features.values()))
        return {
            stype: [int(name in self.features) for name in members] for stype, _, members in rows
        }

    def granted(self, name: str) -> bool | None:
        """Whether a shader may rely on it, on the device."""
        if is_feature(name) or name in EXTENSIONS:
            return name in self.features or name in self.extensions
        return self._facts.has(name)

    def _meet(self, need: Need) -> None:
        offered = [name for name in need if self._facts.has(name)]
        if need[0] in BY_NAME or any(map(version_of, offered)):
            return
        first = offered[0]
        if is_feature(first):
            # One capability may stand for several members, such as atomics in buffers and in
            # shared memory. Which of them the shader uses is not declared.
            for name in offered:
                if is_feature(name) and HOMES[name][0] == HOMES[first][0]:
                    self._add_feature(name)
        elif first in EXTENSIONS:
            self._add_extension(first)

    def _add_feature(self, name: str) -> None:
        if name in self.features:
            return
        if not self._facts.has(name):
            self.unmet[name] = False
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
            return [each for each in group if each not in self._facts.extensions]

        groups = map(to_add, EXTENSIONS[name])
        best = min(groups, key=lambda group: (len(lacking(group)), len(group)))
        for each in best:
            if each in self._facts.extensions:
                self._add_extension(each)
            elif each in EXTENSIONS or version_of(each):
                self.unmet[each] = False
            else:
                self.unmet[f"{each} (an instance extension: borrow() an instance that has it)"] = (
                    False
                )

    def _is_present(self, name: str) -> bool:
        version = version_of(PROMOTED.get(name, name))
        in_core = version is not None and self._facts.version >= version
        return in_core or name in self._facts.native.instance_extensions

    def _use_aggregates(self) -> None:
        """An aggregate is used only for a member that has no other home. It then excludes the
        structs that it absorbed, and must have the flags for the extensions that it absorbed."""
        for aggregate in set(filter(is_aggregate, self.features.values())):
            for name in STRUCTS[aggregate][2]:
                if name in self.features or STANDS_FOR.get(name) in self.extensions:
                    self.features[name] = aggregate
