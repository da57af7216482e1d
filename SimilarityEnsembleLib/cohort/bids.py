"""Scans from a BIDS dataset, and results as its derivatives."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..atomic import SET_ASIDE, write_atomically, write_if_changed
from ..errors import InputError
from ..inputs.formats import image_stem, image_suffix
from ..inputs.spreadsheets import read_text
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE, Destination
from ..outputs.record import Summary
from ..version import __version__

DESCRIPTION = "dataset_description.json"
_PROGRAM = "SimilarityEnsemble"
_SOURCE = "source"  # the name under which the derivatives link to their dataset
_CONTRASTS = ("T1w", "T2w", "PDw", "PD", "FLAIR", "UNIT1")
_SCAN = re.compile(rf"(sub-[^_]+(?:_[a-z]+-[^_]+)*)_({'|'.join(_CONTRASTS)})(?i:\.nii(?:\.gz)?)")
_WANTED = "T1w, T2w, PDw, FLAIR or UNIT1 magnitude image"
_NOT_BIDS = (
    *("*_summary.json", "*_report.html", "*_uncertainty.nii.gz", "*_suspect.nii.gz"),
    "*_lesions*",
    *(VOLUMES_TABLE, OVERVIEW_PAGE, SET_ASIDE),
)


def is_dataset(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def dataset_scans(
    root: Path, out: Path, participants: Sequence[str], on_note: Callable[[str], None]
) -> dict[Path, Destination]:
    """The magnitude images of the contrasts that we segment. `on_note` hears of the others."""
    _check_output(out)
    scans: dict[Path, Destination] = {}
    for subject in _subjects(root, participants):
        count_before = len(scans)
        for path in sorted([*subject.glob("anat/[!.]*"), *subject.glob("ses-*/anat/[!.]*")]):
            match = _SCAN.fullmatch(path.name)
            if match and not re.search("_part-(?!mag_)", path.name):
                entities, contrast = match.groups()
                stem, _, described = entities.partition("_desc-")  # only a derivative has one
                description = described + contrast.removeprefix("T1w")
                scans[path] = Destination(out, stem, path.parent.relative_to(root), description)
            elif image_suffix(path):
                on_note(f"Skipped {path}, which is not a {_WANTED}.")
        if len(scans) == count_before:
            on_note(f"Skipped {subject}, which has no {_WANTED}.")
    if not scans:
        raise InputError(
            f"The BIDS dataset {root} has no {_WANTED} in sub-*/anat. "
            "Give other images as files, or in a manifest."
        )
    return scans


def flairs_by_t1(scans: Sequence[Path]) -> dict[Path, Path]:
    """Of a session's FLAIRs, a T1w takes the first of those that share most of its entities."""
    by_visit: dict[tuple[Path, str], list[Path]] = {}
    for path in scans:
        by_visit.setdefault((path.parent, image_stem(path).rpartition("_")[2]), []).append(path)
    return {
        t1: max(flairs, key=lambda flair: len({*flair.name.split("_")} & {*t1.name.split("_")}))
        for (folder, suffix), t1s in by_visit.items()
        if suffix == "T1w" and (flairs := by_visit.get((folder, "FLAIR")))
        for t1 in t1s
    }


def _subjects(root: Path, participants: Sequence[str]) -> list[Path]:
    present = {path.name: path for path in sorted(root.glob("sub-*")) if path.is_dir()}
    wanted = {f"sub-{label.removeprefix('sub-')}" for label in participants}
    if unknown := sorted(wanted - present.keys()):
        raise InputError(f"{root} has no {', '.join(unknown)}. Check the participant labels.")
    return [path for name, path in present.items() if name in wanted or not wanted]


def describe_result(root: Path, images: Sequence[Path], to: Destination, summary: Summary) -> None:
    """Add what BIDS asks for and is missing. What is there may have the user's additions."""
    _describe_derivatives(root, to.out)
    sources = [f"bids:{_SOURCE}:{image.relative_to(root).as_posix()}" for image in images]
    sidecar: dict[str, Any] = {"Sources": sources}
    if "_space-" in to.stem:
        sidecar["SpatialReference"] = sources[0]
    if "_res-" in to.stem:
        sidecar["Resolution"] = "That of the source image."
    kinds = {
        "dseg": {"Description": "Model-labelled classes, as named in dseg.tsv."},
        "probseg": {"Description": "The probability of one class."},
        "mask": {"Description": "The voxels that were segmented.", "Type": "Brain"},
    }
    for name in summary["files"]:
        stem = name.removesuffix(".nii.gz")
        path, kind = to.folder / f"{stem}.json", kinds.get(stem.rpartition("_")[2])
        if kind and not path.exists():
            write_atomically(path, _json_bytes(kind | sidecar))


def _describe_derivatives(root: Path, out: Path) -> None:
    description: dict[str, Any] = {
        "Name": "Tissue segmentation by SimilarityEnsemble",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": _PROGRAM, "Version": __version__}],
    }
    if is_dataset(out):
        description = _description_of(out)
    if _SOURCE not in (links := description.setdefault("DatasetLinks", {})):
        root, place = root.resolve(), out.resolve()
        is_inside = place.is_relative_to(root)
        links[_SOURCE] = (
            Path(os.path.relpath(root, place)).as_posix() if is_inside else root.as_uri()
        )
        write_atomically(out / DESCRIPTION, _json_bytes(description))
    ignore = out / ".bidsignore"
    lines = read_text(ignore).splitlines() if ignore.exists() else []
    lines += [line for line in _NOT_BIDS if line not in lines]
    write_if_changed(ignore, "".join(f"{line}\n" for line in lines).encode())


def _json_bytes(content: dict[str, Any]) -> bytes:
    return f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def _description_of(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(folder / DESCRIPTION)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / DESCRIPTION} is not a JSON object ({error}).") from error


def _check_output(out: Path) -> None:
    if is_dataset(out) and _PROGRAM not in repr(_description_of(out)):
        raise InputError(
            f"{out} is another BIDS dataset. Give the results a folder of their own, such as "
            "derivatives/similarity-ensemble."
        )
