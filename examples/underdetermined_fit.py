"""Twelve coefficients from five points: of all exact fits, `lstsq` gives the shortest."""

import numpy as np

import rankfold as rf

t = np.array([0.1, 0.3, 0.4, 0.7, 0.9])
y = np.array([1.0, 2.5, 2.0, -0.5, 0.3])
design = np.cos(np.pi * np.outer(t, np.arange(12)))

x, _, rank, _ = rf.lstsq(design, y)
free = rf.null_space(design)
other = x + free[:, 0]

print(f"rank {rank}, so {free.shape[1]} directions leave the fit unchanged")
print(f"shortest solution: norm {np.linalg.norm(x):.3f}; another: {np.linalg.norm(other):.3f}")
assert np.allclose(design @ np.c_[x, other], y[:, None])
assert np.allclose(free.T @ x, 0)
