"""Findings as rows, for CSV files, the page and the terminal."""

from typing import Any

import numpy as np

from . import methods
from .findings import Cell, Column, Findings, paired_p
from .scores import Score

Rows = list[dict[str, Any]]


def table1_rows(findings: Findings) -> Rows:
    columns = findings.table1_columns
    return [
        {"study": study, **column._asdict(), **_cell(cell), "best": cell.best}
        for study, scans in findings.groups
        for column, cell in zip(columns, findings.cells(columns, scans), strict=True)
    ]


def method_rows(findings: Findings) -> Rows:
    """Every method in every study, and its paired difference from the bag t2s ensemble."""
    rows = []
    columns, first = list(findings.errors), next(iter(findings.measured))
    for study, scans in findings.groups:
        for column, cell in zip(columns, findings.cells(columns, scans), strict=True):
            # Another tool, or another recipe's ensemble, is held against the first recipe's.
            own = column.recipe and column.method != methods.BAG
            against = Column(column.recipe if own else first, methods.BAG)
            errors, bag = findings.errors[column][scans], findings.errors[against][scans]
            compared = cell.scans > 0 and column != against
            p = paired_p(errors, bag) if compared else None
            rows.append(
                {"study": study, **column._asdict(), **_cell(cell)}
                | {
                    "against": f"{against.recipe} {against.method}" if compared else None,
                    "difference": _rounded(np.nanmean(errors - bag)) if compared else None,
                    "p_value": None if p is None else float(f"{p:.3g}"),
                }
            )
    return rows


def score_rows(findings: Findings) -> Rows:
    rows = []
    for index, scan in enumerate(findings.scans):
        who = {"scan": scan.case.name, "study": scan.case.row.study}
        for column, scores in findings.scores.items():
            if (score := scores[index]) is None:
                continue
            row = who | {"subject": scan.case.row.subject, **column._asdict()}
            figures: dict[str, float | None] = {"error_percent": score.error_percent}
            for c, name in enumerate(findings.classes.values()):
                figures[f"dice_{name}"] = score.dice(c)
                figures[f"hd95_mm_{name}"] = score.hd95_mm[c] if score.hd95_mm else None
                figures[f"volume_difference_percent_{name}"] = score.volume_difference_percent(c)
            rows.append(
                row
                | {"scored_on": "whole map" if score.hd95_mm else "sample"}
                | {key: _rounded(value) for key, value in figures.items()}
                | _remarks(findings, column, index)
            )
    return rows


def weight_rows(findings: Findings) -> Rows:
    rows = []
    for recipe, targets in findings.measured.items():
        for scan, measured in zip(findings.scans, targets, strict=True):
            for place, source in enumerate(findings.source_indices(recipe, measured)):
                rows.append(
                    {"recipe": recipe, "target": scan.case.name}
                    | {"source": findings.scans[source].case.name}
                    | {f"weight {m}": round(w[place], 6) for m, w in measured.weights.items()}
                    | {f"distance {m}": round(d[place], 6) for m, d in measured.distances.items()}
                )
    return rows


def table1_text(findings: Findings) -> str:
    """Table 1 on its side, which fits a terminal."""
    columns = findings.table1_columns
    table = [["", *map(_title, columns)]]
    for study, scans in findings.groups:
        table.append([f"{study} ", *map(_text, findings.cells(columns, scans))])
    legend = "Error in %: mean (SD). * is the best, or not significantly worse."
    return "\n".join([legend, *_lines(table)])


def dice_rows(findings: Findings) -> Rows:
    """Against a background, error says little. Empty for any other task.

    A row has the mean Dice of each class for one method, over the scans that have the class.
    """
    if 0 not in findings.classes:
        return []
    rows = []
    for column in findings.table1_columns:
        scores = [score for score in findings.scores[column] if score]
        means = {
            name: _rounded(np.mean(own)) if (own := _dices(scores, index)) else None
            for index, (value, name) in enumerate(findings.classes.items())
            if value
        }
        rows.append({"method": _title(column), "dice": means})
    return rows


def dice_text(findings: Findings) -> str:
    if not (rows := dice_rows(findings)):
        return ""
    table = [["", *(row["method"] for row in rows)]]
    for name in rows[0]["dice"]:
        dices = (row["dice"][name] for row in rows)
        table.append([name, *("-" if dice is None else f"{dice:.3f}" for dice in dices)])
    return "\n".join(["Mean Dice, over the scans that have the class.", *_lines(table)])


def _dices(scores: list[Score], index: int) -> list[float]:
    return [score.dice(index) or 0.0 for score in scores if sum(score.confusion_ml[index])]


def _title(column: Column) -> str:
    return f"{column.recipe}: {column.method}" if column.recipe else column.method


def _lines(table: list[list[str]]) -> list[str]:
    """From a list of columns, of which the first holds names."""
    names, *figures = ([(text, max(map(len, column))) for text in column] for column in table)
    return [
        "  ".join([str.ljust(*name), *(str.rjust(*figure) for figure in rest)]).rstrip()
        for name, *rest in zip(names, *figures, strict=True)
    ]


def _text(cell: Cell) -> str:
    if cell.mean is None:
        return "- "
    spread = "" if cell.sd is None else f" ({cell.sd:.2f})"
    count = "" if cell.complete else f" n={cell.scans}"
    return f"{cell.mean:.2f}{spread}{count}{'*' if cell.best else ' '}"


def _remarks(findings: Findings, column: Column, index: int) -> dict[str, Any]:
    if not column.recipe:
        return {}
    measured = findings.measured[column.recipe][index]
    remarks: dict[str, dict[str, Any]] = {
        methods.TUNED: {"tuned_power": measured.tuned_power},
        methods.WHOLE: {
            "verdict": measured.verdict,
            "quality_score": _rounded(measured.quality_score),
        },
    }
    return remarks.get(column.method, {})


def _cell(cell: Cell) -> dict[str, Any]:
    return {"scans": cell.scans, "error_mean": cell.mean, "error_sd": cell.sd}


def _rounded(value: Any) -> float | None:
    return None if value is None else round(float(value), 4)
