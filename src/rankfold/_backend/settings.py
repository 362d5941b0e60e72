"""The back end and its threads, and a description of the installation."""

from __future__ import annotations

import sys

import numpy as np

from .._common.arguments import integer
from .._common.public import public
from .._version import __version__
from . import active


@public
def get_backend() -> str:
    """The back end in use: "native", "numba" or "numpy". ``RANKFOLD_BACKEND`` sets it too."""
    return active.name


@public
def set_backend(name: str) -> None:
    """Switch the whole process to a back end. Fitted models work on any of them."""
    active.select(name)


@public
def get_num_threads() -> int:
    """The most threads that one call uses.

    It starts as ``RANKFOLD_NUM_THREADS``; without that, as the least of ``OMP_NUM_THREADS``, the
    CPU affinity and the cgroup quota. The fallback back ends start threads of their own only to
    build the matrix of `KernelPCA`.
    """
    return active.backend.num_threads()


@public
def set_num_threads(n: int) -> None:
    """Limit the threads that one call uses, for the whole process. This changes no result."""
    active.backend.set_num_threads(min(integer("n", n, least=1), 2**31 - 1))


@public
def show_config() -> None:
    """Print the version, back end, instruction set and threads, for a bug report."""
    facts = {"rankfold": __version__, "back end": get_backend(), "threads": get_num_threads()}
    if get_backend() == "native":
        from .. import _core

        facts |= {"instruction set": _core.instruction_set(), "compiler": _core.compiler}
    facts |= {"python": sys.version.split()[0], "numpy": np.__version__}
    for name, value in facts.items():
        print(f"{name:16}{value}")
