"""The command line, for a Python in which pip has not installed the engine."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    importlib.import_module("SimilarityEnsembleSlicer")  # which finds the engine

    from SimilarityEnsembleLib.cli import main

    sys.exit(main())
