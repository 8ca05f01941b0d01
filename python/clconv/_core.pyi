import collections.abc as abc
from enum import Enum
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Place: TypeAlias = tuple[int, int]

class Role(Enum):
    x = 0
    w = 1
    y = 2
    bias = 3
    scales = 4
    slopes = 5
    residual = 6
    in_scales = 7
    in_shifts = 8
    x_zero = 9
    w_zero = 10
    y_zero = 11

class Type(Enum):
    f32 = 0
    f16 = 1
    bf16 = 2
    i8 = 3
    i32 = 4
    u8 = 5

class Origin(Enum):
    modelled = 0
    tuned = 1
    forced = 2

class TensorInfo:
    used: Final[bool]
    written: Final[bool]
    type: Final[Type]
    sizes: Final[list[int]]
    strides: Final[list[int]]

class Problem:
    text: Final[str]
    def __init__(self, words: str, /) -> None: ...
    def tensor(self, role: Role, /) -> TensorInfo: ...

class PlanOptions:
    def __init__(self, kernel: str, shifts: abc.Sequence[int], /) -> None: ...

class Buffer:
    address: Final[int]

class Queue:
    context: Final[int]
    address: Final[int]
    def __init__(self, device: int, /) -> None: ...
    def allocate(self, size: int, /) -> Buffer: ...
    def upload(self, source: NDArray[np.uint8], /) -> Buffer: ...
    def read(self, source: Buffer, offset: int, target: NDArray[np.uint8], /) -> None: ...
    def write(self, target: Buffer, offset: int, source: NDArray[np.uint8], /) -> None: ...
    def flush(self) -> None: ...
    def finish(self) -> None: ...

class Submission:
    def __init__(self, queue: int, workspace: int, wait_for: abc.Sequence[int], /) -> None: ...
    def take_event(self) -> int: ...

class Candidate:
    kernel: Final[str]
    modelled_us: Final[float]
    workspace_bytes: Final[int]

class Explanation:
    origin: Final[Origin]
    candidates: Final[list[Candidate]]
    refusals: Final[list[str]]
    flops: Final[float]
    bytes: Final[float]
    roofline_us: Final[float]

class Engine:
    device: Final[str]
    def __init__(self, context: int, device: int, /) -> None: ...
    @staticmethod
    def for_target(target: str, /) -> Engine: ...
    def explain(self, problem: Problem, options: PlanOptions, /) -> Explanation: ...
    def export_bundle(self) -> bytes: ...
    def import_bundle(self, bundle: bytes, /) -> tuple[int, int, int, int]: ...
    def tune(
        self, problem: Problem, seconds: float, top: int, report: abc.Callable[[str, float, str], bool], /
    ) -> None: ...

class Plan:
    kernel: Final[str]
    origin: Final[Origin]
    launches: Final[int]
    workspace_bytes: Final[int]
    prepared_w_bytes: Final[int]
    def __init__(self, engine: Engine, problem: Problem, options: PlanOptions, /) -> None: ...
    def enqueue(self, to: Submission, places: abc.Mapping[Role, _Place], alpha: float, beta: float, /) -> None: ...
    def prepared(self, to: Submission, w: _Place, buffer: int, /) -> Plan: ...
    def dump(self, folder: str, force: bool, /) -> str: ...

class CallInfo:
    kernel: Final[str]
    first_launch: Final[int]
    launches: Final[int]
    chained: Final[bool]
    chain_refusal: Final[str]
    modelled_us: Final[float]

class Recording:
    def __init__(self, engine: Engine, /) -> None: ...
    def add(
        self, problem: Problem, options: PlanOptions, places: abc.Mapping[Role, _Place], alpha: float, beta: float, /
    ) -> None: ...

class Sequence:
    calls: Final[list[CallInfo]]
    launches: Final[int]
    workspace_bytes: Final[int]
    prepared_w_bytes: Final[int]
    def __init__(self, recording: Recording, /) -> None: ...
    def enqueue(self, to: Submission, /) -> None: ...
    def prepared(self, to: Submission, buffer: int, /) -> Sequence: ...
    def dump(self, folder: str, force: bool, /) -> str: ...

def version() -> str: ...
def find_device(name: str, /) -> int: ...
def list_devices() -> list[int]: ...
