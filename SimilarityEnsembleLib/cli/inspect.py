"""similarity-ensemble inspect"""

import argparse
import json
from typing import Any

from ..classes import Classes
from ..options import STARTER
from .common import Status, say

HELP = "check folders of members, and list what they hold"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="*", metavar="MODELS", help=f"folders of members (default: {STARTER})"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: argparse.Namespace) -> Status:
    from ..pipeline.ensemble import Ensemble

    description = Ensemble.load(*arguments.models).describe()
    if arguments.json:
        say(json.dumps(description, indent=2))
        return Status.DONE
    tissues, lesions = _as_text(description, "Members"), description["lesions"]
    if description["bundled_tissues"]:
        tissues = "There are no tissue members here, so the bundled ones stand in."
    say(f"{tissues}\n\n{_as_text(lesions, 'Lesion members')}" if lesions else tissues)
    return Status.DONE


def _as_text(description: dict[str, Any], title: str) -> str:
    members, classes = (
        description["members"],
        Classes(description["classes"], description["parents"]),
    )
    columns = ("name", "study", "contrasts", "features", "trees", "samples")
    table = [[*columns, *classes.values()]]
    for member in members:
        shares = [f"{share:.0%}" for share in member["shares"].values()]
        cells = member | {
            "contrasts": "+".join(member["contrasts"]),
            "features": len(member["features"]),
        }
        table.append([*(str(cells[column]) or "-" for column in columns), *shares])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        [
            f"{title}: {len(members)}",
            f"Recipe: {description['recipe']}, version {description['recipe_version']}",
            f"Classes: {classes}",
            f"Power: {description['power']:g}",
            "",
            *("  ".join(map(str.ljust, row, widths)).rstrip() for row in table),
        ]
    )
