"""Time and anonymous memory of fitting tables on disk, as a Markdown table. Linux only."""

import argparse
import os
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import rankfold as rf

from .inputs import decaying_table

BLOCK_ROWS, COLUMNS = 10_000, 125  # 10 MB


def anonymous_megabytes():
    return int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) / 1000


def measured_fit(table):
    peak, done = [anonymous_megabytes()], threading.Event()

    def watch():
        while not done.wait(0.005):
            peak.append(anonymous_megabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    model = rf.PCA(10, ddof=0).fit(table)
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    return model, seconds, max(peak)


def evict(path):
    """So that every size is read from the disk, not only those too large for the page cache."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds_to_read(path):
    """The disk's own pace, which need not be the same at every size."""
    evict(path)
    buffer = bytearray(8 * BLOCK_ROWS * COLUMNS)
    start = time.perf_counter()
    with open(path, "rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def main():
    import h5py  # asv imports every module here, in an environment without it

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gigabytes", type=int, nargs="*", default=[1, 3, 10])
    parser.add_argument("--folder", help="where to write the tables")
    arguments = parser.parse_args()
    block = decaying_table(BLOCK_ROWS, COLUMNS)
    want = np.linalg.eigvalsh(np.cov(block.T, ddof=0))[:-11:-1]  # repeating the rows keeps these
    print(
        "| GB | Read as | Seconds per GB | The same, to read it only | Anonymous MB | Error |\n"
        "|--:|---|--:|--:|--:|--:|"
    )
    for size in arguments.gigabytes:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            path = Path(folder, "table.h5")
            with h5py.File(path, "w") as file:
                data = file.create_dataset("X", (100 * size * BLOCK_ROWS, COLUMNS), float)
                for start in range(0, len(data), BLOCK_ROWS):
                    data[start : start + BLOCK_ROWS] = block
                offset, shape = data.id.get_offset(), data.shape
            reading = seconds_to_read(path)
            with h5py.File(path) as file:
                for kind in ("HDF5", "memory map"):
                    evict(path)
                    model, seconds, memory = measured_fit(
                        file["X"] if kind == "HDF5" else np.memmap(path, float, "r", offset, shape)
                    )
                    error = np.abs(model.explained_variance_ / want - 1).max()
                    print(
                        f"| {size} | {kind} | {seconds / size:.2f} | {reading / size:.2f}"
                        f" | {memory:.0f} | {error:.0e} |"
                    )


if __name__ == "__main__":
    main()
