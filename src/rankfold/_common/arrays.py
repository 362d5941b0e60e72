"""From whatever users pass to arrays that a back end can read, or to an error that says why not."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import numpy as np

from .blocks import cached_blocks
from .foreign import column_labels, stacked_if_vectors, unwrapped
from .types import Array

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_BYTES = (np.dtype(np.uint8), np.dtype(np.int8), np.dtype(bool))
_PLAIN_NUMBERS = {bool, int, float, type(None), np.bool_, np.int64, np.float32, np.float64}
_LEAST_ENTRIES_TO_NARROW = 100_000
DROP_OR_FILL = "Drop or fill in such entries."


def as_floats(data: Any, name: str, keep_bytes: bool = False, keep_complex: bool = False) -> Array:
    """Aligned, native float32 or float64, copied only if need be. Missing values become NaN.

    With `keep_bytes`, entries of one byte stay where they are, as uint8 or int8, and many wider
    integers that would fit become uint8. With `keep_complex`, complex64 and complex128 pass too.
    """
    array = data if type(data) is np.ndarray else _as_array(data, name, keep_complex)
    if array.dtype in _FLOATS and array.flags.aligned:
        return array
    kind = array.dtype.kind
    if keep_bytes and holds_bytes(array):
        return _zeros_and_ones(array) if kind == "b" else array
    if keep_bytes and kind in "iu" and _fits_in_bytes(array):
        return array.astype(np.uint8)
    if kind in "biuf":
        return array.astype(np.float32 if kind == "f" and array.itemsize <= 4 else np.float64)
    if kind == "c" and keep_complex:
        # A field of a structured array can be aligned, and yet step by parts of an entry.
        is_usable = array.flags.aligned and not any(step % array.itemsize for step in array.strides)
        return array.astype(np.complex64 if array.itemsize == 8 else complex, copy=not is_usable)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {array.dtype}.")
    if array.dtype.name.startswith(("bfloat", "float8")):  # as JAX and TensorFlow give them
        return array.astype(np.float32)
    if kind in "mMV":
        raise TypeError(f"{name} has dtype {array.dtype}. Convert it to plain numbers first.")
    if (vectors := stacked_if_vectors(array)) is not None:
        return as_floats(vectors, name, keep_bytes, keep_complex)
    # NumPy turns the numbers in a list into text if any entry is text, so look at the original.
    return _from_objects(np.array(array if kind == "O" else data, dtype=object), name, data)


def holds_bytes(array: Array) -> bool:
    return array.dtype in _BYTES


def _fits_in_bytes(integers: Array) -> bool:
    """Pixels and counts are often read from text as int64. The first row rules out most others."""
    return integers.size >= _LEAST_ENTRIES_TO_NARROW and all(
        0 <= np.bitwise_or.reduce(part, axis=None) <= 255 for part in (integers[:1], integers)
    )


def _zeros_and_ones(flags: Array) -> Array:
    """Any byte but zero is true, and Pillow stores 255."""
    stored = flags.view(np.uint8)
    return stored if stored.max(initial=0) <= 1 else flags.astype(np.uint8)


def float_type(table: Any) -> np.dtype[Any]:
    """The type of a table's results, once it has been read."""
    return _FLOATS[table.dtype.itemsize == 4]


def widened(array: Array) -> Array:
    """In float64 or complex128, copied only if need be."""
    return array.astype(np.promote_types(array.dtype, float), copy=False)


def as_table(
    data: Any, name: str = "X", *, least_columns: int = 1, keep_bytes: bool = False
) -> Array:
    table = as_floats(data, name, keep_bytes)
    if table.ndim != 2:
        remedy = (
            f" Reshape your data with {name}.reshape(1, -1) if it is one row,"
            f" or {name}.reshape(-1, 1) if it is one column."
        )
        raise ValueError(
            f"{name} must be a 2-D table, but has shape {table.shape}.{remedy * (table.ndim < 2)}"
        )
    require_entries(table.shape, name, least_columns)
    return table


def require_entries(shape: tuple[int, ...], name: str, least_columns: int = 1) -> None:
    if shape[0] == 0 or shape[1] < least_columns:
        what = "feature" if shape[0] else "sample"
        raise ValueError(
            f"{name} is empty: 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
        )


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(data))


def as_matrix(data: Any, name: str, keep_complex: bool = False) -> Array:
    matrix = as_floats(data, name, keep_complex=keep_complex)
    if matrix.ndim != 2:
        raise np.linalg.LinAlgError(f"{name} must be a matrix, but has shape {matrix.shape}.")
    return matrix


def as_vector(data: Any, name: str, length: int) -> Array:
    """Finite, contiguous and float64."""
    vector = as_floats(data, name)
    if vector.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), not {vector.shape}.")
    require_finite(vector, name)
    return np.ascontiguousarray(vector, np.float64)


def as_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim and weights.shape != (rows,):
        raise ValueError(
            f"sample_weight must have one entry for each of the {rows} rows,"
            f" but has shape {weights.shape}."
        )
    weights = np.ascontiguousarray(np.broadcast_to(weights, rows), dtype=np.float64)
    for row in np.flatnonzero(~(weights >= 0) | np.isinf(weights))[:1]:
        raise ValueError(
            f"sample_weight must be finite and not negative, but is {weights[row]} at row {row}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero in every row.")
    return weights


