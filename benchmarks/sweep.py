"""Look for shapes where PCA's "auto" loses to one of our own solvers, or to a peer."""

import argparse
import itertools
import statistics
import warnings

import numpy as np

import rankfold as rf

from .compare import duration
from .inputs import KINDS
from .pca_workloads import fit
from .workload import best_seconds

ROWS = (31, 300, 1001, 3000, 30_001, 300_000)
COLUMNS = (5, 17, 64, 255, 1000, 3001, 20_000)
COMPONENTS = (2, 20, 200, 0.95, None)
FORMS = list(itertools.product((np.float64, np.float32), "CF"))
MOST_ENTRIES, MOST_WORK = 3.1e7, 3.1e10
TOLERATED = 1.3


def cases(heights, widths, kinds, all_forms):
    """Successive shapes take the kinds in turn. Without `all_forms`, so do dtypes and layouts."""
    turn, kinds = itertools.count(), itertools.cycle(kinds)
    for rows, columns in itertools.product(heights, widths):
        rank = min(rows, columns)
        if rows * columns > MOST_ENTRIES or rows * columns * rank > MOST_WORK:
            continue
        kind = next(kinds)
        table = KINDS[kind](rows, columns)
        next(turn)
        for k in COMPONENTS:
            if not isinstance(k, int) or k < rank - 1:
                for dtype, order in FORMS if all_forms else [FORMS[next(turn) % len(FORMS)]]:
                    yield kind, table.astype(dtype, order=order), k


def named_solvers(X, k):
    """Those that have a chance, and meet the accuracy rule."""
    rows, columns = X.shape
    names = ["covariance_eigh"] * (columns < 4 * rows) + ["gram"] * (rows < 4 * columns)
    count = rf.PCA(k).fit(X).n_components_
    names += ["lanczos"] * (4 * count < min(X.shape)) + ["full"] * (2 * count > min(X.shape))
    for name in names:
        # Named, Lanczos would go on to rounding level.
        model = rf.PCA(k, svd_solver=name, tol=1e-5 if X.dtype == np.float32 else 1e-9)
        if model.fit(X).accuracy_.converged:
            yield name, lambda model=model: model.fit(X)


def compare(kind, X, k, with_peers):
    workload = fit(X, k)
    own, peers = dict(named_solvers(X, k)), workload.peers() if with_peers else {}
    calls = {"auto": workload.ours} | own | peers
    seconds = best_seconds(calls, rounds=2, patience=0.05, pause=0.15 * with_peers)
    auto = seconds["auto"]
    solver, peer = (min(calls, key=seconds.get, default="auto") for calls in (own, peers))
    lag, lead = auto / seconds[solver], seconds[peer] / auto
    print(
        f"| {kind} | {X.shape[0]} x {X.shape[1]} | {k} | {X.dtype} {'CF'[X.flags.f_contiguous]}"
        f" | {rf.PCA(k).fit(X).solver_} | {duration(auto)} | {lag:.2f} {solver}"
        f" | {lead:.2f} {peer} |{' LOSES' * (lag > TOLERATED or lead < 1)}",
        flush=True,
    )
    return lag, lead


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS)
    parser.add_argument("--columns", type=int, nargs="+", default=COLUMNS)
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=list(KINDS))
    parser.add_argument("--all-forms", action="store_true", help="every dtype and layout")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | Shape | k | Input | Route | Time | Over our best | Lead over peers |")
    print("|---|---|--:|---|---|--:|---|---|")
    grid = cases(arguments.rows, arguments.columns, arguments.kinds, arguments.all_forms)
    results = [compare(*case, not arguments.no_peers) for case in grid]
    lags, leads = zip(*results, strict=True)
    print(
        f"\n{len(results)} cases. Over our best: at most {max(lags):.2f}. Times faster: at least"
        f" {min(leads):.2f}, geometric mean {statistics.geometric_mean(leads):.2f}."
    )


if __name__ == "__main__":
    main()
