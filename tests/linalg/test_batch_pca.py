import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oracle
import rankfold as rf


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e9), (np.float32, 1e3)])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (16, 3), (4, 9), (300, 3), (900, 4), (50, 40)])
def test_each_set_gets_its_own_pca(n, d, dtype, offset, rng):
    sets = (rng.standard_normal((2, 9, n, d)) + offset).astype(dtype)
    k = min(n - 1, d, 3)
    mean, variances, components = rf.batch_pca(sets, k)
    assert mean.dtype == variances.dtype == components.dtype == dtype
    assert_allclose(mean, sets.mean(-2, dtype=float), rtol=10 * np.finfo(dtype).eps)
    assert oracle.follows_sign_rule(components)
    for item in np.ndindex(2, 9):
        want, axes = oracle.pca(sets[item])
        assert_allclose(variances[item], want[:k], rtol=oracle.allowed_error(dtype))
        assert oracle.angles(components[item], axes[:k]).max() < oracle.allowed_error(dtype)


def test_degenerate_sets_still_have_orthonormal_axes():
    line, point = np.outer([0, 1, 2], [0, 3, 4]), np.full((3, 3), 0.1)
    result = rf.batch_pca([line, point])
    assert_allclose(result.explained_variance, [[25, 0, 0], [0, 0, 0]], atol=1e-28)
    assert_array_equal(result.mean[1], 0.1)
    assert_allclose(
        result.components @ result.components.swapaxes(1, 2), [np.eye(3)] * 2, atol=1e-15
    )


@pytest.mark.parametrize(
    ("shape", "k", "message"), [((5, 1, 3), None, "2 points"), ((5, 4, 3), 4, "n_components=4")]
)
def test_bad_shapes(shape, k, message):
    with pytest.raises(ValueError, match=message):
        rf.batch_pca(np.ones(shape), k)
