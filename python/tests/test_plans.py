import signal

import clconv
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import reference
from reference import channels_last, integers

X, W, BIAS, DY = integers((2, 3, 6, 7), (4, 3, 3, 3), (4,), (2, 4, 4, 5))
Y = reference.conv(X, W)
WORDS = "n=2 c=3 k=4 in=6x7 filter=3"
LARGE = "n=8 c=64 k=64 in=56x56 filter=3 pad=1 type=f16 layout=nhwc"


def test_a_plan_from_examples_takes_other_arrays():
    plan = clconv.Plan(clconv.conv, X, W, BIAS, slopes=None, post_residual=DY, alpha=2)
    assert plan.shapes == dict(x=X.shape, w=W.shape, bias=BIAS.shape, post_residual=DY.shape, out=Y.shape)
    assert set(plan.dtypes.values()) == {np.dtype(np.float32)}
    assert_array_equal(plan(channels_last(-X), W, BIAS, post_residual=DY), -2 * Y + BIAS[:, None, None] + DY)
    x, w, bias, y = map(clconv.to_device, (X, W, 0 * BIAS, DY))
    assert plan(x, w, bias=bias, post_residual=y, out=y, alpha=1) is y
    assert_array_equal(y.get(), Y + DY)


def test_a_plan_from_words_runs_each_pass():
    assert_array_equal(clconv.Plan(WORDS)(X, W), Y)
    assert_array_equal(clconv.Plan(f"{WORDS} pass=bwd-data")(W, DY), reference.grad_input(X.shape, W, DY))
    dw, db = clconv.Plan(f"{WORDS} pass=bwd-weights bias=1")(X, dy=DY)
    assert_array_equal(dw, reference.grad_weight(X, W.shape, DY))
    assert_array_equal(db, DY.sum((0, 2, 3)))


def test_numpy_arrays_take_the_strides_of_the_words():
    plan = clconv.Plan(f"{WORDS} x_strides=0,84,14,2 y_strides=200,40,10,2")
    assert_array_equal(plan(X[[1, 1]], W), Y[[1, 1]])
    with pytest.raises(ValueError, match="values do not repeat"):
        plan(X, W)


def test_one_image_needs_no_batch_axis():
    plan = clconv.Plan(clconv.conv, X[0], W)
    assert plan.shapes["out"] == Y[1].shape
    assert_array_equal(plan(X[1], W), Y[1])


def test_a_prepared_filter_is_not_read_again():
    plan = clconv.Plan(clconv.conv, X, W, constant_w=True)
    w = clconv.to_device(W)
    ready, negated = plan.prepared(w), plan.prepared(-W)
    w.set(0 * W)
    assert list(ready.shapes) == ["x", "out"]
    assert_array_equal(ready(X), Y)
    assert_array_equal(negated(X), -Y)
    for misuse, message in [(lambda: plan(X, W), "prepared"), (ready.tune, "prepare again")]:
        with pytest.raises(ValueError, match=message):
            misuse()
    with pytest.raises(TypeError, match=r"the layer takes x$"):
        ready(X, W)


def test_a_plan_for_a_target_is_explained_and_dumped(tmp_path):
    plan = clconv.Plan(LARGE, target="sm_90")
    found = plan.explain()
    assert found.candidates[0].kernel == plan.kernel
    assert found.candidates[0].workspace_bytes == plan.workspace_bytes
    assert found.flops == 2 * 8 * 64 * 64 * 56 * 56 * 9
    assert all(algorithm and reason for algorithm, reason in found.refusals)
    assert f"chosen: {plan.kernel} (modelled)" in str(found)
    assert "refused by depthwise: " in str(found)
    forced = clconv.Plan(LARGE, target="sm_90", kernel="direct")
    assert (forced.origin, forced.explain().candidates[0].kernel) == ("forced", "direct/general")

    source = next(plan.dump(tmp_path).glob("*.cl"))
    source.write_text("// edited")
    with pytest.raises(OSError, match="would be lost"):
        plan.dump(tmp_path)
    plan.dump(tmp_path, force=True)
    assert source.read_text() != "// edited"
    for misuse in (plan, plan.tune):
        with pytest.raises(ValueError, match="named target"):
            misuse()


@pytest.fixture
def interruptible():
    """A process that was started in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_tuning_keeps_what_it_found_before_an_interrupt(own_store, interruptible):
    plan = clconv.Plan(clconv.conv, X, W)
    seen = []

    def interrupt(measurement):
        seen.append(measurement)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        plan.tune(60, top=1, progress=interrupt)
    assert [(one.kernel, one.us > 0, one.failure) for one in seen] == [(plan.kernel, True, "")]
    assert plan.origin == plan.explain().origin == clconv.Plan(WORDS).origin == "tuned"
    assert plan.tune(top=1) == []
    assert_array_equal(plan(X, W), Y)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda plan: plan(X), TypeError, "w is missing"),
        (lambda plan: plan(X, W, BIAS), TypeError, "the layer takes x, w$"),
        (lambda plan: plan(X, W, x=X), TypeError, "x is given twice"),
        (lambda plan: plan(X, W, residual=DY), TypeError, "'residual' is unknown"),
        (lambda plan: plan(X[:1], W), ValueError, "x has the shape"),
        (lambda plan: plan(X, W, out=DY[:1]), ValueError, "y has the shape"),
        (lambda plan: plan(X.astype("f2"), W), TypeError, "x is float16"),
        (lambda plan: plan(X, W, beta=1), ValueError, "give out="),
        (lambda plan: plan(clconv.to_device(channels_last(X)), clconv.to_device(W)), ValueError, "x has the strides"),
        (lambda plan: plan.prepared(W), ValueError, "constant_w=True"),
        (lambda plan: plan.tune(-1), ValueError, "0 or more"),
        (lambda plan: plan.tune(top=0), ValueError, "top=0"),
        (lambda _: clconv.Plan("c=3 k=4"), ValueError, "in is missing"),
        (lambda _: clconv.Plan(WORDS, X, W), TypeError, "no arrays until it is called"),
        (lambda _: clconv.Plan(WORDS, padding=1), TypeError, "'padding' is unknown"),
        (lambda _: clconv.Plan(X, W), TypeError, "such as clconv.conv"),
        (lambda _: clconv.Plan(WORDS, target="sm_1"), ValueError, "sm_1"),
        (lambda _: clconv.Plan(WORDS, target="sm_90", device=0), TypeError, "absent"),
    ],
)
def test_misuse_is_named(action, error, message):
    with pytest.raises(error, match=message):
        action(clconv.Plan(WORDS))
