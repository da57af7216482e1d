"""Test the module in a Slicer: first in its window, then with none.

Slicer's settings and packages are left alone. What is missing is installed in the output folder.
"""

import argparse
import gzip
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
SAMPLE = CHECKOUT / "Resources" / "Sample" / "colin27.nii.gz"
FRESH = ("--no-splash", "--disable-settings", "--ignore-slicerrc")
HEADLESS = ("--no-main-window", "--exit-after-startup", "--python-script")
PATIENCE_SECONDS = 3600


class Failure(Exception):
    pass


def check(holds, complaint):
    if not holds:
        raise Failure(complaint)


class Slicer:
    def __init__(self, launcher, module, folder):
        self._command = [*launcher, *FRESH, "--additional-module-path", module]
        self._folder, self._packages = folder, {}
        self.run("probe", *HEADLESS, HERE / "probe.py")
        check((folder / "slicer.json").exists(), f"{launcher[0]} ran no script. Is it Slicer?")
        self.about = json.loads((folder / "slicer.json").read_text())
        self._site = Path(self.about.pop("packages")).relative_to("PREFIX")

    def forget_packages(self):
        """From now on pip installs into a new, empty folder."""
        prefix = Path(tempfile.mkdtemp(prefix="packages-", dir=self._folder))
        (prefix / self._site).mkdir(parents=True)
        paths = filter(None, [str(prefix / self._site), os.environ.get("PYTHONPATH")])
        self._packages = {"PIP_PREFIX": str(prefix), "PYTHONPATH": os.pathsep.join(paths)}

    def run(self, name, *arguments, status=0):
        """Returns what Slicer printed."""
        log = self._folder / f"{name}.log"
        with log.open("ab") as output:  # Slicer rewinds its output at exit
            ended = subprocess.run(
                list(map(str, [*self._command, *arguments])),
                cwd=self._folder,
                env=os.environ | self._packages,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=PATIENCE_SECONDS,
            ).returncode
        printed = log.read_text("utf-8", "replace")
        check(ended == status, f"{printed[-4000:]}\n{log} ended with status {ended}, not {status}.")
        print(f"{name}: status {ended}, as it should be", flush=True)
        return printed


def slices_of(labels):
    """In one order along the third axis, which Slicer reverses when it loads some files."""
    content = gzip.decompress(labels.read_bytes())
    columns, rows = struct.unpack_from("2h", content, 42)
    step = max(struct.unpack_from("12f", content, 280)[2::4], key=abs)
    starts = range(352, len(content), columns * rows)
    return [content[start : start + columns * rows] for start in starts][:: 1 if step > 0 else -1]


def run_the_panel(slicer, folder, scan):
    slicer.forget_packages()
    slicer.run("panel", "--python-script", HERE / "in_window.py", folder, *filter(None, [scan]))
    check((folder / "finished").exists(), "Slicer ended before the last step.")


def run_the_manuals_script(slicer, folder):
    page = (CHECKOUT / "docs" / "slicer.md").read_text("utf-8")
    code = page.partition("```python")[2].partition("```")[0]
    (folder / "script.py").write_text(code, "utf-8")
    slicer.forget_packages()
    slicer.run("script", *HEADLESS, "script.py")
    check((folder / "out" / "Colin27_report.html").exists(), "The script wrote no report.")
    (folder / "bad.py").write_text(code.replace("segment(volume)", "segment(None)"), "utf-8")
    printed = slicer.run("script-with-bad-input", *HEADLESS, "bad.py", status=1)
    check("InputError" in printed, "The script did not say why it failed.")


def run_the_folder_script(slicer, folder, scan, module):
    script = "--no-main-window", "--python-script", module / "Scripts" / "segment_folder.py"
    arguments = "scans", "-o", "cohort"
    (folder / "scans").mkdir()
    shutil.copy(scan, folder / "scans")
    slicer.forget_packages()
    if not slicer.about["has scikit-learn"]:
        printed = slicer.run("folder-without-packages", *script, *arguments, status=1)
        check("--install" in printed, "The folder script did not say what it lacks.")
    slicer.run("folder", *script, "--install", *arguments)
    [own], [panels] = ((folder / name).glob("*_dseg.nii.gz") for name in ("cohort", "panel"))
    check(slices_of(own) == slices_of(panels), "The panel's labels are not the command line's.")
    (folder / "scans" / "broken.nii.gz").write_bytes(b"not an image")
    printed = slicer.run("folder-with-a-bad-scan", *script, *arguments, status=1)
    check("broken.nii.gz" in printed, "The folder script did not name the bad scan.")
    slicer.run("folder-that-is-missing", *script, "nowhere", "-o", "cohort", status=2)


def walk(launcher, folder, scan=None, module=CHECKOUT / "SimilarityEnsemble"):
    slicer = Slicer(launcher, module, folder)
    print(slicer.about, flush=True)
    run_the_panel(slicer, folder, scan)
    run_the_manuals_script(slicer, folder)
    run_the_folder_script(slicer, folder, scan or SAMPLE, module)
    for packages in folder.glob("packages-*"):
        shutil.rmtree(packages)


def main():
    def existing(text):
        return Path(text).expanduser().resolve(strict=True)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launcher", help="the Slicer executable")
    parser.add_argument("--scan", type=existing, help="a NIfTI head, instead of the sample")
    parser.add_argument("--module", type=existing, default=CHECKOUT / "SimilarityEnsemble")
    try:
        options = parser.parse_args()
    except FileNotFoundError as error:
        parser.error(f"{error.filename} does not exist")
    if not (launcher := shutil.which(Path(options.launcher).expanduser())):
        parser.error(f"'{options.launcher}' is not a program. Use make test-slicer SLICER=LAUNCHER")
    (parent := CHECKOUT / "build").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="test-slicer-", dir=parent))
    print(f"Logs and screenshots go to {folder}", flush=True)
    try:
        walk([Path(launcher).absolute()], folder, options.scan, options.module)
    except (Failure, subprocess.TimeoutExpired) as failure:
        sys.exit(f"{failure}\nFailed.")
    print("Passed.")


if __name__ == "__main__":
    main()
