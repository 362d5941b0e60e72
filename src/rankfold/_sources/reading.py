"""What a call expects of its table, and what it says when that is not so."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._backend import active
from .._common.arrays import DROP_OR_FILL, as_floats, require_entries, require_finite
from .._common.progress import Progress


class Reading(NamedTuple):
    """How a call reads its table, and what it says about a bad entry."""

    name: str = "X"
    remedy: str = DROP_OR_FILL
    allow_nan: bool = False
    progress: Progress = None
    takes_bytes: bool = False  # whether the call only hands its table to the back end

    @property
    def keeps_bytes(self) -> bool:
        return self.takes_bytes and active.backend.reads_bytes

    def require_finite(self, table: Any, X: Any, corner: tuple[int, int] | None = None) -> None:
        """Names the first bad entry of an array. Other tables are checked as they are read."""
        if isinstance(table, np.ndarray):
            require_finite(
                table, self.name, X, self.remedy, allow_nan=self.allow_nan, corner=corner
            )


def require_table(X: Any, name: str) -> None:
    if len(X.shape) != 2:
        raise ValueError(f"{name} must be a 2-D table, but has shape {X.shape}.")
    require_entries(X.shape, name)


def result_type(stored: np.dtype[Any], name: str) -> np.dtype[Any]:
    return np.dtype(as_floats(np.empty(0, stored), name).dtype)
