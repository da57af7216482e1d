"""similarity-ensemble evaluate"""

import argparse
from pathlib import Path

from ..errors import InputError
from ..options import DEFAULT_RECIPE
from .common import Status, add_output, add_training_options, progress_bar, say, settings_from

HELP = "measure the error on labelled scans, leaving one study out"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser)
    add_training_options(parser, several_recipes=True)
    parser.add_argument(
        "--compare",
        type=_named_folder,
        action="append",
        default=[],
        metavar="NAME=FOLDER",
        help="also score another tool's label maps; can be repeated",
    )


def run(arguments: argparse.Namespace) -> Status:
    seed, others = settings_from(arguments).seed, dict(arguments.compare)
    if len(others) < len(arguments.compare):
        raise InputError("Two --compare folders have the same name. Give each its own.")
    from ..evaluation.study import evaluate

    with progress_bar() as progress:
        outcome = evaluate(
            arguments.manifest,
            arguments.output,
            task=arguments.task,
            recipe=arguments.recipe or DEFAULT_RECIPE,
            label_map=arguments.label_map,
            others=others,
            seed=seed,
            scheduler=arguments.scheduler,
            progress=progress,
        )
    say(str(outcome))
    return Status.DONE


def _named_folder(text: str) -> tuple[str, Path]:
    name, _, folder = text.partition("=")
    if not name or not folder:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=FOLDER, as in FAST=fast-results")
    return name, Path(folder)
