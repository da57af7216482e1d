"""similarity-ensemble demo"""

import argparse
from pathlib import Path

from .common import Status, progress_bar, say
from .segment import conclude, show_row

HELP = "segment the bundled scan, and write a report and a picture"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("demo-output"),
        metavar="OUT",
        help="folder to write into (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> Status:
    from ..atomic import write_atomically
    from ..cohort.discovery import find_scans
    from ..outputs.files import write_result
    from ..outputs.names import check_output_folder
    from ..outputs.overview import overview_row
    from ..outputs.record import read_summary
    from ..outputs.reports.picture import overlay_png
    from ..pipeline.ensemble import Ensemble
    from ..resources import SAMPLE_SCAN

    check_output_folder(arguments.output)
    (entry,) = find_scans([SAMPLE_SCAN], arguments.output)
    picture = entry.to.file("overlay.png")
    with progress_bar() as progress:
        result = Ensemble.load().segment(SAMPLE_SCAN, progress=progress)
        progress("Writing", 0.95)
        write_result(result, arguments.output, entry.to.stem, report=True)
        write_atomically(picture, overlay_png(result))
    row = overview_row(entry.to, read_summary(entry.to))
    show_row(row)
    status = conclude([row], arguments.output)
    say(f"Look at {picture} and {entry.to.report}")
    return status
