"""Stands in for the `Slicer` launcher: python -m slicer_host [Slicer's options].

It starts again in a Python that has only what Slicer ships.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import traceback
from pathlib import Path

from . import python, start

FRESH = ("disable-settings", "ignore-slicerrc")  # the host has neither


def start_again():
    os.environ[python.SOURCE] = sysconfig.get_path("purelib")
    with tempfile.TemporaryDirectory() as shipped:
        for name in (*python.SHIPPED, *python.HOSTS_OWN):
            python.link(name, Path(shipped))
        os.environ["PYTHONPATH"] = os.pathsep.join([shipped, os.environ["PYTHONPATH"]])
        return subprocess.call([sys.executable, "-S", "-P", "-m", __package__, *sys.argv[1:]])


def run():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("no-main-window", "exit-after-startup", "no-splash", *FRESH):
        parser.add_argument(f"--{flag}", action="store_true")
    parser.add_argument("--additional-module-path", type=Path, required=True)
    parser.add_argument("--python-script", required=True)
    options, rest = parser.parse_known_args()
    app = start(window=not options.no_main_window)

    import slicer

    from .window import load_module

    for path in options.additional_module_path.glob("*.py"):
        load_module(path)
    sys.argv, status = [options.python_script, *rest], 0
    try:
        code = compile(Path(sys.argv[0]).read_bytes(), sys.argv[0], "exec")
        exec(code, {"__name__": "__main__", "__file__": sys.argv[0], "slicer": slicer})
    except Exception:  # noqa: BLE001 (as the application does)
        traceback.print_exc()
        status = 1
    if options.exit_after_startup:
        return status
    if app._status is None:
        raise SystemExit("Nothing told Slicer to exit, so it would now run on for ever.")
    return app._status


sys.exit(run() if sys.flags.no_site else start_again())
