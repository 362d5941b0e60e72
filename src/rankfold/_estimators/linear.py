"""Estimators whose scores are an affine function of the row, and their export."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._common.affine import AffineMap
from .._common.types import Array
from .base import Transformer
from .fitted import on_snapshot


class LinearTransformer(Transformer):
    def _affine_map(self) -> AffineMap:
        raise NotImplementedError

    @on_snapshot
    def affine(self) -> tuple[Array, Array]:
        """``matrix, bias`` in float64, with ``transform(X) == X @ matrix + bias`` to rounding.

        Scaling and whitening are included. Where the mean is far larger than the spread, that sum
        cancels: keep it in float64, or subtract the mean first, as ``to_onnx`` does.
        """
        centre, matrix, bias, *_ = self._affine_map()
        return matrix, bias - centre @ matrix

    @on_snapshot
    def to_onnx(self, dtype: Any = None) -> Any:
        """``transform`` as an ``onnx.ModelProto``, from the input "X" to the output "scores".

        Parameters
        ----------
        dtype : float32 or float64, optional
            Of the input and the arithmetic. The default is the model's own.

        A model with ``missing="mean"`` fills NaN as ``transform`` does. Any other gives NaN scores
        for such a row.
        """
        from .._storage.onnx_graph import whole_model

        mapping = self._affine_map()
        if (dtype := np.dtype(mapping.dtype if dtype is None else dtype)) not in (
            np.float32,
            float,
        ):
            raise ValueError(f"dtype must be float32 or float64, not {dtype}.")
        names = getattr(self, "feature_names_in_", None)
        return whole_model(mapping, dtype, type(self).__name__, names)
