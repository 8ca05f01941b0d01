"""From a finished draft to a layer's words and arrays."""

import numpy as np
from onnx import helper

from .. import _core
from .._layer import per_axis
from ._errors import Unsupported, escaped, printable
from ._folding import Draft
from ._graph import BYTES, FLOATS, Array, Shape
from ._layer import Layer, Normalisation
from ._steps import Activation

LONGEST_NAME = 200  # A list takes 2 KiB for a problem. The end of a name says the most.


def axis_word(key: str, values: Shape, default: Shape) -> str:
    if values in ((), default):
        return ""
    return f"{key}={per_axis(values[:1] if len(set(values)) == 1 else values)}"


def activation_words(key: str, activation: Activation | None) -> list[str]:
    if activation is None:
        return []
    params = {"param": activation.param, "param2": activation.param2}
    words = [f"{key}_{name}={np.float32(value)!s}" for name, value in params.items() if value is not None]
    return [f"{key}={activation.name}", *words]


def geometry_words(draft: Draft) -> list[str]:
    geometry, pad, (n, c, *image) = draft.geometry, draft.prologue.pad, draft.graph.shape(draft.x)
    ones, zeros = (1,) * len(image), (0,) * len(image)
    return [
        f"n={n} c={c} k={draft.k} in={per_axis(image)}",
        axis_word("filter", geometry.filter, ()),
        axis_word("stride", geometry.stride, ones),
        axis_word("dilation", geometry.dilation, ones),
        axis_word("pad", pad.before, zeros),
        axis_word("pad_end", pad.after, pad.before),
        f"pad_mode={pad.mode}" * (pad.mode != "zeros" and any(pad.before + pad.after)),
        axis_word("groups", (geometry.groups,), (1,)),
        "transposed=1" * geometry.transposed,
        axis_word("output_pad", geometry.output_pad, zeros),
        axis_word("nearest", draft.prologue.nearest, ones),
        axis_word("pixel_shuffle", (draft.epilogue.shuffle,), (1,)),
    ]


def type_words(draft: Draft, float_type: str) -> list[str]:
    operands, quantise = draft.operands, draft.epilogue.quantise
    if operands.is_float:
        return [f"type={float_type}", f"bias_type={float_type}" * ("bias" in operands.reads)]
    out_type = quantise.type if quantise else float_type if operands.out_type in FLOATS else operands.out_type
    return [
        f"type={operands.type} w_type={operands.w_type} out_type={out_type}",
        "x_zero=1" * ("x_zero" in operands),
        f"w_zero={'1' if operands.sizes['w_zero'] == 1 else 'channel'}" if "w_zero" in operands else "",
    ]


def scaled_filter(draft: Draft, w: Array, scales: Array) -> Array:
    """A transposed layer's is C x K/groups."""
    groups = draft.geometry.groups
    if not draft.geometry.transposed:
        return np.asarray(w * scales.reshape(-1, *[1] * (w.ndim - 1)))
    by_group = w.reshape(groups, len(w) // groups, w.shape[1], -1)
    return np.asarray(by_group * scales.reshape(groups, 1, -1, 1)).reshape(w.shape)


def exact_constants(draft: Draft) -> dict[str, Array]:
    """Before their rounding."""
    constants, prologue, epilogue = dict(draft.operands.constants), draft.prologue, draft.epilogue
    if epilogue.order is not None:
        for role in constants.keys() & {"w", "bias", "scales", "w_zero"}:
            constants[role] = constants[role][epilogue.order] if len(constants[role]) > 1 else constants[role]
    if affine := epilogue.affine:
        if "bias" in constants or affine.shift.any():
            constants["bias"] = constants.get("bias", 0) * affine.scale + affine.shift
        if (affine.scale != 1).any():
            if "w" in constants and draft.operands.type == "f32":
                constants["w"] = scaled_filter(draft, constants["w"], affine.scale)
            else:  # A narrow filter would be rounded a second time.
                constants["scales"] = constants.get("scales", 1) * affine.scale
    if (quantise := epilogue.quantise) and quantise.zero:
        constants["y_zero"] = np.array([quantise.zero], BYTES[quantise.type])
    if epilogue.activation and epilogue.activation.slopes is not None:
        constants["slopes"] = epilogue.activation.slopes
    if prologue.affine and not prologue.normalise:
        shape = draft.graph.shape(draft.x)[:2]
        constants["in_scales"] = np.broadcast_to(prologue.affine.scale, shape)
        constants["in_shifts"] = np.broadcast_to(prologue.affine.shift, shape)
    return constants


def rounded(role: str, array: Array, float_type: str) -> Array:
    if array.dtype in (np.int8, np.uint8):
        return array
    target = float_type if role in ("x", "w", "residual") else "f32"
    result = np.ascontiguousarray(array, helper.tensor_dtype_to_np_dtype(FLOATS[target]))
    if np.isinf(result).sum() > np.isinf(array).sum():
        raise Unsupported(f"its {role} has values beyond the range of {target}")
    return result


def layer_of(draft: Draft, float_type: str | None) -> Layer:
    prologue, epilogue, float_type = draft.prologue, draft.epilogue, float_type or draft.operands.out_type
    constants, reads = exact_constants(draft), dict(draft.operands.reads)
    for role, name in {"x": draft.x, "residual": epilogue.residual}.items():
        if (value := draft.graph.value(name)) is not None:
            constants[role] = value
            reads.pop(role, None)
        elif name:
            reads[role] = name
    words = [
        f"name={escaped(draft.node.name)[-LONGEST_NAME:]}",
        *geometry_words(draft),
        *type_words(draft, float_type),
        "y_zero=1" * ("y_zero" in constants or "y_zero" in reads),
        "in_affine=1" * (prologue.affine is not None),
        *activation_words("in_act", prologue.activation),
        "scales=1" * ("scales" in constants),
        "bias=1" * ("bias" in constants or "bias" in reads),
        f"residual={'post' if epilogue.residual_is_post else 'pre'}" * bool(epilogue.residual),
        *activation_words("act", epilogue.activation),
        "pass=fwd",
    ]
    problem = " ".join(filter(None, words))
    try:
        y_shape = tuple(_core.Problem(problem).tensor(_core.Role.y).sizes)
    except ValueError as error:
        raise Unsupported(printable(error)) from None
    if y_shape != draft.graph.shape(draft.y):
        raise Unsupported(f"its result would be {per_axis(y_shape)}, which is not the shape in the graph")

    normalisation = None
    if (norm := prologue.normalise) and (affine := prologue.affine):
        normalisation = Normalisation(norm.groups, norm.epsilon, affine.scale, affine.shift)
    constants = {role: rounded(role, array, float_type) for role, array in constants.items()}
    return Layer(draft.node.name, problem, constants, reads, draft.y, tuple(sorted(set(draft.nodes))), normalisation)
