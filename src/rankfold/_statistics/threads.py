"""NumPy's own loops, which release the GIL, on the back end's number of threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from .._backend import active

_LEAST_ENTRIES_FOR_THREADS = 1 << 19

Result = TypeVar("Result")


def map_blocks(
    work: Callable[[slice], Result], blocks: Iterable[slice], entries: int
) -> list[Result]:
    """`entries` is the size of all the blocks together."""
    threads = active.backend.num_threads()
    if threads == 1 or entries < _LEAST_ENTRIES_FOR_THREADS:
        return list(map(work, blocks))
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
