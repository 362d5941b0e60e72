"""Threads, and a description of the installation."""

from __future__ import annotations

import sys

import numpy as np

from . import _core
from ._arguments import integer

__version__ = "0.1.0"


def get_num_threads() -> int:
    """The most threads that one call uses.

    It starts as ``RANKFOLD_NUM_THREADS``; without that, as the least of ``OMP_NUM_THREADS``, the
    CPU affinity and the cgroup quota.
    """
    return _core.num_threads()


def set_num_threads(n: int) -> None:
    """Limit the threads that one call uses, for the whole process. This changes no result."""
    _core.set_num_threads(min(integer("n", n, least=1), 2**31 - 1))


def show_config() -> None:
    """Print the version, instruction set and thread count, as a bug report should give them."""
    facts = {
        "rankfold": __version__,
        "instruction set": _core.instruction_set(),
        "threads": get_num_threads(),
        "compiler": _core.compiler,
        "python": sys.version.split()[0],
        "numpy": np.__version__,
    }
    for name, value in facts.items():
        print(f"{name:16}{value}")
