import gc
from concurrent.futures import ThreadPoolExecutor

import clconv
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import reference
from reference import integers

X, W = integers((2, 3, 6, 7), (4, 3, 3, 3))
Y = reference.conv(X, W)
WORDS = "n=2 c=3 k=4 in=6x7 filter=3"


def test_a_sequence_runs_many_times_on_arrays_that_only_it_holds():
    x, sequence = clconv.to_device(X), clconv.Sequence()
    y = sequence.add(clconv.conv, x, clconv.to_device(W))
    dx = sequence.add(f"{WORDS} pass=bwd-data", clconv.to_device(W), y, alpha=2)
    dw, db = sequence.add(clconv.Plan(clconv.conv_grad_parameters, X, W.shape, y.get()), x, y)
    del y
    gc.collect()
    for factor in (1, -2):
        x.set(factor * X)
        sequence.run()
        assert_array_equal(dx.get(), 2 * factor * reference.grad_input(X.shape, W, Y))
        assert_array_equal(dw.get(), factor**2 * reference.grad_weight(X, W.shape, Y))
        assert_array_equal(db.get(), factor * Y.sum((0, 2, 3)))
    assert len(sequence) == len(sequence.explain().steps) == 3


def test_constant_filters_are_read_when_it_is_prepared():
    w, sequence = clconv.to_device(W), clconv.Sequence()
    y = sequence.add(clconv.conv, clconv.to_device(X), w, constant_w=True)
    sequence.run()
    w.set(-W)
    sequence.run()
    assert_array_equal(y.get(), Y)
    sequence.prepare()
    sequence.run()
    assert_array_equal(y.get(), -Y)


def test_threads_run_it_in_turn():
    y, sequence = clconv.to_device(np.zeros(Y.shape, np.float32)), clconv.Sequence()
    sequence.add(WORDS, clconv.to_device(X), clconv.to_device(W), out=y, beta=1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(clconv.Sequence.run, [sequence] * 16))
    assert_array_equal(y.get(), 16 * Y)


def test_tuning_measures_each_problem_once(own_store):
    x, w, sequence = clconv.to_device(X), clconv.to_device(W), clconv.Sequence()
    results = [sequence.add(clconv.conv, x, w) for _ in range(2)]
    (measurement,) = sequence.tune(top=1)
    assert [step.alone.origin for step in sequence.explain().steps] == ["tuned"] * 2
    assert sequence.explain().steps[0].alone.candidates[0].kernel == measurement.kernel
    sequence.run()
    assert_array_equal(results[1].get(), Y)


def test_a_sequence_for_a_target_is_explained_and_dumped(tmp_path):
    x, w = integers((1, 64, 8, 8), (64, 64, 3, 3), dtype=np.float16)
    sequence = clconv.Sequence(target="sm_90")
    for _ in range(2):
        x = sequence.add(clconv.conv, x, w, padding=1, kernel="chain")
    sequence.add("c=8 k=8 in=8x8 filter=1 type=i8")
    found = sequence.explain()
    assert [(step.chained, step.first_launch) for step in found.steps] == [(True, 0), (True, 0), (False, 1)]
    assert found.steps[2].chain_refusal
    assert found.steps[2].kernel in str(found)
    assert found.launches == sequence.launches
    assert list(sequence.dump(tmp_path).rglob("*.cl"))
    with pytest.raises(ValueError, match="named target"):
        sequence.run()


def test_a_call_that_fails_is_not_added():
    x, w, sequence = clconv.to_device(X), clconv.to_device(W), clconv.Sequence()
    with pytest.raises(TypeError, match="would not see a NumPy array change"):
        sequence.add(clconv.conv, X, W)
    with pytest.raises(TypeError, match="w is missing"):
        sequence.add(WORDS, x)
    with pytest.raises(ValueError, match="x has the shape"):
        sequence.add(WORDS, x[:1], w)
    with pytest.raises(ValueError, match="shares memory"):
        sequence.add(clconv.conv, x, w[:3], padding=1, out=x)
    with pytest.raises(ValueError, match="no calls"):
        sequence.run()
