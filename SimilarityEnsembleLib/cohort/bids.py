"""Scans from a BIDS dataset, and results as its derivatives."""

import json
import re
from pathlib import Path

from ..atomic import write_atomically
from ..errors import InputError
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE, Destination
from ..version import __version__

DESCRIPTION = "dataset_description.json"
_PROGRAM = "SimilarityEnsemble"
_SCAN = re.compile(r"(sub-[^_]+(?:_[a-z]+-[^_]+)*)_(T1w|T2w|PDw|PD)\.nii(?:\.gz)?")
_NOT_BIDS = (
    "*_summary.json",
    "*_report.html",
    "*_uncertainty.nii.gz",
    VOLUMES_TABLE,
    OVERVIEW_PAGE,
)


def is_dataset(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def dataset_scans(root: Path, out: Path) -> dict[Path, Destination]:
    """The T1, T2 and PD magnitude images of every subject and session."""
    _check_output(out)
    scans = {}
    for path in sorted([*root.glob("sub-*/anat/*"), *root.glob("sub-*/ses-*/anat/*")]):
        match = _SCAN.fullmatch(path.name)
        if not match or re.search("_part-(?!mag_)", path.name):
            continue
        entities, contrast = match.groups()
        stem, _, described = entities.partition("_desc-")  # only a derivative has one
        description = described + contrast.removeprefix("T1w")
        scans[path] = Destination(out, stem, path.parent.relative_to(root), description)
    if not scans:
        raise InputError(
            f"The BIDS dataset {root} has no T1w, T2w or PDw image in sub-*/anat. "
            "Give other images as files, or in a manifest."
        )
    return scans


def describe_derivatives(out: Path) -> None:
    description = {
        "Name": "Tissue segmentation by SimilarityEnsemble",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": _PROGRAM, "Version": __version__}],
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, text in (
        (DESCRIPTION, json.dumps(description, indent=2)),
        (".bidsignore", "\n".join(_NOT_BIDS)),
    ):
        if not (out / name).exists():  # the user may have added authors or a licence
            write_atomically(out / name, f"{text}\n".encode())


def _check_output(out: Path) -> None:
    if is_dataset(out) and _PROGRAM.encode() not in (out / DESCRIPTION).read_bytes():
        raise InputError(
            f"{out} is another BIDS dataset. Give the results a folder of their own, such as "
            "derivatives/similarity-ensemble."
        )
