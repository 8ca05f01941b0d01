"""The keyword arguments that the functions share."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import DTypeLike

# A NumPy, clconv or PyOpenCL array. PyOpenCL need not be installed, so its type has no name here.
AnyArray: TypeAlias = Any
PerAxis: TypeAlias = int | Sequence[int]
Padding: TypeAlias = int | Sequence[int | tuple[int, int]] | Literal["same", "valid"]
Activation: TypeAlias = Literal[
    "relu",
    "relu6",
    "leaky_relu",
    "prelu",
    "gelu",
    "gelu_tanh",
    "silu",
    "sigmoid",
    "tanh",
    "hardswish",
    "hardsigmoid",
    "mish",
    "softplus",
    "elu",
    "clip",
]


class Options(TypedDict, total=False):
    """What every function takes."""

    padding_mode: Literal["zeros", "reflect", "replicate", "circular"]
    scale_factor: float | Sequence[float]
    pixel_shuffle: int
    out: AnyArray
    out_dtype: DTypeLike
    alpha: float
    beta: float
    math: Literal["default", "strict", "tf32", "bf16x3"]
    deterministic: bool
    dynamic: bool
    workspace_limit: int
    kernel: str
    device: str | int
    queue: Any


class Prologue(Options, total=False):
    """What the functions that read x take: their sums see in_activation(x * in_scales + in_shifts)."""

    in_scales: AnyArray
    in_shifts: AnyArray
    in_activation: Activation
    in_negative_slope: float
    in_elu_alpha: float
    in_min: float
    in_max: float


class Epilogue(Prologue, total=False):
    """What the forward functions take: act(alpha * scales * sum + bias + residual) + post_residual + beta * out."""

    activation: Activation
    negative_slope: float
    elu_alpha: float
    min: float
    max: float
    slopes: AnyArray
    scales: AnyArray
    residual: AnyArray
    post_residual: AnyArray
    x_zero_point: int | AnyArray
    w_zero_point: int | Sequence[int] | AnyArray
    y_zero_point: int | AnyArray
