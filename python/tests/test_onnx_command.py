"""`python -m clconv.onnx`: its list, its questions, and what it says of bad files."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import pytest
from clconv.onnx.__main__ import main
from onnx_models import Builder

WITHOUT_ONNX = "import sys; sys.modules['onnx'] = None; import clconv.onnx"


@pytest.fixture
def command(tmp_path, capsys):
    """Takes a model or a file's bytes, and gives the status and both outputs."""

    def run(model, *arguments):
        path = tmp_path / "model.onnx"
        if model is not None:
            path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        status = main([str(path), *arguments])
        output, errors = capsys.readouterr()
        assert (output + errors).isascii() and (output + errors).replace("\n", "").isprintable()
        return status, output, errors

    return run


def pooled(declared=None):
    g = Builder()
    y = g.Relu(g.conv(g.input(2, 4, 9, 9, declared=declared)))
    return g.model(g.conv(g.MaxPool(y, kernel_shape=[2, 2], strides=[2, 2])))


def assert_refused(outcome, *causes):
    status, output, errors = outcome
    assert (status, output) == (2, "")
    assert all(cause in errors for cause in causes), errors


def test_the_list(command):
    assert command(pooled(), "--type", "bf16", "--layout", "nhwc") == (
        0,
        "name=t0 n=2 c=4 k=4 in=9x9 filter=3 type=bf16 bias=1 act=relu pass=fwd layout=nhwc\n"
        "name=t3 n=2 c=4 k=4 in=3x3 filter=3 type=bf16 bias=1 pass=fwd layout=nhwc\n",
        "Layers: 2, for 3 nodes. Left out: 1 MaxPool\n",
    )


@pytest.mark.parametrize("name", ['a b\n"c=9" #\\', "\x1b[2J\u202e", "MIOpen(dnnl_verbose, __REPRO:", "%é" * 2000])
def test_names_stay_text(command, tmp_path, name):
    model = pooled()
    model.graph.node[0].name = name
    model.graph.node.add(op_type=name, domain=name, input=["t3"], output=["other"])
    status, output, _ = command(model)
    (tmp_path / "list.txt").write_text(output)
    tool = Path(sysconfig.get_path("scripts")) / "clconv"
    explained = [tool, "explain", "--network", f"@{tmp_path}/list.txt", "--target", "sm_90"]
    assert status == 0 and "2 calls" in subprocess.check_output(explained, text=True)


def test_sizes_are_asked_for_by_name(command):
    model = pooled(["batch", 4, "the height", "width"])
    assert_refused(command(model, "--size", "width=9"), "give --size 'batch=?' 'the%20height=?'\n")
    assert "n=3 c=4 k=4 in=20x9" in command(model, "--size", "batch=3", "the%20height=20", "--size", "width=9")[1]
    assert_refused(command(model, "--size", "depth=1"), "called depth", "input0 [batch, 4, the%20height, width]")
    assert_refused(command(model, "--size", "batch=0"), "out of range")
    assert_refused(command(model, "--size", "batch=1x2"), "one number")
    assert_refused(command(model, "--size", "input0=1x4x9"), "does not have the axes")
    assert_refused(command(model, "--size", "input0=1x5x9x9"), "Conv t0", "channels do not fit")
    assert_refused(command(model, "--size", "input0=1x4x2x2"), "give larger sizes")


def test_an_input_takes_a_whole_shape(command):
    assert_refused(command(pooled([None, 4, None, 9])), "give --size 'input0=?x4x?x9'")
    assert "n=1 c=4 k=4 in=30x40" in command(pooled(), "--size", "input0=1x4x30x40")[1]


def test_a_size_that_depends_on_data_is_asked_for_where_it_arises(command):
    g = Builder()
    steps = g.Range(0.0, g.ReduceSum(g.input(3), keepdims=0), 1.0)
    x = g.Expand(g.input(1, 4, 1), g.Concat([1, 4], g.Shape(steps), axis=0))
    model = g.model(g.Conv(x, g.random(2, 4, 3)))
    assert_refused(command(model), f"give --size '{steps}=?'")
    assert "in=50 " in command(model, "--size", f"{steps}=50")[1]


def test_sizes_that_another_node_does_not_take(command):
    g = Builder()
    model = g.model(g.conv(g.Add(g.input(2, 4, 5, 6), g.input(2, 4, 5, 6))))
    assert_refused(command(model, "--size", "input0=2x4x7x6"), "Add t0", "does not take these sizes")
    g = Builder()
    model = g.model(g.conv(g.Reshape(g.input(2, 4, 30), [2, 4, 5, 6])))
    assert_refused(command(model, "--size", "input0=2x4x60"), "Reshape t0", "does not take these sizes")


def test_convolutions_without_a_problem_are_named(command):
    g = Builder()
    wide = g.Conv(g.input(1, 1, 3, dtype=np.float64), g.random(1, 1, 1, dtype=np.float64))
    deep = g.Conv(g.input(1, 1, 2, 2, 2, 2), g.random(1, 1, 1, 1, 1, 1))
    large = g.Conv(g.input(1, 1, 3), np.float32([[[1e6]]]))
    assert_refused(command(g.model(wide, deep, large), "--type", "f16"), "float64", "at most 3", "range of f16")


def test_bad_files(command):
    assert_refused(command(None), "No such file")
    assert_refused(command(b"<html>"), "no ONNX model")
    whole = pooled().SerializeToString()
    for length in range(0, len(whole) - 30, 13):
        assert_refused(command(whole[:length]))
    assert_refused(command(whole.replace(b"MaxPool", b"Max\xffool")), "not text")
    model = pooled()
    model.graph.initializer[0].raw_data = b"1234"
    assert_refused(command(model), "constant0 is damaged")
    model = pooled()
    del model.graph.node[1]
    assert_refused(command(model), "reads t1, which nothing before it writes")


def test_external_data(command, tmp_path):
    onnx.save(pooled(), tmp_path / "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    outcome = command(None)
    assert outcome[0] == 0 and outcome[1].count("bias=1") == 2
    (tmp_path / "weights").write_bytes(b"short")
    assert_refused(command(None), "external data")
    (tmp_path / "weights").unlink()
    assert_refused(command(None), "external data", "weights")


def test_without_the_onnx_package():
    done = subprocess.run([sys.executable, "-c", WITHOUT_ONNX], capture_output=True, text=True, check=False)
    assert "ModuleNotFoundError: clconv.onnx needs the package onnx" in done.stderr
