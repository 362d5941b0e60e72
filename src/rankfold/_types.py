"""Type aliases."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np

Array: TypeAlias = "np.ndarray[Any, Any]"
Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
