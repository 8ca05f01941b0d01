from collections.abc import Mapping, Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

class Role(Enum):
    x = 0
    w = 1
    y = 2
    bias = 3
    scales = 4
    slopes = 5
    residual = 6

class Type(Enum):
    f32 = 0
    f16 = 1
    bf16 = 2
    i8 = 3
    i32 = 4

class TensorInfo:
    @property
    def type(self) -> Type: ...
    @property
    def sizes(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...

class Engine:
    def __init__(self, context: int, device: int, /) -> None: ...

class Plan:
    def __init__(self, engine: Engine, words: str, kernel: str, shifts: Sequence[int], /) -> None: ...
    @property
    def workspace_bytes(self) -> int: ...
    def enqueue(
        self,
        queue: int,
        places: Mapping[Role, tuple[int, int]],
        workspace: int,
        wait_for: Sequence[int],
        alpha: float,
        beta: float,
        /,
    ) -> int: ...

class HostQueue:
    def __init__(self, device: int, /) -> None: ...
    @property
    def context(self) -> int: ...
    def run(
        self,
        plan: Plan,
        operands: Mapping[Role, NDArray[np.uint8]],
        results: Mapping[Role, NDArray[np.uint8]],
        alpha: float,
        beta: float,
        /,
    ) -> None: ...

def version() -> str: ...
def find_device(name: str, /) -> int: ...
def tensor_info(words: str, role: Role, /) -> TensorInfo: ...
