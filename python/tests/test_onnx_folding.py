"""Each case names the words that its last layer must have, and the operators that must be left out. Every layer must
give ONNX Runtime's result."""

import itertools
import math

import clconv.onnx
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_models import Builder, assert_agree, evaluated

ONES = [1, 1, 1, 1]
AROUND = [0, 0, 1, 2, 0, 0, 2, 1]
DOUBLE = [1.0, 1.0, 2.0, 2.0]


def check(builder, outputs, words="", left_out=""):
    model = clconv.onnx.read(builder.model(*np.atleast_1d(outputs)))
    assert set(words.split()) <= set(model.layers[-1].words.split())
    assert [node.op for node in model.left_out] == left_out.split()
    tensors = builder.all_tensors()
    for layer in model.layers:
        assert_agree(evaluated(layer, tensors), tensors[layer.writes])
    return model


def image(g, **options):
    return g.input(2, 4, 5, 6, **options)


def ramp(g, x):
    return g.Clip(g.Add(x, 3.0), 0.0, 6.0)


def erf_gate(g, x):
    return g.Add(g.Erf(g.Div(x, math.sqrt(2))), 1.0)


def tanh_gate(g, x, cube):
    return g.Add(1.0, g.Tanh(g.Mul(math.sqrt(2 / math.pi), g.Add(x, g.Mul(0.044715, cube)))))


ACTIVATIONS = [
    ("act=relu", lambda g, x: g.Relu(x)),
    ("act=relu", lambda g, x: g.Clip(x, 0.0)),
    ("act=relu6", lambda g, x: g.Clip(x, 0.0, 6.0)),
    ("act=clip act_param=-0.5 act_param2=0.7", lambda g, x: g.Clip(x, -0.5, 0.7)),
    ("act=clip act_param2=0.25", lambda g, x: g.Clip(x, "", 0.25)),
    ("act=leaky_relu act_param=0.2", lambda g, x: g.LeakyRelu(x, alpha=0.2)),
    ("act=leaky_relu act_param=0.3", lambda g, x: g.PRelu(x, [0.3])),
    ("act=elu act_param=0.5", lambda g, x: g.Elu(x, alpha=0.5)),
    ("act=sigmoid", lambda g, x: g.Sigmoid(x)),
    ("act=tanh", lambda g, x: g.Tanh(x)),
    ("act=softplus", lambda g, x: g.Softplus(x)),
    ("act=silu", lambda g, x: g.Mul(g.Sigmoid(x), x)),
    ("act=mish", lambda g, x: g.Mish(x)),
    ("act=mish", lambda g, x: g.Mul(x, g.Tanh(g.Softplus(x)))),
    ("act=gelu", lambda g, x: g.Gelu(x)),
    ("act=gelu", lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x)), 0.5)),
    ("act=gelu", lambda g, x: g.Mul(g.Mul(x, 0.5), erf_gate(g, x))),
    ("act=gelu_tanh", lambda g, x: g.Gelu(x, approximate="tanh")),
    ("act=gelu_tanh", lambda g, x: g.Mul(g.Mul(0.5, x), tanh_gate(g, x, g.Pow(x, 3.0)))),
    ("act=gelu_tanh", lambda g, x: g.Mul(0.5, g.Mul(x, tanh_gate(g, x, g.Mul(x, g.Mul(x, x)))))),
    ("act=hardswish", lambda g, x: g.HardSwish(x)),
    ("act=hardswish", lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=1 / 6))),
    ("act=hardswish", lambda g, x: g.Div(g.Mul(x, ramp(g, x)), 6.0)),
    ("act=hardsigmoid", lambda g, x: g.HardSigmoid(x, alpha=1 / 6)),
    ("act=hardsigmoid", lambda g, x: g.Div(ramp(g, x), 6.0)),
    ("act=clip act_param=0.0 act_param2=1.0", lambda g, x: g.HardSigmoid(x)),
]


@pytest.mark.parametrize(("words", "activation"), ACTIVATIONS)
def test_an_activation_folds_on_either_side(words, activation):
    g = Builder()
    y = activation(g, g.conv(activation(g, image(g)), pads=ONES))
    check(g, y, f"{words} {words.replace('act', 'in_act')}")


