"""similarity-ensemble segment"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..options import STARTER
from .common import (
    Status,
    add_output,
    add_scheduler,
    add_settings,
    progress_bar,
    say,
    settings_from,
)

HELP = "segment one scan or a cohort"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="image, DICOM folder, folder of scans, manifest or BIDS dataset",
    )
    add_output(parser)
    parser.add_argument(
        "--models",
        action="append",
        default=[],
        help=f"folder of members; repeat it to pool several (default: {STARTER}, which is bundled)",
    )
    parser.add_argument(
        "--with",
        dest="others",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="another contrast of the same visit, such as its FLAIR; can be repeated",
    )
    parser.add_argument("--mask", type=Path, metavar="FILE", help="brain mask to use")
    parser.add_argument("--exclude", type=Path, metavar="FILE", help="region to leave out")
    parser.add_argument(
        "--reference", type=Path, metavar="LABELS", help="labels for the supervised similarity"
    )
    add_settings(parser)
    parser.add_argument("--report", action="store_true", help="write an HTML page for each scan")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace results that you have edited"
    )
    parser.add_argument(
        "--participant-label",
        "--participant_label",
        nargs="+",
        action="extend",
        default=[],
        metavar="LABEL",
        help="in a BIDS dataset, only these subjects, with or without sub-",
    )
    add_scheduler(parser)


def run(arguments: argparse.Namespace) -> Status:
    settings = settings_from(arguments)
    from ..cohort.segment_many import segment_files

    with progress_bar() as progress:
        rows = segment_files(
            arguments.inputs,
            arguments.output,
            models=arguments.models,
            settings=settings,
            mask=arguments.mask,
            exclude=arguments.exclude,
            reference=arguments.reference,
            others=arguments.others,
            participants=arguments.participant_label,
            report=arguments.report,
            overwrite=arguments.overwrite,
            scheduler=arguments.scheduler,
            progress=progress,
            on_row=show_row,
            on_note=say,
        )
    return conclude(rows, arguments.output)


def show_row(row: dict[str, Any]) -> None:
    if row["verdict"] == "failed":
        say(f"{row['scan']}: failed: {row['reasons'][0]}", problem=True)
        return
    volumes = ", ".join(f"{name} {volume:.1f} ml" for name, volume in row["volumes_ml"].items())
    if row["lesion_ml"] is not None:
        volumes += f"; lesions {row['lesion_ml']:.1f} ml, {row['lesion_count']} in all"
    verdict = f"; verdict {row['verdict']}" if row["verdict"] else ""
    verdict = f"; {row['contrast']}{verdict}" if row["contrast"] else verdict
    say(f"{row['scan']}: {volumes}{verdict}{row['done'].value if 'done' in row else ''}")
    for reason in row["reasons"]:
        say(f"  {reason}")


def conclude(rows: Sequence[dict[str, Any]], out: Path) -> Status:
    verdicts = Counter(row["verdict"] or "done" for row in rows)
    for note in dict.fromkeys(note for row in rows for note in row["notes"]):
        say(note)
    if len(rows) > 1:
        say(f"{len(rows)} scans: {', '.join(f'{n} {name}' for name, n in verdicts.items())}.")
    say(f"Results are in {out}")
    if verdicts["failed"]:
        return Status.FAILED
    return Status.UNRELIABLE if verdicts["unreliable"] else Status.DONE
