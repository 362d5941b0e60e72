"""PCA and SVD that are fast, exact by default, and say how accurate each answer is."""

from typing import Any as _Any

from . import _active
from ._accuracy import Accuracy
from ._bases import null_space, orth, subspace_angles
from ._batch_pca import BatchPCAResult, batch_pca
from ._config import get_backend, get_num_threads, set_backend, set_num_threads, show_config
from ._errors import ConvergenceWarning, NotFittedError
from ._incremental import IncrementalPCA
from ._kernel_pca import KernelPCA
from ._lda import LinearDiscriminantAnalysis
from ._lstsq import lstsq
from ._pca import PCA
from ._power import PowerResult, deflate, power_iteration
from ._report import report
from ._statistics.monitoring import MonitorResult
from ._statistics.rank_selection import choose_rank
from ._statistics.varimax import varimax
from ._storage.state import load
from ._svd import SVDResult, matrix_rank, pinv, svd, svdvals
from ._truncated import LowRank, TruncatedSVDResult, low_rank, truncated_svd
from ._truncated_svd import TruncatedSVD
from ._version import __version__

__all__ = [
    "PCA",
    "Accuracy",
    "BatchPCAResult",
    "ConvergenceWarning",
    "IncrementalPCA",
    "KernelPCA",
    "LinearDiscriminantAnalysis",
    "LowRank",
    "MonitorResult",
    "NotFittedError",
    "PowerResult",
    "SVDResult",
    "TruncatedSVD",
    "TruncatedSVDResult",
    "__version__",
    "batch_pca",
    "choose_rank",
    "deflate",
    "get_backend",
    "get_num_threads",
    "load",
    "low_rank",
    "lstsq",
    "matrix_rank",
    "null_space",
    "orth",
    "pinv",
    "power_iteration",
    "report",
    "set_backend",
    "set_num_threads",
    "show_config",
    "subspace_angles",
    "svd",
    "svdvals",
    "truncated_svd",
    "varimax",
]

# Pickles then name the public path, and private modules are free to move.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__

_active.select_if_native()


def __getattr__(name: str) -> _Any:
    """These modules load on first use, since they need more than NumPy or are seldom wanted."""
    if name not in ("images", "jit", "plot"):
        raise AttributeError(f"module 'rankfold' has no attribute {name!r}")
    return __import__(f"rankfold.{name}", fromlist=[name])
