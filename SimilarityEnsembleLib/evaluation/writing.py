"""Findings as files: tables, figures, and the page that holds them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import write_atomically
from ..outputs.csv_text import write_csv
from ..outputs.reports.rendering import data_url, render
from ..recipes.recipe import RECIPES
from . import figures, methods, score_tables, svm
from .findings import ALPHA, Findings
from .folds import POOLED_SAMPLES_PER_TREE
from .sources import Experiment
from .trials import SCORING_SAMPLES

PAGE = "evaluation.html"
_TABLES = {
    "table1.csv": score_tables.table1_rows,
    "methods.csv": score_tables.method_rows,
    "scores.csv": score_tables.score_rows,
    "weights.csv": score_tables.weight_rows,
}
_MEASURES = {"dice": ".3f", "hd95_mm": ".1f", "volume_difference_percent": "+.1f"}


def output_paths(out: Path) -> list[Path]:
    """Every file that any evaluation may write, the page first."""
    names = [PAGE, *_TABLES, "figure1.svg", "figure2.svg", *(f"weights_{r}.svg" for r in RECIPES)]
    return [out / name for name in names]


def write_findings(findings: Findings, experiment: Experiment, out: Path) -> Path:
    """The page goes first and comes last, and no file of an earlier run stays beside it."""
    rows = {name: table(findings) for name, table in _TABLES.items()}
    first = experiment.recipes[0]
    # Scans come study by study, so these two are of different studies.
    pair = {
        s.case.name: experiment.member(s.keys[first])
        for s in findings.scans[:: len(findings.scans) - 1]
    }
    pictures = {
        "figure1.svg": figures.embedding_figure(pair, experiment.seed),
        "figure2.svg": figures.error_figure(findings),
        **{f"weights_{r}.svg": figures.weight_figure(findings, r) for r in experiment.recipes},
    }
    page = render(
        "evaluation.html",
        title=f"Evaluation of {len(findings.scans)} scans, leaving one study out",
        findings=findings,
        experiment=experiment,
        recipes=[RECIPES[name] for name in experiment.recipes],
        methods=methods,
        method_rows=rows["methods.csv"],
        dice_rows=score_tables.dice_rows(findings),
        whole_maps=_whole_maps(findings, rows["scores.csv"]),
        score_rows=[row for row in rows["scores.csv"] if row["scored_on"] == "whole map"],
        measures=_MEASURES,
        pictures={name: data_url(content, "image/svg+xml") for name, content in pictures.items()},
        alpha=ALPHA,
        samples={"scoring": SCORING_SAMPLES, "svm": svm.SAMPLES, "tree": POOLED_SAMPLES_PER_TREE},
    )
    for path in output_paths(out):
        path.unlink(missing_ok=True)
    for name, table in rows.items():
        write_csv(out / name, table)
    for name, content in {**pictures, PAGE: page.encode(errors="replace")}.items():
        write_atomically(out / name, content)
    return out / PAGE


def _whole_maps(findings: Findings, rows: Sequence[dict[str, Any]]) -> score_tables.Rows:
    """Each study's means, for the methods whose whole label maps were scored."""
    keys = ["error_percent", *(f"{m}_{c}" for m in _MEASURES for c in findings.classes.values())]
    groups: dict[tuple[str, ...], score_tables.Rows] = {}
    for row in rows:
        if row["scored_on"] == "whole map":
            groups.setdefault((row["study"], row["recipe"], row["method"]), []).append(row)
    return [
        group[0] | {key: _mean([row[key] for row in group]) for key in keys} | {"scan": len(group)}
        for group in groups.values()
    ]


def _mean(values: list[float | None]) -> float | None:
    """None if any is missing: leaving out the scans where a class was missed would flatter."""
    return None if None in values else float(np.mean(np.array(values)))
