"""How many factors lie behind twelve measurements, and which measurements belong to each."""

import numpy as np

import rankfold as rf

rng = np.random.default_rng(0)
X = np.repeat(rng.standard_normal((500, 3)), 4, axis=1) + 0.4 * rng.standard_normal((500, 12))

ranks = {method: rf.choose_rank(X, method) for method in ("elbow", "parallel", "threshold", "cv")}
print(ranks)
model = rf.PCA(ranks["cv"], scale=True, svd_solver="gradient").fit(X)
rotated, _ = rf.varimax(model.correlations_)
print(rotated.T.round(1))
assert set(ranks.values()) == {3}
assert np.all(np.sum(abs(rotated) > 0.8, axis=0) == 4)
