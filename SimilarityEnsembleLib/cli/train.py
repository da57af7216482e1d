"""similarity-ensemble train"""

import argparse

from .common import Status, add_output, add_training_options, progress_bar, say, settings_from

HELP = "add one member for each labelled scan that a models folder lacks"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "MODELS")
    add_training_options(parser)
    parser.add_argument(
        "--tune-power",
        action="store_true",
        help="then choose p by leaving one source out, and keep it as the folder's default",
    )


def run(arguments: argparse.Namespace) -> Status:
    seed, folder = settings_from(arguments).seed, arguments.output
    from ..cohort.executor import explain
    from ..cohort.training import train_manifest

    with progress_bar() as progress:
        training = train_manifest(
            arguments.manifest,
            folder,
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
    if training.others:
        say(f"It also holds {training.others} members that are not from these scans and labels.")
    if training.failures:
        return Status.FAILED
    if arguments.tune_power:
        from ..weighting.tuning import tune_power

        say(f"Tuned power: {tune_power(folder):g}")
    return Status.DONE
