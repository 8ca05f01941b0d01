import clconv
import pytest
from numpy.testing import assert_array_equal

import reference
from reference import integers

cl = pytest.importorskip("pyopencl", reason="PyOpenCL is not installed")
to_device = pytest.importorskip("pyopencl.array").to_device

X, W, DY = integers((2, 3, 6, 7), (4, 3, 3, 3), (2, 4, 4, 5))
Y = reference.conv(X, W)


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def test_three_passes_stay_on_the_device(queue):
    x, w, dy = (to_device(queue, array) for array in (X, W, DY))
    y = clconv.conv(x, w)
    assert y.queue is queue
    assert_array_equal(y.get(), Y)
    assert_array_equal(clconv.conv_grad_input(X.shape, w, dy).get(), reference.grad_input(X.shape, W, DY))
    dw, db = clconv.conv_grad_parameters(x, W.shape, dy)
    assert_array_equal(dw.get(), reference.grad_weight(X, W.shape, DY))
    assert_array_equal(db.get(), DY.sum((0, 2, 3)))


def test_views_are_used_in_place(queue):
    wide_x, wide_y = integers((2, 5, 6, 7), (2, 9, 4, 5))
    y = to_device(queue, wide_y)
    clconv.conv(to_device(queue, wide_x)[:, 1:4], to_device(queue, W), out=y[:, 1::2], beta=1)
    wide_y[:, 1::2] += reference.conv(wide_x[:, 1:4], W)
    assert_array_equal(y.get(), wide_y)


def test_one_image_needs_no_batch_axis(queue):
    y = clconv.conv(to_device(queue, X)[1], to_device(queue, W))
    assert y.events
    assert_array_equal(y.get(), Y[1])


def test_a_call_does_not_wait_but_its_work_does(queue):
    x, w = to_device(queue, X), to_device(queue, W)
    gate = cl.UserEvent(queue.context)
    x.add_event(gate)
    other = cl.CommandQueue(queue.context)
    try:
        y = clconv.conv(x, w, queue=other)
        assert y.events[-1].command_queue == other
        assert y.events[-1].command_execution_status > cl.command_execution_status.RUNNING
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(y.get(), Y)


def test_plans_and_sequences(queue):
    x, w = to_device(queue, X), to_device(queue, W)
    ready = clconv.Plan("n=2 c=3 k=4 in=6x7 filter=3", queue=queue, constant_w=True).prepared(w)
    assert_array_equal(ready(x).get(), Y)
    with pytest.raises(TypeError, match="made for PyOpenCL arrays"):
        ready(X)
    gaps = clconv.Plan("n=2 c=3 k=4 in=6x7 filter=3 x_strides=0,84,14,2 y_strides=200,40,10,2", queue=queue)
    wide = to_device(queue, X[1].repeat(2, -1))
    y = gaps(cl.array.Array(queue, X.shape, X.dtype, strides=(0, 336, 56, 8), data=wide.base_data), w)
    assert y.base_data.size == 4 * (200 + 3 * 40 + 3 * 10 + 4 * 2 + 1)

    sequence = clconv.Sequence()
    y = sequence.add(clconv.conv, x, w, constant_w=True)
    sequence.run()
    assert y.events
    assert_array_equal(y.get(), Y)


def test_bad_arrays_are_named(queue):
    x, w = to_device(queue, X), to_device(queue, W)
    with pytest.raises(TypeError, match="mixed"):
        clconv.conv(x, W)
    with pytest.raises(ValueError, match="no queue"):
        clconv.conv(x.with_queue(None), w)
    with pytest.raises(ValueError, match="contiguous copy"):
        clconv.conv(x[::-1], w)
    with pytest.raises(ValueError, match="context"):
        clconv.conv(x, to_device(cl.CommandQueue(cl.Context([queue.device])), W))
    with pytest.raises(ValueError, match="shares memory"):
        clconv.conv(x, w[:3], padding=1, out=x)
