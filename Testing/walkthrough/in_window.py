"""The script that Slicer runs to take the steps: in_window.py FOLDER [SCAN]."""

import sys
import traceback
from pathlib import Path

import slicer

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
try:
    from walkthrough.walk import walk

    walk(*map(Path, sys.argv[1:]))
except Exception:  # noqa: BLE001 (Slicer would print it, and then run on for ever)
    traceback.print_exc()
    slicer.util.exit(1)
else:
    slicer.util.exit(0)
