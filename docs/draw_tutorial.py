"""Regenerates the tutorial's pictures on the test host: python docs/draw_tutorial.py"""

import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "Testing"))

import slicer_host  # noqa: E402

slicer_host.start()

import slicer  # noqa: E402
from slicer_host.window import load_module  # noqa: E402
from walkthrough import user  # noqa: E402


def of_view(name: str) -> Image.Image:
    return Image.fromarray(user.view(name).pixels().astype("uint8"))


def of_sections(panel: Any, first: Any, last: Any) -> Image.Image:
    """The part of the panel from the section that holds one control to that of another."""
    with tempfile.TemporaryDirectory() as folder:
        whole = Image.fromarray(user.picture_of(panel.parent, Path(folder)).astype("uint8"))
    top, bottom = first.parentWidget().geometry.top(), last.parentWidget().geometry.bottom()
    return whole.crop((0, top - 4, whole.width, bottom + 6))


def save(name: str, *columns: list[Image.Image]) -> None:
    height = max(sum(part.height for part in column) for column in columns)
    sheet, left = Image.new("RGB", (sum(column[0].width for column in columns), height)), 0
    for column in columns:
        top = (height - sum(part.height for part in column)) // 2
        for part in column:
            sheet.paste(part, (left, top))
            top += part.height
        left += column[0].width
    (DOCS / "pictures").mkdir(exist_ok=True)
    sheet.save(DOCS / "pictures" / f"tutorial-{name}.png", optimize=True)


def main() -> None:
    load_module(slicer_host.MODULE_FILE)
    panel = user.open_panel()
    segment, view, weights = panel.segment, panel.view, panel.weights
    user.click(panel, segment.sample)
    user.click(panel, segment.apply)
    slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode").SetCursorPositionRAS([38, 0, 19])
    user.click(panel, view.surface)
    controls = of_sections(panel, segment.apply, view.labels)
    save(
        "apply", [controls], [of_view("Red"), of_view("Green")], [of_view("3D"), of_view("Yellow")]
    )

    user.choose(view.labels, "Filled")
    user.choose(view.overlay, "Uncertainty")
    view.opacity.value = 0.9
    user.click(panel, view.side_by_side)
    save("side-by-side", [of_view("Red")], [of_view("Yellow")])

    user.point_at(weights.chart, weights.chart.bars[5].name, press=True)
    user.settle(panel)
    save("member", [of_sections(panel, weights.power, weights.power)], [of_view("Yellow")])

    user.choose(view.overlay, "Unfamiliar voxels")
    user.settle(panel)
    user.click(panel, weights.compare)
    save("directions", [of_sections(panel, weights.power, weights.power)], [of_view("Yellow")])
    panel.cleanup()


if __name__ == "__main__":
    main()
