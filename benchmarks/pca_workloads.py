"""Fitting and applying PCA."""

from importlib.util import find_spec

import numpy as np

import rankfold as rf

from .inputs import decaying_table, gpt2_embeddings
from .workload import Workload


def exact_variances(X, k):
    A = X - X.mean(axis=0, dtype=np.float64)
    values = np.linalg.eigvalsh(A @ A.T if len(A) < A.shape[1] else A.T @ A)
    return np.flip(values[-k:]) / (len(X) - 1)


def faiss_variances(X, k):
    import faiss

    pca = faiss.PCAMatrix(X.shape[1], k)
    pca.max_points_per_d = len(X)  # or it trains on a sample
    pca.train(X)
    return faiss.vector_to_array(pca.eigenvalues)[:k] / (len(X) - 1)


def fit(X, k):
    def variances(model):
        return lambda: model.fit(X).explained_variance_

    def peers():
        from sklearn.decomposition import PCA

        calls = {"scikit-learn": variances(PCA(k))}
        if X.shape[1] > 1000:
            calls["scikit-learn (arpack)"] = variances(PCA(k, svd_solver="arpack"))
        if X.shape[1] < 10_000 and find_spec("sklearnex"):  # beyond that, it takes minutes
            import sklearnex.decomposition

            calls["scikit-learn-intelex"] = variances(sklearnex.decomposition.PCA(k))
        if X.dtype == np.float32 and find_spec("faiss"):
            calls["faiss"] = lambda: faiss_variances(X, k)
        return calls

    return Workload(variances(rf.PCA(k)), lambda: exact_variances(X, k), peers)


def transform(X, k, *, one_row=False):
    model = rf.PCA(k).fit(X[:5000])
    axes = model.components_.T.copy()
    offset = model.mean_ @ axes
    rows, method = (X[0], model.transform_one) if one_row else (X, model.transform)
    return Workload(
        lambda: method(rows),
        lambda: (rows - model.mean_) @ axes,
        lambda: {"NumPy": lambda: rows @ axes - offset},
    )


# Each takes the function that lays out its input.
WORKLOADS = {
    "pca-narrow": lambda lay: fit(lay(decaying_table(2_000_000, 32)), 5),
    "pca-tall": lambda lay: fit(lay(decaying_table(500_000, 128)), 10),
    "pca-tall-f32": lambda lay: fit(lay(decaying_table(500_000, 128, np.float32)), 10),
    "pca-embeddings": lambda lay: fit(lay(gpt2_embeddings()), 64),
    "pca-top-k": lambda lay: fit(lay(decaying_table(8000, 3000)), 20),
    "pca-wide": lambda lay: fit(lay(decaying_table(500, 40_000)), 50),
    "pca-images": lambda lay: fit(lay(decaying_table(400, 10_304)), 50),
    "pca-small": lambda lay: fit(lay(decaying_table(150, 4)), 2),
    "transform": lambda lay: transform(lay(decaying_table(500_000, 128)), 10),
    "transform-one": lambda lay: transform(lay(decaying_table(5000, 128)), 10, one_row=True),
}
