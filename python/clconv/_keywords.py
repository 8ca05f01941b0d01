"""The functions' keywords as problem words and further arrays."""

import math
import numbers
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ._core import Role, Type
from ._forms import BYTES, type_of
from ._layer import items_of, per_axis
from ._options import AnyArray
from ._queues import device_kind
from ._signature import ZERO_POINTS

Keywords = Mapping[str, Any]

# Each keyword's activation, its key, and the value that the words have no number for.
PARAMETERS = {
    "negative_slope": ("leaky_relu", "act_param", None),
    "elu_alpha": ("elu", "act_param", None),
    "min": ("clip", "act_param", -math.inf),
    "max": ("clip", "act_param2", math.inf),
}
ARRAYS = {
    "scales": (Role.scales, "scales=1"),
    "slopes": (Role.slopes, ""),
    "residual": (Role.residual, "residual=pre"),
    "post_residual": (Role.residual, "residual=post"),
    "in_scales": (Role.in_scales, "in_affine=1"),
    "in_shifts": (Role.in_shifts, ""),
}


def checked(options: Keywords, known: Collection[str]) -> dict[str, Any]:
    """Refuses keywords that are not in `known`, and drops those that are None."""
    given = {key: value for key, value in options.items() if value is not None or key not in known}
    for key in given.keys() - set(known):
        raise TypeError(f"the keyword argument {key!r} is unknown: there are {', '.join(known)}")
    return given


def named_word(key: str, name: str) -> str:
    """The library judges the name, but must not take a part of it for a further word."""
    if not str(name).isidentifier():
        raise ValueError(f"{name!r} is no value for {key}: it must be one word")
    return f"{key}={name}"


def whole_numbers(name: str, value: Any) -> list[int]:
    """PyTorch's modules hold their factors as floats."""
    factors = items_of(value)
    if not factors or not all(isinstance(factor, numbers.Real) and float(factor).is_integer() for factor in factors):
        raise ValueError(f"{name}={value!r} must be whole numbers")
    return [int(factor) for factor in factors]


def neighbour_words(options: Keywords) -> list[str]:
    words = [named_word("pad_mode", options["padding_mode"])] if "padding_mode" in options else []
    if "scale_factor" in options:
        words.append(f"nearest={per_axis(whole_numbers('scale_factor', options['scale_factor']))}")
    if "pixel_shuffle" in options:
        words.append(f"pixel_shuffle={per_axis(whole_numbers('pixel_shuffle', options['pixel_shuffle']))}")
    return words


def activation_words(options: Keywords, prefix: str, default: str = "none") -> list[str]:
    """The prefix is "in_" for the prologue, both to the keywords and to the keys."""
    activation = str(options.get(prefix + "activation", default)).lower()
    words = [named_word(prefix + "act", activation)]
    for keyword, (owner, key, endless) in PARAMETERS.items():
        if prefix + keyword not in options:
            continue
        if activation != owner:
            raise TypeError(f"{prefix}{keyword}= is for {prefix}activation={owner!r}")
        with np.errstate(over="ignore", under="ignore"):
            value = np.float32(float(options[prefix + keyword]))
        if value != endless:
            words.append(f"{prefix}{key}={value!s}")
    if activation == "elu" and "alpha" in options and prefix + "elu_alpha" not in options:
        raise TypeError(
            f"alpha= scales the sums, and ELU's own alpha is {prefix}elu_alpha=: give that, if only as 1, beside alpha="
        )
    if activation == "softplus" and "beta" in options and "out" not in options:
        raise TypeError("beta= scales what out= held before; softplus has PyTorch's default beta of 1, and no other")
    return words


def zero_point_words(options: Keywords) -> list[str]:
    words = [f"{role.name}=1" for role, keyword in ZERO_POINTS.items() if keyword in options]
    if "w_zero_point" in options:
        points = options["w_zero_point"]
        if (points.size if device_kind(points) else np.size(points)) != 1:
            words.append("w_zero=channel")
    return words


def type_words(operands: Mapping[Role, AnyArray], options: Keywords) -> list[str]:
    first = type_of(next(iter(operands.values())).dtype)
    words = [f"type={first.name}"]
    if Role.w in operands and first in BYTES and (w_type := type_of(operands[Role.w].dtype)) in BYTES:
        words += [f"w_type={w_type.name}"] * (w_type != first)
    if Role.bias in operands:
        if (bias_type := type_of(operands[Role.bias].dtype)) == Type.i32:
            raise TypeError("bias is int32, but is added after the scales: give bias * scales, as float32")
        words += ["bias=1", f"bias_type={bias_type.name}"]
    if "out_dtype" in options or "out" in options:
        dtype = np.dtype(options["out_dtype"]) if "out_dtype" in options else options["out"].dtype
        words.append(f"out_type={type_of(dtype).name}")
    elif "y_zero_point" in options:  # which gives the result its type, as in ONNX
        dtype = getattr(options["y_zero_point"], "dtype", None)
        is_byte = isinstance(dtype, np.dtype) and dtype.name in ("int8", "uint8")
        words.append(f"out_type={(type_of(dtype) if is_byte else first).name}")
    return words


def choice_words(options: Keywords) -> list[str]:
    words = [f"{key}={int(options[key])}" for key in ("deterministic", "dynamic", "workspace_limit") if key in options]
    return [*words, named_word("math", options["math"])] if "math" in options else words


def further_arrays(options: Keywords) -> dict[Role, AnyArray]:
    if "residual" in options and "post_residual" in options:
        raise TypeError("residual= and post_residual= exclude each other: give one")
    if ("slopes" in options) != (options.get("activation", "prelu" if "slopes" in options else None) == "prelu"):
        raise TypeError("activation='prelu' and slopes= go together: give both, or neither")
    if ("in_scales" in options) != ("in_shifts" in options):
        raise TypeError("in_scales= and in_shifts= go together: give both, or neither")
    arrays = {role: options[keyword] for keyword, (role, _) in ARRAYS.items() if keyword in options}
    return arrays | {role: options[keyword] for role, keyword in ZERO_POINTS.items() if keyword in options}


def keyword_words(operands: Mapping[Role, AnyArray], options: Keywords) -> list[str]:
    """The first operand is x or dy."""
    return [
        *type_words(operands, options),
        *neighbour_words(options),
        *activation_words(options, "in_"),
        *activation_words(options, "", "prelu" if "slopes" in options else "none"),
        *(word for keyword, (_, word) in ARRAYS.items() if keyword in options),
        *zero_point_words(options),
        *choice_words(options),
    ]
