#!/usr/bin/env python3
"""Makes a picture three times as large with a published super-resolution network, which runs wholly on the device.

The network, ESPCN, sharpens the brightness: four convolutions, the last with a pixel shuffle. As its publisher does,
this enlarges the colours by plain interpolation.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import clconv.onnx
import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from PIL import Image

TOLERANCES = {"f32": 1e-4, "f16": 4e-3}  # of a brightness between 0 and 1


def network_within(path: Path) -> onnx.ModelProto:
    """The file also decodes a picture, crops it to one size and encodes the result. The network takes any size."""
    model = onnx.load(path, format="protobuf")
    ops = [node.op_type for node in model.graph.node]
    if "Conv" not in ops or "DepthToSpace" not in ops:
        raise ValueError(f"{path} is no super-resolution model: it needs a Conv and a DepthToSpace")
    nodes = model.graph.node[ops.index("Conv") : ops.index("DepthToSpace") + 1]
    small = onnx.helper.make_tensor_value_info(nodes[0].input[0], onnx.TensorProto.FLOAT, [1, 1, "height", "width"])
    large = onnx.helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
    weights = [one for one in model.graph.initializer if any(one.name in node.input for node in nodes)]
    graph = onnx.helper.make_graph(nodes, "network", [small], [large], weights)
    return onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def difference_from_onnx_runtime(model: onnx.ModelProto, small: NDArray[Any], large: NDArray[Any]) -> float:
    import onnxruntime

    session = onnxruntime.InferenceSession(model.SerializeToString())
    return float(np.abs(large - session.run(None, {model.graph.input[0].name: small})[0]).max())


def enlarge(options: argparse.Namespace) -> int:
    onnx_model = network_within(options.model)
    brightness, *colours = Image.open(options.picture).convert("RGB").convert("YCbCr").split()
    small = np.asarray(brightness, np.float32)[None, None] / 255

    model = clconv.onnx.read(onnx_model, {"height": brightness.height, "width": brightness.width}, type=options.type)
    network = clconv.onnx.Network(model, channels_last=True, device=options.device)
    (x,), (y,) = network.inputs.values(), network.outputs.values()
    x.set(small.astype(x.dtype))
    network.run()
    large = y.get().astype(np.float32)
    print(network.sequences[0].explain())

    brightness = Image.fromarray(np.rint(large[0, 0] * 255).clip(0, 255).astype(np.uint8))
    colours = [colour.resize(brightness.size, Image.Resampling.BICUBIC) for colour in colours]
    Image.merge("YCbCr", [brightness, *colours]).convert("RGB").save(options.result)
    print(f"Wrote {options.result}, of {brightness.width} x {brightness.height} pixels")
    if not options.compare:
        return 0
    difference = difference_from_onnx_runtime(onnx_model, small, large)
    print(f"The brightness differs from ONNX Runtime's by at most {difference:.2g}")
    return 0 if difference <= TOLERANCES[options.type] else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="examples/README.md says where to get it")
    parser.add_argument("picture", type=Path)
    parser.add_argument("result", type=Path)
    parser.add_argument("--type", choices=TOLERANCES, default="f32")
    parser.add_argument("--device", help="gpu, cpu, an index or part of a name")
    parser.add_argument("--compare", action="store_true", help="fail unless ONNX Runtime gives the same")
    options = parser.parse_args()
    try:
        return enlarge(options)
    except DecodeError:
        sys.exit(f"{options.model} is no ONNX model, or is damaged")
    except (ImportError, MemoryError, OSError, RuntimeError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    sys.exit(main())
