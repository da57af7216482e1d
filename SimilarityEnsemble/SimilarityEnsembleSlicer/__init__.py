"""The Slicer side of SimilarityEnsemble. Importing it makes the engine importable too."""

import sys
from pathlib import Path

MODULE_FOLDER = Path(__file__).resolve().parents[1]

# A built extension has the engine beside the module, and a checkout has it one folder up. It goes
# first on the path, so that another version that pip installed is not taken instead.
for _home in (MODULE_FOLDER, MODULE_FOLDER.parent):
    if (_home / "SimilarityEnsembleLib").is_dir():
        sys.path.insert(0, str(_home))
        break
