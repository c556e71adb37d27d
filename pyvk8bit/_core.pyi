from typing import TypedDict, final, type_check_only

_Structs = dict[int, list[int]]

@type_check_only
class _Description(TypedDict):
    name: bytes
    driver: bytes
    uuid: bytes
    type: int
    api_version: int
    vendor_id: int
    device_id: int
    supported: int
    unknown: int

@final
class Gpu:
    @property
    def can_compute(self) -> bool: ...
    @property
    def effective_version(self) -> int: ...
    @property
    def instance_extensions(self) -> list[str]: ...
    @property
    def extensions(self) -> list[bytes]: ...
    def limits(self) -> dict[str, int]: ...
    def describe(self) -> _Description: ...
    def handles(self) -> tuple[int, int]: ...
    def features(self, wanted: _Structs, /) -> _Structs: ...
    def properties(self, wanted: _Structs, /) -> _Structs: ...

@final
class Program:
    def __init__(
        self,
        code: bytes,
        entry: str,
        bindings: list[tuple[int, int, bool, int]],
        push_size: int,
        constants: dict[int, bytes],
        /,
    ) -> None: ...

@final
class Device:
    def __init__(
        self, gpu: Gpu, features: int, structs: _Structs, extensions: list[str], /
    ) -> None: ...
    @property
    def closed(self) -> bool: ...
    def handles(self) -> tuple[int, int, int]: ...
    def run(
        self,
        program: Program,
        buffers: list[tuple[memoryview, int, bool]],
        groups: list[int],
        push: bytes,
        /,
    ) -> None: ...
    def require_open(self) -> None: ...
    def close(self) -> None: ...

@final
class Enable:
    def __init__(self, gpu: Gpu, wanted: int, create_info: int, /) -> None: ...
    @property
    def address(self) -> int: ...
    @property
    def message(self) -> str: ...
    @property
    def missing(self) -> int: ...
    @property
    def invalid(self) -> bool: ...

def borrow(
    instance: int, gpu: int, api_version: int, extensions: list[str], get_proc: int, /
) -> Gpu: ...
def gpus() -> list[Gpu]: ...
