"""A folder of scans, by the command line's own code: so it resumes, and ends with a table."""

import subprocess
import sys

from . import dependencies
from .child.process import EngineError, kill_tree, launch


def segment_folder(arguments: list[str]) -> int:
    """Returns the command line's exit status."""
    if "--install" in arguments:
        arguments = [argument for argument in arguments if argument != "--install"]
        try:
            dependencies.install()
        except EngineError as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
    if missing := dependencies.missing():
        print(f"error: {', '.join(missing)} must be installed. Add --install.", file=sys.stderr)
        return 1
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with launch(f"{__package__}.child.command_line", "segment", *arguments, **streams) as process:
        try:
            for line in process.stdout or ():
                print(line.decode(errors="replace").rstrip())
            status = process.wait()
        finally:
            kill_tree(process)
    return status if status in (0, 2, 3) else 1
