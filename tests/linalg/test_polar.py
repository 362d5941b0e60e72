import numpy as np
import pytest
import scipy.linalg
from factorisations import adjoint, assert_orthonormal, rounding_of, wide
from numpy.testing import assert_allclose, assert_array_equal

import rankfold as rf
from matrices import KINDS, complex_noise, made_complex, orthonormal


def unlike_matrices(rng, shape, dtype):
    items = [make(rng, *shape) for make in KINDS.values()]
    if np.dtype(dtype).kind == "c":
        items = [made_complex(rng, item) for item in items]
    return np.array(items, dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.complex128, np.complex64])
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (7, 4), (4, 7), (40, 40), (130, 100), (30, 90)])
def test_factors_at_any_shape_and_rank(shape, dtype, rng):
    a = unlike_matrices(rng, shape, dtype)
    q, p = rf.polar(a)
    allowed = rounding_of(a) * np.linalg.norm(wide(a), 2, (1, 2))
    assert q.dtype == p.dtype == dtype
    assert_orthonormal(q if shape[0] >= shape[1] else adjoint(q), rounding_of(a))
    assert_array_equal(p, adjoint(p))
    assert np.all(np.abs(wide(q) @ p - a).max(axis=(1, 2)) <= allowed)
    assert np.all(np.linalg.eigvalsh(wide(p))[:, 0] >= -allowed)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_it_agrees_with_scipy(unit, side, rng):
    a = complex_noise(rng, 6, 4)
    q, p = rf.polar(a * unit, side)
    for got, want in zip((q, p / unit), scipy.linalg.polar(a, side), strict=True):
        assert_allclose(got, want, atol=1e-13)


@pytest.mark.parametrize("size", [1, 2, 3, 6, 33, 100])
def test_the_nearest_rotation_gives_up_only_the_smallest_value(size, rng):
    noise = rng.standard_normal((6, size, size))
    a = np.concatenate([unlike_matrices(rng, (size, size), float), noise, noise[:, ::-1]])
    q, p = rf.polar(a, rotation=True)
    s = np.linalg.svd(a, compute_uv=False)
    s[:, -1] *= np.linalg.slogdet(a)[0]
    assert_allclose(np.linalg.det(q), 1)
    assert_allclose(q @ p, a, atol=1e-12)
    assert_allclose(np.linalg.eigvalsh(p), s[:, ::-1], atol=1e-12)


def test_flat_points_are_registered_without_a_mirror(rng):
    turn = orthonormal(rng, 3, 3)
    turn *= np.linalg.det(turn)
    x = rng.standard_normal((20, 3)) * [1, 1, 0]
    assert_allclose(rf.polar((x @ turn.T).T @ x, rotation=True)[0], turn, atol=1e-14)


def test_bad_and_empty_input():
    a = np.array([np.eye(2), [[1, np.nan], [0, 1]]])
    with pytest.raises(np.linalg.LinAlgError, match="item 1 of the stack, row 0, column 1"):
        rf.polar(a, "left")
    assert np.isnan(rf.polar(a, rotation=True, on_invalid="nan")).sum(axis=(0, 2, 3)).tolist() == [
        0,
        8,
    ]
    with pytest.raises(ValueError, match="square"):
        rf.polar([[1, 2]], rotation=True)
    with pytest.raises(ValueError, match="real"):
        rf.polar([[1j]], rotation=True)
    assert_array_equal(rf.polar(np.empty((0, 3)))[1], np.zeros((3, 3)))
