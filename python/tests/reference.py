"""The three passes in float64 NumPy, and the layers and data that the tests share."""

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


def integers(*shapes, dtype=np.float32):
    """An array for each shape. The values are small, so that every sum is exact."""
    generator = np.random.default_rng(1)
    return [generator.integers(-3, 4, shape).astype(dtype) for shape in shapes]


def _padded(x, padding):
    """A padded float64 copy, and where x lies in it."""
    pairs = np.broadcast_to(np.array(padding).reshape(len(np.atleast_1d(padding)), -1), (x.ndim - 2, 2))
    inside = (..., *(slice(before, before + size) for (before, _), size in zip(pairs, x.shape[2:], strict=True)))
    return np.pad(x.astype(np.float64), [(0, 0), (0, 0), *pairs]), inside


def _windows(padded, w_shape, stride, dilation, groups):
    """Yields each tap and the view of the input that it meets: N x groups x C/groups x output pixels."""
    taps = np.array(w_shape[2:])
    stride, dilation = np.broadcast_to(stride, taps.shape), np.broadcast_to(dilation, taps.shape)
    reach = padded.shape[2:] - (taps - 1) * dilation
    for tap in np.ndindex(*taps):
        yield tap, _grouped(padded, groups)[(..., *map(slice, tap * dilation, tap * dilation + reach, stride))]


def _grouped(array, groups, axis=1):
    return array.reshape(*array.shape[:axis], groups, array.shape[axis] // groups, *array.shape[axis + 1 :])


def conv(x, w, stride=1, padding=0, dilation=1, groups=1):
    windows = _windows(_padded(x, padding)[0], w.shape, stride, dilation, groups)
    y = sum(np.einsum("ngc...,gkc->ngk...", view, _grouped(w, groups, 0)[(..., *tap)]) for tap, view in windows)
    return y.reshape(len(x), len(w), *y.shape[3:])


def grad_input(x_shape, w, dy, stride=1, padding=0, dilation=1, groups=1):
    dx, inside = _padded(np.zeros(x_shape), padding)
    for tap, view in _windows(dx, w.shape, stride, dilation, groups):
        view += np.einsum("ngk...,gkc->ngc...", _grouped(dy, groups), _grouped(w, groups, 0)[(..., *tap)])
    return dx[inside]


def grad_weight(x, w_shape, dy, stride=1, padding=0, dilation=1, groups=1):
    dw = np.zeros(w_shape)
    for tap, view in _windows(_padded(x, padding)[0], w_shape, stride, dilation, groups):
        products = np.einsum("ngk...,ngc...->gkcn...", _grouped(dy, groups), view)
        dw[(..., *tap)] = products.reshape(*w_shape[:2], -1).sum(-1)
    return dw
