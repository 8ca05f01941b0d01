"""What reading a model gives."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ._errors import escaped
from ._graph import Array, Node, Shape


@dataclass(frozen=True, eq=False)
class Normalisation:
    """An instance or group norm on x. A layer applies it, but its statistics are the caller's to take."""

    groups: int
    epsilon: float
    scale: Array
    shift: Array

    def affine(self, x: Array) -> dict[str, Array]:
        """The layer's `in_scales` and `in_shifts` for this x."""
        grouped = np.asarray(x, np.float64).reshape(len(x), self.groups, -1)
        mean, variance = (np.repeat(f(grouped, 2), x.shape[1] // self.groups, 1) for f in (np.mean, np.var))
        scales = self.scale / np.sqrt(variance + self.epsilon)
        return {"in_scales": scales.astype(np.float32), "in_shifts": (self.shift - mean * scales).astype(np.float32)}


@dataclass(frozen=True, eq=False)
class Layer:
    """One call. Its tensors go by their roles: "x", "w", "bias", "residual", "x_zero" and so on."""

    name: str  # of its convolution
    words: str  # the problem, with no layout
    constants: Mapping[str, Array]
    reads: Mapping[str, str]  # the graph's tensors
    writes: str
    nodes: tuple[Node, ...]  # those that it stands for
    normalisation: Normalisation | None


@dataclass(frozen=True, eq=False)
class Model:
    layers: tuple[Layer, ...]  # each after those that it reads from
    left_out: tuple[Node, ...]  # what is neither a part of a layer nor constant
    refusals: Mapping[Node, str]  # the convolutions among those, each with the reason
    outputs: tuple[str, ...]
    shapes: Mapping[str, Shape]  # of all that layers read and write

    def summary(self) -> str:
        """Names the operators that are left out."""
        lines = [f"Left out {node}: {reason}" for node, reason in self.refusals.items()]
        counts = Counter(escaped(node.op) for node in self.left_out).most_common()
        left_out = ", ".join(f"{count} {op}" for op, count in counts) or "nothing"
        covered = sum(len(layer.nodes) for layer in self.layers)
        return "\n".join([*lines, f"Layers: {len(self.layers)}, for {covered} nodes. Left out: {left_out}"])
