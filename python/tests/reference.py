"""The three passes and their neighbours in float64 NumPy, and the layers and data that the tests share."""

from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    x_shape: tuple
    w_shape: tuple
    arguments: dict


LAYERS = {
    "1d": Layer((2, 3, 11), (4, 3, 3), dict(stride=2, padding=2, dilation=2)),
    "2d": Layer((2, 4, 9, 8), (6, 2, 3, 2), dict(stride=(2, 1), padding=(1, 0), groups=2)),
    "3d": Layer((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), dict(stride=(1, 2, 2), padding=1)),
}
PAD_MODES = dict(zeros="constant", reflect="reflect", replicate="edge", circular="wrap")
ACTIVATIONS = dict(
    hardswish=lambda x: x * np.clip(x + 3, 0, 6) / 6,
    hardsigmoid=lambda x: np.clip(x + 3, 0, 6) / 6,
    mish=lambda x: x * np.tanh(np.logaddexp(0, x)),
    softplus=lambda x: np.logaddexp(0, x),
    elu=lambda x, elu_alpha=1: np.where(x > 0, x, elu_alpha * np.expm1(x)),
    clip=lambda x, min=None, max=None: np.clip(x, min, max),
)


def integers(*shapes, dtype=np.float32):
    """An array for each shape. The values are small, so that every sum is exact."""
    generator = np.random.default_rng(1)
    return [generator.integers(-3, 4, shape).astype(dtype) for shape in shapes]


def reals(*shapes):
    generator = np.random.default_rng(1)
    return [generator.standard_normal(shape, np.float32) for shape in shapes]


def activation_keywords(name, parameters, prefix=""):
    return {prefix + key: value for key, value in dict(parameters, activation=name).items()}


def channels_last(array):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(array, 1, -1)), -1, 1)


def pad_pairs(padding, rank):
    return np.broadcast_to(np.array(padding).reshape(len(np.atleast_1d(padding)), -1), (rank, 2))


def _sources(x_shape, padding=0, padding_mode="zeros", scale_factor=1):
    """For each element that the sums see, the number of x's element, counted from 1, or 0 for a zero."""
    rank = len(x_shape) - 2
    numbers = 1 + np.arange(np.prod(x_shape)).reshape(x_shape)
    for axis, factor in enumerate(np.broadcast_to(scale_factor, rank), 2):
        numbers = numbers.repeat(factor, axis)
    return np.pad(numbers, [(0, 0), (0, 0), *pad_pairs(padding, rank)], PAD_MODES[padding_mode])


def _padded(x, **border):
    return np.append(0, x.astype(np.float64))[_sources(x.shape, **border)]


def _shuffled(y, factor):
    if factor == 1:
        return y
    n, k, height, width = y.shape
    cells = y.reshape(n, k // factor**2, factor, factor, height, width)
    return cells.transpose(0, 1, 4, 2, 5, 3).reshape(n, -1, height * factor, width * factor)


def unshuffled(y, factor):
    if factor == 1:
        return y
    n, k, height, width = y.shape
    cells = y.reshape(n, k, height // factor, factor, width // factor, factor)
    return cells.transpose(0, 1, 3, 5, 2, 4).reshape(n, -1, height // factor, width // factor)


def along_channels(values, array):
    """Values for each channel, or for each image and channel, as they broadcast with the array."""
    return np.reshape(values, np.shape(values) + (1,) * (array.ndim - 2)).astype(np.float64)


def _windows(padded, w_shape, stride, dilation, groups):
    """Yields each tap and the view of the input that it meets: N x groups x C/groups x output pixels."""
    taps = np.array(w_shape[2:])
    stride, dilation = np.broadcast_to(stride, taps.shape), np.broadcast_to(dilation, taps.shape)
    reach = padded.shape[2:] - (taps - 1) * dilation
    for tap in np.ndindex(*taps):
        yield tap, _grouped(padded, groups)[(..., *map(slice, tap * dilation, tap * dilation + reach, stride))]


def _grouped(array, groups, axis=1):
    return array.reshape(*array.shape[:axis], groups, array.shape[axis] // groups, *array.shape[axis + 1 :])


def conv(x, w, stride=1, padding=0, dilation=1, groups=1, bias=0, pixel_shuffle=1, **border):
    windows = _windows(_padded(x, padding=padding, **border), w.shape, stride, dilation, groups)
    y = sum(np.einsum("ngc...,gkc->ngk...", view, _grouped(w, groups, 0)[(..., *tap)]) for tap, view in windows)
    return _shuffled(y.reshape(len(x), len(w), *y.shape[3:]) + along_channels(bias, x), pixel_shuffle)


def grad_input(x_shape, w, dy, stride=1, padding=0, dilation=1, groups=1, pixel_shuffle=1, **border):
    sources, dy = _sources(x_shape, padding, **border), unshuffled(dy, pixel_shuffle)
    padded = np.zeros(sources.shape)
    for tap, view in _windows(padded, w.shape, stride, dilation, groups):
        view += np.einsum("ngk...,gkc->ngc...", _grouped(dy, groups), _grouped(w, groups, 0)[(..., *tap)])
    return np.bincount(sources.ravel(), padded.ravel())[1:].reshape(x_shape)


def grad_weight(x, w_shape, dy, stride=1, padding=0, dilation=1, groups=1, pixel_shuffle=1, **border):
    dw, dy = np.zeros(w_shape), unshuffled(dy, pixel_shuffle)
    for tap, view in _windows(_padded(x, padding=padding, **border), w_shape, stride, dilation, groups):
        products = np.einsum("ngk...,ngc...->gkcn...", _grouped(dy, groups), view)
        dw[(..., *tap)] = products.reshape(*w_shape[:2], -1).sum(-1)
    return dw
