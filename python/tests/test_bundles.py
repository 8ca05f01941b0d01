import clconv
import pytest
from numpy.testing import assert_array_equal

import reference

X, W = reference.integers((2, 3, 6, 7), (4, 3, 3, 3))


def test_a_bundle_carries_programs_to_a_new_engine(own_store):
    clconv.conv(X, W)
    bundle = clconv.export_bundle()
    clconv.clear_cache()
    with pytest.raises(ValueError, match="cut short"):
        clconv.import_bundle(bundle[:-1])
    with pytest.raises(TypeError):
        clconv.import_bundle("a path")

    info = clconv.import_bundle(memoryview(bundle))
    assert info.programs > 0
    assert info.passed_over == 0
    assert_array_equal(clconv.conv(X, W), reference.conv(X, W))
    assert clconv.export_bundle() == bundle
