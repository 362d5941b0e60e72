"""Singular triplets from a basis of the leading right vectors."""

from __future__ import annotations

import numpy as np

from ...._common.conventions import conventional_signs, normalising_factor
from ...._common.types import Array
from ... import active
from ...protocol import Operator


def triplets(a: Operator, span: Array, *, transposed: bool = False) -> tuple[Array, ...]:
    """`(u, s, vh, residuals)` of `a` or its transpose, with values untouched by squaring."""
    turn, s, left = active.backend.svd(np.ascontiguousarray(a.apply(span)), False, True, False)
    right, unit = turn.T @ span, normalising_factor(s[0])
    residuals = (
        np.linalg.norm((a.apply_transposed(left) - s[:, None] * right) * unit, axis=1) / unit
    )
    if transposed:
        left, right = right, left
    signs = conventional_signs(right)[:, None]
    return np.ascontiguousarray((left * signs + 0.0).T), s, right * signs + 0.0, residuals
