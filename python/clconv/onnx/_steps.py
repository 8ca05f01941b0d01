"""What a layer's neighbours do, in the terms of a problem's keys."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from ._graph import Array, Node, Shape


@dataclass(frozen=True)
class Affine:
    """x * scale + shift, with a float64 of each for every channel."""

    scale: Array
    shift: Array

    def then(self, later: "Affine") -> "Affine":
        return Affine(self.scale * later.scale, self.shift * later.scale + later.shift)

    def of(self, channels: Array) -> "Affine":
        return Affine(self.scale[channels], self.shift[channels])


@dataclass(frozen=True)
class Activation:
    name: str
    param: float | None = None
    param2: float | None = None
    slopes: Array | None = None

    def of(self, channels: Array) -> "Activation":
        return self if self.slopes is None else replace(self, slopes=self.slopes[channels])

    def in_steps(self, scale: float) -> "Activation | None":
        """The one that does the same to values that were divided by a positive scale, if there is one."""
        match self.name:
            case "relu" | "leaky_relu" | "prelu":
                return self
            case "relu6":
                return Activation("clip", 0, 6 / scale)
            case "clip":
                low, high = (end and end / scale for end in (self.param, self.param2))
                return Activation("clip", low, high)
        return None


@dataclass(frozen=True)
class Sum:
    terms: tuple[str, str]


@dataclass(frozen=True)
class Normalise:
    """To a mean of 0 and a variance of 1, in each image and group of channels."""

    groups: int
    epsilon: float


@dataclass(frozen=True)
class Pad:
    mode: str
    before: Shape
    after: Shape
    value: float = 0


@dataclass(frozen=True)
class Nearest:
    factors: Shape


@dataclass(frozen=True)
class Reorder:
    """Channel i of the result is channel order[i] of the operand."""

    order: Array


@dataclass(frozen=True)
class Shuffle:
    factor: int


@dataclass(frozen=True)
class Quantise:
    type: str
    scale: float
    zero: int


Step: TypeAlias = Affine | Activation | Sum | Normalise | Pad | Nearest | Reorder | Shuffle | Quantise


@dataclass(frozen=True)
class Neighbour:
    """Nodes that together take `steps` from `source` to the output of the first, which is the last to run."""

    nodes: tuple[Node, ...]
    source: str
    steps: tuple[Step, ...]

    @property
    def result(self) -> str:
        return self.nodes[0].output

    @property
    def sources(self) -> tuple[str, ...]:
        return next((step.terms for step in self.steps if isinstance(step, Sum)), (self.source,))
