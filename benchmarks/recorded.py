"""A dispatch that is recorded once: the floor for Device.run, and a kernel's own time."""

import ctypes
import statistics
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, c_char_p, c_size_t, c_uint32, c_void_p
from typing import NamedTuple

from timing import built

import pyvk8bit as vk8

RAW = ctypes.CDLL(str(built("recorded.cpp")))
RAW.record.restype, RAW.gpu_seconds.restype = c_void_p, ctypes.c_double


class Work(NamedTuple):
    buffers: Sequence[bytes]
    """By binding."""
    groups: tuple[int, int, int]
    push: bytes = b""
    constants: Sequence[int] = ()
    """By id, each of 32 bits."""


class _Bytes(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class _Dispatch(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("gpu", "device")),
        *((name, _Bytes) for name in ("code", "push", "constants")),
        ("buffers", POINTER(_Bytes)),
        *((name, c_uint32) for name in ("buffer_count", "family", "x", "y", "z", "timed")),
    )


@contextmanager
def recorded(shader: vk8.Shader, work: Work, gpu: vk8.Gpu, *, timed: bool) -> Iterator[c_void_p]:
    parts = shader.code, work.push, array("I", work.constants).tobytes()
    buffers = (_Bytes * len(work.buffers))(*((each, len(each)) for each in work.buffers))
    with vk8.create_device(shader, gpu=gpu) as device:
        dispatch = _Dispatch(
            gpu.vk_physical_device,
            device.vk_device,
            *((each, len(each)) for each in parts),
            buffers,
            len(buffers),
            device.queue_family,
            *work.groups,
            timed,
        )
        handle = c_void_p(RAW.record(ctypes.byref(dispatch)))
        yield handle
        RAW.destroy(handle)


def gpu_times(shaders: Mapping[str, vk8.Shader], work: Work, gpu: vk8.Gpu) -> dict[str, float]:
    """The median seconds between two timestamps around each shader's dispatch."""
    with ExitStack() as stack:
        handles = [
            stack.enter_context(recorded(each, work, gpu, timed=True)) for each in shaders.values()
        ]
        rounds = [list(map(RAW.gpu_seconds, handles)) for _ in range(9)]
    return dict(zip(shaders, map(statistics.median, zip(*rounds, strict=True)), strict=True))
