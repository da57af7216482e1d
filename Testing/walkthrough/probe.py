"""The script that asks Slicer about itself, and writes the answers to slicer.json."""

import importlib.util
import json
import platform
import sysconfig
from pathlib import Path

import qt
import slicer

assert hasattr(slicer.modules, "SimilarityEnsembleInstance"), "The module did not load."
about = {
    "Slicer": slicer.app.applicationVersion,
    "Python": platform.python_version(),
    "Qt": qt.qVersion(),
    "packages": sysconfig.get_path("purelib", vars={"base": "PREFIX", "platbase": "PREFIX"}),
    "has scikit-learn": importlib.util.find_spec("sklearn") is not None,
}
Path("slicer.json").write_text(json.dumps(about))
