"""Other libraries' tensors and tables, as NumPy arrays. None of those libraries is imported."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .types import Array

_DLPACK_CPU = (1, 3)  # ordinary memory, and memory that is pinned for a GPU


def is_instance(data: Any, module: str, *names: str) -> bool:
    """Nothing of a library's can have been passed unless it has been imported."""
    library = sys.modules.get(module)
    return library is not None and isinstance(
        data, tuple(getattr(library, name, ()) for name in names)
    )


def column_labels(data: Any) -> Any:
    """None if it has none."""
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return None if any(map(_holds_vectors, data.schema.types)) else data.column_names
    if is_instance(data, "anndata", "AnnData"):
        return data.var_names
    labels = getattr(data, "columns", None)
    return None if labels is not None and _is_one_column_of_vectors(data) else labels


def unwrapped(data: Any, name: str) -> Any:
    """Something that `np.asarray` reads rightly and quickly."""
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return _side_by_side([_from_arrow(column, name) for column in data.columns], len(data))
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(data, name)
    if is_instance(data, "torch", "Tensor"):
        return _from_torch(data, name)
    if hasattr(data, "columns") and _is_one_column_of_vectors(data):
        data = data[data.columns[0]]
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        _require_cpu(data.__dlpack_device__()[0] in _DLPACK_CPU, name)
        return np.from_dlpack(data)
    return data


def stacked_if_vectors(array: Array) -> Any:
    """A column of lists or arrays, as pandas and polars give it, as a list of those."""
    holds_vectors = (
        array.dtype == object and array.ndim == 1 and array.size and _is_vector(array[0])
    )
    return array.tolist() if holds_vectors else None


def _is_vector(entry: Any) -> bool:
    return isinstance(entry, list | tuple) or np.ndim(entry) == 1


def _is_one_column_of_vectors(frame: Any) -> bool:
    is_frame = is_instance(frame, "pandas", "DataFrame") or is_instance(
        frame, "polars", "DataFrame"
    )
    if not is_frame or frame.shape[1] != 1 or not len(frame):
        return False
    return _is_vector(next(iter(frame[frame.columns[0]])))


def _require_cpu(is_on_cpu: bool, name: str) -> None:
    if not is_on_cpu:
        raise ValueError(f"{name} is not in the CPU's memory. Move it there first.")


def _from_torch(tensor: Any, name: str) -> Any:
    """NumPy has no type for bfloat16 or float8, which float32 holds exactly."""
    _require_cpu(tensor.device.type == "cpu", name)
    if tensor.layout != sys.modules["torch"].strided:
        raise TypeError(f"{name} is a sparse tensor. Pass a SciPy matrix, or {name}.to_dense().")
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    plain = tensor.detach().resolve_conj().resolve_neg()
    return (plain.float() if is_narrow else plain).numpy()


def _holds_vectors(kind: Any) -> bool:
    return hasattr(getattr(kind, "storage_type", kind), "value_field")


def _from_arrow(column: Any, name: str) -> Array:
    """A column of numbers is 1-D, and one of vectors 2-D. Nulls become NaN."""
    if hasattr(column, "chunks"):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    column = getattr(column, "storage", column)
    if not _holds_vectors(column.type):
        return np.asarray(column.to_numpy(zero_copy_only=False))
    present = np.asarray(column.is_valid())
    lengths = np.asarray(column.drop_null().value_lengths())
    for other in np.flatnonzero(lengths != lengths[:1])[:1]:
        first, row = np.flatnonzero(present)[[0, other]]
        raise ValueError(
            f"{name} is not rectangular: row {row} has {lengths[other]} entries, and row {first}"
            f" has {lengths[0]}."
        )
    entries = _from_arrow(column.flatten(), name)
    vectors = entries.reshape(len(lengths), lengths.max(initial=0), *entries.shape[1:])
    if present.all():
        return vectors
    rows = np.full((len(column), *vectors.shape[1:]), np.nan, np.promote_types(vectors.dtype, "f"))
    rows[present] = vectors
    return rows


def _side_by_side(columns: list[Array], rows: int) -> Array:
    """Column-major, so that each column is one copy."""
    if len(columns) == 1 and columns[0].ndim > 1:
        return columns[0]
    if not columns:
        return np.empty((rows, 0))
    if not all(column.dtype.kind in "biufc" for column in columns):
        columns = [column.astype(object) for column in columns]  # their entries are then checked
    return np.vstack([column.T for column in columns]).T
