"""Everything that was measured, and the statistics on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats

from ..classes import Classes
from . import methods
from .scores import Score
from .sources import Trained
from .trials import Measured

ALPHA = 0.05


class Column(NamedTuple):
    recipe: str
    """Empty for another tool."""
    method: str


@dataclass(frozen=True)
class Cell:
    """One method's errors, in percent, on one group of scans."""

    scans: int
    mean: float | None
    sd: float | None
    complete: bool
    """Whether the method has a result for every scan of the group. Only then is it ranked."""
    best: bool
    """Best, or not significantly worse than the best."""


@dataclass(frozen=True)
class Findings:
    scans: Sequence[Trained]
    measured: Mapping[str, Sequence[Measured]]
    """For each recipe, in the order of `scans`."""
    tools: Sequence[str]

    @property
    def classes(self) -> Classes:
        return self.scans[0].classes

    @cached_property
    def studies(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, scan in enumerate(self.scans):
            found.setdefault(scan.case.row.study, []).append(index)
        return found

    @property
    def groups(self) -> list[tuple[str, list[int]]]:
        """Each study's scans, and then all of them."""
        everything = "all"
        while everything in self.studies:
            everything += " studies"
        return [*self.studies.items(), (everything, list(range(len(self.scans))))]

    @cached_property
    def scores(self) -> dict[Column, list[Score | None]]:
        scores: dict[Column, list[Score | None]] = {
            Column(recipe, method): [scan.scores[method] for scan in measured]
            for recipe, measured in self.measured.items()
            for method in (*methods.ON_THE_SAMPLE, methods.WHOLE)
        }
        return scores | {Column("", t): [s.others.get(t) for s in self.scans] for t in self.tools}

    @cached_property
    def errors(self) -> dict[Column, np.ndarray]:
        """In percent, with NaN where a tool has no label map."""
        return {
            column: np.array([score.error_percent if score else np.nan for score in scores])
            for column, scores in self.scores.items()
        }

    @property
    def table1_columns(self) -> list[Column]:
        """Only methods that see no target label."""
        first, *rest = self.measured
        return [
            *(Column(first, method) for method in (*methods.HEADLINE, *methods.PROPOSALS)),
            *(Column(recipe, method) for recipe in rest for method in methods.HEADLINE),
            *(Column("", tool) for tool in self.tools),
        ]

    def cells(self, columns: Sequence[Column], scans: Sequence[int]) -> list[Cell]:
        return summarise(np.array([self.errors[column][list(scans)] for column in columns]))

    def weight_matrix(self, recipe: str) -> np.ndarray:
        """(sources, targets) bag t2s weights, with NaN where a source was left out."""
        matrix = np.full((len(self.scans), len(self.scans)), np.nan)
        for target, measured in enumerate(self.measured[recipe]):
            matrix[self.source_indices(recipe, measured), target] = measured.weights[methods.BAG]
        return matrix

    def source_indices(self, recipe: str, measured: Measured) -> list[int]:
        index_of = {scan.keys[recipe]: index for index, scan in enumerate(self.scans)}
        return [index_of[key] for key in measured.sources]


def summarise(errors: np.ndarray) -> list[Cell]:
    """One cell for each row of (methods, scans)."""
    complete = ~np.isnan(errors).any(axis=1)
    leader = errors[complete][errors[complete].mean(axis=1).argmin()]
    cells = []
    for row, ranked in zip(errors, complete.tolist(), strict=True):
        known = row[~np.isnan(row)]
        mean = round(float(known.mean()), 4) if len(known) else None
        sd = round(float(known.std(ddof=1)), 4) if len(known) > 1 else None
        p = paired_p(row, leader)
        best = ranked and (np.array_equal(row, leader) if p is None else p >= ALPHA)
        cells.append(Cell(len(known), mean, sd, ranked, best))
    return cells


def paired_p(first: np.ndarray, second: np.ndarray) -> float | None:
    """The two-sided paired t-test on the scans that both have. None with fewer than two."""
    differences = (first - second)[~np.isnan(first - second)]
    if len(differences) < 2:
        return None
    if np.ptp(differences) < 1e-9:  # no variance to test against
        return float(abs(differences[0]) < 1e-9)
    return float(stats.ttest_1samp(differences, 0).pvalue)
