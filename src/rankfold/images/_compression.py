"""An image as a few singular triplets."""

from __future__ import annotations

import bisect
import math
from typing import Any, ClassVar

import numpy as np

from .._common import arguments as check
from .._common.arrays import as_floats, require_finite
from .._common.conventions import count_for_share, normalising_factor
from .._common.public import public_in
from .._common.types import Array
from .._linalg.svd import svd
from .._storage import archive
from .._storage.state import Stored


@public_in("rankfold.images")
class CompressedImage(Stored):
    """What `compress` returns. ``save`` writes it, and ``rankfold.load`` reads it back.

    Attributes
    ----------
    rank : int
    psnr : float
        In decibels, of ``to_array()`` against the original.
    nbytes : int
        The size of the file that ``save`` writes.
    shape : tuple
    """

    _KIND = "CompressedImage"
    _HOLDERS: ClassVar = {
        "left": "_left",
        "values": "_values",
        "right": "_right",
        "shape": "_shape",
        "dtype": "_dtype",
        "psnr": "psnr",
    }

    _left: Array
    _values: Array
    _right: Array  # the channels lie side by side, so they share the left vectors
    _shape: Array
    _dtype: str
    psnr: float

    @property
    def rank(self) -> int:
        return len(self._values)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._shape.tolist())

    @property
    def nbytes(self) -> int:
        return len(archive.encode(self._file_entries()))

    def to_array(self) -> Array:
        """The image, in the original's shape and type. Integers are rounded and clipped."""
        pixels, dtype = (
            (self._left.T * self._values @ self._right).reshape(self.shape),
            np.dtype(self._dtype),
        )
        if dtype.kind == "f":
            return np.asarray(pixels, dtype)
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.asarray(pixels.round().clip(low, high), dtype)

    def __repr__(self) -> str:
        return f"CompressedImage(shape={self.shape}, rank={self.rank}, psnr={self.psnr:.1f})"


@public_in("rankfold.images")
def compress(
    image: Any, rank: int | None = None, *, energy: float | None = None, psnr: float | None = None
) -> CompressedImage:
    """The best approximation of low rank to an image. Give one of the three targets.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels)
    rank : int
    energy : float
        The share of the sum of squared pixels to keep.
    psnr : float
        The peak signal-to-noise ratio to reach, in dB. The peak is 255 for uint8 and 65535 for
        uint16; otherwise it is the least of 1, 255 and the largest magnitude that holds the pixels.

    Examples
    --------
    >>> import numpy as np
    >>> ramp = np.outer(np.arange(16), np.arange(16)).astype(np.uint8)
    >>> rf.images.compress(ramp, psnr=60).rank
    1
    """
    if [rank, energy, psnr].count(None) != 2:
        raise ValueError("Give exactly one of rank, energy and psnr.")
    pixels = as_floats(image, "image").astype(float, copy=False)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise ValueError(
            f"image must be (height, width) or (height, width, channels), not {pixels.shape}."
        )
    require_finite(pixels.reshape(len(pixels), -1), "image")
    dtype = np.asarray(image).dtype
    dtype = (
        dtype.newbyteorder("=") if dtype.kind in "biuf" and dtype.itemsize <= 8 else np.dtype(float)
    )
    u, s, vh = svd(pixels.reshape(len(pixels), -1), full_matrices=False)
    (left, left_steps), (right, right_steps) = (_quantised(rows, dtype) for rows in (u.T, vh))
    values, peak = s * left_steps * right_steps, _peak(pixels, dtype)

    def of_rank(count: int) -> CompressedImage:
        result = CompressedImage()
        result._left, result._values, result._right = (
            part[:count].copy() for part in (left, values, right)
        )
        result._shape, result._dtype = np.array(pixels.shape, np.int64), dtype.name
        error = np.mean(np.square((result.to_array() - pixels) / peak))
        result.psnr = -10 * math.log10(error) if error else math.inf
        return result

    if energy is not None:
        squares = (s * normalising_factor(s[0])) ** 2
        share = check.fraction("energy", energy)
        rank = (
            min(len(s), count_for_share(squares / squares.sum(), share, pixels.dtype))
            if s[0]
            else 1
        )
    elif psnr is not None:
        target = check.non_negative("psnr", psnr)
        rank = bisect.bisect_left(
            range(len(s) + 1), target, 1, key=lambda count: of_rank(count).psnr
        )
        if rank > len(s):
            raise ValueError(
                f"psnr={psnr} is out of reach: full rank gives {of_rank(len(s)).psnr:.1f} dB."
            )
    if check.integer("rank", rank, least=1) > len(s):
        raise ValueError(
            f"rank={rank} must be at most {len(s)} for an image of shape {pixels.shape}."
        )
    return of_rank(int(rank or 0))


def _quantised(rows: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """16 bits an entry for 8-bit pixels, else float32; and each row's step."""
    if dtype.itemsize > 1:
        return rows.astype(np.float32), np.ones(len(rows))
    steps = np.abs(rows).max(axis=1) / 32767
    return (rows / steps[:, None]).round().astype(np.int16), steps


def _peak(pixels: Array, dtype: np.dtype[Any]) -> float:
    if dtype in (np.uint8, np.uint16):
        return float(np.iinfo(dtype).max)
    largest = float(np.abs(pixels).max())
    return 1.0 if largest <= 1 else max(255.0, largest)
