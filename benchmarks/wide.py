"""Time and added memory of fitting very wide tables, and the cost of a progress bar. Linux only."""

import argparse
import contextlib
import io
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse

import rankfold as rf

from .inputs import decaying_table

ROWS, TILE_COLUMNS, TILES = 300, 2000, 1000
LAYOUTS = {
    "contiguous": None,
    "h5py's own chunks": True,
    "a chunk a row": (1, TILE_COLUMNS * TILES),
}


def status_megabytes(label):
    return int(Path("/proc/self/status").read_text().split(label)[1].split()[0]) * 1024 / 1e6


def report(name, model, table, want):
    before, start = status_megabytes("VmRSS:"), time.perf_counter()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    model.fit(table)
    seconds, added = time.perf_counter() - start, status_megabytes("VmHWM:") - before
    error = np.abs(model.singular_values_**2 / want[: model.n_components_] - 1).max()
    result = model.components_.nbytes / 1e6
    print(f"| {name} | {seconds:.1f} | {result:.0f} | {added:.0f} | {error:.0e} |", flush=True)


def hashed_text():
    """800 documents of 200 words, drawn by Zipf's law and hashed to 2^18 columns."""
    words = np.random.default_rng(0).zipf(1.2, (800, 200)) % 2**31 * 2654435761 % 2**18
    starts = np.arange(0, words.size + 1, 200)
    X = scipy.sparse.csr_array((np.ones(words.size), words.ravel(), starts), (800, 2**18))
    want = np.linalg.eigvalsh((X @ X.T).toarray())[::-1]
    report("`TruncatedSVD(100)`, hashed text of 800 x 2^18", rf.TruncatedSVD(100), X, want)


def on_disk(layout, folder):
    import h5py  # asv imports every module here, in an environment without it

    tile = decaying_table(ROWS, TILE_COLUMNS)
    want = TILES * np.linalg.svd(tile - tile.mean(0), compute_uv=False) ** 2
    with tempfile.TemporaryDirectory(dir=folder) as own, h5py.File(Path(own, "X.h5"), "w") as file:
        X = file.create_dataset("X", (ROWS, TILE_COLUMNS * TILES), float, chunks=LAYOUTS[layout])
        for start in range(0, ROWS, 4):
            X[start : start + 4] = np.tile(tile[start : start + 4], TILES)
        report(f"`PCA(10)`, HDF5 of 300 x 2,000,000, {layout}", rf.PCA(10), X, want)


def cost_of_a_bar():
    for shape, k in [((500, 40_000), 50), ((500_000, 128), 10), ((8000, 3000), 20)]:
        X, seconds = decaying_table(*shape), []
        for progress in [False, True] * 30:
            with contextlib.redirect_stderr(io.StringIO()):
                start = time.perf_counter()
                rf.PCA(k).fit_transform(X, progress=progress)
                seconds.append(time.perf_counter() - start)
        ratio = np.median(np.divide(seconds[1::2], seconds[::2]))
        print(f"With a bar, {shape[0]} x {shape[1]} takes {ratio:.2f} times as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to write the 4.8 GB tables, one at a time")
    folder = parser.parse_args().folder
    print(
        "| Fit | Seconds | Result, MB | Added at the peak, MB | Error |\n|---|--:|--:|--:|--:|",
        flush=True,
    )
    jobs = [(hashed_text, ()), *((on_disk, (layout, folder)) for layout in LAYOUTS)]
    for job, arguments in jobs:
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            fresh_process.apply(job, arguments)
    cost_of_a_bar()


if __name__ == "__main__":
    main()
