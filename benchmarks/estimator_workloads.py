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


def stream(X, k, batch):
    def run(estimator):
        model = estimator(k)
        for rows in np.split(X, len(X) // batch):
            model.partial_fit(rows)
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


WORKLOADS = {
    "stream": lambda lay: stream(lay(decaying_table(500_000, 128)), 10, 10_000),
    "sparse": lambda lay: sparse(50_000, 5000, 0.02, 50),
    "lda": lambda lay: lda(lay(decaying_table(200_000, 128)), 10),
    "kernel-pca": lambda lay: kernel_pca(lay(decaying_table(5000, 128)), 10),
}