def residual_of_input(g):
    x = g.Relu(image(g))
    return g.Add(g.conv(x, pads=ONES), x)


def gated(g):
    y = g.conv()
    return g.Mul(y, g.Sigmoid(image(g)))


def nearly_gelu(g):
    y = g.conv()
    return g.Mul(g.Mul(y, erf_gate(g, y)), 0.501)


def seen_gate(g):
    y = g.conv()
    gate = g.Sigmoid(y)
    return gate, g.Mul(y, gate)


def read_in_a_branch(g):
    y = g.conv()
    output = helper.make_tensor_value_info("inner", TensorProto.FLOAT, None)
    branch = helper.make_graph([helper.make_node("Neg", [y], ["inner"])], "branch", [], [output])
    return g.Relu(y), g.If(np.array(True), then_branch=branch, else_branch=branch)


def shuffle(g, x, mode="CRD"):
    return g.DepthToSpace(x, blocksize=2, mode=mode)


def reshaped(g, x, split, order):
    return g.Reshape(g.Transpose(g.Reshape(x, [-1, *split, 5, 6]), perm=order), [2, 3, 10, 12])


def pytorch_group_norm(g, x):
    grouped = g.InstanceNormalization(g.Reshape(x, [0, 2, -1]), [1.0, 2.0], [0.0, 0.5])
    y = g.Add(g.Mul(g.Reshape(grouped, g.Shape(x)), g.random(4, 1, 1)), g.random(4, 1, 1))
    return g.Mul(y, g.Sigmoid(y))


def transposed(g, x=None, **attributes):
    return g.ConvTranspose(x or image(g), g.random(4, 4, 3, 2), strides=[2, 1], **attributes)


def resized(g, x, scales=DOUBLE, **attributes):
    return g.Resize(x, "", scales, **attributes)


def quantised(g, x=None, k=4, x_type=np.uint8, w_type=np.int8, w_zeros=(0,), **attributes):
    w_scales, w = g.random(k) ** 2 / 10 + np.float32(0.05), g.random(k, 4, 3, 3, dtype=w_type)
    operands = 0.02, x_type(40), w, w_scales, np.array(w_zeros, w_type), 0.5, x_type(70)
    return g.QLinearConv(x or image(g, dtype=x_type), *operands, np.arange(k, dtype=np.int32) * 999, **attributes)


def dynamically_quantised(g):
    g.nodes.append(helper.make_node("DynamicQuantizeLinear", [image(g)], ["x", "scale", "zero"]))
    padded = g.Pad("x", AROUND)
    return g.ConvInteger(padded, g.random(3, 4, 3, 3, dtype=np.uint8), "zero", np.uint8(60), pads=ONES)


def added_by_onnx_runtime(g):
    y, pair = quantised(g, pads=ONES), (0.5, np.uint8(70))
    return quantised(g, g.QLinearAdd(y, *pair, y, *pair, *pair, domain="com.microsoft"))


def dequantised(g, x_type=np.uint8):
    return g.DequantizeLinear(image(g, dtype=x_type), 0.02, x_type(40))


