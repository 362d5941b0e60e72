"""PCA and SVD that are fast, exact by default, and say how accurate each answer is."""

from ._accuracy import Accuracy
from ._bases import null_space, orth, subspace_angles
from ._batch_pca import BatchPCAResult, batch_pca
from ._config import __version__, get_num_threads, set_num_threads, show_config
from ._errors import ConvergenceWarning, NotFittedError
from ._lstsq import lstsq
from ._pca import PCA
from ._power import PowerResult, deflate, power_iteration
from ._svd import SVDResult, matrix_rank, pinv, svd, svdvals
from ._truncated import LowRank, TruncatedSVDResult, low_rank, truncated_svd

__all__ = [
    "PCA",
    "Accuracy",
    "BatchPCAResult",
    "ConvergenceWarning",
    "LowRank",
    "NotFittedError",
    "PowerResult",
    "SVDResult",
    "TruncatedSVDResult",
    "__version__",
    "batch_pca",
    "deflate",
    "get_num_threads",
    "low_rank",
    "lstsq",
    "matrix_rank",
    "null_space",
    "orth",
    "pinv",
    "power_iteration",
    "set_num_threads",
    "show_config",
    "subspace_angles",
    "svd",
    "svdvals",
    "truncated_svd",
]

# Pickles then name the public path, and private modules are free to move.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
