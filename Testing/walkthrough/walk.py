"""Takes the steps, checks the panel after each, and pictures it in both themes."""

import sys
import time

import slicer

from . import desktop_steps, dialogs, user
from .screen import save_window, set_theme
from .steps import STEPS, Visit


def take_pictures(visit, name):
    for theme in ("dark", "light"):
        set_theme(theme)
        user.let_layouts_settle()
        save_window(visit.folder / "screenshots" / f"{name}-{theme}.png")
        visit.panel.parent.grab().save(
            str(visit.folder / "screenshots" / f"{name}-{theme}-panel.png")
        )


def walk(folder, scan=None):
    visit, raised = Visit(folder, scan), []
    visit.new_folder("screenshots")
    # Qt and VTK only print what goes wrong in a callback.
    sys.excepthook = lambda *error: (raised.append(error[1]), sys.__excepthook__(*error))
    slicer.util.mainWindow().resize(1400, 1000)
    is_desktop = slicer.app.applicationVersion != "stand-in"
    for number, step in enumerate(STEPS + desktop_steps.STEPS * is_desktop, 1):
        name, start = f"{number:02}-{step.__name__.replace('_', '-')}", time.monotonic()
        try:
            step(visit)
            seconds = time.monotonic() - start
            user.let_layouts_settle()
            crowded = user.crowded_labels(visit.panel.parent)
            assert not crowded, crowded
            assert (dialogs.shown, dialogs.answers, raised) == ([], [], []), (dialogs.shown, raised)
        finally:
            take_pictures(visit, name)
        print(f"passed {name} in {seconds:.1f} s", flush=True)
    (folder / "finished").touch()
