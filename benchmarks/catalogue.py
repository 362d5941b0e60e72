"""Every workload, by name."""

from . import pca_workloads

WORKLOADS = pca_workloads.WORKLOADS
NEED_DOWNLOAD = {"pca-embeddings"}
