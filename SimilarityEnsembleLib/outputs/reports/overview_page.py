"""The page for a cohort."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .rendering import render


def overview_page(rows: Sequence[Mapping[str, Any]]) -> str:
    """One line for each scan, in the order given.

    A row has the keys `scan`, `study`, `subject`, `verdict`, `reasons`, `score`, `partial`,
    `edited`, `volumes_ml`, `lesion_ml`, `notes` and `report`, which is a relative path or None.
    """
    notes = dict.fromkeys(note for row in rows for note in row["notes"])
    segmented = [row for row in rows if row["volumes_ml"]]
    return render(
        "cohort.html",
        title=f"Overview of {len(rows)} scan{'s' * (len(rows) != 1)}",
        rows=rows,
        counts=Counter(row["verdict"] for row in rows),
        classes=list(dict.fromkeys(name for row in rows for name in row["volumes_ml"])),
        has_lesions=any(row.get("lesion_ml") is not None for row in rows),
        columns=[key for key in ("study", "subject") if any(row[key] for row in rows)],
        # What holds for every scan is said once, so that what holds for a few stands out.
        shared_notes=[note for note in notes if all(note in row["notes"] for row in segmented)],
    )
