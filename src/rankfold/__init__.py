"""PCA and SVD that are fast, exact by default, and say how accurate each answer is."""

from ._accuracy import Accuracy
from ._config import __version__, get_num_threads, set_num_threads, show_config
from ._errors import ConvergenceWarning, NotFittedError
from ._pca import PCA

__all__ = [
    "PCA",
    "Accuracy",
    "ConvergenceWarning",
    "NotFittedError",
    "__version__",
    "get_num_threads",
    "set_num_threads",
    "show_config",
]

# Pickles then name the public path, and private modules are free to move.
for _public in (PCA, Accuracy, ConvergenceWarning, NotFittedError):
    _public.__module__ = __name__
