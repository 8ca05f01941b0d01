"""Bytes and zero points, against NumPy and against ONNX's ConvInteger and QLinearConv."""

from typing import NamedTuple

import clconv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
from reference import LAYERS, along_channels, channels_last


class Case(NamedTuple):
    layer: str
    x_type: str
    w_type: str
    per_channel: bool = False
    order: object = np.ascontiguousarray

    @property
    def keys(self):
        return LAYERS[self.layer].arguments

    def data(self):
        """x, w and their zero points, over the whole range of each type."""
        generator = np.random.default_rng(1)
        x_shape, w_shape, _ = LAYERS[self.layer]

        def draw(shape, dtype):
            return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

        x, w = self.order(draw(x_shape, self.x_type)), self.order(draw(w_shape, self.w_type))
        return x, w, draw((), self.x_type), draw(w_shape[:1] if self.per_channel else (), self.w_type)


CASES = [
    Case("1d", "int8", "uint8"),
    Case("2d", "uint8", "int8", per_channel=True, order=channels_last),  # ONNX's reference has that only in 2D
    Case("3d", "uint8", "uint8"),
]
PER_CHANNEL = CASES[1]


def exact_sums(case):
    x, w, x_zero, w_zero = case.data()
    return reference.conv(x - x_zero.astype(float), (w.T - w_zero.astype(float)).T, **case.keys)


def conv_integer(case):
    x, w, x_zero, w_zero = case.data()
    return clconv.conv(x, w, x_zero_point=x_zero, w_zero_point=w_zero, **case.keys)


def linear_inputs(case):
    """Those of QLinearConv, in its order, with scales at which a few results saturate."""
    x, w, x_zero, w_zero = case.data()
    x_scale, w_scale = np.float32(0.02), np.linspace(0.01, 0.02, w_zero.size, dtype=np.float32).reshape(w_zero.shape)
    y_scale = np.float32(x_scale * 0.015 * exact_sums(case).std() / 60)
    bias = np.linspace(-9000, 9000, len(w)).astype(np.int32)
    y_zero = np.array(np.iinfo(x.dtype).min + 120, x.dtype)
    return x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias


def linear_conv(case):
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias = linear_inputs(case)
    scales = np.broadcast_to(x_scale * w_scale / y_scale, len(w))
    zeros = dict(x_zero_point=x_zero, w_zero_point=w_zero, y_zero_point=y_zero)
    return clconv.conv(x, w, bias.astype(np.float32) * scales, scales=scales, **zeros, **case.keys)


def assert_within_a_step(actual, expected):
    assert_allclose(actual.astype(int), expected.astype(int), atol=1, rtol=0)
    assert np.mean(actual != expected) < 0.02  # only near ties


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.layer)
def test_against_numpy(case):
    sums = exact_sums(case)
    assert_array_equal(conv_integer(case), sums.astype(np.int32), strict=True)
    x, x_scale, _, _, w_scale, _, y_scale, y_zero, bias = linear_inputs(case)
    real = (sums + along_channels(bias, x)) * along_channels(x_scale * w_scale / y_scale, x)
    y = linear_conv(case)
    assert y.dtype == x.dtype
    assert_within_a_step(y, np.clip(np.rint(real) + y_zero, np.iinfo(x.dtype).min, np.iinfo(x.dtype).max))


def onnx_result(operator, inputs, result_dtype, keys, in_runtime):
    onnx = pytest.importorskip("onnx", reason="ONNX is not installed, so nothing was compared with it")
    from onnx import helper

    rank = inputs[0].ndim - 2
    attributes = {f"{key}s": np.broadcast_to(keys.get(key, 1), rank).tolist() for key in ("stride", "dilation")}
    attributes |= dict(pads=reference.pad_pairs(keys["padding"], rank).T.ravel().tolist(), group=keys.get("groups", 1))
    constants = [onnx.numpy_helper.from_array(np.array(array), f"in{index}") for index, array in enumerate(inputs)]
    node = helper.make_node(operator, [constant.name for constant in constants], ["y"], **attributes)
    result = helper.make_tensor_value_info("y", helper.np_dtype_to_tensor_dtype(np.dtype(result_dtype)), None)
    graph = helper.make_graph([node], "layer", [], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    if in_runtime:
        runtime = pytest.importorskip("onnxruntime", reason="ONNX Runtime is not installed")
        return runtime.InferenceSession(model.SerializeToString()).run(None, {})[0]
    return pytest.importorskip("onnx.reference").ReferenceEvaluator(model).run(None, {})[0]


def compare_with_onnx(case):
    # ONNX Runtime has no zero point for each channel, and on some CPUs its products of mixed signs saturate.
    in_runtime = case.x_type == case.w_type == "uint8" and not case.per_channel
    expected = onnx_result("ConvInteger", case.data(), np.int32, case.keys, in_runtime)
    assert_array_equal(conv_integer(case), expected, strict=True)
    assert_within_a_step(
        linear_conv(case), onnx_result("QLinearConv", linear_inputs(case), case.x_type, case.keys, in_runtime)
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.layer)
def test_against_onnx(case):
    compare_with_onnx(case)


def test_zero_points_are_numbers_or_arrays_of_any_kind():
    case = PER_CHANNEL
    x, w, x_zero, w_zero = case.data()
    plan = clconv.Plan(clconv.conv, x, w, x_zero_point=int(x_zero), w_zero_point=w_zero.tolist(), **case.keys)
    assert_array_equal(plan(x, w), exact_sums(case))
    assert_array_equal(plan(x, w, x_zero_point=0, w_zero_point=0), reference.conv(x, w.astype(float), **case.keys))
    x, w, x_zero = map(clconv.to_device, (x, w, x_zero))
    sequence = clconv.Sequence()
    y = sequence.add(clconv.conv, x, w, x_zero_point=x_zero, w_zero_point=w_zero.astype(np.int64), **case.keys)
    sequence.run()
    assert_array_equal(y.get(), exact_sums(case))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (dict(x_zero_point=-1), ValueError, r"x_zero_point must be in 0\.\.255"),
        (dict(w_zero_point=np.full(6, 200, np.uint8)), ValueError, r"w_zero_point must be in -128\.\.127"),
        (dict(x_zero_point=1.5), TypeError, "must be an integer"),
        (dict(w_zero_point=[1, 2]), ValueError, "has the shape"),
        (dict(y_zero_point=1, out_dtype=np.float32), ValueError, "y_zero=1 does not go with"),
        (dict(bias=np.zeros(6, np.int32), out_dtype=np.uint8), TypeError, r"give bias \* scales"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    x, w, x_zero, w_zero = PER_CHANNEL.data()
    with pytest.raises(error, match=message):
        clconv.conv(x, w, **PER_CHANNEL.keys | dict(x_zero_point=x_zero, w_zero_point=w_zero) | arguments)


def test_a_plan_does_not_advise_a_cast_between_bytes():
    x, w, x_zero, w_zero = PER_CHANNEL.data()
    plan = clconv.Plan(clconv.conv, x, w, x_zero_point=x_zero, w_zero_point=w_zero, **PER_CHANNEL.keys)
    with pytest.raises(TypeError, match="w is uint8, but must be int8: a cast would change its values"):
        plan(x, w.view(np.uint8))
