"""Layers from ONNX models on the device, against ONNX Runtime. Each layer here costs a compilation."""

import subprocess
import sys
from pathlib import Path

import clconv.onnx
import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import Builder, assert_agree
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def run_script(path, *arguments):
    return subprocess.check_output([sys.executable, ROOT / path, *arguments], text=True)


def test_a_whole_model_runs_again_on_new_inputs():
    g = Builder()
    x = g.input(2, 4, 5, 6)
    hidden = g.Add(g.HardSwish(g.batch_norm(g.conv(g.Pad(x, [0, 0, 1, 1] * 2, mode="wrap")))), x)
    normal = g.Relu(g.InstanceNormalization(hidden, *g.random(2, 4)))
    wide = g.Pad(g.Resize(normal, "", [1.0, 1.0, 2.0, 3.0]), [0, 0, 1, 2] * 2, mode="reflect")
    y = g.PRelu(g.DepthToSpace(g.conv(wide, k=12), blocksize=2), g.random(3, 1, 1))
    network = clconv.onnx.Network(clconv.onnx.read(g.model(y)), channels_last=True)
    assert (list(network.inputs), list(network.outputs), len(network.sequences)) == ([x], [y], 2)
    for _ in range(2):
        g.feeds[x] = g.random(2, 4, 5, 6)
        assert_agree(network(g.feeds)[y], g.all_tensors()[y])
    with pytest.raises(ValueError, match="inputs are"):
        network({})


def test_a_model_in_the_qdq_form_runs_from_bytes_to_bytes():
    g = Builder()
    x = g.input(2, 4, 5, 6, dtype=np.uint8)
    w = g.DequantizeLinear(g.random(3, 4, 3, 3, dtype=np.int8), [0.002, 0.003, 0.004], axis=0)
    y = g.Conv(g.DequantizeLinear(x, 0.02, np.uint8(40)), w, g.random(3), pads=[1] * 4)
    y = g.QuantizeLinear(g.Clip(y, -1.0, 2.0), 0.02, np.int8(-9))
    assert_agree(clconv.onnx.Network(clconv.onnx.read(g.model(y)))(g.feeds)[y], g.all_tensors()[y])


def test_a_model_with_other_operators_is_not_run_whole():
    g = Builder()
    with pytest.raises(clconv.onnx.ModelError, match="Softmax"):
        clconv.onnx.Network(clconv.onnx.read(g.model(g.Softmax(g.conv()))))


def test_the_comparison_of_quantised_layers(tmp_path):
    g = Builder()
    g.nodes.append(helper.make_node("DynamicQuantizeLinear", [g.input(2, 4, 9)], ["x", "scale", "zero"]))
    sums = g.ConvInteger("x", g.random(3, 4, 3, dtype=np.uint8), "zero", np.uint8(60), auto_pad="SAME_LOWER")
    w, bias = g.random(2, 2, 3, dtype=np.uint8), np.int32([500, -900])
    operands = 0.02, "zero", w, [0.1, 0.2], np.uint8(64), 0.5, np.uint8(120), bias
    onnx.save(g.model(sums, g.QLinearConv("x", *operands, group=2, pads=[2, 1])), tmp_path / "model.onnx")
    np.savez(tmp_path / "inputs.npz", **g.feeds)
    report = run_script("scripts/compare_onnx_model.py", tmp_path / "model.onnx", tmp_path / "inputs.npz")
    assert "1 results of int32: the worst error is 0," in report and "1 results of uint8" in report


def test_the_example_enlarges_a_picture(tmp_path):
    """Its one layer repeats each pixel, and the nodes around it stand for the publisher's."""
    g = Builder()
    y = g.DepthToSpace(g.Conv(g.Abs(g.input(1, 1, 9, 9)), np.ones((9, 1, 1, 1), np.float32)), blocksize=3, mode="CRD")
    onnx.save(g.model(g.Abs(y)), tmp_path / "model.onnx")
    grey = g.random(5, 7, dtype=np.uint8)
    Image.fromarray(grey).save(tmp_path / "small.png")
    files = (tmp_path / name for name in ("model.onnx", "small.png", "large.png"))
    assert "pixel_shuffle=3" in run_script("examples/super_resolution.py", *files, "--compare")
    assert_agree(np.asarray(Image.open(tmp_path / "large.png").convert("L")), grey.repeat(3, 0).repeat(3, 1))
