"""Convolution on any OpenCL device, for NumPy, PyOpenCL and its own arrays. Arguments follow PyTorch's conventions."""

from ._array import Array, empty, synchronize, to_device
from ._bundles import BundleInfo, export_bundle, import_bundle
from ._caches import cache_info, clear_cache
from ._choice import Candidate, Explanation, Measurement, Refusal
from ._core import version as _version
from ._functions import conv, conv_grad_input, conv_grad_parameters, conv_grad_weight, conv_transpose, shift_conv
from ._options import Epilogue, Options, Prologue
from ._plan import Plan
from ._sequence import Sequence, SequenceExplanation, Step

__version__ = _version()
__all__ = [
    "Array",
    "BundleInfo",
    "Candidate",
    "Epilogue",
    "Explanation",
    "Measurement",
    "Options",
    "Plan",
    "Prologue",
    "Refusal",
    "Sequence",
    "SequenceExplanation",
    "Step",
    "cache_info",
    "clear_cache",
    "conv",
    "conv_grad_input",
    "conv_grad_parameters",
    "conv_grad_weight",
    "conv_transpose",
    "empty",
    "export_bundle",
    "import_bundle",
    "shift_conv",
    "synchronize",
    "to_device",
]
