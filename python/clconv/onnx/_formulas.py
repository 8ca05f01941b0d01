"""Activations that exporters write out as several nodes."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ._graph import Graph, Node
from ._steps import Activation, Neighbour

# A formula is X, a number, an operator with its operands, or a list of formulas of which any will do.
Formula: TypeAlias = "str | float | tuple[Formula, ...] | list[Formula]"
X = "x"


def product(a: Formula, b: Formula, c: Formula) -> Formula:
    return [("Mul", ("Mul", a, b), c), ("Mul", ("Mul", a, c), b), ("Mul", ("Mul", b, c), a)]


RAMP: Formula = ("Clip", ("Add", X, 3.0), 0.0, 6.0)
CUBIC: Formula = [
    ("Add", X, ("Mul", [("Pow", X, 3.0), product(X, X, X)], 0.044715)),
    ("Add", X, product(("Mul", X, 0.044715), X, X)),
]
FORMULAS: dict[str, Formula] = {
    "silu": ("Mul", X, ("Sigmoid", X)),
    "mish": ("Mul", X, ("Tanh", ("Softplus", X))),
    "gelu": product(X, 0.5, ("Add", ("Erf", ("Mul", X, math.sqrt(0.5))), 1.0)),
    "gelu_tanh": product(X, 0.5, ("Add", ("Tanh", ("Mul", CUBIC, math.sqrt(2 / math.pi))), 1.0)),
    "hardswish": [("Mul", X, ("HardSigmoid", X, 1 / 6, 0.5)), product(X, RAMP, 1 / 6)],
    "hardsigmoid": [("HardSigmoid", X, 1 / 6, 0.5), ("Mul", RAMP, 1 / 6)],
}
TOLERANCES = {"f32": 1e-6, "f16": 2**-10, "bf16": 2**-7}  # of a constant that was rounded to the type


class Match(NamedTuple):
    x: str = ""
    nodes: tuple[Node, ...] = ()


def operand_of(graph: Graph, name: str) -> str | float:
    """A constant of one element is a number."""
    value = graph.value(name)
    return float(value.item()) if value is not None and value.size == 1 else name


def expression_of(graph: Graph, node: Node) -> tuple[str, list[str | float]]:
    """The operator and its operands, among which are its attributes."""
    operands = [operand_of(graph, name) for name in node.proto.input]
    match node.op, operands:
        case "Div", [dividend, float(divisor)] if divisor:
            return "Mul", [dividend, 1 / divisor]
        case "HardSigmoid", [x]:
            return node.op, [x, node.scalar("alpha", 0.2), node.scalar("beta", 0.5)]
        case "Clip", [x, *ends]:
            low, high = [*ends, "", ""][:2]
            low = node.scalar("min", -math.inf) if low == "" else low
            return node.op, [x, low, node.scalar("max", math.inf) if high == "" else high]
    return node.op, operands


class Matcher:
    def __init__(self, graph: Graph, tolerance: float) -> None:
        self.graph = graph
        self.tolerance = tolerance

    def matches(self, formula: Formula, operand: str | float, so_far: Match) -> Iterator[Match]:
        match formula, operand:
            case list(choices), _:
                for choice in choices:
                    yield from self.matches(choice, operand, so_far)
            case float(wanted), float(number) if math.isclose(wanted, number, rel_tol=self.tolerance):
                yield so_far
            case str(), str(name) if so_far.x in ("", name):
                yield so_far._replace(x=name)
            case (wanted_op, *parts), str(name) if node := self.graph.writers.get(name):
                op, operands = expression_of(self.graph, node) if node.op in (wanted_op, "Div") else ("", [])
                if op == wanted_op and len(operands) == len(parts):
                    for order in (operands, operands[::-1]) if op in ("Add", "Mul") else (operands,):
                        yield from self._all_match(parts, order, so_far._replace(nodes=(*so_far.nodes, node)))

    def _all_match(self, formulas: list[Formula], operands: list[str | float], so_far: Match) -> Iterator[Match]:
        if not formulas:
            yield so_far
            return
        for match in self.matches(formulas[0], operands[0], so_far):
            yield from self._all_match(formulas[1:], operands[1:], match)


def written_out_activations(graph: Graph, last: Node) -> Iterator[Neighbour]:
    if tolerance := TOLERANCES.get(graph.tensors[last.output].type):
        for name, formula in FORMULAS.items():
            for match in Matcher(graph, tolerance).matches(formula, last.output, Match()):
                if graph.tensors[match.x].dims == graph.tensors[last.output].dims:
                    yield Neighbour(match.nodes, match.x, (Activation(name),))
