"""What a fit says about itself."""

from __future__ import annotations

from dataclasses import dataclass

from .._common.public import public
from .._common.types import Array


@public
@dataclass(frozen=True, eq=False)
class Accuracy:
    """How far a fit can be from the exact answer for the data as stored.

    The errors are conservative estimates. On iterative routes they assume that no larger variance
    was missed.

    Attributes
    ----------
    converged : bool
        Whether the variances meet the accuracy rule, or ``tol`` if that is looser.
    variance_error : ndarray of shape (n_components,)
        Relative error of each variance. 1 means that it cannot be told from zero.
    angle_error : ndarray of shape (n_components,)
        Error of each component's direction, in radians.
    tied : ndarray of bool, shape (n_components,)
        Whether the variance repeats within the accuracy rule, so that the direction is not unique.
    subspace_unique : bool
        False when a tie straddles the last kept component.
    """

    converged: bool
    variance_error: Array
    angle_error: Array
    tied: Array
    subspace_unique: bool
