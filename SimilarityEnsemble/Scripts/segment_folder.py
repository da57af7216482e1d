"""Segment a folder of scans with Slicer's Python, and exit with the command line's status.

    Slicer --no-main-window --python-script segment_folder.py [--install] SCANS -o OUT [OPTIONS]

The options are those of `similarity-ensemble segment`. `--install` first installs the missing
Python packages.
"""

import sys
import traceback
from pathlib import Path

import slicer


def main(arguments: list[str]) -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from SimilarityEnsembleSlicer.batch import segment_folder

    return segment_folder(arguments)


if __name__ == "__main__":
    try:
        status = main(sys.argv[1:])
    except Exception:  # noqa: BLE001 (Slicer would print it, and then run on for ever)
        traceback.print_exc()
        status = 1
    slicer.util.exit(status)
