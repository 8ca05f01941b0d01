"""Divides a graph into the neighbours that a layer could take in."""

from itertools import chain

from ._arithmetic import arithmetic, reshaped_group_norm
from ._formulas import written_out_activations
from ._graph import Graph, Node
from ._movement import movement
from ._quantisation import quantising
from ._steps import Neighbour

# Those of several nodes come first.
RECOGNISERS = (written_out_activations, reshaped_group_norm, movement, arithmetic, quantising)


class Neighbours:
    """Each goes to one layer at most, and only if nothing else would miss the tensor between the two."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._free: dict[Node, Neighbour] = {}
        for last in reversed(graph.nodes):
            if last not in self._free and graph.has_images(last):
                candidates = chain.from_iterable(recognise(graph, last) for recognise in RECOGNISERS)
                if found := next(filter(self._is_closed, candidates), None):
                    self._free |= dict.fromkeys(found.nodes, found)

    def after(self, name: str) -> Neighbour | None:
        found = next((self._free.get(node) for node in self._graph.readers[name]), None)
        return found if found and name in found.sources and self._graph.is_private(name, found.nodes) else None

    def before(self, name: str, readers: list[Node]) -> Neighbour | None:
        writer = self._graph.writers.get(name)
        found = self._free.get(writer) if writer else None
        return found if found and found.result == name and self._graph.is_private(name, readers) else None

    def take(self, neighbour: Neighbour) -> None:
        for node in neighbour.nodes:
            self._free.pop(node, None)

    def _is_closed(self, neighbour: Neighbour) -> bool:
        return all(self._graph.is_private(node.output, neighbour.nodes) for node in neighbour.nodes[1:])
