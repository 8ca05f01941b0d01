import copy

import clconv
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import reference
from reference import channels_last, integers

X, W, DY = integers((2, 3, 6, 7), (4, 3, 3, 3), (2, 4, 4, 5))
Y = reference.conv(X, W)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint8", "int32"])
@pytest.mark.parametrize("values", [X, channels_last(X), X[:0], X[0, 0, 0], X[0, 0, 0, 0, ...]], ids=np.shape)
def test_an_array_comes_back_as_it_went(values, dtype):
    values = abs(values).astype(dtype, "K")[...]
    array = clconv.to_device(values)
    assert (array.shape, array.dtype, array.ndim, array.size) == (values.shape, values.dtype, values.ndim, values.size)
    assert_array_equal(array.get(), values, strict=True)
    assert_array_equal(np.asarray(array), values, strict=True)
    assert array.size == 0 or array.strides == array.get().strides == values.strides


def test_the_order_can_be_chosen():
    array = clconv.to_device(X[:, ::-1], channels_last=True)
    assert array.channels_last
    assert array.strides == channels_last(X).strides
    assert_array_equal(array.get(), X[:, ::-1])
    array.set(X)
    assert_array_equal(array.get(), X)
    assert not clconv.to_device(channels_last(X), channels_last=False).channels_last
    assert clconv.empty(X.shape, channels_last=True, device=array.device).strides == array.strides
    assert "(2, 3, 6, 7) of float32, channels last" in repr(array)


@pytest.mark.parametrize("order", [np.array, channels_last])
@pytest.mark.parametrize(
    "key",
    [1, np.s_[:, 1:], np.s_[..., -2], np.s_[None, -1, ::2, ..., 1:99:3], np.s_[:, 5:], np.s_[1, 2, 3, 4, ...]],
    ids=str,
)
def test_views_are_those_of_numpy(key, order):
    values = order(X)
    array = clconv.to_device(values)
    assert_array_equal(array[key].get(), values[key], strict=True)
    values[key] += 10
    array[key].set(values[key])
    assert_array_equal(array.get(), values)


def test_three_passes_stay_on_the_device():
    x, w, dy = map(clconv.to_device, (X, W, DY))
    y = clconv.conv(x, w)
    assert isinstance(y, clconv.Array)
    assert_array_equal(y.get(), Y)
    assert_array_equal(clconv.conv(x[0], w).get(), Y[0])
    assert_array_equal(clconv.conv_grad_input(X.shape, w, dy).get(), reference.grad_input(X.shape, W, DY))
    dw, db = clconv.conv_grad_parameters(x, W.shape, dy)
    assert_array_equal(dw.get(), reference.grad_weight(X, W.shape, DY))
    assert_array_equal(db.get(), DY.sum((0, 2, 3)))


def test_views_are_used_in_place():
    wide_x, wide_y = integers((2, 5, 6, 7), (2, 9, 4, 5))
    y = clconv.to_device(wide_y)
    clconv.conv(clconv.to_device(wide_x)[:, 1:4], clconv.to_device(W), out=y[:, 1::2], beta=1)
    wide_y[:, 1::2] += reference.conv(wide_x[:, 1:4], W)
    assert_array_equal(y.get(), wide_y)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda x: clconv.to_device(X.astype(float)), TypeError, "float64 is not supported"),
        (lambda x: clconv.to_device([1.0]), TypeError, "list is no NumPy array"),
        (lambda x: clconv.empty((2, -1)), ValueError, "negative"),
        (lambda x: clconv.empty((2**40, 2**40)), MemoryError, "larger than any memory"),
        (lambda x: clconv.empty(2**50), MemoryError, "over the device.s limit"),
        (lambda x: x.set(X[:1]), ValueError, "has the shape"),
        (lambda x: x.set(X.astype(np.float16)), TypeError, "is float16, but must be float32"),
        (lambda x: x[2], IndexError, "outside an axis of 2"),
        (lambda x: x[0, 0, 0, 0, 0], IndexError, "too many"),
        (lambda x: x[::-1], ValueError, "reversed"),
        (lambda x: x[[0, 1]], TypeError, "only integers"),
        (lambda x: copy.deepcopy(x), TypeError, "pickle"),
        (lambda x: clconv.conv(x, W), TypeError, r"mixed: move them all with clconv.to_device"),
        (lambda x: clconv.conv(x, x, device=0), TypeError, "device= is for NumPy"),
        (lambda x: clconv.conv(x, clconv.to_device(W[:3]), padding=1, out=x), ValueError, "shares memory"),
    ],
)
def test_misuse_is_named(action, error, message):
    with pytest.raises(error, match=message):
        action(clconv.to_device(X))
