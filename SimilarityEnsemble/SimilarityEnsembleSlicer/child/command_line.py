"""The command line as a child, which ends when Slicer does."""

import os
import threading
from collections.abc import Sequence

from SimilarityEnsembleLib import cli
from SimilarityEnsembleLib.cohort.isolation import take_stdin


def main(arguments: Sequence[str]) -> int:
    lifeline = take_stdin()
    threading.Thread(target=lambda: (os.read(lifeline, 1), os._exit(1)), daemon=True).start()
    return cli.main(arguments)
