"""Arguments that are a matrix, or a stack of matrices with any leading axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._common.arguments import choice
from .._common.arrays import as_floats, require_finite
from .._common.triangles import from_lower_triangle
from .._common.types import Array


def as_stack(data: Any, name: str, hermitian: bool = False, keep_complex: bool = True) -> Array:
    """With `hermitian`, the lower triangle stands for the whole, as in NumPy."""
    stack = as_floats(data, name, False, keep_complex)
    if stack.ndim < 2:
        raise LinAlgError(
            f"{name} must be a matrix or a stack of them, but has shape {stack.shape}."
        )
    if hermitian:
        require_square(stack.shape, f"With hermitian=True, {name}")
        return from_lower_triangle(stack)
    return stack


def require_square(shape: tuple[int, ...], subject: str) -> None:
    if shape[-1] != shape[-2]:
        raise LinAlgError(f"{subject} must be square, not {shape}.")


def flattened(stack: Array) -> Array:
    """With at most one leading axis, as back ends take it."""
    if stack.ndim <= 3:
        return stack
    return stack.reshape(math.prod(stack.shape[:-2]), *stack.shape[-2:])


def restacked(results: Array, stack: Array) -> Array:
    """Results for `flattened(stack)`, with the leading axes of `stack`."""
    return results if stack.ndim <= 3 else results.reshape(stack.shape[:-2] + results.shape[1:])


def like_input(result: Array, given: Any) -> Array:
    """An `np.matrix` gives an `np.matrix`, whose `*` is the matrix product."""
    return result.view(type(given)) if isinstance(given, np.matrix) else result


def gives_nan(on_invalid: Any) -> bool:
    return choice("on_invalid", on_invalid, ("raise", "nan")) == "nan"


def name_bad_entry(stack: Array, name: str, source: Any) -> None:
    remedy = 'Pass on_invalid="nan" to get NaN for such a matrix.'
    require_finite(stack, name, source, remedy, error=LinAlgError)
