"""The time and peak memory of every command, through every interface.

    python -m benchmarks.speed HEAD STRIPPED [--visit T1 FLAIR] [--peers PYTHON]
        [--manifest CSV STUDY] [--panel]

HEAD is a 256^3 whole head, and STRIPPED a 1 mm stripped T1 scan. PYTHON belongs to an environment
with antspyx and dipy. A manifest adds `evaluate`, and the plain scikit-learn sum on one study.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from SimilarityEnsembleLib.options import SIMILARITIES

from .processes import PROGRAM, cost_of

IN_PYTHON = """
import sys
from SimilarityEnsembleLib import Ensemble, Settings
prepared = Ensemble.load().prepare(sys.argv[1])
for power in map(float, sys.argv[2:]):
    prepared.fuse(prepared.weigh(Settings(power=power)))
"""


def jobs(
    head: Path, stripped: Path, visit: list[Path] | None, inputs: Path, out: Path
) -> Iterator[tuple[str, tuple]]:
    def segment(scan: Path, *options: object) -> tuple:
        return (*PROGRAM, "segment", scan, "-o", out, *options)

    yield "`segment`, 1 mm stripped", segment(stripped)
    yield "`segment`, 3 mm slab", segment(inputs / "slab.nii.gz")
    yield "`segment`, 256³ head", segment(head)
    yield "`segment`, 0.5 mm head (512³)", segment(inputs / "fine.nii.gz")
    if visit:
        yield "`segment`, 1 mm stripped FLAIR", segment(visit[1])
        yield "The same with `--tissues-only`", segment(visit[1], "--tissues-only")
        yield "`segment`, 1 mm stripped T1 with that FLAIR", segment(visit[0], "--with", visit[1])
    yield "`--report`", segment(stripped, "--report")
    for count in (5, 50, 500):
        yield f"{count} members", segment(stripped, "--models", inputs / f"members-{count}")
    for measure in SIMILARITIES[1:]:
        reference = ("--reference", inputs / "labels.nii.gz") if measure == "supervised" else ()
        yield f"`--similarity {measure}`", segment(stripped, "--similarity", measure, *reference)
    yield "`--local`", segment(stripped, "--local")
    yield "Python, no files written", (sys.executable, "-c", IN_PYTHON, stripped, 3)
    yield "The same, and one reweighting", (sys.executable, "-c", IN_PYTHON, stripped, 3, 6)
    yield "`train`, one member", (*PROGRAM, "train", inputs / "one.csv", "-o", out)
    yield "`inspect`", (*PROGRAM, "inspect")
    yield "`--help`", (*PROGRAM, "--help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("head", type=Path)
    parser.add_argument("stripped", type=Path)
    parser.add_argument("--visit", type=Path, nargs=2, metavar=("T1", "FLAIR"))
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--manifest", nargs=2, metavar=("CSV", "STUDY"))
    parser.add_argument("--panel", action="store_true", help="also the Slicer logic and panel")
    arguments = parser.parse_args()
    head, stripped, module = arguments.head, arguments.stripped, (sys.executable, "-m")
    with tempfile.TemporaryDirectory() as scratch:
        inputs, out = Path(scratch), Path(scratch, "out")
        cost_of(*module, "benchmarks.workloads", head, stripped, inputs)
        timed = list(jobs(head, stripped, arguments.visit, inputs, out))
        if arguments.peers:
            peer = (arguments.peers, Path(__file__).with_name("peers.py"))
            timed.insert(0, ("N4 + Atropos", (*peer, "atropos", stripped, inputs)))
            timed.append(("dipy HMRF, 10 iterations", (*peer, "dipy", stripped, inputs)))
        if arguments.manifest:
            timed.append(("`evaluate`", (*PROGRAM, "evaluate", arguments.manifest[0], "-o", out)))
        print("| Job | Seconds | Peak MB | Times as fast as the first |\n|---|---|---|---|")
        first = None
        for number, (name, command) in enumerate(timed):
            fresh = out.with_name(f"out-{number}")
            cost = cost_of(*(fresh if word == out else word for word in command))
            first = first or cost
            figures = (
                f"{cost.seconds:.2f} | {cost.megabytes:.0f} | {first.seconds / cost.seconds:.1f}"
            )
            print(f"| {name} | {figures} |", flush=True)
    if arguments.manifest:
        subprocess.run([*module, "benchmarks.fusion", *arguments.manifest], check=True)
    if arguments.panel:
        subprocess.run([*module, "benchmarks.panel", stripped], check=True)


if __name__ == "__main__":
    main()
