"""similarity-ensemble simulate"""

import argparse
from pathlib import Path

from ..options import RESEARCH_SEQUENCES, SEQUENCE_NAMES
from .common import Status, add_output, add_settings, progress_bar, say, settings_from

HELP = "simulate labelled scans from label maps, and write a manifest to train on"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "label_maps", type=Path, nargs="+", metavar="LABELS", help="in FreeSurfer's numbering"
    )
    add_output(parser)
    parser.add_argument(
        "--per-map", type=_count, default=5, metavar="N", help="scans from each map (default: 5)"
    )
    parser.add_argument(
        "--contrasts",
        nargs="+",
        type=str.upper,
        choices=SEQUENCE_NAMES,
        default=RESEARCH_SEQUENCES,
        help="sequences to take in turn (default: the first five, which are research scans)",
    )
    add_settings(parser, "seed")


def run(arguments: argparse.Namespace) -> Status:
    seed = settings_from(arguments).seed
    from ..outputs.names import check_output_folder
    from ..simulation.command import simulate

    check_output_folder(arguments.output)
    with progress_bar() as progress:
        manifest = simulate(
            arguments.label_maps,
            arguments.output,
            per_map=arguments.per_map,
            contrasts=arguments.contrasts,
            seed=seed,
            progress=progress,
        )
    say(f"The scans are listed in {manifest}")
    return Status.DONE


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)
