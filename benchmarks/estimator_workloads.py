"""The other estimators, beside scikit-learn's."""

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
import scipy.spatial

import rankfold as rf

from .inputs import decaying_table
from .pca_workloads import exact_variances
from .workload import Workload


def stream(X, k, batch, *, scoring=False):
    def run(estimator):
        model = estimator(k)
        for rows in np.split(X, len(X) // batch):
            model.partial_fit(rows)
            if scoring:
                model.transform(rows)
        return model.explained_variance_

    def peers():
        from sklearn.decomposition import IncrementalPCA

        return {"scikit-learn": lambda: run(IncrementalPCA)}

    return Workload(lambda: run(rf.IncrementalPCA), lambda: exact_variances(X, k), peers)


def sparse(rows, columns, density, k):
    X = scipy.sparse.random(rows, columns, density, "csr", random_state=np.random.default_rng(3))
    X.data /= np.sqrt(np.sqrt(1 + X.indices))

    def oracle():
        mean = np.ravel(X.mean(axis=0))
        scatter = scipy.sparse.linalg.LinearOperator(
            (columns, columns), lambda v: X.T @ (X @ v) - rows * mean * (mean @ v), dtype=float
        )
        return np.sort(scipy.sparse.linalg.eigsh(scatter, k)[0])[::-1] / (rows - 1)

    def peers():
        from sklearn.decomposition import PCA

        return {"scikit-learn": lambda: PCA(k).fit(X).explained_variance_}

    return Workload(lambda: rf.PCA(k).fit(X).explained_variance_, oracle, peers)


def lda(X, classes):
    y = np.argmax((X - X.mean(axis=0))[:, :classes], axis=1)

    def ratios(model):
        return lambda: model.fit(X, y).explained_variance_ratio_

    def oracle():
        residuals = X - np.array([X[y == c].mean(axis=0) for c in range(classes)])[y]
        within = residuals.T @ residuals
        values = scipy.linalg.eigvalsh(np.cov(X.T, ddof=0) * len(X) - within, within)[:-classes:-1]
        return values / values.sum()

    def peers():
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        return {
            f"scikit-learn ({name})": ratios(LinearDiscriminantAnalysis(name))
            for name in ("svd", "eigen")
        }

    return Workload(ratios(rf.LinearDiscriminantAnalysis()), oracle, peers)


def kernel_pca(X, k):
    def values(model):
        return lambda: model.fit(X).eigenvalues_

    def oracle():
        kernel = np.exp(-scipy.spatial.distance.cdist(X, X, "sqeuclidean") / X.shape[1])
        kernel -= kernel.mean(axis=0)
        kernel -= kernel.mean(axis=1, keepdims=True)
        return np.sort(scipy.sparse.linalg.eigsh(kernel, k)[0])[::-1]

    def peers():
        from sklearn.decomposition import KernelPCA

        return {"scikit-learn (arpack)": values(KernelPCA(k, kernel="rbf", eigen_solver="arpack"))}

    return Workload(values(rf.KernelPCA(k, kernel="rbf")), oracle, peers)


def kernel_transform(X, fitted_rows, k):
    from sklearn.decomposition import KernelPCA

    fitted, rows = X[:fitted_rows], X[fitted_rows:]
    ours, peer = (kind(k, kernel="rbf").fit(fitted) for kind in (rf.KernelPCA, KernelPCA))

    def sizes(model):  # since signs differ
        return lambda: np.abs(model.transform(rows))

    return Workload(sizes(ours), sizes(peer), lambda: {"scikit-learn": sizes(peer)})


def monitor_with_gaps(X, k):
    """No peer has control limits, so it is set beside NumPy's residuals alone."""
    model = rf.PCA(k, missing="impute").fit(X)
    rows = np.where(np.random.default_rng(5).random(X.shape) < 0.05, np.nan, X)

    def residuals():
        parts, axes = np.nan_to_num(rows - model.mean_), model.components_
        bases = np.linalg.qr(~np.isnan(rows)[:, :, None] * axes.T)[0]
        return np.square(parts).sum(axis=1) - np.square(parts[:, None] @ bases).sum(axis=(1, 2))

    return Workload(lambda: model.monitor(rows).q, residuals, lambda: {"NumPy": residuals})


def low_rank(rows, columns, k):
    a = scipy.sparse.random(rows, columns, 1e-3, "csr", random_state=np.random.default_rng(6))
    a.data /= np.sqrt(1 + a.indices)

    def error():
        values = scipy.sparse.linalg.svds(a, k)[1]
        return np.sqrt([a.data @ a.data - values @ values])

    return Workload(
        lambda: np.array([rf.low_rank(a, k).frobenius_error]), error, lambda: {"SciPy": error}
    )


def compress(rank):
    from sklearn.datasets import load_sample_image

    image = load_sample_image("china.jpg").repeat(3, axis=0).repeat(3, axis=1)

    def by_scipy():
        u, s, vh = scipy.sparse.linalg.svds(image.reshape(len(image), -1).astype(float), rank)
        errors = (u * s @ vh).round().clip(0, 255).reshape(image.shape) - image
        return np.array([10 * np.log10(255**2 / np.mean(errors**2))])

    return Workload(
        lambda: np.array([rf.images.compress(image, rank).psnr]),
        by_scipy,
        lambda: {"SciPy": by_scipy},
    )


WORKLOADS = {
    "stream": lambda lay: stream(lay(decaying_table(500_000, 128)), 10, 10_000),
    "sparse": lambda lay: sparse(50_000, 5000, 0.02, 50),
    "lda": lambda lay: lda(lay(decaying_table(200_000, 128)), 10),
    "lda-1500": lambda lay: lda(lay(decaying_table(6000, 1500)), 10),
    "kernel-pca": lambda lay: kernel_pca(lay(decaying_table(5000, 128)), 10),
    "kernel-transform": lambda lay: kernel_transform(lay(decaying_table(13_000, 128)), 3000, 10),
    "monitor-gaps": lambda lay: monitor_with_gaps(lay(decaying_table(20_000, 50)), 5),
    "low-rank-sparse": lambda lay: low_rank(30_000, 10_000, 10),
    "compress": lambda lay: compress(30),
}
