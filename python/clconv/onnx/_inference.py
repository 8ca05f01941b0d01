"""Finds each tensor's shape, and its value where that is constant, in one pass over the nodes."""

import math
from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from ._errors import ModelError, escaped, printable
from ._file import ONNX_ERRORS, opset_of, without_functions
from ._geometry import FILTER_INPUTS, geometry_of
from ._graph import Graph, Node, Question, Tensor, text
from ._sizes import Declarations, Sizes

# What exporters compute shapes, pads and filters with. None of them loops or draws random numbers.
# fmt: off
COMPUTED = {
    "Abs", "Add", "And", "Cast", "CastLike", "Ceil", "Clip", "Concat", "Constant", "ConstantOfShape",
    "DequantizeLinear", "Div", "Equal", "Exp", "Expand", "Flatten", "Floor", "Gather", "Greater", "Identity", "Less",
    "Max", "Min", "Mod", "Mul", "Neg", "Not", "Or", "Pow", "QuantizeLinear", "Range", "Reciprocal", "ReduceL2",
    "ReduceProd", "ReduceSum", "Reshape", "Slice", "Split", "Sqrt", "Squeeze", "Sub", "Tile", "Transpose", "Unsqueeze",
    "Where",
}
# fmt: on
LARGEST_GROWTH = 2**20  # elements that a computed constant may have beyond its operands'
LONGEST_SHAPE = 64  # a larger constant says nothing about a shape
EVALUATED_QUANTISATION_OPSET = 21  # The evaluator lacks the first versions, of which this is a superset.

# Each of these is shaped like another on some of its inputs. ONNX gives no shape for the first four in some of its
# releases or opsets, and the rest are those of ONNX Runtime's quantiser.
SHAPED_LIKE = {
    "GreaterOrEqual": ("Greater", slice(2)),
    "LessOrEqual": ("Less", slice(2)),
    "GroupNormalization": ("Identity", slice(1)),
    "MeanVarianceNormalization": ("Identity", slice(1)),
    "com.microsoft.QLinearAdd": ("Add", slice(0, 4, 3)),
    "com.microsoft.QLinearMul": ("Mul", slice(0, 4, 3)),
    "com.microsoft.QLinearConcat": ("Concat", slice(2, None, 3)),
    "com.microsoft.QLinearAveragePool": ("AveragePool", slice(1)),
    "com.microsoft.QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "com.microsoft.QLinearLeakyRelu": ("Identity", slice(1)),
    "com.microsoft.QLinearSigmoid": ("Identity", slice(1)),
}


def constant_of(proto: TensorProto) -> Tensor:
    if proto.data_location == TensorProto.EXTERNAL:
        raise ModelError(f"the external data of {escaped(text(proto.name))} was not loaded: give the model's path")
    try:
        return Tensor.constant(numpy_helper.to_array(proto))
    except ONNX_ERRORS as error:
        raise ModelError(f"the constant {escaped(text(proto.name))} is damaged: {printable(error)}") from None


def doubted(node: Node, cause: str) -> dict[str, Tensor]:
    """Runtimes take more than ONNX's rules do, so a fault is an error only if a layer needs the shape."""
    fault = f"the node {node} is damaged or does not take these sizes ({cause}). If the model does run"
    questions = {name: Question(node.index, name, "SHAPE", fault) for name in node.proto.output}
    return {name: Tensor(wanted=frozenset([question]), is_doubtful=True) for name, question in questions.items()}


def inferred(node: Node, operands: dict[str, Tensor], opset: int) -> dict[str, Tensor]:
    """By ONNX's own rules. An operator that it does not know leaves its outputs open."""
    if node.subgraphs or not onnx.defs.has(node.op, opset) or not all(tensor.element for tensor in operands.values()):
        return {}
    try:
        kinds = {name: helper.make_tensor_type_proto(tensor.element, tensor.dims) for name, tensor in operands.items()}
        values = {
            name: numpy_helper.from_array(tensor.value)
            for name, tensor in operands.items()
            if tensor.value is not None and tensor.value.size <= LONGEST_SHAPE
        }
        found = onnx.shape_inference.infer_node_outputs(onnx.defs.get_schema(node.op, opset), node.proto, kinds, values)
    except ONNX_ERRORS as error:
        return doubted(node, printable(error))
    results = {}
    for name, kind in found.items():
        tensor = kind.tensor_type
        dims = tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim)
        results[name] = Tensor(tensor.elem_type, dims if tensor.HasField("shape") else None)
    if node.op == "Reshape":  # ONNX believes a constant shape, which may be for another input.
        x, y = operands[node.input(0)], results.get(node.output, Tensor())
        if x.is_sized and y.is_sized and math.prod(x.shape) != math.prod(y.shape):
            return doubted(node, f"{x.pattern} cannot become {y.pattern}")
    return results


def inferred_like(node: Node, operands: dict[str, Tensor], opset: int) -> dict[str, Tensor]:
    op, positions = SHAPED_LIKE[node.op]
    names = list(filter(None, node.proto.input[positions]))
    if not names or node.scalar("channels_last", 0):
        return {}
    proto = helper.make_node(op, names, node.proto.output)
    known = onnx.defs.get_schema(op, opset).attributes
    proto.attribute.extend(attribute for attribute in node.proto.attribute if attribute.name in known)
    floats = {name: Tensor(TensorProto.FLOAT, operands[name].dims) for name in names}
    results = inferred(replace(node, op=op, proto=proto), floats, opset)
    element = operands[names[0]].element
    return {name: y if y.element == TensorProto.BOOL else replace(y, element=element) for name, y in results.items()}


