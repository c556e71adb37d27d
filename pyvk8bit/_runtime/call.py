"""What is checked at each call: the buffers, the group counts and the push constants."""

import operator
from collections.abc import Mapping
from typing import Any

from .._errors import ArgumentError
from .._reflect.interface import Slot
from .._spirv.layout import round_up
from .._vulkan.limits import LIMITS, Demand
from .elements import check_elements, check_push
from .plan import Binding, DispatchPlan

_GROUPS = LIMITS["maxComputeWorkGroupCount[0]"].guaranteed


def group_counts(plan: DispatchPlan, groups: Any) -> list[int]:
    try:
        counts = [groups] if type(groups) is int or not hasattr(groups, "__len__") else groups
        counts = list(map(operator.index, counts))
    except TypeError:
        raise TypeError(f"groups must be one to three integers, not {groups!r}") from None
    if not 0 < len(counts) <= 3 or min(counts) < 0:
        raise ArgumentError(f"groups is {groups!r}. Pass one to three counts, none negative.")
    for axis, count in enumerate(counts):
        if count > _GROUPS:
            remedy = "Use larger workgroups, or another axis."
            plan.require(
                Demand(f"maxComputeWorkGroupCount[{axis}]", count), "A group count", remedy
            )
    return [*counts, 1, 1][:3]


def push_data(plan: DispatchPlan, push: Any) -> bytes:
    data: bytes = push
    if type(push) is not bytes:
        view = _view(push, "push")
        check_push(push, view, plan.push_holds, plan.push_members)
        data = view.tobytes()
    if len(data) < plan.push_least:
        raise ArgumentError(
            f"push has {len(data)} bytes, but {plan.module.name} needs {plan.push_least}. "
            "Pack every member, with its padding."
        )
    if data and not plan.has_push:
        raise ArgumentError(f"{plan.module.name} has no push constants. Leave push out.")
    return data[: plan.push_size].ljust(plan.push_size, b"\0")


def descriptors(
    plan: DispatchPlan, buffers: Mapping[Any, Any]
) -> list[tuple[memoryview, int, bool]]:
    """For each descriptor: the memory, the range to bind, and whether the shader may write it."""
    given = _by_slot(plan, buffers)
    found = []
    for slot, binding in plan.bindings.items():
        if slot not in given:
            raise ArgumentError(f"{plan.module.name} uses {binding.label}. Add it to buffers.")
        value = given[slot]
        if binding.length is None:
            found.append(_descriptor(plan, binding, value))
        elif isinstance(value, list | tuple) and len(value) == binding.length:
            found += [_descriptor(plan, binding, each) for each in value]
        else:
            raise ArgumentError(
                f"{binding.label} is an array. Pass a list of {binding.length} buffers."
            )
    return found


def _by_slot(plan: DispatchPlan, buffers: Mapping[Any, Any]) -> dict[Slot, Any]:
    if not hasattr(buffers, "items"):
        raise TypeError("buffers must map bindings to buffers, as in {0: source, 1: result}")
    given = {key if type(key) is tuple else (0, key): value for key, value in buffers.items()}
    if len(given) < len(buffers):
        raise ArgumentError("A binding is given twice, as n and as (0, n). Keep one.")
    if not plan.declared.issuperset(given):
        unknown = next(
            key for key in buffers if key not in plan.declared and (0, key) not in plan.declared
        )
        known = ", ".join(binding.label for binding in plan.bindings.values()) or "none"
        raise ArgumentError(f"{plan.module.name} has no binding {unknown!r}. It uses: {known}.")
    return given


def _view(value: Any, label: str) -> memoryview:
    try:
        view = memoryview(value)
    except (TypeError, ValueError):
        raise TypeError(
            f"{label} must be bytes, a bytearray or an array of numbers, not {type(value).__name__}"
        ) from None
    if "O" in view.format and "O" in "".join(view.format.split(":")[::2]):  # Not in a field's name.
        raise TypeError(f"{label} holds Python objects. Convert it to an array of numbers.")
    return view


def _descriptor(plan: DispatchPlan, binding: Binding, value: Any) -> tuple[memoryview, int, bool]:
    label, uniform, _, least, written, measured, holds = binding
    view = _view(value, label)
    if view.format != "B":
        check_elements(view, holds, label)
    size = view.nbytes
    if not view.c_contiguous:
        remedy = "Pass numpy.ascontiguousarray() of it."
        if written:
            remedy = (
                "The shader writes it, so pass a contiguous array and copy the result from that."
            )
        raise ArgumentError(f"{label} is not C-contiguous. {remedy}")
    if written and view.readonly:
        raise ArgumentError(
            f"{label} is read-only, but the shader writes it. Pass a writable array, and keep it."
        )
    if size < least or (measured and not size):
        raise ArgumentError(
            f"{label} has {size} bytes, but {plan.module.name} needs at least {least or 1}."
        )
    # Drivers read whole words, and so do lowered shaders. Padding would change a length, though.
    unit = 16 if uniform else 4
    bound = size if measured else max(round_up(size, unit), unit)
    limit = "maxUniformBufferRange" if uniform else "maxStorageBufferRange"
    if bound > LIMITS[limit].guaranteed:
        plan.require(
            Demand(limit, bound), f"The size of {label}", "Split the work into several calls."
        )
    return view, bound, written
