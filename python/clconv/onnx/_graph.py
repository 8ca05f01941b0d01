"""A model's nodes and tensors, as plain data."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
import onnx
from numpy.typing import NDArray

from .._forms import DTYPE_NAMES
from ._errors import ModelError, escaped
from ._file import STANDARD_DOMAINS

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Scalar = TypeVar("Scalar", int, float, str)

TYPE_NAMES = {dtype_name: element.name for element, dtype_name in DTYPE_NAMES.items()}
FLOATS = {"f32": onnx.TensorProto.FLOAT, "f16": onnx.TensorProto.FLOAT16, "bf16": onnx.TensorProto.BFLOAT16}
BYTES = {"i8": np.int8, "u8": np.uint8}
LARGEST_SIZE = 2**31 - 1


def text(name: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    if isinstance(name, bytes):
        raise ModelError("the file is damaged: it has a name that is not text")
    return name


@dataclass(frozen=True, order=True)
class Node:
    index: int  # in the graph, which is sorted so that a tensor is written before it is read
    name: str
    op: str  # after its domain, unless that is ONNX's own
    proto: onnx.NodeProto = field(compare=False, repr=False)

    @staticmethod
    def of(index: int, proto: onnx.NodeProto) -> "Node":
        names = [text(name) for name in (proto.name, *proto.output, *proto.input)]
        domain = "" if proto.domain in STANDARD_DOMAINS else text(proto.domain) + "."
        return Node(index, next(filter(None, names), ""), domain + text(proto.op_type), proto)

    def __str__(self) -> str:
        return f"{escaped(self.op)} {escaped(self.name)}"

    def error(self, cause: str) -> ModelError:
        return ModelError(f"the node {self} {cause}")

    def input(self, position: int) -> str:
        """Empty for one that is left out."""
        return str(self.proto.input[position]) if position < len(self.proto.input) else ""

    @property
    def output(self) -> str:
        return str(self.proto.output[0]) if self.proto.output else ""

    @property
    def subgraphs(self) -> list[onnx.GraphProto]:
        return [attribute.g for attribute in self.proto.attribute if attribute.HasField("g")]

    def reads(self) -> Iterator[str]:
        """A subgraph may use any tensor around it."""
        yield from filter(None, self.proto.input)
        for graph in self.subgraphs:
            yield from (output.name for output in graph.output)
            for proto in graph.node:
                yield from Node.of(0, proto).reads()

    def scalar(self, name: str, default: Scalar) -> Scalar:
        kinds = {int: onnx.AttributeProto.INT, float: onnx.AttributeProto.FLOAT, str: onnx.AttributeProto.STRING}
        value = self._attribute(name, kinds[type(default)], default)
        return type(default)(value.decode(errors="replace") if isinstance(value, bytes) else value)

    def integers(self, name: str, default: Sequence[int] = ()) -> Shape:
        return tuple(self._attribute(name, onnx.AttributeProto.INTS, default) or default)

    def reals(self, name: str) -> tuple[float, ...]:
        return tuple(self._attribute(name, onnx.AttributeProto.FLOATS, ()))

    def _attribute(self, name: str, kind: int, default: object) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                if attribute.type != kind or attribute.ref_attr_name:
                    raise self.error(f"has the wrong type of {name}")
                return onnx.helper.get_attribute_value(attribute)
        return default


@dataclass(frozen=True, order=True)
class Question:
    """A size, or a tensor's shape, that only the user can give."""

    position: int  # of the node that raises it, or -1 for an input
    name: str
    known: str
    fault: str = ""


@dataclass(frozen=True)
class Tensor:
    """What is known of a tensor before the model runs."""

    element: int = onnx.TensorProto.UNDEFINED
    dims: tuple[int | None, ...] | None = None
    value: Array | None = None
    wanted: frozenset[Question] = frozenset()  # what its shape or value waits for
    is_doubtful: bool = False  # ONNX finds fault with the node that writes it

    @staticmethod
    def constant(value: Array) -> "Tensor":
        is_real = value.dtype.kind not in "cOSU"
        return Tensor(onnx.helper.np_dtype_to_tensor_dtype(value.dtype), value.shape, value if is_real else None)

    @property
    def is_sized(self) -> bool:
        return self.dims is not None and None not in self.dims

    @property
    def shape(self) -> Shape:
        """Of a tensor that is sized."""
        return tuple(size for size in self.dims or () if size is not None)

    @property
    def pattern(self) -> str:
        return "SHAPE" if self.dims is None else "x".join(str(size or "?") for size in self.dims)

    @property
    def type(self) -> str:
        """As a problem spells it, or else as NumPy does."""
        if self.element not in onnx.helper.get_all_tensor_dtypes():
            return "unknown"
        name = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(self.element)).name
        return TYPE_NAMES.get(name, name)


class Graph:
    """The nodes that are left once all that is constant has been computed."""

    def __init__(
        self, nodes: list[Node], computed: list[Node], tensors: dict[str, Tensor], outputs: Iterable[str], opset: int
    ) -> None:
        self.opset = opset
        self.nodes = nodes
        self.tensors = tensors
        self.outputs = tuple(outputs)
        self.writers = {name: node for node in nodes for name in node.proto.output if name}
        self.computed = {node.output: node for node in computed}  # the writers of constants
        self.readers: dict[str, set[Node]] = defaultdict(set)
        for node in nodes:
            for name in node.reads():
                self.readers[name].add(node)

    def value(self, name: str) -> Array | None:
        return self.tensors[name].value if name else None

    def shape(self, name: str) -> Shape:
        return self.tensors[name].shape

    def is_private(self, name: str, nodes: Collection[Node]) -> bool:
        """Whether nothing but these nodes would miss the tensor."""
        return name not in self.outputs and self.readers[name].issubset(nodes)

    def has_images(self, node: Node) -> bool:
        """Whether the node's tensors are all sized, and its result has elements in a batch, channels and an axis."""
        tensors = [self.tensors[name] for name in (node.output, *node.proto.input) if name]
        if not node.output or tensors[0].is_doubtful or not all(tensor.is_sized for tensor in tensors):
            return False
        return len(shape := self.shape(node.output)) > 2 and all(0 < size <= LARGEST_SIZE for size in shape)

    def chain(self, last: Node, *ops: str) -> tuple[Node, ...]:
        """The nodes of these operators that lead to `last`, each through its first input: the last first, or none."""
        nodes: list[Node] = []
        node: Node | None = last
        for op in reversed(ops):
            if node is None or node.op != op or not self.has_images(node):
                return ()
            nodes.append(node)
            node = self.writers.get(node.input(0))
        return tuple(nodes)
