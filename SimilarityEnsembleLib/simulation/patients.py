"""Members from real patients' scans, model-labelled by the simulated members on the T1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..brain.pairing import head_motion
from ..brain.survey import survey_scan
from ..grid.frame import as_transform
from ..inputs.masks import read_mask
from ..inputs.scan import Scan, read_scan
from ..inputs.spreadsheets import read_table
from ..members.member import Member
from ..members.training import train_member
from ..pipeline.ensemble import Ensemble
from ..pipeline.result import Result

# The sets whose terms allow it, with whether a visit's contrasts are aligned already.
STUDIES = {
    "tabriz": ("Tabriz", True),
    "ljubljana": ("Ljubljana", True),
    "followup": ("Ljubljana follow-up", False),
}
CSF, WM = 1, 3
MARGIN_MM = (
    6.0  # around the T1's mask, in which another scan's mask is taught that it is not tissue
)


@dataclass(frozen=True)
class Visit:
    folder: Path
    rows: dict[str, dict[str, str]]
    """Of cases.csv, by contrast."""

    def scan(self, contrast: str) -> Scan:
        return read_scan(self.folder / self.rows[contrast]["scan"])

    def name(self, contrast: str, scan: Scan) -> str:
        row = self.rows[contrast]
        later = f" visit {row['visit']}" if row["visit"] != "1" else ""
        return f"{contrast}, {round(max(scan.image.GetSpacing()), 1):g} mm, {row['person']}{later}"

    def labels(self, t1: Result, scan: Scan) -> sitk.Image:
        """The T1's tissues on a scan's grid, with the set's own lesions and ventricles."""
        row = self.rows["T1"]
        moved = sitk.Transform()
        if not (STUDIES[row["study"]][1] or scan is t1.scan):
            motion = head_motion(survey_scan(scan), survey_scan(t1.scan), has_flair=True)
            moved = as_transform(motion)
        outside_mm = sitk.SignedMaurerDistanceMap(t1.mask, False, False, True)
        grey, white, outside = (
            sitk.GetArrayFromImage(sitk.Resample(one, scan.image, moved, sitk.sitkLinear, beyond))
            for one, beyond in (
                (t1.probabilities["GM"], 0),
                (t1.probabilities["WM"], 0),
                (outside_mm, MARGIN_MM),
            )
        )
        labels = (1 + np.argmax([1 - grey - white, grey, white], axis=0)) * (outside < MARGIN_MM)
        for column, value in (("ventricles", CSF), ("lesions", WM)):
            if row[column]:
                labels[read_mask(self.folder / row[column], scan)] = value
        return scan.like(labels.astype(np.uint8))

    def members(self, simulated: Ensemble) -> Iterator[Member]:
        if "T1" not in self.rows:
            return
        t1 = simulated.segment(self.scan("T1"), contrast="T1")
        for contrast, row in self.rows.items():
            scan = t1.scan if contrast == "T1" else self.scan(contrast)
            study, name = STUDIES[row["study"]][0], self.name(contrast, scan)
            yield train_member(
                scan, self.labels(t1, scan), contrast=contrast, study=study, name=name
            )


def visits(cases: Path) -> list[Visit]:
    """Those of the allowed studies."""
    found: dict[tuple[str, str], dict[str, dict[str, str]]] = defaultdict(dict)
    for _, row in read_table(cases, lambda heading: heading, ("scan", "study", "contrast")):
        if row["study"] in STUDIES:
            found[row["person"], row["visit"]][row["contrast"]] = row
    return [Visit(cases.parent, rows) for rows in found.values()]
