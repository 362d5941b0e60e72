import numba
import numpy as np
import pytest
from factorisations import assert_are_largest_eigenpairs
from numpy.testing import assert_allclose

import rankfold as rf
from matrices import HERMITIAN_KINDS, TABLES, hermitian
from rankfold import jit

pytestmark = pytest.mark.native  # they do not depend on the back end, so once is enough


@numba.njit
def in_a_users_loop(a, b):
    return jit.eigh(a), jit.polar(a, rotation=True), jit.lstsq(a, b)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_they_compile_into_a_users_function_and_keep_its_type(dtype, rng):
    a, b = rng.standard_normal((4, 4)).astype(dtype), np.ones(4, dtype)
    wanted = rf.eigh(a), rf.polar(a, rotation=True), rf.lstsq(a, b)
    for got, want in zip(sum(in_a_users_loop(a, b), ()), sum(wanted, ()), strict=True):
        assert np.asarray(got).dtype == want.dtype
        assert_allclose(got, want, atol=100 * np.finfo(dtype).eps)
    with pytest.raises(ValueError, match="NaN"):
        in_a_users_loop(a * np.nan, b)
    with pytest.raises(ValueError, match="b has NaN"):
        in_a_users_loop(a, b * np.nan)
    with pytest.raises(ValueError, match="square"):
        in_a_users_loop(a[:3], b)


@pytest.mark.parametrize("kind", HERMITIAN_KINDS)
def test_eigh(kind, rng):
    for size, unit in [(1, 1), (3, 1e200), (9, -1e-200)]:
        a = hermitian(rng, kind, size) * unit
        assert_are_largest_eigenpairs(a, *jit.eigh(np.tril(a)))


@pytest.mark.parametrize("shape", [(3, 3), (5, 2), (2, 5)])
def test_polar(shape, rng):
    for a in rng.standard_normal((6, *shape)):
        for rotation in {False, shape == (3, 3)}:
            for got, want in zip(
                jit.polar(a, rotation), rf.polar(a, rotation=rotation), strict=True
            ):
                assert_allclose(got, want, atol=1e-13)


@pytest.mark.parametrize("shape", [(20, 6), (4, 7)])
@pytest.mark.parametrize("kind", TABLES)
def test_lstsq(kind, shape, rng):
    a, b = TABLES[kind](rng, *shape), rng.standard_normal((shape[0], 2))
    for got, want in zip(jit.lstsq(a, b), rf.lstsq(a, b), strict=True):
        assert np.shape(got) == want.shape
        assert_allclose(got, want, rtol=1e-6, atol=1e-8 * np.abs(want).max(initial=0))
