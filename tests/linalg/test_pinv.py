"""The pseudoinverse, the rank and the bases that share its rule."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import oracle
import rankfold as rf
from matrices import LAYOUTS, orthonormal, with_singular_values


@pytest.mark.parametrize("seed", range(80))
def test_penrose_conditions_rank_and_bases(seed, each_svd_method):
    rng = np.random.default_rng(seed)
    m, n = np.exp(rng.uniform(0, 5, 2)).astype(int)
    rank = rng.integers(0, min(m, n) + 1)
    dtype, unit = [(np.float64, 1), (np.float64, 1e200), (np.float64, 1e-200), (np.float32, 1)][
        seed % 4
    ]
    a = with_singular_values(rng, m, n, rng.uniform(0.1, 1, rank))
    given = LAYOUTS[rng.choice(list(LAYOUTS))]((a * unit).astype(dtype))
    x, close = rf.pinv(given) * unit, {"atol": 1e3 * np.finfo(dtype).eps, "rtol": 0}
    assert x.dtype == dtype
    assert_allclose(a @ x @ a, a, **close)
    assert_allclose(x @ a @ x / 10, x / 10, **close)
    assert_allclose(a @ x, (a @ x).T, **close)
    assert_allclose(x @ a, (x @ a).T, **close)

    span, null = rf.orth(given), rf.null_space(given)
    assert rf.matrix_rank(given) == rank == span.shape[1] == n - null.shape[1]
    assert_allclose(span @ span.T, a @ x, **close)
    assert_allclose(null @ null.T, np.eye(n) - x @ a, **close)
    assert oracle.follows_sign_rule(null.T)


@pytest.mark.parametrize(
    ("dtype", "shape", "cut"),
    [(np.float64, (3, 10), 10 * 2.0**-52), (np.float32, (3, 10), 2 * 2.0**-23)],
)
@pytest.mark.parametrize(("factor", "rank"), [(0.9, 1), (1.1, 2)])
def test_every_function_cuts_at_the_same_place(factor, rank, dtype, shape, cut):
    a = (np.eye(*shape) * [[1], [factor * cut], [0]]).astype(dtype)
    assert rf.matrix_rank(a) == rf.orth(a).shape[1] == 10 - rf.null_space(a).shape[1] == rank
    assert np.count_nonzero(rf.pinv(a)) == rank


def test_explicit_cut_offs_are_numpys(rng):
    a = np.array([with_singular_values(rng, 5, 4, [8, 4, 2, 1]) for _ in range(6)]).reshape(
        2, 3, 5, 4
    )
    for cut in (0.3, [0.1, 0.2, 0.6]):
        assert_allclose(rf.pinv(a, cut), np.linalg.pinv(a, cut), atol=1e-14)
        assert_array_equal(rf.pinv(a, rtol=cut), rf.pinv(a, cut))
    assert_array_equal(rf.matrix_rank(a, rtol=[0.1, 0.2, 0.6]), [[4, 3, 1]] * 2)
    assert_array_equal(rf.matrix_rank(a, [0.5, 3, 9]), [[4, 2, 0]] * 2)
    assert_array_equal(rf.matrix_rank(a * 1e100, 3e100), 2)


def test_no_cut_off_inverts_a_tiny_value():
    assert_allclose(rf.pinv([[1, 0], [0, 0], [0, -1e-60]], 0), [[1, 0, 0], [0, 0, -1e60]])


@pytest.mark.parametrize(("vector", "rank"), [([0, 0], 0), ([0, 2], 1), (3, 1)])
def test_the_rank_of_a_vector(vector, rank):
    assert rf.matrix_rank(vector) == rank


@pytest.mark.parametrize("layout", ["row_major", "column_major", "strided", "unaligned"])
@pytest.mark.parametrize("shape", [(6, 7), (9, 6, 7), (2, 3, 4, 4), (80, 50)])
def test_out_receives_the_inverse(shape, layout, rng):
    a = rng.standard_normal(shape)
    out = LAYOUTS[layout](np.zeros_like(a.swapaxes(-1, -2)))
    assert rf.pinv(a, out=out) is out
    assert_array_equal(out, rf.pinv(a))


def test_out_may_be_the_input(rng):
    a = rng.standard_normal((30, 4, 4))
    want = np.linalg.inv(a)
    assert_allclose(rf.pinv(a, out=a), want, rtol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rcond": 0.1, "rtol": 0.1}, "not both"),
        ({"rtol": -1}, "rtol"),
        ({"rcond": np.nan}, "rcond"),
        ({"rtol": [0.1, 0.2]}, "shape"),
        ({"out": np.empty((2, 3))}, r"shape \(3, 2\)"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        rf.pinv(np.ones((2, 3)), **options)


def test_angles_are_accurate_near_zero_and_near_a_right_angle(rng):
    angles = np.array([np.pi / 2 - 1e-10, 0.8, 1e-10])
    axes = orthonormal(rng, 9, 7)
    a = np.c_[axes[:, :3], axes[:, 6]] @ rng.standard_normal((4, 4))
    b = axes[:, :3] * np.cos(angles) + axes[:, 3:6] * np.sin(angles)
    assert_allclose(rf.subspace_angles(a, b), angles, rtol=0, atol=1e-14)
    assert_allclose(rf.subspace_angles(b, a), angles, rtol=0, atol=1e-14)


def test_angles_agree_with_scipy(rng):
    a, b = rng.standard_normal((12, 5)), rng.standard_normal((12, 3))
    assert_allclose(rf.subspace_angles(a, b), scipy.linalg.subspace_angles(a, b))
    with pytest.raises(ValueError, match="12 rows and b has 11"):
        rf.subspace_angles(a, b[1:])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_numpy_matrix_gives_what_numpy_gives(rng):
    a, b = np.matrix(rng.normal(size=(5, 3))), np.matrix(rng.normal(size=(5, 2)))
    got = rf.pinv(a), *rf.svd(a), *rf.lstsq(a, b)[:2]
    want = np.linalg.pinv(a), *np.linalg.svd(a), *np.linalg.lstsq(a, b, rcond=None)[:2]
    assert list(map(type, got)) == list(map(type, want))


def test_bases_take_stacks_and_scipys_keywords(rng):
    a = rng.normal(size=(2, 3, 4, 2)) @ rng.normal(size=(2, 6))
    for function in rf.null_space, rf.orth:
        bases = function(a, overwrite_a=True, check_finite=False, lapack_driver="gesvd")
        alone = function(a[1, 2])
        assert_allclose(bases[1, 2] @ bases[1, 2].T, alone @ alone.T, atol=1e-12)
        with pytest.raises(ValueError, match="ranks from 0 to 2"):
            function([a[0, 0], 0 * a[0, 0]])
