"""The same table in each kind of container."""

import dask.array as da
import numpy as np
import pandas as pd
import scipy.sparse
import xarray


class Store:
    """A chunked store that counts how often each chunk is decoded, and its largest read."""

    def __init__(self, array, chunks):
        self.array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, chunks
        self.decoded = np.zeros([-(-n // c) for n, c in zip(array.shape, chunks, strict=True)], int)
        self.largest_read = 0

    def __getitem__(self, index):
        spans = index if isinstance(index, tuple) else (index, slice(0, self.shape[1]))
        ends = (span.indices(length)[:2] for span, length in zip(spans, self.shape, strict=True))
        touched = (slice(a // c, -(-b // c)) for (a, b), c in zip(ends, self.chunks, strict=True))
        self.decoded[tuple(touched)] += 1
        self.largest_read = max(self.largest_read, self.array[index].size)
        return self.array[index].copy()


def _thirds(X):
    return tuple(-(-length // 3) for length in X.shape)


def _sparse_frame(X):
    """The last column is left dense, as after `get_dummies`."""
    frame = pd.DataFrame(X)
    return frame.astype(dict.fromkeys(frame.columns[:-1], pd.SparseDtype(X.dtype, 0)))


CONTAINERS = {
    "array": np.asarray,
    "csr": scipy.sparse.csr_array,
    "csc": scipy.sparse.csc_matrix,
    "sparse_frame": _sparse_frame,
    "store": lambda X: Store(X, _thirds(X)),
    "dask": lambda X: da.from_array(X, _thirds(X)),
    "dask_sparse": lambda X: da.from_array(X, _thirds(X)).map_blocks(scipy.sparse.csr_matrix),
    "xarray": xarray.DataArray,
    "xarray_dask": lambda X: xarray.DataArray(da.from_array(X, _thirds(X))),
}
