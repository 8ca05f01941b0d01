import itertools
from concurrent.futures import ThreadPoolExecutor

import clconv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
from reference import LAYERS, channels_last, integers

X, W, BIAS, RESIDUAL = integers((2, 3, 6, 7), (4, 3, 3, 3), (4,), (2, 4, 4, 5))
Y = reference.conv(X, W)


def per_channel(values):
    return values[:, None, None]


@pytest.mark.parametrize("name", LAYERS)
def test_three_passes(name):
    x_shape, w_shape, arguments = LAYERS[name]
    x, w = integers(x_shape, w_shape)
    y = clconv.conv(x, w, **arguments)
    assert y.dtype == np.float32
    assert_array_equal(y, reference.conv(x, w, **arguments))
    (dy,) = integers(y.shape)
    dx = clconv.conv_grad_input(x_shape, w, dy, **arguments)
    assert_array_equal(dx, reference.grad_input(x_shape, w, dy, **arguments))
    dw = clconv.conv_grad_weight(x, w_shape, dy, **arguments)
    assert_array_equal(dw, reference.grad_weight(x, w_shape, dy, **arguments))


def test_math_modes_keep_small_integers_exact():
    for math in ("strict", "tf32", "bf16x3"):
        assert_array_equal(clconv.conv(X, W, math=math), Y)


def test_transposed_layer_and_its_gradients():
    arguments = dict(stride=2, padding=1, groups=2)
    x, w, bias, dy = integers((2, 4, 4, 3), (4, 3, 3, 3), (6,), (2, 6, 8, 5))
    y = clconv.conv_transpose(x, w, bias, output_padding=(1, 0), **arguments)
    assert_array_equal(y, reference.grad_input(dy.shape, w, x, **arguments) + per_channel(bias))
    dx = clconv.conv_grad_input(x.shape, w, dy, transposed=True, output_padding=(1, 0), **arguments)
    assert_array_equal(dx, reference.conv(dy, w, **arguments))
    dw, db = clconv.conv_grad_parameters(x, w.shape, dy, transposed=True, output_padding=(1, 0), **arguments)
    assert_array_equal(dw, reference.grad_weight(dy, w.shape, x, **arguments))
    assert_array_equal(db, dy.sum((0, 2, 3)))


def test_same_padding_puts_the_odd_element_last():
    (w,) = integers((4, 3, 2, 4))
    expected = reference.conv(X, w, padding=[(0, 1), (4, 5)], dilation=(1, 3))
    assert expected.shape[2:] == X.shape[2:]
    assert_array_equal(clconv.conv(X, w, padding="same", dilation=(1, 3)), expected)
    assert_array_equal(clconv.conv(X, w, padding=[(0, 1), (4, 5)], dilation=(1, 3)), expected)
    assert_array_equal(clconv.conv(X, W, padding="valid"), Y)


@pytest.mark.parametrize("shifts", [None, [(1, -1), (0, 0), (-1, 1)]])
def test_shift(shifts):
    (w,) = integers((4, 3))
    filters = np.zeros((4, 3, 3, 3))
    for channel, (dh, dw) in enumerate(shifts or [(-1, -1), (-1, 0), (-1, 1)]):
        filters[:, channel, 1 + dh, 1 + dw] = w[:, channel]
    assert_array_equal(clconv.shift_conv(X, w, stride=2, shifts=shifts), reference.conv(X, filters, 2, 1))


def test_epilogue():
    out = RESIDUAL + 1
    y = clconv.conv(X, W, BIAS, scales=BIAS + 1, residual=RESIDUAL, activation="relu", alpha=2, beta=3, out=out)
    assert y is out
    summed = 2 * per_channel(BIAS + 1) * Y + per_channel(BIAS) + RESIDUAL
    assert_array_equal(y, np.maximum(summed, 0) + 3 * (RESIDUAL + 1))
    y = clconv.conv(X, W, slopes=BIAS, post_residual=RESIDUAL)
    assert_array_equal(y, np.where(Y > 0, Y, Y * per_channel(BIAS)) + RESIDUAL)
    assert_array_equal(clconv.conv(X, W, activation="leaky_relu", negative_slope=0.25), np.maximum(Y, Y / 4))


@pytest.mark.parametrize(
    ("operands", "asked", "result"), [("float16", None, "float16"), ("int8", None, "int32"), ("int8", "f4", "float32")]
)
def test_types(operands, asked, result):
    y = clconv.conv(X.astype(operands), W.astype(operands), out_dtype=asked)
    assert y.dtype == result
    assert_array_equal(y, Y)


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes", reason="NumPy has no bfloat16 without ml_dtypes").bfloat16
    y = clconv.conv(X.astype(bfloat16), W.astype(bfloat16))
    assert y.dtype == bfloat16
    assert_array_equal(y.astype(np.float32), Y)


def test_real_values():
    x, w = reference.reals(X.shape, W.shape)
    assert_allclose(clconv.conv(x, w), reference.conv(x, w), atol=2e-5)


def test_the_result_keeps_the_order_of_x():
    y = clconv.conv(channels_last(X), W, residual=RESIDUAL)
    assert y.strides == channels_last(RESIDUAL).strides
    assert_array_equal(y, Y + RESIDUAL)


def test_views():
    assert_array_equal(clconv.conv(X[::-1, :, ::-1], W[..., ::-1]), reference.conv(X[::-1, :, ::-1], W[..., ::-1]))
    assert_array_equal(clconv.conv(np.broadcast_to(X[:1], X.shape), np.asfortranarray(W)), Y[[0, 0]])
    wider = np.full((2, 4, 4, 10), 7, np.float32)
    clconv.conv(X, W, out=wider[..., ::2], beta=1)
    assert_array_equal(wider[..., ::2], Y + 7)
    assert_array_equal(wider[..., 1::2], 7)


