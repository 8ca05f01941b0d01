"""Convolution on any OpenCL device, for NumPy and PyOpenCL arrays. Arguments follow PyTorch's conventions."""

from ._core import version as _version
from ._functions import conv, conv_grad_input, conv_grad_parameters, conv_grad_weight, conv_transpose, shift_conv
from ._options import Epilogue, Options
from ._plans import cache_info, clear_cache

__version__ = _version()
__all__ = [
    "Epilogue",
    "Options",
    "cache_info",
    "clear_cache",
    "conv",
    "conv_grad_input",
    "conv_grad_parameters",
    "conv_grad_weight",
    "conv_transpose",
    "shift_conv",
]
