"""A host that runs the module without the desktop application.

The scene, its nodes, the module logics and the views' rendering are Slicer's own, from the
`slicer-core` wheel. This package stands in for what the wheel lacks, and for no more of each
class than the module uses: anything else raises AttributeError.
"""

import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

MODULE_FILE = Path(__file__).resolve().parents[2] / "SimilarityEnsemble" / "SimilarityEnsemble.py"


@cache
def start(window=True):
    """Fill the `slicer` namespace as the application does at start-up. Returns `slicer.app`."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.platform == "linux":
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    for name in ("qt", "ctk"):
        if name not in sys.modules:
            sys.modules[name] = import_module(f".{name}", __name__)

    import slicer

    from . import application, node_selector, scripted_module

    slicer.app = application.Application(window)
    slicer.qMRMLNodeComboBox = node_selector.qMRMLNodeComboBox
    sys.modules["slicer.ScriptedLoadableModule"] = scripted_module
    sys.modules["slicer.i18n"] = import_module(".i18n", __name__)
    sys.modules["slicer.packaging"] = import_module(".python", __name__)
    sys.modules["walkthrough.screen"] = import_module(".screen", __name__)
    return slicer.app