def qdq(g, x=None, k=4, op="Conv", axis=0, w_type=np.int8, **attributes):
    """A layer on dequantised operands, whose filter has a scale and a zero point for each index along `axis`."""
    groups = attributes.get("group", 1)
    w = g.random(*((k, 4 // groups) if op == "Conv" else (4, k // groups)), 3, 3, dtype=w_type)
    scales, zeros = g.random(w.shape[axis]) ** 2 / 300 + np.float32(0.002), g.random(w.shape[axis], dtype=w_type)
    bias = g.DequantizeLinear(np.arange(k, dtype=np.int32) * 999, 1e-4)
    return getattr(g, op)(x or dequantised(g), g.DequantizeLinear(w, scales, zeros, axis=axis), bias, **attributes)


def requantised(g, y, zero=70, y_type=np.uint8):
    return g.QuantizeLinear(y, 0.1, y_type(zero))


def moved(g, x, move, zero=70):
    return requantised(g, move(g.DequantizeLinear(x, 0.1, np.uint8(70))), zero)


def qdq_padded(g, zero):
    padded = moved(g, image(g, dtype=np.uint8), lambda x: g.Pad(x, AROUND), zero)
    return qdq(g, g.DequantizeLinear(padded, 0.1, np.uint8(zero)))


def qdq_block(g, shortcut):
    x = dequantised(g)
    hidden = g.DequantizeLinear(requantised(g, g.Relu(qdq(g, x, pads=ONES))), 0.1, np.uint8(70))
    other = shortcut(g, x, pads=ONES)
    return g.Add(qdq(g, hidden, pads=ONES), other)


def trained_with_quantisation(g):
    pair = 0.01, np.int8(0)
    w = g.DequantizeLinear(g.QuantizeLinear(g.random(4, 4, 3, 3) / 3, *pair), *pair)
    return g.QuantizeLinear(g.Relu(g.batch_norm(g.Conv(g.DequantizeLinear(image(g, dtype=np.int8), 0.03), w))), 0.05)


def computed_constants(g):
    x = image(g)
    sizes = g.Concat(g.Slice(g.Shape(x), [0], [2]), g.Mul(g.Shape(x, start=2), g.Constant(value_ints=[3, 2])), axis=0)
    w = g.DequantizeLinear(g.random(3, 4, 3, 3, dtype=np.int8), [0.1, 0.2, 0.3], np.int8([1, 2, 3]), axis=0)
    return g.Conv(g.Resize(x, "", "", sizes), w, g.Constant(value=numpy_helper.from_array(g.random(3))))


def half_precision(g):
    y = g.Conv(image(g, dtype=np.float16), g.random(4, 4, 3, 3, dtype=np.float16), g.random(4, dtype=np.float16))
    return g.Mul(y, g.random(4, 1, 1, dtype=np.float16))


# fmt: off
CASES = {
    "batch norm after": ("bias=1 act=relu", "", lambda g: g.Relu(g.batch_norm(g.conv()))),
    "batch norm before": ("in_affine=1 in_act=relu", "", lambda g: g.conv(g.Relu(g.batch_norm(image(g))), pads=ONES)),
    "batch norm after a transposed layer": ("groups=2 bias=1", "", lambda g: g.batch_norm(transposed(g, group=2), 8)),
    "batch norm before a transposed layer": ("in_affine=1", "", lambda g: transposed(g, g.batch_norm(image(g)))),
    "batch norm after the activation": ("act=relu", "BatchNormalization", lambda g: g.batch_norm(g.Relu(g.conv()))),
    "an activation before the batch norm": ("in_affine=1", "Relu", lambda g: g.conv(g.batch_norm(g.Relu(image(g))))),
    "constants": ("", "", lambda g: g.Sub(2.0, g.Div(g.Sub(g.Mul(g.random(4, 1, 1), g.conv()), 0.5), 3.0))),
    "a constant along the width": ("", "Add", lambda g: g.Add(g.conv(k=6), g.random(6))),
    "a constant of a higher rank": ("", "Add", lambda g: g.Add(g.conv(), g.random(1, 1, 1, 1, 1))),
    "a constant dividend": ("", "Div", lambda g: g.Div(2.0, g.conv())),
    "a narrow filter": ("type=f16 scales=1", "", half_precision),
    "a variable filter": ("scales=1 bias=1", "", lambda g: g.batch_norm(g.Conv(image(g), g.input(4, 4, 3, 3)))),
    "a variable bias": ("bias=1", "Mul", lambda g: g.Mul(g.Conv(image(g), g.random(4, 4, 1, 1), g.input(4)), 2.0)),
    "computed constants": ("nearest=3x2 bias=1", "", computed_constants),
    "prelu": ("act=prelu", "PRelu", lambda g: g.PRelu(g.conv(g.PRelu(image(g), g.random(4, 1, 1))), g.random(4, 1, 1))),
    "two activations": ("act=relu", "Tanh", lambda g: g.Tanh(g.Relu(g.Identity(g.conv())))),
    "another tensor's gate": ("", "Sigmoid Mul", gated),
    "nearly gelu": ("", "Div Erf Add Mul Mul", nearly_gelu),

    "a residual before": ("residual=pre act=relu", "", lambda g: g.Relu(g.Add(g.conv(), g.conv()))),
    "a residual after": ("residual=post act=relu", "Tanh", lambda g: g.Tanh(g.Add(image(g), g.Relu(g.conv())))),
    "a constant residual": ("residual=pre", "", lambda g: g.Add(g.conv(), g.random(2, 4, 5, 6))),
    "a factor after the residual": ("residual=pre", "Mul", lambda g: g.Mul(g.Add(g.conv(), image(g)), 2.0)),
    "a broadcast residual": ("", "Add", lambda g: g.Add(g.conv(), g.input(1, 4, 5, 6))),
    "a sum with itself": ("", "Add", lambda g: g.Add(y := g.conv(), y)),
    "x as the residual": ("residual=pre", "Relu", residual_of_input),

    "an output between": ("", "Relu", lambda g: (y := g.conv(), g.Relu(y))),
    "an output before": ("", "Relu", lambda g: (x := g.Relu(image(g)), g.conv(x))),
    "a second reader": ("", "Relu Neg", lambda g: (g.Relu(y := g.conv()), g.Neg(y))),
    "two layers after one pad": ("", "Pad", lambda g: (g.conv(x := g.Pad(image(g), AROUND)), g.conv(x))),
    "an output inside an activation": ("", "Sigmoid Mul", seen_gate),
    "a reader in a subgraph": ("", "Relu If", read_in_a_branch),

    "zeros": ("pad=2x3 pad_end=3x2", "", lambda g: g.conv(g.Pad(g.Sigmoid(image(g)), AROUND), pads=ONES)),
    "reflect": ("pad_mode=reflect pad=1x2", "", lambda g: g.conv(g.Pad(image(g), AROUND, mode="reflect"))),
    "edge": ("pad_mode=replicate pad=0x9", "", lambda g: g.conv(g.Pad(image(g), [9, 1], "", [-1], mode="edge"))),
    "wrap": ("pad_mode=circular in_act=tanh", "", lambda g: g.conv(g.Tanh(g.Pad(image(g), AROUND, mode="wrap")))),
    "a crop": ("pad=-1x0", "", lambda g: g.conv(g.Pad(image(g), [0, 0, -1, 0, 0, 0, 0, 1]))),
    "a crop and zeros": ("", "Pad", lambda g: g.conv(g.Pad(image(g), [0, 0, -1, 0, 0, 0, 0, 1]), pads=ONES)),
    "a pad of ones": ("", "Pad", lambda g: g.conv(g.Pad(image(g), AROUND, 1.0))),
    "a pad of channels": ("", "Pad", lambda g: g.conv(g.Pad(image(g), [0, 1, 0, 0] * 2), c=6)),
    "zeros around a reflection": ("", "Pad", lambda g: g.conv(g.Pad(image(g), AROUND, mode="reflect"), pads=ONES)),
    "a wrap beyond the image": ("", "Pad", lambda g: g.conv(g.Pad(image(g), [0, 0, 6, 0] * 2, mode="wrap"))),
    "changed zeros": ("in_act=sigmoid", "Pad", lambda g: g.conv(g.Sigmoid(g.Pad(image(g), AROUND)))),
    "a pad before a transposed layer": ("", "Pad", lambda g: transposed(g, g.Pad(image(g), AROUND))),

    "the whole prologue": ("in_affine=1 in_act=relu nearest=2 pad_mode=reflect", "", lambda g: g.conv(
        g.Pad(resized(g, g.Relu(g.InstanceNormalization(image(g), *g.random(2, 4)))), AROUND, mode="reflect"))),
    "a resized pad": ("nearest=2", "Pad", lambda g: g.conv(resized(g, g.Pad(image(g), AROUND)))),
    "linear": ("", "Resize", lambda g: g.conv(resized(g, image(g), mode="linear"))),
    "a scale that rounds to a whole": ("", "Resize", lambda g: g.conv(resized(g, image(g), [1.0, 1.0, 2.15, 2.0]))),
    "a group norm": ("in_affine=1 in_act=silu", "", lambda g: g.conv(pytorch_group_norm(g, image(g)), pads=ONES)),
    "a factor before a norm": ("in_affine=1", "Mul", lambda g: g.conv(
        g.InstanceNormalization(g.Mul(image(g), 0.001), *g.random(2, 4)))),

    "CRD": ("pixel_shuffle=2 act=prelu residual=post", "", lambda g: g.Add(g.input(2, 3, 10, 12),
        g.PRelu(g.batch_norm(shuffle(g, g.conv(k=12)), 3), g.random(3, 1, 1)))),
    "DCR": ("pixel_shuffle=2 act=prelu", "", lambda g: shuffle(
        g, g.PRelu(g.batch_norm(g.conv(k=12), 12), g.random(12, 1, 1)), "DCR")),
    "DCR of groups": ("", "DepthToSpace", lambda g: shuffle(g, g.conv(k=12, group=2), "DCR")),
    "CRD reshaped": ("pixel_shuffle=2", "", lambda g: reshaped(g, g.conv(k=12), (3, 2, 2), (0, 1, 4, 2, 5, 3))),
    "DCR reshaped": ("pixel_shuffle=2", "", lambda g: reshaped(g, g.conv(k=12), (2, 2, 3), (0, 3, 4, 1, 5, 2))),
    "another transposition": ("", "Reshape Transpose Reshape", lambda g: reshaped(
        g, g.conv(k=12), (3, 2, 2), (0, 1, 4, 3, 5, 2))),
    "a shuffled residual": ("residual=pre", "DepthToSpace", lambda g: shuffle(g, g.Add(g.conv(), image(g)))),
    "two shuffles": ("pixel_shuffle=2", "DepthToSpace", lambda g: shuffle(g, shuffle(g, g.conv(k=16)))),
    "a shuffled transposed layer": ("", "DepthToSpace", lambda g: shuffle(g, transposed(g))),

    "QLinearConv": ("type=u8 w_type=i8 out_type=u8 x_zero=1 y_zero=1", "", lambda g: quantised(g, pads=ONES)),
    "signed": ("type=i8 out_type=i8", "", lambda g: quantised(g, x_type=np.int8)),
    "quantised DCR": ("w_zero=1 pixel_shuffle=2", "", lambda g: shuffle(
        g, quantised(g, k=8, w_type=np.uint8, w_zeros=[60] * 8), "DCR")),
    "a pad of the zero point": ("pad=1x2", "", lambda g: quantised(
        g, g.Pad(image(g, dtype=np.uint8), AROUND, np.uint8(40)))),
    "a pad of raw zeros": ("", "Pad", lambda g: quantised(g, g.Pad(image(g, dtype=np.uint8), AROUND))),
    "ConvInteger": ("out_type=i32 x_zero=1 w_zero=1", "DynamicQuantizeLinear Pad", dynamically_quantised),
    "after QLinearAdd": ("in=5x6", "com.microsoft.QLinearAdd", added_by_onnx_runtime),

    "QDQ": ("type=u8 w_type=i8 out_type=u8 x_zero=1 w_zero=channel y_zero=1", "", lambda g: requantised(
        g, qdq(g, pads=ONES))),
    "QDQ to other bytes": ("type=i8 w_type=u8 out_type=u8", "", lambda g: requantised(
        g, qdq(g, dequantised(g, np.int8), w_type=np.uint8, axis=-4, group=2))),
    "QDQ transposed": ("transposed=1 groups=2 out_type=i8", "", lambda g: requantised(
        g, qdq(g, k=6, op="ConvTranspose", axis=1, group=2, strides=[2, 1]), -3, np.int8)),
    "QDQ from training": ("type=i8 out_type=u8 act=relu", "", trained_with_quantisation),
    "QDQ with relu6": ("act=clip act_param=0.0 act_param2=60.0", "", lambda g: requantised(
        g, g.Clip(qdq(g), 0.0, 6.0))),
    "QDQ with clip": ("act_param=-20.0", "", lambda g: requantised(g, g.Clip(qdq(g), -2.0))),
    "QDQ with prelu": ("act=prelu out_type=u8", "", lambda g: requantised(g, g.PRelu(qdq(g), g.random(4, 1, 1)))),
    "QDQ with tanh": ("type=u8 out_type=f32 act=tanh", "QuantizeLinear", lambda g: requantised(g, g.Tanh(qdq(g)))),
    "QDQ with a residual": ("out_type=f32 residual=pre", "QuantizeLinear", lambda g: requantised(
        g, g.Add(qdq(g, pads=ONES), image(g)))),
    "QDQ shuffled first": ("out_type=u8 pixel_shuffle=2", "", lambda g: requantised(
        g, shuffle(g, g.batch_norm(qdq(g, k=8), 8), "DCR"))),
    "QDQ shuffled last": ("out_type=u8 pixel_shuffle=2", "", lambda g: shuffle(g, requantised(g, qdq(g, k=8)), "DCR")),
    "QDQ padded": ("type=u8 pad_mode=reflect", "", lambda g: qdq(
        g, g.DequantizeLinear(g.Pad(image(g, dtype=np.uint8), AROUND, mode="reflect"), 0.02))),
    "QDQ around a pad": ("type=u8 pad=1x2", "", lambda g: qdq_padded(g, 70)),
    "QDQ that changes around a pad": ("in=8x9", "DequantizeLinear Pad QuantizeLinear", lambda g: qdq_padded(g, 71)),
    "QDQ around a shuffle": ("out_type=u8 pixel_shuffle=2", "", lambda g: moved(
        g, requantised(g, qdq(g)), lambda y: shuffle(g, y))),
    "QDQ whose x is the residual": ("type=u8 residual=pre", "DequantizeLinear", lambda g: qdq_block(
        g, lambda g, x, pads: x)),
    "QDQ whose x has two layers": ("type=u8 residual=pre", "", lambda g: qdq_block(g, qdq)),
    "QDQ of w by input channels": ("type=f32", "DequantizeLinear QuantizeLinear", lambda g: requantised(
        g, qdq(g, axis=1))),
    "QDQ of x by channels": ("type=f32", "DequantizeLinear", lambda g: qdq(
        g, g.DequantizeLinear(image(g, dtype=np.uint8), [0.1, 0.2, 0.3, 0.4], np.uint8([1, 2, 3, 4])))),
    "QDQ of y by channels": ("type=u8 out_type=f32", "QuantizeLinear", lambda g: g.QuantizeLinear(
        qdq(g), [0.1, 0.2, 0.3, 0.4], np.uint8([1, 2, 3, 4]))),
    "QDQ with a negative scale": ("out_type=f32 act=relu", "QuantizeLinear", lambda g: g.QuantizeLinear(
        g.Relu(qdq(g)), -0.1, np.uint8(200))),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_neighbours(name):
    words, left_out, build = CASES[name]
    g = Builder()
    check(g, build(g), words, left_out)


def test_attributes_of_old_opsets():
    g = Builder(opset=9)
    x = g.Pad(g.Upsample(image(g), [1.0, 1.0, 3.0, 2.0]), pads=AROUND, mode="reflect")
    w = g.Unsqueeze(g.random(4, 4, 3), axes=[2])
    check(g, g.Clip(g.Conv(x, w), min=-1.0, max=2.0), "nearest=3x2 pad_mode=reflect act_param=-1.0 act_param2=2.0")


def test_the_group_norm_operator():
    g = Builder(opset=21)
    check(g, g.conv(g.GroupNormalization(image(g), *g.random(2, 4), num_groups=2)), "in_affine=1")


def test_a_group_norm_without_its_groups_is_named():
    g = Builder(opset=21)
    model = g.model(g.conv(g.GroupNormalization(image(g), *g.random(2, 4))))
    with pytest.raises(clconv.onnx.ModelError, match="num_groups"):
        clconv.onnx.read(model)


@pytest.mark.parametrize("op", ["GreaterOrEqual", "LessOrEqual"])
def test_a_comparison_of_an_early_opset_has_a_shape(op):
    g = Builder(opset=13)
    x = image(g)
    check(g, g.conv(g.Where(getattr(g, op)(x, g.random(4, 1, 1)), x, 0.0)), "in=5x6", f"{op} Where")


def test_a_mean_variance_normalisation_has_a_shape():
    g = Builder()
    check(g, g.conv(g.MeanVarianceNormalization(image(g))), "in=5x6", "MeanVarianceNormalization")


@pytest.mark.parametrize(("terms", "words"), [(33025, "type=u8"), (33026, "type=f32")])
def test_a_dequantised_layer_whose_sum_may_overflow_stays_in_floats(terms, words):
    g = Builder()
    w = g.DequantizeLinear(np.full((1, terms, 1), 255, np.uint8), 0.1)
    model = g.model(g.Conv(g.DequantizeLinear(g.input(1, terms, 2, dtype=np.uint8), 0.1), w))
    assert words in clconv.onnx.read(model).layers[0].words.split()


def test_a_type_is_also_that_of_a_floating_point_result_of_bytes():
    g = Builder()
    (layer,) = clconv.onnx.read(g.model(g.Add(qdq(g), g.random(2, 4, 3, 4))), type="f16").layers
    assert {"type=u8", "out_type=f16"} <= set(layer.words.split()) and layer.constants["residual"].dtype == np.float16


def test_zero_points_for_each_channel():
    g = Builder()
    w, zeros = g.random(8, 4, 3, 3, dtype=np.uint8), g.random(8, dtype=np.uint8)
    y = g.ConvInteger(image(g, dtype=np.uint8), w, np.uint8(9), zeros, pads=ONES)
    model = g.model(shuffle(g, y, "DCR"))
    (layer,) = clconv.onnx.read(model).layers
    assert {"w_zero=channel", "pixel_shuffle=2"} <= set(layer.words.split())
    # ONNX Runtime has no shuffle of integers this wide.
    assert_agree(evaluated(layer, g.feeds), ReferenceEvaluator(model).run(None, g.feeds)[0])


@pytest.mark.parametrize("factor", [2, 3])
@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
@pytest.mark.parametrize("mode", ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric"])
def test_a_resize_folds_just_where_it_repeats(mode, rounding, factor):
    g = Builder()
    x = g.input(1, 2, 7)
    wide = resized(g, x, [1.0, 1.0, factor], coordinate_transformation_mode=mode, nearest_mode=rounding)
    y = g.Conv(wide, g.random(3, 2, 3))
    repeats = np.array_equal(g.all_tensors()[wide], g.feeds[x].repeat(factor, 2))
    check(g, y, f"nearest={factor}" * repeats, "" if repeats else "Resize")


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
def test_geometry(auto_pad, rank):
    sizes = [7, 6, 5][:rank]
    for taps, stride in itertools.product([1, 2, 3, 4], [1, 2, 3]):
        g = Builder()
        x, w = g.input(2, 4, *sizes), g.random(4, 2, *[taps, 2, 3][:rank])
        common = dict(group=2, strides=[stride, 2, 1][:rank], auto_pad=auto_pad)
        if auto_pad == "NOTSET":
            common |= dict(pads=[1, 0, 2, 1, 0, 3][: 2 * rank], dilations=[2, 1, 2][:rank])
        outputs = [g.Conv(x, w, **common), g.ConvTranspose(x, w, g.random(4), **common)]
        outputs.append(g.ConvTranspose(x, w, output_padding=[stride - 1, 1, 0][:rank], **common))
        common.pop("dilations", None)
        whole = 6 * stride + taps
        for size in (whole - 3, whole - 2, whole + stride - 1):
            outputs.append(g.ConvTranspose(x, w, output_shape=[size, 11, 6][:rank], **common))
        check(g, outputs)


def test_same_padding_counts_the_dilation():
    """ONNX Runtime refuses this."""
    g = Builder()
    model = g.model(g.Conv(g.input(1, 2, 9), g.random(3, 2, 2), dilations=[3], auto_pad="SAME_LOWER"))
    (layer,) = clconv.onnx.read(model).layers
    assert_agree(evaluated(layer, g.feeds), ReferenceEvaluator(model).run(None, g.feeds)[0])
