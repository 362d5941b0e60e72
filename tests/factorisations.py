"""What a factorisation must satisfy, for a real or complex matrix or a stack.

The bounds grow with the square root of the size. So they are within LAPACK's test ratios, which
allow 30 eps times the size.
"""

import numpy as np

import oracle


def adjoint(a):
    return a.swapaxes(-1, -2).conj()


def wide(a):
    return a.astype(np.promote_types(a.dtype, float))


def rounding_of(a):
    return np.finfo(a.dtype).eps * (30 + 12 * np.sqrt(max(a.shape[-2:])))


def norm_of(a, values):
    return np.maximum(np.abs(values).max(axis=-1, keepdims=True), np.finfo(a.dtype).tiny).astype(
        float
    )


def assert_orthonormal(columns, rounding):
    columns = wide(columns)
    assert np.abs(adjoint(columns) @ columns - np.eye(columns.shape[-1])).max() <= rounding


def assert_is_svd(a, u, s, vh):
    """Reconstruction, orthogonality, order and sign."""
    assert (u.dtype, s.dtype, vh.dtype) == (a.dtype, a.real.dtype, a.dtype)
    unit, k = norm_of(a, s), s.shape[-1]
    rebuilt = wide(u[..., :k]) * (s / unit)[..., None, :] @ vh[..., :k, :]
    assert np.abs(rebuilt - a / unit[..., None]).max() <= rounding_of(a)
    assert_orthonormal(u, rounding_of(a))
    assert_orthonormal(adjoint(vh), rounding_of(a))
    assert np.all(np.diff(s, append=0) <= 0)
    assert oracle.follows_sign_rule(vh)


def assert_are_largest_eigenpairs(a, values, vectors):
    """Of a Hermitian matrix that is given whole."""
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    every = np.linalg.eigvalsh(wide(a))
    unit, rounding = norm_of(a, every), rounding_of(a)
    assert np.abs((values - every[..., -values.shape[-1] :]) / unit).max() <= rounding
    misfit = a / unit[..., None] @ vectors - vectors * (values / unit)[..., None, :]
    assert np.abs(misfit).max() <= rounding
    assert_orthonormal(vectors, rounding)
    assert np.all(values[..., :-1] <= values[..., 1:])
    assert oracle.follows_sign_rule(vectors.swapaxes(-1, -2))
