"""similarity-ensemble train"""

import argparse

from ..errors import InputError, explain
from .common import Status, add_output, add_training_options, progress_bar, say, settings_from

HELP = "add one member for each labelled scan that a models folder lacks"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "MODELS")
    add_training_options(parser, needs_manifest=False)
    parser.add_argument(
        "--reset-names",
        action="store_true",
        help="first give the folder's members neutral names; needs no manifest",
    )
    parser.add_argument(
        "--tune-power",
        action="store_true",
        help="then choose p by leaving one source out, and keep it as the folder's default",
    )


def run(arguments: argparse.Namespace) -> Status:
    seed, folder = settings_from(arguments).seed, arguments.output
    from ..cohort.train_many import train_manifest
    from ..members.upkeep import reset_names

    if arguments.reset_names:
        say(f"{folder}: {reset_names(folder)} names were reset.")
    if arguments.manifest is None:
        if arguments.reset_names and not arguments.tune_power:
            return Status.DONE
        raise InputError("Give a manifest to train on, as in: train manifest.csv -o my-models")

    with progress_bar() as progress:
        training = train_manifest(
            arguments.manifest,
            folder,
            task=arguments.task,
            recipe=arguments.recipe,
            label_map=arguments.label_map,
            seed=seed,
            scheduler=arguments.scheduler,
            progress=progress,
        )
    for index, error in training.failures.items():
        say(f"scan {index + 1} failed: {explain(error)}", problem=True)
    present = len(set(training.members.values())) - training.added
    failed = len(training.failures)
    say(f"{folder}: {training.added} added, {present} already there, {failed} failed.")
    for note in training.notes:
        say(note)
    if training.others:
        say(f"It also holds {training.others} members that are not from these scans and labels.")
    if training.failures:
        return Status.FAILED
    if arguments.tune_power:
        from ..weighting.tuning import tune_power

        say(f"Tuned power: {tune_power(folder):g}")
    return Status.DONE
