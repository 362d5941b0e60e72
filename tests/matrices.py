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


def _few_rows(rng, rows, columns):
    return rng.standard_normal((rows, columns)) * (np.arange(rows) < 2)[:, None]


def _spectrum(name):
    return lambda rng, m, n: with_singular_values(rng, m, n, SPECTRA[name](min(m, n)))


def glued(size):
    """Copies of Wilkinson's tridiagonal matrix, weakly joined. Its values are in clusters."""
    places = np.arange(size)
    couplings = np.where(places[1:] % 21 == 0, 1e-8, 1)
    return np.diag(np.abs(places % 21 - 10.0)) + np.diag(couplings, 1) + np.diag(couplings, -1)


KINDS = {
    "gaussian": lambda rng, m, n: rng.standard_normal((m, n)),
    "zero": lambda rng, m, n: np.zeros((m, n)),
    "constant": lambda rng, m, n: np.full((m, n), -0.7),
    "identity": lambda rng, m, n: np.eye(m, n),
    "few_rows": _few_rows,
    "sparse_integers": lambda rng, m, n: np.trunc(0.7 * rng.standard_normal((m, n))),
    "graded_columns": lambda rng, m, n: rng.standard_normal((m, n)) * np.logspace(-90, 0, n),
    "triangular_kahan": lambda rng, m, n: kahan(max(m, n))[:m, :n],
    "glued": lambda rng, m, n: glued(max(m, n))[:m, :n],
} | {name: _spectrum(name) for name in ("repeated", "clustered", "graded", "rank_deficient")}


def complex_noise(rng, *shape):
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0]


def made_complex(rng, a):
    """The same singular values and grading: phases on each line, and neighbouring rows mixed."""
    rows, columns = (np.exp(6j * rng.random(side)) for side in a.shape)
    a = a * columns
    first, second = a[:-1:2].copy(), a[1::2].copy()
    a[:-1:2], a[1::2] = 0.6 * first + 0.8j * second, 0.8j * first + 0.6 * second
    return rows[:, None] * a


def _with_eigenvalues(values):
    def make(rng, size):
        vectors = orthonormal(rng, size, size)
        return vectors * values(size) @ vectors.T

    return make


def _graded_symmetric(rng, size):
    units = rng.permutation(np.logspace(-40, 0, size))
    return units[:, None] * rng.standard_normal((size, size)) * units


_SYMMETRIC = {
    "gaussian": lambda rng, n: rng.standard_normal((n, n)),
    "zero": lambda rng, n: np.zeros((n, n)),
    "constant": lambda rng, n: np.full((n, n), -0.7),
    "identity": lambda rng, n: np.eye(n),
    "exchange": lambda rng, n: np.eye(n)[::-1],
    "glued": lambda rng, n: glued(n),
    "graded_entries": _graded_symmetric,
    "opposite_pairs": _with_eigenvalues(lambda n: (1 + np.arange(n) // 2) * (-1) ** np.arange(n)),
} | {
    name: _with_eigenvalues(SPECTRA[name])
    for name in ("repeated", "clustered", "graded", "rank_deficient")
}
HERMITIAN_KINDS = list(_SYMMETRIC)


def hermitian(rng, kind, size, dtype=float):
    a = _SYMMETRIC[kind](rng, size)
    if np.dtype(dtype).kind == "c":
        turn = made_complex(rng, np.eye(size))
        a = turn @ (a + a.T) @ turn.conj().T
    return ((a + a.conj().T) / 2).astype(dtype)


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


def _one_hot(rng, rows, columns):
    """Groups of three or four levels, so each group's columns add up to one."""
    groups = np.array_split(np.eye(columns), max(1, columns // 4))
    return sum(group[rng.integers(len(group), size=rows)] for group in groups)


def _counts(rng, rows, columns):
    return rng.poisson(1 / np.sqrt(np.arange(2, columns + 2)), (rows, columns)).astype(float)


def _edited(edit):
    def make(rng, rows, columns):
        X = _counts(rng, rows, columns) * rng.uniform(1, 2, (rows, columns))
        edit(X)
        return X

    return make


# Tables with the flaws that real ones have. They need at least four columns.
TABLES = {
    "decaying": decaying,
    "counts": _counts,
    "one_hot": _one_hot,
    "offset": lambda rng, n, d: decaying(rng, n, d) + 1e3,
    "mixed_units": lambda rng, n, d: _counts(rng, n, d) * np.logspace(2, -2, d),
    "low_rank": lambda rng, n, d: rng.integers(0, 5, (n, 2)) @ rng.integers(0, 5, (2, d)) * 1.0,
    "constant_columns": _edited(lambda X: np.copyto(X[:, 1:3], [0, 0.1])),
    "collinear": _edited(lambda X: np.copyto(X[:, 3], 2 * X[:, 0])),
    "timestamps": _edited(lambda X: np.copyto(X[:, 2], 1.7e6 + np.arange(len(X)))),
    "sentinel": _edited(lambda X: X.put(5, -9999)),
}
