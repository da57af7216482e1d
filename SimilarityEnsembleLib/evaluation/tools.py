"""Other tools' label maps."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..classes import Classes
from ..errors import InputError
from ..inputs.labels import read_labels
from ..members.source import Source
from .scores import Reference, Score
from .work import Work, key_of


def score_tool(path: Path, source: Source, work: Work) -> Score:
    given = read_labels(path, source.scan, classes=source.labels.classes).indices
    reference = Reference.of(source)
    key = key_of(given, reference.indices, reference.axes_mm, source.labels.classes)
    return Score(**work.remembered(key, lambda: asdict(reference.score_map(given))))


def check_numbering(tool: str, scores: Sequence[Score], classes: Classes) -> None:
    """Refuse maps whose error other numbers would halve: the table would wrong the tool."""
    confusion = np.sum([score.confusion_ml for score in scores], axis=0)[:, :-1]
    best = confusion[linear_sum_assignment(confusion, maximize=True)].sum()
    if confusion.sum() - best < (confusion.sum() - confusion.trace()) / 2:
        raise InputError(
            f"The label maps of {tool} seem to number the classes in another order. "
            f"Renumber them as {classes}."
        )
