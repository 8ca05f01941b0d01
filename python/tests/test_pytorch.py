"""The same arguments give the same layer as in PyTorch."""

import clconv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference import LAYERS, Layer, activation_keywords, channels_last, integers, pad_pairs, reals

torch = pytest.importorskip("torch", reason="PyTorch is not installed, so nothing was compared with it")
functional = torch.nn.functional

PLAIN = LAYERS | {
    "same": Layer((2, 3, 6, 7), (4, 3, 2, 4), dict(padding="same", dilation=(1, 3))),
    "depthwise": Layer((2, 4, 7, 7), (8, 1, 3, 3), dict(padding="valid", groups=4)),
    "unbatched": Layer((3, 6, 7), (4, 3, 3, 3), dict(stride=2, padding=1)),
}
TRANSPOSED = {
    "1d": Layer((2, 3, 5), (3, 4, 3), dict(stride=3, padding=1, output_padding=2, dilation=2)),
    "2d": Layer((2, 4, 4, 3), (4, 3, 3, 3), dict(stride=2, padding=1, output_padding=(1, 0), groups=2)),
    "3d": Layer((1, 2, 3, 3, 2), (2, 3, 2, 3, 2), dict(stride=(1, 2, 2), padding=(0, 1, 0))),
}


def compare(function, layer, channels, **gradient_options):
    x_shape, w_shape, arguments = layer
    x, w, bias = integers(x_shape, w_shape, (channels,))
    leaves = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in (x, w, bias)]
    y = getattr(functional, f"{function.__name__}{w.ndim - 2}d")(*leaves, **arguments)
    assert_array_equal(function(x, w, bias, **arguments), y.detach().numpy())

    (dy,) = integers(y.shape)
    y.backward(torch.tensor(dy))
    dx = clconv.conv_grad_input(x_shape, w, dy, **arguments, **gradient_options)
    dw, db = clconv.conv_grad_parameters(x, w_shape, dy, **arguments, **gradient_options)
    for gradient, leaf in zip((dx, dw, db), leaves, strict=True):
        assert_array_equal(gradient, leaf.grad.numpy())


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("name", PLAIN)
def test_conv(name):
    compare(clconv.conv, PLAIN[name], PLAIN[name].w_shape[0])


@pytest.mark.parametrize("name", TRANSPOSED)
def test_conv_transpose(name):
    layer = TRANSPOSED[name]
    compare(clconv.conv_transpose, layer, layer.w_shape[1] * layer.arguments.get("groups", 1), transposed=True)


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [(name, {}, {}) for name in ("relu6", "leaky_relu", "gelu", "silu", "hardswish", "hardsigmoid", "mish", "softplus")]
    + [
        ("leaky_relu", dict(negative_slope=0.2), dict(negative_slope=0.2)),
        ("elu", dict(elu_alpha=1), {}),
        ("elu", dict(elu_alpha=0.3), dict(alpha=0.3)),
        ("clip", dict(min=-1.5, max=2), dict(min=-1.5, max=2)),
        ("clip", dict(max=2), dict(max=2)),
        ("clip", dict(min=-1.5, max=np.inf), dict(min=-1.5)),
    ],
    ids=str,
)
def test_activation_before_and_after(name, ours, theirs):
    function = torch.clip if name == "clip" else getattr(functional, name)
    x = np.append(np.linspace(-8, 8, 193), [-100, -30, -20, 20, 30, 100]).astype(np.float32).reshape(1, 1, -1)
    w = np.ones((1, 1, 1), np.float32)
    expected = function(torch.tensor(x, dtype=torch.float64), **theirs).numpy()
    for prefix in ("", "in_"):
        assert_allclose(clconv.conv(x, w, **activation_keywords(name, ours, prefix)), expected, rtol=1e-5, atol=1e-6)


SHAPES = {1: ((2, 16, 37), (16, 16, 5)), 2: ((2, 16, 9, 14), (36, 16, 3, 3)), 3: ((2, 8, 4, 5, 6), (8, 8, 3, 2, 3))}
PROLOGUE = dict(affine=True, in_activation="silu")
NEIGHBOURS = {
    "reflect": dict(padding_mode="reflect", padding=2),
    "replicate": dict(padding_mode="replicate", padding=[(1, 3)], stride=2),
    "circular": dict(padding_mode="circular", padding=[(2, 1)]),
    "nearest": dict(scale_factor=2, padding=1),
    "prologue": dict(PROLOGUE, padding=1, activation="hardswish"),
    "all": dict(PROLOGUE, padding_mode="reflect", padding=2, scale_factor=3, stride=2, dilation=2, activation="mish"),
}
FUSED = {f"{name}-{rank}d": Layer(*SHAPES[rank], keys) for name, keys in NEIGHBOURS.items() for rank in SHAPES} | {
    "shuffle": Layer(*SHAPES[2], dict(pixel_shuffle=2, padding=1)),
    "all with a shuffle": Layer(*SHAPES[2], dict(NEIGHBOURS["all"], scale_factor=(1, 2), pixel_shuffle=3)),
    "crop": Layer(*SHAPES[2], dict(padding_mode="reflect", padding=[(-1, 2), (3, -2)])),
    "depthwise": Layer((2, 16, 9, 14), (16, 1, 3, 3), dict(PROLOGUE, padding_mode="circular", padding=1, groups=16)),
}


