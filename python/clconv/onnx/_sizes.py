"""The sizes that a model declares, and those that the user gives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import onnx

from .._layer import integers, per_axis
from ._errors import ModelError, escaped
from ._graph import LARGEST_SIZE, Question, Shape, Tensor, text

# A number for a named size such as "batch", or a whole shape for a tensor.
Sizes: TypeAlias = Mapping[str, int | Sequence[int]]


def tensor_of(kind: onnx.TypeProto, named: Mapping[str, int]) -> Tensor:
    declared = kind.tensor_type
    dims = tuple(dim.dim_value if dim.dim_value > 0 else named.get(dim.dim_param) for dim in declared.shape.dim)
    return Tensor(declared.elem_type, dims if declared.HasField("shape") else None)


def agree(tensor: Tensor, dims: Sequence[int | None]) -> bool:
    if tensor.dims is None:
        return True
    pairs = zip(tensor.dims, dims, strict=False)
    return len(tensor.dims) == len(dims) and all(None in pair or pair[0] == pair[1] for pair in pairs)


class Declarations:
    def __init__(self, graph: onnx.GraphProto, sizes: Sizes) -> None:
        constants = {initializer.name for initializer in graph.initializer}
        self._inputs = {text(info.name): info.type for info in graph.input if info.name not in constants}
        self._others = {info.name: info.type for info in (*graph.value_info, *graph.output)}
        kinds = (*self._inputs.values(), *self._others.values())
        size_names = {text(dim.dim_param) for kind in kinds for dim in kind.tensor_type.shape.dim} - {""}
        tensor_names = {*self._inputs, *(name for node in graph.node for name in node.output)}

        self._named: dict[str, int] = {}
        self._shapes: dict[str, Shape] = {}
        for name, given in sizes.items():
            numbers = tuple(integers(escaped(name), given))
            if not all(1 <= number <= LARGEST_SIZE for number in numbers):
                raise ModelError(f"{escaped(name)}={per_axis(numbers)} is out of range: give 1 to {LARGEST_SIZE}")
            if name in size_names and len(numbers) == 1:
                self._named[name] = numbers[0]
            elif name in tensor_names:
                self._shapes[name] = numbers
            elif name in size_names:
                raise ModelError(f"{escaped(name)} is the size of one axis: give one number")
            else:
                inputs = ", ".join(map(self._as_declared, self._inputs))
                raise ModelError(f"the model has no size or tensor called {escaped(name)}: its inputs are {inputs}")

        given_inputs = self._inputs.keys() & self._shapes.keys()
        if not all(agree(tensor_of(self._inputs[name], {}), self._shapes[name]) for name in given_inputs):
            self._others = {}  # They were declared for another input.

    def inputs(self) -> dict[str, Tensor]:
        return {name: self._input(name) for name in self._inputs}

    def completed(self, name: str, inferred: Tensor) -> Tensor:
        """What inference left open in a node's output comes from the user, or else from the file."""
        declared = tensor_of(self._others.get(name, onnx.TypeProto()), self._named)
        element = inferred.element or declared.element
        if (shape := self._shapes.get(name)) is not None:
            if not agree(inferred, shape):
                raise ModelError(f"{per_axis(shape)} does not fit the tensor {escaped(name)}={inferred.pattern}")
            return replace(inferred, element=element or onnx.TensorProto.FLOAT, dims=shape)
        fits = declared.is_sized and agree(inferred, declared.shape) and not inferred.is_doubtful
        return replace(inferred, element=element, dims=declared.dims if fits else inferred.dims)

    def _as_declared(self, name: str) -> str:
        dims = self._inputs[name].tensor_type.shape.dim
        return f"{escaped(name)} [{', '.join(escaped(dim.dim_param) or str(dim.dim_value or '?') for dim in dims)}]"

    def _input(self, name: str) -> Tensor:
        tensor = tensor_of(self._inputs[name], self._named)
        if (shape := self._shapes.get(name)) is not None:
            if not agree(tensor, [None] * len(shape)):
                raise ModelError(f"{per_axis(shape)} does not have the axes of the input {self._as_declared(name)}")
            return replace(tensor, dims=shape)
        dims = zip(self._inputs[name].tensor_type.shape.dim, tensor.dims or (), strict=True)
        unknown = [dim.dim_param for dim, size in dims if size is None]
        if tensor.dims is None or "" in unknown:
            return replace(tensor, wanted=frozenset([Question(-1, name, tensor.pattern)]))
        return replace(tensor, wanted=frozenset(Question(-1, size_name, "?") for size_name in unknown))
