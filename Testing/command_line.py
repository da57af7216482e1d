"""Running the command line in tests, in this process or as one of its own."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from SimilarityEnsembleLib.cli import main

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}


def run(*arguments):
    return main([str(argument) for argument in arguments])


def start(*arguments, module="SimilarityEnsembleLib", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, **options)


def table(out):
    with (out / "volumes.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["scan"]: row for row in csv.DictReader(file)}


def summary(out, stem):
    return json.loads((out / f"{stem}_summary.json").read_bytes())


def contents(folder, pattern="*"):
    """The bytes of every file that is not hidden, by name."""
    return {
        p.name: p.read_bytes() for p in folder.glob(pattern) if p.name[0] != "." and p.is_file()
    }


def write_times(folder, pattern="*"):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob(pattern)}