def assert_close(actual, expected, tolerance):
    expected = expected.detach().numpy()
    assert_allclose(actual, expected, atol=tolerance * np.sqrt(np.mean(expected**2)), rtol=tolerance)


def separate_neighbours(x, w, bias, padding, padding_mode="zeros", scale_factor=1, pixel_shuffle=1, **geometry):
    rank = x.ndim - 2
    x = functional.interpolate(x, scale_factor=scale_factor, mode="nearest")
    pads = pad_pairs(padding, rank)[::-1].ravel().tolist()
    x = functional.pad(x, pads, "constant" if padding_mode == "zeros" else padding_mode)
    y = getattr(functional, f"conv{rank}d")(x, w, bias, **geometry)
    return functional.pixel_shuffle(y, pixel_shuffle) if pixel_shuffle > 1 else y


def compare_fused(layer, order, separate=separate_neighbours, function=clconv.conv, **gradient_options):
    """The backward passes are those of the linear part, between the prologue and the activation."""
    x_shape, w_shape, keys = layer
    keys, prologue, epilogue = dict(keys), {}, {}
    channels = w_shape[1] if gradient_options.get("transposed") else w_shape[0]
    x, w, bias, scales, shifts = reals(x_shape, w_shape, (channels,), x_shape[:2], x_shape[:2])
    x, w = order(x), order(w / np.float32(np.sqrt(w[0].size)))
    seen = torch.tensor(x, dtype=torch.float64)
    if keys.pop("affine", False):
        prologue = dict(in_scales=scales, in_shifts=shifts, in_activation=keys.pop("in_activation"))
        scales, shifts = (torch.tensor(array)[(..., *[None] * (x.ndim - 2))] for array in (scales, shifts))
        seen = getattr(functional, prologue["in_activation"])(seen * scales + shifts)
    if "activation" in keys:
        epilogue = dict(activation=keys.pop("activation"))
    leaves = [array.double().requires_grad_() for array in (seen, torch.tensor(w), torch.tensor(bias))]
    summed = separate(*leaves, **keys)
    y = getattr(functional, epilogue["activation"])(summed) if epilogue else summed
    assert_close(function(x, w, bias, **keys, **prologue, **epilogue), y, 5e-5)

    summed.retain_grad()
    y.backward(torch.tensor(reals(y.shape)[0]))
    dy = order(summed.grad.float().numpy())
    dx = clconv.conv_grad_input(x_shape, w, dy, **keys, **gradient_options)
    dw, db = clconv.conv_grad_parameters(x, w_shape, dy, **keys, **prologue, **gradient_options)
    for gradient, leaf in zip((dx, dw, db), leaves, strict=True):
        assert_close(gradient, leaf.grad, 5e-5)


@pytest.mark.parametrize("order", [np.ascontiguousarray, channels_last])
@pytest.mark.parametrize("name", FUSED)
def test_fused_neighbours(name, order):
    compare_fused(FUSED[name], order)


@pytest.mark.parametrize("order", [np.ascontiguousarray, channels_last])
@pytest.mark.parametrize("rank", SHAPES)
def test_prologue_of_a_transposed_layer(rank, order):
    x_shape, (_, channels, *taps) = SHAPES[rank]
    layer = Layer(x_shape, (channels, 6, *taps), dict(PROLOGUE, stride=2, padding=1, output_padding=1))
    compare_fused(layer, order, getattr(functional, f"conv_transpose{rank}d"), clconv.conv_transpose, transposed=True)


@pytest.mark.parametrize("mode", ["reflect", "replicate", "circular"])
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_a_module_s_attributes_can_be_passed_on(mode):
    upsample = torch.nn.Upsample(scale_factor=(2, 1))
    module = torch.nn.Conv2d(3, 4, (2, 4), padding="same", padding_mode=mode)
    (x,) = reals((3, 6, 7))
    keys = {key: getattr(module, key) for key in ("stride", "padding", "dilation", "groups", "padding_mode")}
    y = clconv.conv(
        x, *(one.detach().numpy() for one in module.parameters()), scale_factor=upsample.scale_factor, **keys
    )
    assert_close(y, module(upsample(torch.tensor(x)[None]))[0], 5e-5)
