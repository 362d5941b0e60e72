"""Surface normals of a point cloud: each is the direction in which a neighbourhood varies least."""

import numpy as np
from scipy.spatial import KDTree

import rankfold as rf

points = np.random.default_rng(0).standard_normal((20_000, 3))
points /= np.linalg.norm(points, axis=1, keepdims=True)
cloud = points + np.array([500_000, 4_000_000, 100])  # a unit sphere, in map coordinates

neighbourhoods = cloud[KDTree(cloud).query(cloud, k=16)[1]]
normals = rf.batch_pca(neighbourhoods).components[:, -1]

degrees = np.degrees(np.arccos(np.abs(np.sum(normals * points, axis=1)).clip(max=1)))
print(f"{len(normals)} normals, off by {np.median(degrees):.2f} degrees at the median")
assert degrees.max() < 5
