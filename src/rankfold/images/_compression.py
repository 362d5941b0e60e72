"""An image as a few singular triplets."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from .._backend import active
from .._backend.protocol import PcaSettings
from .._common import arguments as check
from .._common.arrays import as_floats, require_finite
from .._common.public import public_in
from .._common.types import Array
from .._statistics.products import row_products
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
        return np.asarray(np.rint(pixels, out=pixels).clip(low, high, out=pixels), dtype)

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
    most = min(len(pixels), pixels.size // len(pixels))
    if psnr is not None:
        return _reaching(pixels, dtype, check.non_negative("psnr", psnr), most)
    if energy is not None:
        share = min(check.fraction("energy", energy), math.nextafter(1, 0))
        return _Triplets(pixels, dtype, share if pixels.any() else 1).image()
    if check.integer("rank", rank, least=1) > most:
        raise ValueError(
            f"rank={rank} must be at most {most} for an image of shape {pixels.shape}."
        )
    return _Triplets(pixels, dtype, int(rank or 0)).image()


class _Triplets:
    """Leading singular triplets of an image, as they are stored. `wanted` is a count or a share."""

    def __init__(self, pixels: Array, dtype: np.dtype[Any], wanted: float) -> None:
        self._pixels, self._dtype, self._peak = pixels, dtype, _peak(pixels, dtype)
        matrix = pixels.reshape(len(pixels), -1)
        table = (
            matrix.astype(np.uint8) if dtype == np.uint8 and active.backend.reads_bytes else matrix
        )
        right = active.backend.fit_pca(
            table, None, PcaSettings(wanted, ddof=0, centre=False), None
        ).components
        left = row_products(matrix, right).T
        values = np.hypot.reduce(left, axis=1)
        left = left / np.where(values > 0, values, 1)[:, None]
        (self._left, left_steps), (self._right, right_steps) = (
            _quantised(rows, dtype) for rows in (left, right)
        )
        self._values, self.count = values * left_steps * right_steps, len(values)

    def image(self, count: int | None = None) -> CompressedImage:
        result = CompressedImage()
        result._left, result._values, result._right = (
            part[:count].copy() for part in (self._left, self._values, self._right)
        )
        result._shape, result._dtype = np.array(self._pixels.shape, np.int64), self._dtype.name
        errors = (result.to_array() - self._pixels).ravel()
        errors /= self._peak
        error = errors @ errors / errors.size
        result.psnr = -10 * math.log10(error) if error else math.inf
        return result


def _reaching(pixels: Array, dtype: np.dtype[Any], psnr: float, most: int) -> CompressedImage:
    """The least rank that reaches a PSNR.

    Without rounding and clipping, a PSNR is a share of the energy. So the search starts there.
    """
    energy = np.mean(np.square(pixels / _peak(pixels, dtype)))
    share = 1 - 10 ** (-psnr / 10) / energy if energy else 0
    found = _Triplets(pixels, dtype, float(share) if 0 < share < 1 else 1 if share <= 0 else most)
    short = 0  # a rank that is known to fall short
    while (best := found.image()).psnr < psnr:
        if (short := found.count) == most:
            raise ValueError(f"psnr={psnr:g} is out of reach: full rank gives {best.psnr:.1f} dB.")
        found = _Triplets(pixels, dtype, min(2 * short, most))
    step = 1
    while best.rank > short + 1:
        trial = found.image(max(best.rank - step, (short + best.rank) // 2))
        if trial.psnr >= psnr:
            best, step = trial, 2 * step
        else:
            short = trial.rank
    return best


def _quantised(rows: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """16 bits an entry for 8-bit pixels, else float32; and each row's step."""
    if dtype.itemsize > 1:
        return rows.astype(np.float32), np.ones(len(rows))
    steps = np.maximum(np.abs(rows).max(axis=1), np.finfo(float).eps) / 32767
    return (rows / steps[:, None]).round().astype(np.int16), steps


def _peak(pixels: Array, dtype: np.dtype[Any]) -> float:
    if dtype in (np.uint8, np.uint16):
        return float(np.iinfo(dtype).max)
    largest = float(np.abs(pixels).max())
    return 1.0 if largest <= 1 else max(255.0, largest)
