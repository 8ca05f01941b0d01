"""The keyword arguments that the functions share."""

from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import DTypeLike

# A NumPy or a PyOpenCL array. PyOpenCL need not be installed, so its type has no name here.
AnyArray: TypeAlias = Any


class Options(TypedDict, total=False):
    """What every function takes."""

    out: AnyArray
    out_dtype: DTypeLike
    alpha: float
    beta: float
    math: Literal["default", "strict", "tf32"]
    deterministic: bool
    dynamic: bool
    workspace_limit: int
    kernel: str
    device: str | int
    queue: Any


class Epilogue(Options, total=False):
    """What the forward functions take: act(alpha * scales * sum + bias + residual) + post_residual + beta * out."""

    activation: Literal["relu", "relu6", "leaky_relu", "prelu", "gelu", "gelu_tanh", "silu", "sigmoid", "tanh"]
    negative_slope: float
    slopes: AnyArray
    scales: AnyArray
    residual: AnyArray
    post_residual: AnyArray
