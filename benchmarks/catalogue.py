"""Every workload, by name."""

from . import linalg_workloads, pca_workloads

WORKLOADS = pca_workloads.WORKLOADS | linalg_workloads.WORKLOADS
NEED_DOWNLOAD = {"pca-embeddings"}
