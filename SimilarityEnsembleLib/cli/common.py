"""What the commands share: options, exit statuses, messages and the progress bar."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from enum import IntEnum
from pathlib import Path

from ..options import DEFAULT_RECIPE, RECIPE_NAMES, TASKS, TISSUE_TASK, Settings
from ..progress import Progress


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    REFUSED = 2
    UNRELIABLE = 3


def add_output(parser: argparse.ArgumentParser, metavar: str = "OUT") -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar=metavar, help="folder to write into"
    )


def add_settings(parser: argparse.ArgumentParser, *only: str) -> None:
    """One option for each field of Settings, or for those named."""
    for option in fields(Settings):
        if only and option.name not in only:
            continue
        flag, text, default = (
            f"--{option.name.replace('_', '-')}",
            option.metadata["help"],
            option.default,
        )
        if isinstance(default, bool):
            parser.add_argument(flag, action="store_true", help=text)
        elif option.name == "contrast":
            parser.add_argument(flag, metavar="|".join(option.metadata["choices"]), help=text)
        elif default is None:
            parser.add_argument(flag, type=float, help=text)
        else:
            parser.add_argument(
                flag,
                type=type(default),
                choices=option.metadata["choices"],
                default=default,
                help=f"{text} (default: {default})",
            )


def settings_from(arguments: argparse.Namespace) -> Settings:
    names = {option.name for option in fields(Settings)}
    return Settings(**{name: value for name, value in vars(arguments).items() if name in names})


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers"
    )


def add_training_options(
    parser: argparse.ArgumentParser, several_recipes: bool = False, needs_manifest: bool = True
) -> None:
    parser.add_argument(
        "manifest",
        type=Path,
        nargs=None if needs_manifest else "?",
        metavar="MANIFEST.csv",
        help="table with the columns image, labels",
    )
    parser.add_argument(
        "--task",
        choices=TASKS,
        default=TISSUE_TASK,
        help=f"what the labels are of; lesions need a FLAIR and its mask (default: {TISSUE_TASK})",
    )
    parser.add_argument(
        "--recipe",
        choices=RECIPE_NAMES,
        action="append" if several_recipes else "store",
        default=None if several_recipes else DEFAULT_RECIPE,
        help=f"preprocessing and features{'; can be repeated' * several_recipes} "
        f"(default: {DEFAULT_RECIPE})",
    )
    parser.add_argument(
        "--label-map",
        metavar="PRESET_OR_FILE",
        help="what the label values mean: aseg, fmriprep, or a table with the columns value, name "
        "(default: 1 CSF, 2 GM, 3 WM)",
    )
    add_settings(parser, "seed")
    add_scheduler(parser)


def say(text: str, problem: bool = False) -> None:
    """Print above any progress bar. Names from files cannot send the terminal control codes."""
    from tqdm import tqdm

    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
    tqdm.write(plain, file=sys.stderr if problem else sys.stdout)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn on a terminal, and left out of logs and pipes."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining} {desc}"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, smoothing=0) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.n = min(max(fraction, bar.n), 1.0)
            bar.set_description_str(stage)

        yield show
