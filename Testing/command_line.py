"""Running the command line in tests, in this process or as one of its own."""

import csv
import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib.cli import main
from SimilarityEnsembleLib.cohort.isolation import Isolated

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}


def run(*arguments):
    return main([str(argument) for argument in arguments])


def start(*arguments, module="SimilarityEnsembleLib", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, **options)


def work_in_this_process(monkeypatch):
    monkeypatch.setattr(Isolated, "call", lambda _, function, *arguments: function(*arguments))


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


def edit_labels(path):
    """Paint 20 more voxels as 3 and save in place, header and all. Returns the file's bytes."""
    image = sitk.ReadImage(path)
    for z, y, x in np.argwhere(np.isin(sitk.GetArrayFromImage(image), (1, 2)))[:20].tolist():
        image[x, y, z] = 3
    sitk.WriteImage(image, path)
    return path.read_bytes()


def white_ml(path):
    image = sitk.ReadImage(path)
    return np.sum(sitk.GetArrayFromImage(image) == 3) * np.prod(image.GetSpacing()) / 1000


def lock(monkeypatch, paths):
    """As on Windows while another program has them open: they can be read, but not moved."""

    def guarded(move):
        def call(*arguments, **options):
            for path in paths.intersection(map(Path, arguments)):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return move(*arguments, **options)

        return call

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
