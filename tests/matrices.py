"""Named inputs for the tests."""

import numpy as np

from oracle import centred


def orthonormal(rng, rows, columns):
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


def with_singular_values(rng, rows, columns, values):
    rank = len(values)
    return orthonormal(rng, rows, rank) * values @ orthonormal(rng, columns, rank).T


def with_deviations(rng, rows, columns, deviations):
    """A table whose principal components have these standard deviations, up to rounding."""
    rank = len(deviations)
    scores = np.linalg.qr(centred(rng.standard_normal((rows, rank))))[0] * np.sqrt(rows - 1)
    return scores * deviations @ orthonormal(rng, columns, rank).T


def decaying(rng, rows, columns):
    """Variances that fall as 1/j, about a mean that is not zero."""
    deviations = SPECTRA["decaying"](min(rows - 1, columns))
    return with_deviations(rng, rows, columns, deviations) + rng.standard_normal(columns)


def kahan(size, angle=1.2):
    """Triangular, with one tiny singular value that its diagonal does not reveal."""
    upper = np.eye(size) - np.cos(angle) * np.triu(np.ones((size, size)), 1)
    return np.sin(angle) ** np.arange(size)[:, None] * upper


SPECTRA = {
    "decaying": lambda size: np.arange(1, size + 1) ** -0.5,
    "flat": lambda size: np.linspace(1, 0.9, size),
    "repeated": lambda size: np.where(np.arange(size) < 11, 1, np.linspace(0.5, 0.1, size)),
    "clustered": lambda size: 0.5 ** (np.arange(size) // 4 / 2) * (1 - 1e-8 * np.arange(size)),
    "graded": lambda size: 10.0 ** -np.minimum(0.8 * np.arange(size), 14),
    "rank_deficient": lambda size: np.maximum(0, 3.0 - np.arange(size)),
    "nearly_low_rank": lambda size: np.maximum(np.linspace(1e-6, 5e-7, size), 3 - np.arange(size)),
    "kahan": lambda size: np.linalg.svd(kahan(size), compute_uv=False),
}


def _unaligned(a):
    shifted = np.empty(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    shifted[...] = a
    return shifted


def _read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


LAYOUTS = {
    "row_major": np.ascontiguousarray,
    "column_major": np.asfortranarray,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, -1)[::2, ..., ::3],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "swapped_bytes": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": _unaligned,
    "read_only": _read_only,
}
