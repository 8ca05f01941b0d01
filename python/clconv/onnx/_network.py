"""Runs layers on a device."""

from collections.abc import Iterable, Mapping

from .._array import Array as DeviceArray
from .._array import empty, to_device
from .._sequence import Sequence
from .._signature import Signature
from ._errors import ModelError, escaped
from ._graph import Array
from ._layer import Layer, Model


def check_whole(model: Model) -> None:
    if model.left_out:
        ops = ", ".join(dict.fromkeys(escaped(node.op) for node in model.left_out))
        raise ModelError(f"the model has operators that no layer stands for ({ops}): give the layers to run")
    if unwritten := set(model.outputs) - {layer.writes for layer in model.layers}:
        raise ModelError(f"no layer writes the output {escaped(min(unwritten))}: give the layers to run")


class Network:
    """A whole model, or some of its layers in their order, as sequences on device arrays.

    `tensors` has an array for all that the layers read and write. Among them, `inputs` are those that no layer writes,
    and `outputs` the model's own and those that no layer reads.
    """

    def __init__(
        self,
        model: Model,
        layers: Iterable[Layer] | None = None,
        *,
        channels_last: bool = False,
        device: str | int | None = None,
        kernel: str | None = None,
    ) -> None:
        if layers is None:
            check_whole(model)
        chosen = set(model.layers if layers is None else layers)
        if not chosen.issubset(model.layers):
            raise ValueError("a layer is of another model, or of another reading of this one")
        self._model, self._channels_last, self._device, self._kernel = model, channels_last, device, kernel
        self.tensors: dict[str, DeviceArray] = {}
        self.inputs: dict[str, DeviceArray] = {}
        self._parts: list[tuple[Layer, dict[str, DeviceArray], Sequence]] = []  # each with its first layer's arrays
        for layer in filter(chosen.__contains__, model.layers):
            self._add(layer)
        read = {name for layer in chosen for name in layer.reads.values()}
        results = (name for name in self.tensors if name not in self.inputs)
        self.outputs = {name: self.tensors[name] for name in results if name in model.outputs or name not in read}

    @property
    def sequences(self) -> list[Sequence]:
        """To explain, tune or dump. There is one, and a further one from each layer with a normalisation."""
        return [sequence for _, _, sequence in self._parts]

    def run(self) -> None:
        """From `inputs` to `outputs`. It waits only to take a normalisation's statistics, which it does on the host."""
        for first, arrays, sequence in self._parts:
            if first.normalisation:
                for role, values in first.normalisation.affine(arrays["x"].get()).items():
                    arrays[role].set(values)
            sequence.run()

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Copies NumPy arrays to `inputs`, runs, and copies `outputs` back."""
        if inputs.keys() != self.inputs.keys():
            raise ValueError(f"the network's inputs are {list(self.inputs)}, but it was given {list(inputs)}")
        for name, values in inputs.items():
            self.inputs[name].set(values)
        self.run()
        return {name: array.get() for name, array in self.outputs.items()}

    def _add(self, layer: Layer) -> None:
        words = f"{layer.words} layout={'nhwc' if self._channels_last else 'nchw'}"
        signature, arrays = Signature.of(words), {}
        for role, form in signature.forms.items():
            last = self._channels_last and len(form.shape) > 2
            name = layer.writes if role in signature.written else layer.reads.get(role.name)
            if role.name in layer.constants:
                arrays[role.name] = to_device(layer.constants[role.name], channels_last=last, device=self._device)
            elif name in self.tensors:
                arrays[role.name] = self.tensors[name]
            else:
                shape = self._model.shapes[name] if name else form.shape
                arrays[role.name] = empty(shape, form.dtype, channels_last=last, device=self._device)
            if name and name not in self.tensors:
                self.tensors[name] = arrays[role.name]
                if name != layer.writes:
                    self.inputs[name] = arrays[role.name]
        if layer.normalisation or not self._parts:
            self._parts.append((layer, arrays, Sequence()))
        keywords = {keyword: arrays[role.name] for keyword, role in signature.roles.items()}
        self.sequences[-1].add(words, constant_w="w" in layer.constants, kernel=self._kernel, **keywords)
