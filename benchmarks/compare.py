"""Print rankfold beside its fastest installed peer, as a Markdown table."""

import argparse
import statistics
import warnings

from .catalogue import WORKLOADS
from .inputs import LAYOUTS
from .workload import best_seconds


def duration(seconds):
    unit, factor = (
        ("s", 1) if seconds > 0.9995 else ("ms", 1e3) if seconds > 9.995e-4 else ("µs", 1e6)
    )
    return f"{seconds * factor:.3g} {unit}"


def compare(name, workload):
    peers = workload.peers()
    seconds = best_seconds({"rankfold": workload.ours, **peers})
    peer = min(peers, key=seconds.get)
    ratio = seconds[peer] / seconds["rankfold"]
    print(
        f"| {name} | {ratio:.2f} | {duration(seconds['rankfold'])}"
        f" | {workload.error(workload.ours()):.0e} | {peer} | {duration(seconds[peer])}"
        f" | {workload.error(peers[peer]()):.0e} |",
        flush=True,
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help=f"beginnings of: {', '.join(WORKLOADS)}")
    parser.add_argument("--layout", choices=LAYOUTS, default="rows")
    arguments = parser.parse_args()
    names = [name for name in WORKLOADS if name.startswith(tuple(arguments.prefixes) or "")]
    if not names:
        parser.error("no workload has such a name")
    warnings.filterwarnings("ignore", module="sklearn")
    print("| Workload | Times faster | rankfold | Error | Fastest peer | Its time | Its error |")
    print("|---|--:|--:|--:|---|--:|--:|")
    ratios = [compare(name, WORKLOADS[name](LAYOUTS[arguments.layout])) for name in names]
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
