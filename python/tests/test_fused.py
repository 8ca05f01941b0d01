"""The keywords for a layer's neighbours. Each layer has several, since each costs three compilations."""

import clconv
import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference
from reference import ACTIVATIONS, Layer, activation_keywords, along_channels, channels_last, reals

# A layer, the order of its arrays, and the activations before and after it.
CASES = {
    "1d": (
        Layer((2, 3, 7), (4, 3, 3), dict(padding=[(3, 1)], padding_mode="circular", scale_factor=3, stride=2)),
        np.ascontiguousarray,
        ("hardswish", {}),
        ("elu", dict(elu_alpha=0.5)),
    ),
    "2d": (
        Layer(
            (2, 3, 4, 5), (8, 3, 3, 3), dict(padding=2, padding_mode="reflect", scale_factor=(1, 2), pixel_shuffle=2)
        ),
        channels_last,
        ("clip", dict(min=-1, max=0.5)),
        ("mish", {}),
    ),
    "3d": (
        Layer((2, 2, 2, 3, 4), (4, 1, 2, 3, 2), dict(padding=(1, 2, 0), padding_mode="replicate", groups=2)),
        np.ascontiguousarray,
        ("softplus", {}),
        ("hardsigmoid", {}),
    ),
}


def assert_close(actual, expected):
    assert_allclose(actual, expected, atol=2e-5 * abs(expected).max(), rtol=0)


@pytest.mark.parametrize("name", CASES)
def test_three_passes(name):
    (x_shape, w_shape, keys), order, before, after = CASES[name]
    x, w, bias, scales, shifts = reals(x_shape, w_shape, w_shape[:1], x_shape[:2], x_shape[:2])
    prologue = dict(in_scales=scales, in_shifts=shifts, **activation_keywords(*before, "in_"))
    seen = ACTIVATIONS[before[0]](x * along_channels(scales, x) + along_channels(shifts, x), **before[1])
    expected = ACTIVATIONS[after[0]](reference.conv(seen, w, bias=bias, **keys), **after[1])
    forward = keys | prologue | activation_keywords(*after)
    assert_close(clconv.conv(order(x), w, bias, **forward), expected)

    dy = order(reals(expected.shape)[0])
    assert_close(clconv.conv_grad_input(x_shape, w, dy, **keys), reference.grad_input(x_shape, w, dy, **keys))
    dw, db = clconv.conv_grad_parameters(order(x), w_shape, dy, **keys, **prologue)
    assert_close(dw, reference.grad_weight(seen, w_shape, dy, **keys))
    assert_close(db, reference.unshuffled(dy, keys.get("pixel_shuffle", 1)).sum((0, *range(2, dy.ndim))))

    plan = clconv.Plan(clconv.conv, order(x), w, bias, **forward)
    assert_close(plan(x, w, bias, in_scales=scales, in_shifts=shifts), expected)
    x, w, bias, scales, shifts = map(clconv.to_device, (order(x), w, bias, scales, shifts))
    sequence = clconv.Sequence()
    y = sequence.add(clconv.conv, x, w, bias, **forward | dict(in_scales=scales, in_shifts=shifts))
    sequence.run()
    assert_close(y.get(), expected)


def test_a_transposed_layer_of_one_image_takes_a_prologue_alone():
    x, w, scales, shifts = reals((3, 4, 5), (3, 2, 3, 3), (3,), (3,))
    seen = x[None] * scales[:, None, None] + shifts[:, None, None]
    y = clconv.conv_transpose(x, w, stride=2, in_scales=scales, in_shifts=shifts)
    assert_close(y, reference.grad_input((1, 2, 9, 11), w, seen, stride=2)[0])
    with pytest.raises(ValueError, match="pad_mode=reflect does not go with transposed=1"):
        clconv.conv_transpose(x, w, padding_mode="reflect")
    with pytest.raises(TypeError, match="'in_activation' is unknown"):
        clconv.conv_grad_input(x.shape, w, y, stride=2, transposed=True, in_activation="relu")
