"""The page for one scan."""

from typing import TYPE_CHECKING

from .picture import Sheets, encoded
from .rendering import data_url, render

if TYPE_CHECKING:
    from ...pipeline.result import Result

CHARTED = 12


def scan_page(result: "Result", title: str) -> str:
    """Self-contained HTML: verdict, volumes, slices, weights and settings."""
    sheets, weighting = Sheets(result), result.weighting
    views = {"Labels": sheets.labels(), "Scan": sheets.scan(), "Uncertainty": sheets.uncertainty()}
    if result.lesions:
        views["Lesions"] = sheets.lesions(result.lesions.mask, result.lesions.flair)
    return render(
        "scan.html",
        title=title,
        result=result,
        summary=result.summary(),
        views={
            name: data_url(encoded(sheet, "JPEG", quality=90, subsampling=0), "image/jpeg")
            for name, sheet in views.items()
        },
        members=sorted(weighting.members, key=lambda member: -member.weight),
        lesion_members=sorted(
            (m for m in result.lesions.members if m.weight) if result.lesions else (),
            key=lambda member: -member.weight,
        ),
        studies=sorted(weighting.study_shares.items(), key=lambda pair: -pair[1]),
        charted=CHARTED,
    )
