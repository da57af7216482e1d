"""The command line. Each command imports the engine only once it runs, so `--help` is quick."""

import argparse
import io
import sys
from collections.abc import Sequence

from ..errors import InputError, explain, lacks_memory
from ..version import __version__
from . import demo, evaluate, inspect, segment, simulate, train
from .common import Status, say


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="similarity-ensemble",
        description="Segment brain MRI with similarity-weighted random forests.",
        epilog="Exit status: 0 done; 1 failed, or some scans did; 2 input refused; "
        "3 written, but a verdict is unreliable.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (demo, segment, train, inspect, evaluate, simulate):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.HELP, description=module.HELP)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot show
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        say(f"error: {error}", problem=True)
        return Status.REFUSED
    except (OSError, MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not lacks_memory(error):
            raise
        say(f"error: {explain(error)} Finished results are kept.", problem=True)
        return Status.FAILED
    except KeyboardInterrupt:
        say("Interrupted. Finished results are kept: run it again to resume.", problem=True)
        return Status.FAILED