def convolved(node: Node, operands: dict[str, Tensor]) -> Tensor:
    """ONNX's inference differs from its documents and from ONNX Runtime for some transposed layers."""
    needed = {"QLinearConv": 8}.get(node.op, 2)
    if not node.output or not all(map(node.input, range(needed))):
        raise node.error(f"needs {needed} inputs and an output")
    x, w = operands[node.input(0)], operands[node.input(FILTER_INPUTS[node.op])]
    element = {"ConvInteger": TensorProto.INT32, "QLinearConv": operands.get(node.input(7), w).element}.get(node.op)
    shape = geometry_of(node, x.shape, w.shape).y_shape if x.is_sized and w.is_sized else None
    return Tensor(element or w.element, shape)


def computed(node: Node, operands: dict[str, Tensor], results: dict[str, Tensor], opset: int) -> dict[str, Tensor]:
    """The node's results if they are constants, or else nothing."""
    if not results or any(tensor.is_doubtful for tensor in results.values()):
        return {}
    if node.op == "Shape" and (x := operands[node.input(0)]).is_sized:
        sizes = x.shape[node.scalar("start", 0) : node.scalar("end", len(x.shape))]
        return {node.output: Tensor.constant(np.array(sizes, np.int64))}
    values = {name: tensor.value for name, tensor in operands.items() if tensor.value is not None}
    if node.op not in COMPUTED or len(values) < len(operands):
        return {}
    if node.op == "Constant" and node.proto.attribute[0].name == "value":
        return {node.output: constant_of(node.proto.attribute[0].t)}
    most = LARGEST_GROWTH + sum(value.size for value in values.values())
    if not all(tensor.is_sized and math.prod(tensor.shape) <= most for tensor in results.values()):
        return {}
    if node.op in ("DequantizeLinear", "QuantizeLinear"):
        opset = max(opset, EVALUATED_QUANTISATION_OPSET)
    inputs, outputs = (list(map(helper.make_empty_tensor_value_info, names)) for names in (values, node.proto.output))
    alone = helper.make_graph([node.proto], "", inputs, outputs)  # Of a bare node, the evaluator ignores the opset.
    try:
        arrays = ReferenceEvaluator(alone, opsets={node.proto.domain: opset}).run(None, values)
        return {name: Tensor.constant(np.asarray(array)) for name, array in zip(node.proto.output, arrays, strict=True)}
    except (AssertionError, *ONNX_ERRORS):
        return {}  # It stays a node, and is named among those that are left out.


def results_of(node: Node, operands: dict[str, Tensor], opset: int) -> dict[str, Tensor]:
    if node.op in FILTER_INPUTS:
        return {node.output: convolved(node, operands)}
    results = inferred(node, operands, opset)
    is_sound = not any(tensor.is_doubtful for tensor in results.values())
    return inferred_like(node, operands, opset) if is_sound and node.op in SHAPED_LIKE else results


def with_wanted(name: str, tensor: Tensor, node: Node, operands: dict[str, Tensor]) -> Tensor:
    """An open shape asks for the first size on the way to it that is unknown, also through computed shapes."""
    inherited = frozenset().union(*(operand.wanted for operand in operands.values()))
    if not tensor.is_sized:
        own = frozenset([Question(node.index, name, tensor.pattern)])
        return replace(tensor, wanted=tensor.wanted or inherited or own)
    variables = [operand for operand in operands.values() if operand.value is None]
    is_of_shapes = node.op == "Shape" or all(operand.is_sized and operand.wanted for operand in variables)
    return replace(tensor, wanted=inherited if is_of_shapes else frozenset())


def graph_of(model: onnx.ModelProto, sizes: Sizes) -> Graph:
    opset = opset_of(model)
    graph = without_functions(model).graph
    declarations = Declarations(graph, sizes)
    tensors = declarations.inputs() | {text(proto.name): constant_of(proto) for proto in graph.initializer}
    tensors |= {
        text(one.values.name): Tensor(one.values.data_type, tuple(one.dims)) for one in graph.sparse_initializer
    }
    nodes, constant_nodes = [], []
    for index, proto in enumerate(graph.node):
        node = Node.of(index, proto)
        for name in filter(None, proto.input):
            if name not in tensors:
                raise node.error(f"reads {escaped(name)}, which nothing before it writes")
        for name in filter(None, proto.output):
            if name in tensors:
                raise node.error(f"writes {escaped(name)}, which exists already")
        operands = {name: tensors[name] for name in node.reads() if name in tensors}
        results = results_of(node, operands, opset)
        if constants := computed(node, operands, results, opset):
            tensors |= dict.fromkeys(filter(None, proto.output), Tensor()) | constants
            constant_nodes.append(node)
            continue
        nodes.append(node)
        for name in filter(None, proto.output):
            tensors[name] = with_wanted(name, declarations.completed(name, results.get(name, Tensor())), node, operands)
    outputs = [text(output.name) for output in graph.output]
    for name in outputs:
        if name not in tensors:
            raise ModelError(f"the file is damaged: nothing writes the output {escaped(name)}")
    return Graph(nodes, constant_nodes, tensors, outputs, opset)
