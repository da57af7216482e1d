"""Stands in for Slicer's own Python: its launcher, the packages that it ships, and pip.

It runs without `site`, so the engine is out of its sight even where pip has installed it.
"""

import os
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

SHIPPED = ("numpy", "packaging", "pillow", "pydicom", "scipy", "SimpleITK")
HOSTS_OWN = ("slicer-core", "lazy-importer", "vtk", "PySide6-Essentials", "shiboken6")
SOURCE = "SLICER_HOST_PACKAGES"  # the variable that says where the stand-in pip finds packages


def write_launcher(folder):
    """Like the real one, it stays as the parent, and turns every signal into status 1."""
    lines = ["#!/bin/sh"]
    if not sys.flags.no_site:
        lines.append(
            f'export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}{sysconfig.get_path("purelib")}"'
        )
    lines += [f'"{sys.executable}" -S "$@"', "status=$?", "exit $((status > 128 ? 1 : status))"]
    launcher = Path(folder, "PythonSlicer")
    launcher.write_text("\n".join(lines))
    launcher.chmod(0o700)


def link(name, folder):
    """Make a package of the tests' own environment appear in a folder. Returns its needs."""
    [package] = metadata.distributions(name=name, path=[os.environ[SOURCE]])
    folder.mkdir(parents=True, exist_ok=True)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(package.locate_file(top))
    needs = map(Requirement, package.requires or ())
    return [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]


def pip_install(requirements):
    """Stands in for that of `slicer.packaging`, with no download."""
    *wanted, option, constraints = requirements
    assert (option, Path(constraints).is_file()) == ("--constraint", True)
    prefix = dict.fromkeys(("base", "platbase"), os.environ["PIP_PREFIX"])
    names = [Requirement(text).name for text in wanted]
    while names:
        name = names.pop()
        if not any(metadata.distributions(name=name)):
            names += link(name, Path(sysconfig.get_path("purelib", vars=prefix)))