def test_one_image_needs_no_batch_axis():
    assert_array_equal(clconv.conv(X[0], W), Y[0])
    assert clconv.conv_grad_input(X[0].shape, W, RESIDUAL[0]).shape == X[0].shape
    assert_array_equal(
        clconv.conv_grad_weight(X[0], W.shape, RESIDUAL[0]), reference.grad_weight(X[:1], W.shape, RESIDUAL[:1])
    )


def test_an_empty_batch():
    assert clconv.conv(X[:0], W).shape == (0, 4, 4, 5)
    assert_array_equal(clconv.conv_grad_weight(X[:0], W.shape, RESIDUAL[:0]), np.zeros(W.shape))


def test_plans_are_cached_by_all_that_they_depend_on():
    clconv.clear_cache()
    clconv.conv(X, W)
    clconv.conv(X + 1, W, alpha=2)
    assert clconv.cache_info() == (1, 1, 1)
    assert_array_equal(clconv.conv(X, W, padding=1), reference.conv(X, W, padding=1))
    assert clconv.cache_info() == (1, 2, 2)


def test_threads_share_plans():
    clconv.clear_cache()
    with ThreadPoolExecutor(4) as pool:
        for factor, y in enumerate(pool.map(clconv.conv, (factor * X for factor in range(16)), itertools.repeat(W))):
            assert_array_equal(y, factor * Y)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (dict(x=X.astype(np.float64)), TypeError, "float64 is not supported: .* bfloat16$"),
        (dict(x=X.astype(np.int16)), TypeError, "int16 is not supported: .* only if every value is within its range"),
        (dict(x=X.astype(np.uint8)), TypeError, "w is float32, but must be uint8: quantise it with a scale"),
        (dict(w=W.astype(np.uint8)), TypeError, "w is uint8, but must be float32: .* take off its zero point"),
        (dict(x=X.astype(np.int8)), TypeError, "w is float32, but must be int8: quantise"),
        (dict(x=X.astype(X.dtype.newbyteorder())), TypeError, "is not supported"),
        (dict(x=X.tolist()), TypeError, "list is no NumPy"),
        (dict(bias=[1, 2, 3, 4]), TypeError, "list is no NumPy"),
        (dict(w=W.astype(np.float16)), TypeError, "w is float16, but must be float32"),
        (dict(x=X[:, :2]), ValueError, "x has 2 channels"),
        (dict(x=X[0, 0]), ValueError, "x has the shape"),
        (dict(x=X[..., :2]), ValueError, "filter"),
        (dict(bias=BIAS[:3]), ValueError, "bias has the shape"),
        (dict(out=X), ValueError, "y has the shape"),
        (dict(out=np.broadcast_to(RESIDUAL, RESIDUAL.shape)), ValueError, "read-only"),
        (dict(stride=(1, 2, 3)), ValueError, "has 3 values"),
        (dict(stride=1.5), TypeError, "stride must be an integer"),
        (dict(padding=[(1, 2, 3)]), ValueError, "pair for each axis"),
        (dict(stride=0), ValueError, "stride"),
        (dict(stride=2, padding="same"), ValueError, "not for strided"),
        (dict(padding="full"), ValueError, "'full' is unknown"),
        (dict(beta=1), ValueError, "give out="),
        (dict(activation="rleu"), ValueError, "rleu"),
        (dict(activation="relu pad=1"), ValueError, "one word"),
        (dict(activation="prelu"), TypeError, "slopes="),
        (dict(activation="relu", negative_slope=0.5), TypeError, "leaky_relu"),
        (dict(activation="relu", max=6), TypeError, "max= is for activation='clip'"),
        (dict(in_activation="elu", in_min=0), TypeError, "in_min= is for in_activation='clip'"),
        (dict(activation="clip", min=2, max=1), ValueError, "swap them"),
        (dict(activation="clip", min=np.nan), ValueError, "nan"),
        (dict(activation="elu", alpha=0.5), TypeError, "ELU's own alpha is elu_alpha="),
        (dict(activation="softplus", beta=2), TypeError, "default beta of 1"),
        (dict(padding_mode="mirror"), ValueError, "mirror"),
        (dict(padding_mode="reflect", padding=6), ValueError, "wider than the image"),
        (dict(scale_factor=1.5), ValueError, "whole number"),
        (dict(scale_factor=(2, 2, 2)), ValueError, "3 axes"),
        (dict(pixel_shuffle=3), ValueError, "does not divide"),
        (dict(in_scales=X[:, :, 0, 0]), TypeError, "go together"),
        (dict(in_scales=BIAS[:3], in_shifts=BIAS[:3]), ValueError, r"in_scales has the shape .* must have \(2, 3\)"),
        (dict(x_zero_point=3), ValueError, "u8 or i8"),
        (dict(strides=2), TypeError, "'strides' is unknown"),
        (dict(kernel="depthwise"), ValueError, "depthwise"),
        (dict(device="no such card"), ValueError, "no such card"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        clconv.conv(**dict(x=X, w=W) | arguments)


def test_an_array_in_place_of_a_shape_is_named():
    with pytest.raises(TypeError, match="input_shape"):
        clconv.conv_grad_input(X, W, RESIDUAL)
    with pytest.raises(TypeError, match="weight_shape"):
        clconv.conv_grad_weight(X, W, RESIDUAL)
