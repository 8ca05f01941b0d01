"""One pass of a layer on arrays of either kind."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from . import _core
from ._core import Role
from ._host import HostArrays
from ._options import AnyArray, Options
from ._plans import Form, Request, named_word, prepare, type_of

RESULT_OF_PASS = {"fwd": Role.y, "bwd-data": Role.x, "bwd-weights": Role.w}
BATCHED = (Role.x, Role.y, Role.residual)


class Backend(Protocol):
    engine: _core.Engine

    def usable(self, array: AnyArray, /) -> AnyArray: ...
    def alignment_words(self, arrays: Iterable[AnyArray], /) -> str: ...
    def empty(self, form: Form, /) -> AnyArray: ...
    def run(
        self, plan: _core.Plan, operands: dict[Role, Any], results: dict[Role, Any], alpha: float, beta: float, /
    ) -> None: ...


def on_device(array: object) -> bool:
    pyopencl_array = sys.modules.get("pyopencl.array")
    if pyopencl_array is not None and isinstance(array, pyopencl_array.Array):
        return True
    if not isinstance(array, np.ndarray):
        raise TypeError(f"a {type(array).__name__} is no NumPy or PyOpenCL array: convert it with numpy.asarray()")
    return False


def backend_for(arrays: list[AnyArray], options: Options) -> Backend:
    kinds = {on_device(array) for array in arrays}
    if len(kinds) > 1:
        raise TypeError("NumPy and PyOpenCL arrays are mixed: move them all with pyopencl.array.to_device()")
    if kinds == {False}:
        if "queue" in options:
            raise TypeError("queue= is for PyOpenCL arrays: choose where NumPy arrays go with device=")
        return HostArrays(str(options.get("device", "")))
    if "device" in options:
        raise TypeError("device= is for NumPy arrays: PyOpenCL arrays run on their queue, or on queue=")
    from ._device import DeviceArrays

    return DeviceArrays(arrays[0], options.get("queue"))


def option_words(options: Mapping[str, Any]) -> str:
    words = [f" {key}={int(options[key])}" for key in ("deterministic", "dynamic", "workspace_limit") if key in options]
    if "math" in options:
        words.append(named_word("math", options["math"]))
    if "out_dtype" in options or "out" in options:
        dtype = np.dtype(options["out_dtype"]) if "out_dtype" in options else options["out"].dtype
        words.append(f" out_type={type_of(dtype).name}")
    return "".join(words)


def layout_words(forms: dict[Role, Form], first: Form) -> str:
    """The result keeps the order of the first operand, as in PyTorch."""
    weights = forms.get(Role.w, first)
    layout, filter_layout = "nhwc" if first.channels_last else "nchw", "krsc" if weights.channels_last else "kcrs"
    return f" type={first.type.name} layout={layout} filter_layout={filter_layout}"


def execute(
    words: str,
    pass_name: str,
    operands: dict[Role, AnyArray],
    options: Options,
    *,
    batched: bool,
    also_write: tuple[Role, ...] = (),
    shifts: tuple[int, ...] = (),
) -> list[AnyArray]:
    """Returns the pass's result, then those of `also_write`. The first operand is x or dy."""
    result_role, out, beta = RESULT_OF_PASS[pass_name], options.get("out"), float(options.get("beta", 0))
    if beta != 0 and (out is None or also_write):
        raise ValueError(f"beta={beta} scales what the result held before: give out=, and ask for that result alone")
    given = operands if out is None else {result_role: out} | operands
    backend = backend_for([*operands.values(), *given.values()], options)
    if not batched:
        given = {role: array[None] if role in BATCHED else array for role, array in given.items()}
    arrays = {role: backend.usable(array) for role, array in given.items()}
    forms = {role: Form.of(array) for role, array in arrays.items()}

    words += f" pass={pass_name}" + layout_words(forms, forms[next(iter(operands))]) + option_words(options)
    words += backend.alignment_words(arrays.values())
    written = (result_role, *also_write)
    missing = tuple(role for role in written if role not in arrays)
    request = Request(words, tuple(forms.items()), missing, options.get("kernel", ""), shifts)
    plan, to_allocate = prepare(backend.engine, request)

    results = {role: arrays.pop(role) if role in arrays else backend.empty(to_allocate[role]) for role in written}
    backend.run(plan, arrays, results, float(options.get("alpha", 1)), beta)
    result, *others = results.values()
    if out is None:
        return [result if batched or result_role not in BATCHED else result[0], *others]
    if result is not given[result_role]:
        given[result_role][...] = result
    return [out, *others]
