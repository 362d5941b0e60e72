"""The matrix functions, beside NumPy's."""

import numpy as np

import rankfold as rf

from .inputs import decaying_table, noise
from .workload import Workload


def beside_numpy(job):
    """`job(module)` calls rankfold or numpy.linalg. NumPy is both the peer and the oracle."""
    return Workload(
        lambda: job(rf), lambda: job(np.linalg), lambda: {"NumPy": lambda: job(np.linalg)}
    )


def svd(a):
    return beside_numpy(lambda module: module.svd(a, full_matrices=False)[1])


def pinv(a):
    return beside_numpy(lambda module: module.pinv(a))


def lstsq(a):
    b = np.cos(np.arange(len(a)))
    return beside_numpy(lambda module: module.lstsq(a, b, rcond=None)[0])


def power_iteration(table):
    a = table.T @ table

    def loop():
        v = np.ones(len(a)) / np.sqrt(len(a))
        while True:
            image = a @ v
            value = v @ image
            if np.linalg.norm(image - value * v) <= 1e-12 * abs(value):
                return np.array([value])
            v = image / np.linalg.norm(image)

    start = np.ones(len(a))
    return Workload(
        lambda: rf.power_iteration(a, x0=start).values,
        lambda: np.linalg.eigvalsh(a)[-1:],
        lambda: {"NumPy loop": loop},
    )


def truncated_svd(a, k):
    def peers():
        from scipy.sparse.linalg import svds

        return {"SciPy": lambda: np.sort(svds(a, k)[1])[::-1]}

    return Workload(
        lambda: rf.truncated_svd(a, k).S, lambda: np.linalg.svd(a, compute_uv=False)[:k], peers
    )


def batch_pca(sets):
    def with_numpy():
        centred = sets - sets.mean(axis=1, keepdims=True)
        return np.linalg.eigh(centred.swapaxes(1, 2) @ centred)[0][:, ::-1] / (sets.shape[1] - 1)

    return Workload(
        lambda: rf.batch_pca(sets).explained_variance, with_numpy, lambda: {"NumPy": with_numpy}
    )


WORKLOADS = {
    "svd-3x3-stack": lambda lay: svd(lay(noise(500_000, 3, 3))),
    "svd-8x8-stack": lambda lay: svd(lay(noise(50_000, 8, 8))),
    "pinv-6x7-stack": lambda lay: pinv(lay(noise(50_000, 6, 7))),
    "svd-3x3": lambda lay: svd(lay(noise(3, 3))),
    "pinv-6x7": lambda lay: pinv(lay(noise(6, 7))),
    "svd-tall": lambda lay: svd(lay(noise(200_000, 50))),
    "lstsq-tall": lambda lay: lstsq(lay(noise(200_000, 50))),
    "svd-64": lambda lay: svd(lay(noise(64, 64))),
    "svd-250": lambda lay: svd(lay(noise(250, 250))),
    "svd-1000": lambda lay: svd(lay(noise(1000, 1000))),
    "power-50": lambda lay: power_iteration(lay(noise(100, 50))),
    "truncated-svd": lambda lay: truncated_svd(lay(decaying_table(4000, 1500)), 20),
    "batch-pca": lambda lay: batch_pca(lay(noise(200_000, 16, 3))),
}
