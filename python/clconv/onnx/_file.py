"""From a file to a whole model in memory."""

import os

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from ._errors import ModelError, printable

# What the onnx package raises for a model that makes no sense. Its C++ part has no common base for these.
ONNX_ERRORS = (
    ArithmeticError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
)
STANDARD_DOMAINS = ("", "ai.onnx")
OLDEST_OPSET = 7  # Before it, broadcasting had other rules. ONNX Runtime begins here too.


def load(path: str | os.PathLike[str]) -> onnx.ModelProto:
    try:
        with open(path, "rb") as file:
            model = onnx.load_model_from_string(file.read())
    except OSError as error:
        raise ModelError(f"the file cannot be read: {error.strerror}") from None
    except DecodeError:
        raise ModelError("the file is no ONNX model, or is damaged or cut short") from None
    try:
        onnx.load_external_data_for_model(model, os.path.dirname(os.path.abspath(path)))
    except (OSError, *ONNX_ERRORS) as error:
        raise ModelError(f"the model's external data is missing or damaged: {printable(error)}") from None
    return model


def opset_of(model: onnx.ModelProto) -> int:
    if not model.graph.output:
        raise ModelError("the file is no ONNX model, or is damaged: it has no graph with an output")
    opset = next((entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS), 0)
    if opset < OLDEST_OPSET:
        found = f"is of opset {opset}" if opset else "names no opset, so it is cut short or very old"
        raise ModelError(f"the model {found}: export it with opset {OLDEST_OPSET} or later")
    return int(min(opset, onnx.defs.onnx_opset_version()))


def without_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except ONNX_ERRORS as error:
        raise ModelError(f"the model's functions are damaged: {printable(error)}") from None
