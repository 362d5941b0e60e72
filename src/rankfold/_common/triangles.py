"""Hermitian matrices that are given by one triangle."""

from __future__ import annotations

import numpy as np

from .types import Array


def adjoint(stack: Array) -> Array:
    """The conjugate transpose of each matrix. That of a real one is a view."""
    return stack.swapaxes(-1, -2).conj()


def from_lower_triangle(stack: Array) -> Array:
    """A copy whose upper triangle mirrors the lower, with a real diagonal."""
    size = stack.shape[-1]
    whole = np.where(np.tri(size, dtype=bool), stack, adjoint(stack))
    if np.iscomplexobj(whole):
        whole.imag[..., range(size), range(size)] = 0
    return whole