def check_out(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != dtype:
        found = out.dtype if isinstance(out, np.ndarray) else type(out).__name__
        raise TypeError(f"out must be a NumPy array of dtype {dtype}, not {found}.")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}.")
    if not out.flags.writeable:
        raise ValueError("out is read-only.")


def require_finite(
    array: Array,
    name: str,
    source: Any = None,
    remedy: str = DROP_OR_FILL,
    *,
    allow_nan: bool = False,
    corner: tuple[int, int] | None = None,
    error: type[ValueError] = ValueError,
) -> None:
    """Name the first NaN or infinity. `source` is the user's object, for its column names.

    `corner` places a block within a larger table.
    """
    first, count = None, 0
    for rows in cached_blocks(len(array), array.size // max(1, len(array)), least=1):
        bad = np.isinf(array[rows]) if allow_nan else ~np.isfinite(array[rows])
        if first is None and bad.any():
            row, *rest = np.unravel_index(bad.argmax(), bad.shape)
            first = (rows.start + row, *rest)
        count += int(np.count_nonzero(bad))
    if first is not None:
        place = tuple(np.add(first, corner or 0))
        message = bad_entry(name, array[first], place, 1 if corner else count, source)
        raise error(f"{message} {'Only NaN counts as missing.' if allow_nan else remedy}") from None


def bad_entry(name: str, value: float, index: tuple[Any, ...], count: int, source: Any) -> str:
    total = f" ({count} non-finite entries in all)" * (count > 1)
    return (
        f"{name} has {'NaN' if np.isnan(value) else 'infinity'} at {_place(index, source)}{total}."
    )


def _place(index: tuple[Any, ...], source: Any) -> str:
    if len(index) < 2:
        return f"index {index[0]}"
    *stack, row, column = map(int, index)
    labels = column_labels(source)
    label = column if labels is None else list(labels)[column]
    item = f"item {stack[0] if len(stack) == 1 else tuple(stack)} of the stack, " if stack else ""
    return f"{item}row {row}, column {label!r}"


def _as_array(data: Any, name: str, keep_complex: bool) -> Array:
    masked = sys.modules.get("numpy.ma")
    if is_sparse(data):
        raise TypeError(f"{name} is sparse, which is not supported here. Pass {name}.toarray().")
    if masked and _holds_masked_arrays(data, masked.MaskedArray):
        data = [as_floats(part, name, keep_complex=keep_complex) for part in data]
    elif masked and masked.is_masked(data):
        filled = as_floats(np.where(data.mask, 0, data.data), name, keep_complex=keep_complex)
        return np.where(data.mask, np.nan, filled)
    if not isinstance(data, list):
        data = unwrapped(data, name)
    if hasattr(data, "iloc") and data.ndim == 2:
        data = _without_boxes(data)
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular{_ragged_row(data)}.") from error


def _without_boxes(frame: Any) -> Any:
    """pandas would make an object of every entry of a frame with nullable or Arrow columns, or with
    both numbers and booleans. Told the type, it converts whole columns."""
    kinds = set(frame.dtypes)
    is_mixed = len(kinds) > 1
    is_nullable = frame.shape[1] > 1 and any(hasattr(dtype, "numpy_dtype") for dtype in kinds)
    if not (is_mixed or is_nullable) or any(dtype.kind not in "biuf" for dtype in kinds):
        return frame
    # Columns that are all Float32 give float64, as they do in scikit-learn.
    narrow = is_mixed and all(dtype.kind == "f" and dtype.itemsize <= 4 for dtype in kinds)
    return frame.to_numpy(np.float32 if narrow else np.float64, na_value=np.nan)


def _holds_masked_arrays(data: Any, masked: type) -> bool:
    """NumPy drops the masks of arrays in a list. Lists of plain numbers are not searched."""
    if not isinstance(data, list | tuple) or not data:
        return False
    if any(issubclass(kind, masked) for kind in set(map(type, data))):
        return True
    first = data[0]
    is_nested = isinstance(first, list | tuple) and first and hasattr(first[0], "__len__")
    return bool(is_nested) and any(_holds_masked_arrays(part, masked) for part in data)


def _ragged_row(data: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in data]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f": row {row} has {length} entries, and row 0 has {lengths[0]}"
    return ""


def _from_objects(objects: Array, name: str, source: Any) -> Array:
    if set(map(type, objects.flat)) <= _PLAIN_NUMBERS:
        with contextlib.suppress(OverflowError):  # the loop below names the place
            return objects.astype(float)
    floats = np.empty(objects.shape)
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    for position, value in enumerate(objects.flat):
        try:
            if isinstance(value, str | bytes | complex | np.complexfloating):
                raise ValueError
            floats.flat[position] = np.nan if value is None or value is missing else float(value)
        except (TypeError, ValueError, OverflowError) as error:
            index = np.unravel_index(position, objects.shape or (1,))
            kind = TypeError if isinstance(error, TypeError) else ValueError
            what = "text" if isinstance(value, str | bytes) else f"a {type(value).__name__}"
            raise kind(
                f"{name} has {what} ({value!r:.40}) at {_place(index, source)}. Each entry of this"
                " argument must be real: not a string or another object, but a number."
            ) from None
    return floats
