"""Low-rank compression of images, and eigenfaces."""

from ._compression import CompressedImage, compress
from ._eigenfaces import Eigenfaces

__all__ = ["CompressedImage", "Eigenfaces", "compress"]
