"""The convolutions of an ONNX model as clconv's layers, with their neighbours folded in."""

import importlib.util
import sys

if importlib.util.find_spec("onnx") is None:
    _MISSING = "clconv.onnx needs the package onnx: pip install onnx, or install clconv with the extra [onnx]"
    # With `python -m`, this runs before __main__.py could catch anything.
    raise SystemExit(_MISSING) if sys.argv[:1] == ["-m"] else ModuleNotFoundError(_MISSING, name="onnx")

from ._errors import ModelError, UnknownSizes
from ._graph import Node
from ._layer import Layer, Model, Normalisation
from ._network import Network
from ._read import read

__all__ = ["Layer", "Model", "ModelError", "Network", "Node", "Normalisation", "UnknownSizes", "read"]
