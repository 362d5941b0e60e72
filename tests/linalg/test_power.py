import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import oracle
import rankfold as rf
from matrices import orthonormal


def with_eigenvalues(rng, values, symmetric):
    size = len(values)
    vectors = orthonormal(rng, size, size)
    if not symmetric:
        vectors += 0.4 * orthonormal(rng, size, size)
    return vectors * values @ np.linalg.inv(vectors)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array, aslinearoperator]
)
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("values", [[-9, 7, -4, 2, 1], [5, 5, 5, -3, 1], [4, -2, 0, 0, 0]])
def test_pairs_meet_the_tolerance(values, symmetric, unit, form, rng):
    a = with_eigenvalues(rng, np.r_[values, values[-1] * rng.uniform(-0.5, 0.5, 18)], symmetric)
    result = rf.power_iteration(form(a * unit), 5)
    v, found = result.vectors, result.values / unit
    assert result.converged
    assert_allclose(found, values, atol=1e-10)
    assert_allclose(result.residuals / unit, np.linalg.norm(a @ v - v * found, axis=0), atol=1e-14)
    assert np.all(result.residuals <= 1e-12 * abs(result.values[0]))
    assert_allclose(np.linalg.norm(v, axis=0), 1)
    assert np.linalg.svd(v, compute_uv=False)[-1] > (1 - 1e-12 if symmetric else 1e-3)
    assert oracle.follows_sign_rule(v.T)


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_loose_tolerance_does_not_spoil_deflation(symmetric, rng):
    result = rf.power_iteration(with_eigenvalues(rng, [8, 4, 2, 1], symmetric), 3, tol=1e-4)
    assert_allclose(result.values[:2], [8, 4], rtol=1e-13)
    assert 1e-8 < result.residuals[2] <= 8e-4


def test_max_iter_counts_updates_from_the_start_given():
    with pytest.warns(rf.ConvergenceWarning):
        result = rf.power_iteration([[3, 0], [0, 1]], x0=[1, 1], max_iter=3)
    assert_allclose(result.vectors[:, 0], np.array([27, 1]) / np.hypot(27, 1))
    assert_array_equal(result.iterations, [3])


@pytest.mark.parametrize("corner", [0, 2])
def test_a_start_on_a_lesser_vector_is_kept_and_not_found_twice(corner):
    result = rf.power_iteration([[2, corner, corner], [0, 5, corner], [0, 0, 1]], 3, x0=[1, 0, 0])
    assert result.converged
    assert_allclose(result.values, [2, 5, 1])


@pytest.mark.parametrize(
    "a", [np.diag([2.0, -2, 1]), [[1, -2], [2, 1]], np.roll(np.eye(3), 1, 0), [[1, 1], [0, 1]]]
)
def test_what_it_cannot_find_it_admits(a):
    with pytest.warns(rf.ConvergenceWarning, match="modulus"):
        result = rf.power_iteration(a, 2)
    assert not result.converged
    assert np.isfinite(result.vectors).all()


@pytest.mark.parametrize(("a", "k"), [(np.zeros((3, 3)), 3), (np.eye(3, k=1), 1)])
def test_only_zero_eigenvalues(a, k):
    result = rf.power_iteration(a, k)
    assert result.converged
    assert_array_equal(result.values, 0)


def test_a_symmetric_operator_needs_no_transpose():
    scaling = LinearOperator((4, 4), lambda v: v.ravel() * [1, 8, 4, 2], dtype=float)
    assert_allclose(rf.power_iteration(scaling, 3).values, [8, 4, 2])


def test_float32_is_iterated_in_float64(rng):
    result = rf.power_iteration(with_eigenvalues(rng, [3, 2, 1], False).astype(np.float32), 2)
    assert result.converged
    assert result.values.dtype == result.vectors.dtype == np.float32


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (np.ones((2, 3)), {}, "square"),
        ([[1, 0], [np.inf, 1]], {}, "infinity at row 1, column 0"),
        (np.eye(2), {"k": 3}, "k=3"),
        (np.eye(2), {"x0": [0, 0]}, "x0"),
        (np.eye(2), {"x0": [1, 2, 3]}, "x0"),
    ],
)
def test_bad_input(a, options, message):
    with pytest.raises(ValueError, match=message):
        rf.power_iteration(a, **options)


def test_deflation_zeroes_one_value_and_the_left_vector_keeps_the_other_vectors(rng):
    vectors = rng.standard_normal((3, 3))
    a = vectors * [5, -3, 1] @ np.linalg.inv(vectors)
    right, left = 1e200 * vectors[:, 0], 1e200 * np.linalg.inv(vectors)[0]
    assert_allclose(rf.deflate(a, 5, right, left) @ vectors, vectors * [0, -3, 1], atol=1e-12)
    assert_allclose(np.sort(np.linalg.eigvals(rf.deflate(a, 5, right))), [-3, 0, 1], atol=1e-12)
    with pytest.raises(ValueError, match="left @ right is zero"):
        rf.deflate(a, 5, [1, 0, 0], [0, 1, 0])
