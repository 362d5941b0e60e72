"""No straight axis separates two rings, but the first component of an RBF kernel does."""

import numpy as np

import rankfold as rf

rng = np.random.default_rng(0)
outer = np.arange(400) % 2 == 1
angles = rng.uniform(0, 2 * np.pi, 400)
X = np.c_[np.cos(angles), np.sin(angles)] * np.where(outer, 1, 0.2)[:, None]
X += 0.03 * rng.standard_normal(X.shape)

scores = rf.KernelPCA(1, kernel="rbf", gamma=3).fit(X[:300]).transform(X[300:])[:, 0]
means = scores[~outer[300:]].mean(), scores[outer[300:]].mean()
print(f"new points score {means[0]:.2f} on the inner ring and {means[1]:.2f} on the outer")
assert len(set((scores > 0) == outer[300:])) == 1
