"""How quickly the Slicer panel answers, on the test host.

    python -m benchmarks.panel [SCAN] [--models FOLDER] [--repeats N]

The scan is the bundled 1 mm head by default. Three slice views are drawn whenever the result
changes, and that time counts.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from SimilarityEnsembleLib.options import STARTER
from SimilarityEnsembleLib.resources import SAMPLE_SCAN

from .processes import PROGRAM, cost_of

TARGETS = {
    "bars after a change of p": 0.1,
    "bars after a change of p during a fusion": 0.1,
    "labelmap on screen after a change of p": 2.5,
    "longest stall of the event loop": 0.25,
    "logic minus command line": 1.5,
}


class Host:
    def __init__(self) -> None:
        sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "Testing"))
        package = importlib.import_module("slicer_host")
        self.app = package.start()
        self.module = importlib.import_module("slicer_host.window").load_module(package.MODULE_FILE)
        self.user = importlib.import_module("walkthrough.user")
        self.dialogs = importlib.import_module("walkthrough.dialogs").shown
        self.stalls: list[float] = []

    def timed(self, step: Callable[[], Any]) -> None:
        start = time.perf_counter()
        step()
        self.stalls.append(time.perf_counter() - start)

    def run_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self.timed(self.app.processEvents)
            time.sleep(0.001)
            if self.dialogs:
                raise SystemExit(f"The panel says: {self.dialogs[0].text}")

    def draw(self) -> None:
        """Each view is an event of its own, as in the application."""
        for name in ("Red", "Green", "Yellow"):
            self.timed(self.user.view(name).pixels)


def time_the_panel(host: Host, models: str, repeats: int) -> dict[str, list[float]]:
    seconds, panel = defaultdict(list), host.user.open_panel()
    if models != STARTER:
        panel.segment.folder.currentPath = models
    host.user.settle(panel)
    runner, chart = panel.activity, panel.weights.chart

    def move_p(power: float) -> float:
        start, before = time.perf_counter(), chart.bars
        host.timed(lambda: setattr(panel.weights.power, "value", power))
        host.run_until(lambda: chart.bars != before)
        host.timed(chart.repaint)
        return time.perf_counter() - start

    def finish(start: float) -> float:
        host.run_until(lambda: not runner.is_busy)
        host.draw()
        return time.perf_counter() - start

    for _ in range(repeats):
        host.stalls.clear()
        host.user.click(panel, panel.weights.reset)
        start = time.perf_counter()
        host.timed(panel.segment.apply.click)
        seconds["Apply, with the panel already open"].append(finish(start))
        power, start = panel.weights.power.value, time.perf_counter()
        seconds["bars after a change of p"].append(move_p(power + 3))
        seconds["labelmap on screen after a change of p"].append(finish(start))
        move_p(power + 6)
        host.run_until(lambda: panel.segment.progress.value > 66 or not runner.is_busy)
        seconds["bars after a change of p during a fusion"].append(move_p(power + 9))
        finish(start)
        host.run_until(lambda: not panel.settling.active)
        seconds["longest stall of the event loop"].append(max(host.stalls))
    host.timed(panel.view.surface.click)
    seconds["3D surface (blocks the window)"].append(host.stalls[-1])
    panel.cleanup()
    return seconds


def time_the_doors(host: Host, scan: Path, volume: Any, models: str) -> dict[str, float]:
    """Both start a new process and import the engine."""
    with tempfile.TemporaryDirectory() as out:
        command_line = cost_of(*PROGRAM, "segment", scan, "-o", out, "--models", models).seconds
    start, logic = time.perf_counter(), host.module.SimilarityEnsembleLogic()
    logic.segment(volume, models)
    own = time.perf_counter() - start
    logic.close()
    return {
        "command line": command_line,
        "logic": own,
        "logic minus command line": own - command_line,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", nargs="?", type=Path, default=SAMPLE_SCAN)
    parser.add_argument("--models", default=STARTER)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    host = Host()
    util = importlib.import_module("slicer.util")
    volume = util.loadVolume(arguments.scan)
    util.setSliceViewerLayers(background=volume, fit=True)
    host.draw()
    seconds = time_the_panel(host, arguments.models, arguments.repeats)
    for _ in range(arguments.repeats):
        for name, value in time_the_doors(host, arguments.scan, volume, arguments.models).items():
            seconds[name].append(value)
    print("| Seconds | Median | Worst | Target |\n|---|---|---|---|")
    for name, values in seconds.items():
        figures = f"{statistics.median(values):.2f} | {max(values):.2f}"
        print(f"| {name} | {figures} | {TARGETS.get(name, '')} |")


if __name__ == "__main__":
    main()
