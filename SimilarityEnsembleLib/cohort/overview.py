"""A cohort's table of volumes and its overview page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..atomic import write_atomically
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE
from ..outputs.tables import write_csv
from .discovery import Entry

FAILED = "failed"
_WORST_FIRST = (FAILED, "unreliable", "check", "ok", "")


def overview_row(entry: Entry, summary: dict[str, Any], error: str = "") -> dict[str, Any]:
    """What is kept of a scan once its files are written. `summary` is empty if it failed."""
    quality, report = summary.get("quality") or {}, entry.to.report
    has_report = report.name in summary.get("files", ())
    return {
        "scan": entry.to.name,
        "study": entry.row.study,
        "subject": entry.row.subject,
        "verdict": FAILED if error else quality.get("verdict", ""),
        "reasons": [error] if error else list(quality.get("reasons", ())),
        "score": quality.get("score"),
        "partial": bool(quality.get("partial")),
        "volumes_ml": summary.get("volumes_ml", {}),
        "notes": list(summary.get("notes", ())),
        "report": report.relative_to(entry.to.out).as_posix() if has_report else None,
        "image": str(entry.row.image),
        "resumed": summary.get("resumed", False),
    }


def write_overview(rows: Sequence[dict[str, Any]], out: Path) -> None:
    """The table keeps the order of the input. The page starts with what needs a look."""
    from ..reports.cohort import overview_page

    classes = list(dict.fromkeys(name for row in rows for name in row["volumes_ml"]))
    page = overview_page(sorted(rows, key=lambda row: _WORST_FIRST.index(row["verdict"])))
    out.mkdir(parents=True, exist_ok=True)
    write_csv(out / VOLUMES_TABLE, [_table_row(row, classes) for row in rows])
    write_atomically(out / OVERVIEW_PAGE, page.encode(errors="replace"))


def _table_row(row: dict[str, Any], classes: list[str]) -> dict[str, Any]:
    volumes_ml = {name: round(volume, 3) for name, volume in row["volumes_ml"].items()}
    return {
        **{key: row[key] for key in ("scan", "study", "subject", "verdict")},
        **{f"{name}_ml": volumes_ml.get(name) for name in classes},
        "reasons": " ".join(row["reasons"]),
        "notes": " ".join(row["notes"]),
        "image": row["image"],
    }
