"""Peak memory and time per scan of `segment`, for cohorts of several sizes.

python -m benchmarks.cohort SCAN [--models MODELS] [--sizes 5 50]

Each cohort is copies of one scan, so that only its size differs. Exits with 1 if the largest
needs over a tenth more memory, or time per scan, than the smallest. Needs Linux or macOS.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from SimilarityEnsembleLib.options import STARTER

from .processes import PROGRAM, cost_of

TOLERANCE = 1.1


def measure(scan: Path, models: str, size: int) -> tuple[float, float]:
    """The peak resident megabytes of the largest process, and the seconds per scan."""
    with tempfile.TemporaryDirectory() as scratch:
        scans, out = Path(scratch, "scans"), Path(scratch, "out")
        scans.mkdir()
        for index in range(size):
            shutil.copy(scan, scans / f"{index:03}-{scan.name}")
        cost = cost_of(*PROGRAM, "segment", scans, "-o", out, "--models", models)
        if (written := len(list(out.glob("*_summary.json")))) != size:
            sys.exit(f"Only {written} of {size} scans were segmented.")
    return cost.megabytes, cost.seconds / size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("--models", default=STARTER)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5, 50])
    arguments = parser.parse_args()
    print("| Scans | Peak memory (MB) | Seconds per scan |\n|---|---|---|")
    figures = []
    for size in sorted(arguments.sizes):
        figures.append(measure(arguments.scan, arguments.models, size))
        print(f"| {size} | {figures[-1][0]:.0f} | {figures[-1][1]:.2f} |", flush=True)
    pairs = zip(figures[0], figures[-1], strict=True)
    return int(any(large > TOLERANCE * small for small, large in pairs))


if __name__ == "__main__":
    sys.exit(main())
