"""The same arguments give the same layer as in PyTorch."""

import clconv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference import LAYERS, Layer, integers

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


@pytest.mark.parametrize("name", ["relu6", "leaky_relu", "gelu", "silu"])
def test_activation(name):
    x, w = integers((2, 3, 6, 7), (4, 3, 3, 3))
    expected = getattr(functional, name)(functional.conv2d(torch.tensor(x), torch.tensor(w)) / 4)
    assert_allclose(clconv.conv(x, w, activation=name, alpha=0.25), expected.numpy(), atol=1e-5)
