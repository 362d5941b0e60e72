"""Complex problems as real ones of twice the size.

A complex vector is a real one with each entry's two parts side by side. A complex matrix acts on
those as the real matrix in which each entry x + iy has become the block [[x, -y], [y, x]]. That has
each singular value, and each eigenvalue of a Hermitian matrix, twice: for a vector v and for i v.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._common.arrays import is_sparse
from .._common.types import Array
from .svd import svd


def is_complex(a: Any) -> bool:
    """For arrays, sparse matrices and operators alike."""
    return getattr(getattr(a, "dtype", None), "kind", "") == "c"


def embedded(a: Any) -> Any:
    """The real form of a stack, a sparse matrix or an operator."""
    if hasattr(a, "matvec"):
        return _EmbeddedOperator(a)
    if is_sparse(a):
        from scipy import sparse

        one, i = (np.array(block, a.real.dtype) for block in ([[1, 0], [0, 1]], [[0, -1], [1, 0]]))
        real = sparse.kron(a.real, one, "csr") + sparse.kron(a.imag, i, "csr")
        return real.astype(one.dtype, copy=False)  # an empty product is always float64
    *items, m, n = a.shape
    real = np.empty((*items, 2 * m, 2 * n), a.real.dtype)
    real[..., 0::2, 0::2] = real[..., 1::2, 1::2] = a.real
    real[..., 1::2, 0::2] = a.imag
    real[..., 0::2, 1::2] = -a.imag
    return real


def split(columns: Array) -> Array:
    """Complex columns as real ones of twice the length."""
    rows = np.ascontiguousarray(columns.swapaxes(-1, -2), complex)
    return rows.view(float).swapaxes(-1, -2)


def joined(columns: Array) -> Array:
    """The inverse of `split`."""
    rows = np.ascontiguousarray(columns.swapaxes(-1, -2))
    return rows.view(np.promote_types(rows.dtype, np.complex64)).swapaxes(-1, -2)


def independent_half(columns: Array) -> Array:
    """The k combinations of 2k real orthonormal columns that are orthonormal as complex vectors.

    Where the columns span both v and i v, v has the singular value sqrt(2) among their complex
    forms. Smaller values come only from a repeated value that the 2k columns cut in two, and any
    vectors of that value will do.
    """
    count = columns.shape[1] // 2
    _, s, vh = svd(joined(columns), False)
    return np.asarray(vh[:count].conj().T / s[:count])


class _EmbeddedOperator:
    def __init__(self, a: Any) -> None:
        self._a = a
        self.shape = tuple(2 * int(side) for side in a.shape)
        self.dtype = np.finfo(a.dtype).dtype

    def matvec(self, vector: Array) -> Array:
        return _through(self._a.matvec, vector)

    def rmatvec(self, vector: Array) -> Array:
        return _through(self._a.rmatvec, vector)


def _through(product: Any, vector: Array) -> Array:
    image = product(np.ascontiguousarray(vector).view(complex))
    return np.ascontiguousarray(image, complex).ravel().view(float)
