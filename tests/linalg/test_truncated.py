import types

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import oracle
import rankfold as rf
from containers import CONTAINERS, Store
from matrices import KINDS, with_singular_values

FORMS = {
    "dense": np.asarray,
    "column_major": np.asfortranarray,
    "sparse": scipy.sparse.csr_array,
    "operator": aslinearoperator,
    "vector_products": lambda a: LinearOperator(a.shape, a.dot, a.T.dot, dtype=a.dtype),
}


@pytest.mark.parametrize("form", ["dense", "sparse", "operator"])
@pytest.mark.parametrize("shape", [(5, 3), (150, 70), (60, 400), (600, 500)])
@pytest.mark.parametrize("kind", KINDS)
def test_triplets_are_the_leading_ones(kind, shape, form, rng):
    a, k = KINDS[kind](rng, *shape), min(14, *shape)
    result = rf.truncated_svd(FORMS[form](a), k)
    u, s, vh = result
    want = np.linalg.svd(a, compute_uv=False)
    rounding = 1e-13 * want[0]
    assert result.converged
    assert_allclose(s, want[:k], rtol=1e-9, atol=rounding)
    assert_allclose([u.T @ u, vh @ vh.T], [np.eye(k)] * 2, atol=1e-13)
    assert oracle.follows_sign_rule(vh)
    misfits = np.linalg.norm(a @ vh.T - u * s, axis=0), np.linalg.norm(a.T @ u - vh.T * s, axis=0)
    assert_allclose(result.residuals, np.maximum(*misfits), rtol=1e-3, atol=rounding)
    assert np.all(result.residuals <= 1e-9 * s + rounding)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_every_copy_of_a_repeated_value_is_found(unit, form, rng):
    values = np.r_[[2.0] * 20, np.linspace(1, 0.1, 100)]
    a = with_singular_values(rng, 400, 300, values) * unit
    assert_allclose(rf.truncated_svd(FORMS[form](a), 22).S / unit, values[:22], rtol=1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_float32_stays_float32(form, rng):
    a = (rng.standard_normal((900, 200)) + 5).astype(np.float32)
    result = rf.truncated_svd(FORMS[form](a), 4)
    assert {part.dtype for part in result} == {a.dtype}
    assert_allclose(result.S, np.linalg.svd(a.astype(float), compute_uv=False)[:4], rtol=1e-5)


def test_stopping_short_warns(rng):
    with pytest.warns(rf.ConvergenceWarning, match="max_iter"):
        result = rf.truncated_svd(aslinearoperator(rng.standard_normal((300, 200))), 3, max_iter=2)
    assert not result.converged
    assert result.residuals.min() > 1e-3


def test_an_operators_own_error_comes_through():
    def fail(vector):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        rf.truncated_svd(LinearOperator((9, 9), fail, fail, dtype=float), 1)


@pytest.mark.parametrize(
    ("a", "k", "message"),
    [
        (np.eye(3), 4, "k=4 must be between 1 and 3"),
        (np.eye(3), 0, "k must be at least 1"),
        ([[1, np.nan]], 1, "NaN at row 0, column 1"),
        (aslinearoperator(np.full((2, 2), np.nan)), 1, "NaN"),
        (aslinearoperator(1j * np.eye(2)), 1, "Complex"),
        (LinearOperator((20, 20), np.cumsum, dtype=float), 1, "rmatvec"),
    ],
)
def test_bad_input(a, k, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rf.truncated_svd(a, k)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
@pytest.mark.parametrize("rank", [0, 3, 8, 12])
@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_eckart_young(shape, rank, unit, form, rng):
    values = np.logspace(0, -11, 12)
    a = with_singular_values(rng, *shape, values)
    best = rf.low_rank(FORMS[form](a * unit), rank)
    difference = a - best.to_array() / unit
    want = np.linalg.norm(values[rank:]), values[rank:].max(initial=0)
    assert best.rank == rank
    assert_allclose([best.frobenius_error / unit, best.spectral_error / unit], want, rtol=1e-6)
    assert_allclose(
        [np.linalg.norm(difference, o) for o in ("fro", 2)], want, rtol=1e-6, atol=1e-14
    )


@pytest.mark.parametrize("form", ["dense", "operator"])
@pytest.mark.parametrize(
    ("energy", "rank"), [(0.01, 1), (0.2, 16), (0.5, 40), (0.501, 41), (1, 80)]
)
def test_energy_keeps_the_fewest_values_that_reach_it(energy, rank, form, rng):
    a = with_singular_values(rng, 120, 100, np.ones(80))
    assert rf.low_rank(FORMS[form](a), energy=energy).rank == rank


@pytest.mark.parametrize("options", [{}, {"rank": 1, "energy": 0.5}, {"rank": 4}, {"energy": 90}])
def test_low_rank_needs_one_valid_target(options):
    with pytest.raises(ValueError, match=r"rank|energy"):
        rf.low_rank(np.eye(3), **options)


@pytest.mark.parametrize("shape", [(80, 50), (50, 80)])
def test_an_operator_needs_only_products_with_single_vectors(shape, rng):
    a = rng.standard_normal(shape)

    def of_a_vector(matrix):
        return lambda vector: matrix @ vector.reshape(matrix.shape[1])

    operator = types.SimpleNamespace(shape=shape, matvec=of_a_vector(a), rmatvec=of_a_vector(a.T))
    assert_allclose(rf.truncated_svd(operator, 3).S, np.linalg.svd(a)[1][:3], rtol=1e-9)
    assert_allclose(rf.low_rank(operator, 3).to_array(), rf.low_rank(a, 3).to_array(), atol=1e-7)
    del operator.rmatvec
    with pytest.raises(TypeError, match="Give it an rmatvec"):
        rf.truncated_svd(operator, 3)


@pytest.mark.parametrize("container", ["array", "csr", "csc", "store", "dask"])
@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
@pytest.mark.parametrize("lead", [1, 1e2, 1e4, 1e7])
def test_the_error_is_exact_however_little_is_left(container, shape, lead, rng):
    a = rng.standard_normal(shape) * (rng.random(shape) < 0.1)
    a[[3, 50]] *= lead
    left_over = np.linalg.norm(np.linalg.svd(a, compute_uv=False)[2:])
    got = rf.low_rank(CONTAINERS[container](a), 2)
    assert_allclose(got.frobenius_error, left_over, rtol=1e-9 + 1e-15 * lead)


def test_the_error_of_a_huge_sparse_matrix_needs_no_dense_rows():
    diagonal = np.r_[1e6, 1e5, 2, np.ones(300_000)]
    got = rf.low_rank(scipy.sparse.diags_array(diagonal, format="csr"), 2)
    assert_allclose([got.frobenius_error, got.spectral_error], [np.linalg.norm(diagonal[2:]), 2])


def test_the_error_of_a_store_takes_a_few_passes(rng):
    store = Store(rng.standard_normal((3000, 400)), (500, 400))
    rf.low_rank(store, 2)
    assert store.decoded.max() <= 8
