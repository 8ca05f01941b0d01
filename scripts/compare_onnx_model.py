#!/usr/bin/env python3
"""Runs each layer that clconv.onnx reads from a model on the tensors that ONNX Runtime computes for it, and fails
unless the results agree: sums of integers exactly, requantised ones to a step, and others to a share of the largest.
"""

import argparse
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import clconv.onnx
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Tensors = Mapping[str, NDArray[Any]]
BOUNDS = {"float32": 1e-4, "float16": 4e-3, "int32": 0, "int8": 1, "uint8": 1}


def all_tensors(path: Path, inputs: Tensors) -> Tensors:
    """From one run, since a model may draw random numbers, and with each node as it is written."""
    model = onnx.load(path)
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, inputs)
    return {**inputs, **dict(zip(names, results, strict=True))}


def read_at(path: Path, inputs: Iterable[str], tensors: Tensors) -> clconv.onnx.Model:
    """Answers each question about a size from the tensors."""
    sizes = {name: tensors[name].shape for name in inputs}
    while True:
        try:
            return clconv.onnx.read(path, sizes)
        except clconv.onnx.UnknownSizes as question:
            sizes |= {name: tensors[name].shape for name in question.wanted}


def error_of(result: NDArray[Any], expected: NDArray[Any]) -> float:
    error = np.abs(result.astype(np.float64) - expected).max()
    return float(error / np.abs(expected).max() if error and expected.dtype.kind == "f" else error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", type=Path, help="a file of numpy.savez, with an array for each of the model's inputs")
    parser.add_argument("--channels-last", action="store_true")
    parser.add_argument("--device")
    parser.add_argument("--kernel")
    options = parser.parse_args()

    inputs = dict(np.load(options.inputs))
    tensors = all_tensors(options.model, inputs)
    model = read_at(options.model, inputs, tensors)
    errors: dict[str, list[float]] = {}
    for layer in model.layers:
        network = clconv.onnx.Network(
            model, [layer], channels_last=options.channels_last, device=options.device, kernel=options.kernel
        )
        result = network({name: tensors[name] for name in network.inputs})[layer.writes]
        error = error_of(result, tensors[layer.writes])
        errors.setdefault(result.dtype.name, []).append(error)
        print(f"{error:8.2g}  {layer.words}", flush=True)
    print(model.summary())
    for dtype, found in errors.items():
        print(f"{len(found)} results of {dtype}: the worst error is {np.max(found):.2g}, the bound {BOUNDS[dtype]}")
    agree = all(np.max(found) <= BOUNDS[dtype] for dtype, found in errors.items())
    return 0 if errors and agree and not model.refusals else 1


if __name__ == "__main__":
    sys.exit(main())
