"""Small ONNX models, what ONNX Runtime makes of them, and a layer's meaning in NumPy."""

import math

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

import reference

onnxruntime.set_default_logger_severity(4)


class Builder:
    """`builder.Relu(x)` adds a node and gives its output. An array or a number among the inputs is a constant."""

    def __init__(self, opset=20):
        self.opset, self.nodes, self.constants, self.inputs, self.feeds = opset, [], [], [], {}
        self.generator = np.random.default_rng(0)

    def random(self, *shape, dtype=np.float32):
        if np.issubdtype(dtype, np.integer):  # Half the range: ONNX Runtime's pairs of products may saturate.
            return self.generator.integers(np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2, shape).astype(dtype)
        return self.generator.standard_normal(shape).astype(dtype)

    def input(self, *shape, dtype=np.float32, declared=None):
        name = f"input{len(self.inputs)}"
        self.feeds[name] = self.random(*shape, dtype=dtype)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, element, declared or shape))
        return name

    def conv(self, x=None, k=4, c=4, **attributes):
        """An ordinary layer, by default on a new input of 2x4x5x6 whose size it keeps."""
        attributes = attributes if x else dict(pads=[1] * 4) | attributes
        w = self.random(k, c // attributes.get("group", 1), 3, 3) / 3
        return self.Conv(x or self.input(2, c, 5, 6), w, self.random(k), **attributes)

    def batch_norm(self, x, channels=4):
        scale, shift, mean, root = self.random(4, channels)
        return self.BatchNormalization(x, scale, shift, mean, root**2 + 0.1, epsilon=0.01)

    def __getattr__(self, op):
        def add(*inputs, **attributes):
            self.nodes.append(helper.make_node(op, map(self._name, inputs), [f"t{len(self.nodes)}"], **attributes))
            return self.nodes[-1].output[0]

        return add

    def _name(self, operand):
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.float32) if isinstance(operand, float | list) and array.dtype == float else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, *outputs):
        infos = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, infos, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def all_tensors(self):
        """By ONNX Runtime, with each node as it is written."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        names = [name for node in self.nodes for name in node.output]
        session = onnxruntime.InferenceSession(self.model(*names).SerializeToString(), options)
        return self.feeds | dict(zip(names, session.run(names, self.feeds), strict=True))


def activated(x, keys, key, slopes=None):
    first, second = (float(keys.get(f"{key}_{name}", "nan")) for name in ("param", "param2"))
    softplus = np.logaddexp(x, 0)
    sigmoid = np.exp(x - softplus)
    return {
        "none": lambda: x,
        "relu": lambda: np.maximum(x, 0),
        "relu6": lambda: np.clip(x, 0, 6),
        "clip": lambda: np.fmin(np.fmax(x, first), second),
        "leaky_relu": lambda: np.where(x < 0, first * x, x),
        "prelu": lambda: np.where(x < 0, slopes * x, x),
        "elu": lambda: np.where(x < 0, first * np.expm1(np.minimum(x, 0)), x),
        "gelu": lambda: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
        "gelu_tanh": lambda: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
        "silu": lambda: x * sigmoid,
        "sigmoid": lambda: sigmoid,
        "tanh": lambda: np.tanh(x),
        "hardsigmoid": lambda: np.clip(x / 6 + 0.5, 0, 1),
        "hardswish": lambda: x * np.clip(x / 6 + 0.5, 0, 1),
        "softplus": lambda: softplus,
        "mish": lambda: x * np.tanh(softplus),
    }[keys.get(key, "none")]()


def padded(x, before, after, mode):
    """A negative pad crops."""
    pairs = [(0, 0), (0, 0), *zip(before, after, strict=True)]
    modes = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
    x = np.pad(x, np.maximum(pairs, 0), modes[mode])
    return x[tuple(slice(max(-first, 0), min(last, 0) or None) for first, last in pairs)]


def evaluated(layer, tensors):
    """The layer's result in float64, so that the many cases of folding need no compiled kernel."""
    keys = dict(word.split("=") for word in layer.words.split())
    arrays = dict(layer.constants) | {role: tensors[name] for role, name in layer.reads.items()}
    arrays |= layer.normalisation.affine(arrays["x"]) if layer.normalisation else {}
    x, w = arrays["x"].astype(float), arrays["w"].astype(float)
    rank, groups, r = x.ndim - 2, int(keys.get("groups", 1)), int(keys.get("pixel_shuffle", 1))

    def axes(key, default):
        return np.broadcast_to(np.array(keys[key].split("x"), int) if key in keys else default, rank)

    def channels(role, key, default):
        assert (role in arrays) == (key in keys), role
        values = np.asarray(arrays.get(role, default), float)
        return values.reshape(values.shape + (1,) * rank)

    def shuffled(y):
        y = np.broadcast_to(y, sums.shape)
        if r == 1:
            return y
        n, _, height, width = y.shape
        return y.reshape(n, -1, r, r, height, width).transpose(0, 1, 4, 2, 5, 3).reshape(n, -1, height * r, width * r)

    x = activated(x * channels("in_scales", "in_affine", 1) + channels("in_shifts", "in_affine", 0), keys, "in_act")
    x, w_zero = x - channels("x_zero", "x_zero", 0), channels("w_zero", "w_zero", 0)[..., None]
    if "transposed" in keys and w_zero.size > 1:
        w_zero = w_zero.reshape(groups, -1, *[1] * rank).repeat(len(w) // groups, 0)
    w = w - w_zero
    for axis, factor in enumerate(axes("nearest", 1), 2):
        x = x.repeat(factor, axis)
    stride, dilation, before = axes("stride", 1), axes("dilation", 1), axes("pad", 0)
    after = axes("pad_end", before) - axes("output_pad", 0)
    if "transposed" in keys:
        spread = (np.array(x.shape[2:]) - 1) * stride + (axes("filter", 1) - 1) * dilation + 1
        whole = reference.grad_input((len(x), int(keys["k"]), *spread), w, x, stride, 0, dilation, groups)
        sums = padded(whole, -before, -after, "zeros")
    else:
        sums = reference.conv(padded(x, before, after, keys.get("pad_mode", "zeros")), w, stride, 0, dilation, groups)

    residuals = {"pre": 0, "post": 0, keys.get("residual"): arrays.get("residual")}
    y = shuffled(sums * channels("scales", "scales", 1) + channels("bias", "bias", 0)) + residuals["pre"]
    slopes = shuffled(arrays["slopes"].reshape(-1, *[1] * rank)) if "slopes" in arrays else None
    y = activated(y, keys, "act", slopes) + residuals["post"] + channels("y_zero", "y_zero", 0)
    ends = {"u8": (0, 255), "i8": (-128, 127)}.get(keys.get("out_type"))
    return np.clip(np.rint(y), *ends) if ends else y


def assert_agree(result, expected):
    """Exactly for sums of integers, and to a step where they are requantised."""
    assert result.shape == expected.shape
    relative = {"float32": 1e-5, "float16": 4e-3}.get(expected.dtype.name, 0)
    bound = 1 if expected.itemsize == 1 else relative * np.abs(expected).max()
    assert np.abs(result.astype(float) - expected).max() <= bound
    assert len(np.unique(expected)) > 2
