"""Reads the device reports that customers send."""

import json

from .. import _files
from .._errors import FormatError
from .._info import GpuInfo
from .._refusal import ASK_FOR
from . import documents, text
from .record import Record

MAX_SIZE = 32 << 20


def load_report(path: _files.Path) -> list[GpuInfo]:
    """The GPUs in vulkaninfo's text or JSON, or in a JSON export from vulkan.gpuinfo.org.

    What the file does not tell is unknown. Raises FormatError if it describes no GPU.
    """
    data = _files.read(path, MAX_SIZE)
    content = data.decode(json.detect_encoding(data), errors="replace")
    try:
        records = list(text.read(content)) or [documents.read(content)]
        return list(map(Record.finish, records))
    except FormatError as error:
        raise FormatError(f"{_files.label(path)}: {error} {ASK_FOR}") from None
