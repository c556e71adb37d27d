"""Vulkan profiles. Each is a target that has what it promises, and lacks the rest."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import NamedTuple

from .. import _files
from .._errors import FormatError
from .._tables.vulkan import GUARANTEED, SUBGROUP_BITS
from .._text import printable
from .._vulkan.facts import OPERATIONS
from .._vulkan.limits import INDEPENDENCE, LIMITS, Test
from .record import MAX_SIZE, Record, as_list, as_object, version_in

Object = dict[str, object]
MAX_PARENTS = 64  # In one line of descent.
_BY_FREEDOM = [INDEPENDENCE[name] for name in ("NONE", "32_BIT_ONLY", "ALL")]
# What the specification guarantees in prose only, by minor version.
_OPERATIONS = {1: ["BASIC"], 4: ["ROTATE", "ROTATE_CLUSTERED"]}
_PROPERTIES = {
    4: ["shaderSignedZeroInfNanPreserveFloat16", "shaderSignedZeroInfNanPreserveFloat32"]
}


class Promise(NamedTuple):
    values: dict[str, int]
    extensions: frozenset[str] = frozenset()

    def and_also(self, other: Promise) -> Promise:
        both = {
            n: _merged(n, self.values[n], other.values[n])[1]
            for n in self.values.keys() & other.values
        }
        return Promise(self.values | other.values | both, self.extensions | other.extensions)

    def or_else(self, other: Promise) -> Promise:
        both = {
            n: _merged(n, self.values[n], other.values[n])[0]
            for n in self.values.keys() & other.values
        }
        return Promise(both, self.extensions & other.extensions)


def _merged(name: str, a: int, b: int) -> tuple[int, int]:
    """The weaker and the stronger of two promises."""
    test = LIMITS[name].test if name in LIMITS else Test.at_least
    if name == OPERATIONS:
        test = Test.has_bits
    if test is Test.has_bits:
        return a & b, a | b
    if test is Test.one_of:
        rank = {value: at for at, value in enumerate(_BY_FREEDOM)}
        return (a, b) if rank.get(a, -1) < rank.get(b, -1) else (b, a)
    return (b, a) if test.holds(a, b) else (a, b)


def _guaranteed(version: tuple[int, int]) -> Promise:
    minors = range(version[1] + 1)
    flags = (
        name
        for minor in minors
        for name in (*GUARANTEED.get(minor, ()), *_PROPERTIES.get(minor, ()))
    )
    operations = (
        f"VK_SUBGROUP_FEATURE_{name}_BIT" for minor in minors for name in _OPERATIONS.get(minor, ())
    )
    limits = {name: limit.floor(version) for name, limit in LIMITS.items()}
    return Promise(
        dict.fromkeys(flags, 1)
        | limits
        | {OPERATIONS: sum(map(SUBGROUP_BITS.__getitem__, operations))}
    )


def read(document: Object, folder: str | None) -> list[Record]:
    names = as_object(document.get("profiles"))
    if not names:
        raise FormatError(
            "This file has capabilities, but neither a profile nor a `device` with a deviceName."
        )
    family = _Family(folder)
    return [family.record(document, name) for name in names]


class _Family:
    """Profiles, with the parents that stand beside them."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._promises: dict[tuple[int, str], Promise] = {}
        self._blocks: dict[int, Promise] = {}

    def record(self, document: Object, name: str) -> Record:
        record, promise = Record(printable(name)), self._promise(document, name, ())
        record.identity = {
            "deviceName": name,
            "apiVersion": _profile(document, name).get("api-version"),
        }
        record.values = {member: {value} for member, value in promise.values.items()}
        record.list_extensions(promise.extensions)
        record.is_promise = True
        return record

    def _promise(self, document: Object, name: str, heirs: tuple[str, ...]) -> Promise:
        if name in heirs or len(heirs) > MAX_PARENTS:
            raise FormatError(
                printable(f"The profile {name} descends from itself, or too deeply. Flatten it.")
            )
        if (id(document), name) not in self._promises:
            profile = _profile(document, name)
            if not (version := version_in(profile.get("api-version"))):
                raise FormatError(
                    printable(
                        f'The profile {name} has no valid api-version. Give one such as "1.1.0".'
                    )
                )
            parts = [_guaranteed(version[:2])]
            for parent in map(str, as_list(profile.get("profiles"))):
                parts.append(
                    self._promise(self._home(document, parent, name), parent, (*heirs, name))
                )
            for entry in as_list(profile.get("capabilities")):
                choices = [
                    self._block(document, str(each), name)
                    for each in (entry if isinstance(entry, list) else [entry])
                ]
                parts += [reduce(Promise.or_else, choices)] if choices else []
            self._promises[id(document), name] = reduce(Promise.and_also, parts)
        return self._promises[id(document), name]

    def _block(self, document: Object, name: str, profile: str) -> Promise:
        block = as_object(document.get("capabilities")).get(name)
        if not isinstance(block, dict):
            raise FormatError(
                printable(
                    f"The profile {profile} names the capabilities {name}, "
                    "which the file lacks. Add them."
                )
            )
        if id(block) not in self._blocks:
            record = Record(name)
            record.add_block(block)
            values = {
                member: reduce(lambda a, b: _merged(member, a, b)[0], found)
                for member, found in record.values.items()
            }
            self._blocks[id(block)] = Promise(values, frozenset(record.extensions))
        return self._blocks[id(block)]

    def _home(self, document: Object, parent: str, heir: str) -> Object:
        if parent in as_object(document.get("profiles")):
            return document
        for neighbour in self._neighbours:
            if parent in as_object(neighbour.get("profiles")):
                return neighbour
        raise FormatError(
            printable(
                f"The profile {heir} builds on {parent}, "
                "which is not in this file or its folder. Put its file there."
            )
        )

    @cached_property
    def _neighbours(self) -> list[Object]:
        return list(_profile_files(self._folder)) if self._folder else []


def _profile(document: Object, name: str) -> Object:
    return as_object(as_object(document.get("profiles")).get(name))


def _profile_files(folder: str) -> Iterator[Object]:
    """One that cannot be read holds no parent. The parent is then named as missing."""
    for name in sorted(os.listdir(folder)):
        if name.lower().endswith(".json") and os.path.isfile(path := os.path.join(folder, name)):
            try:
                document = as_object(json.loads(_files.read(path, MAX_SIZE)))
            except (OSError, ValueError, RecursionError):
                continue
            if isinstance(document.get("profiles"), dict):
                yield document
