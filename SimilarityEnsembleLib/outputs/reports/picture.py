"""A result as a sheet of slices."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageColor, ImageDraw, ImageFont
from scipy import ndimage

from ...classes import LESION_COLOUR, class_colour
from .slices import TILE_PIXELS, Slice, choose_slices

if TYPE_CHECKING:
    from ...pipeline.result import Result

_LABEL_OPACITY = 0.45
_DOUBT_COLOUR = (255, 0, 200)
_SUSPECT_COLOUR = (255, 40, 40)
_LINE_PIXELS = 28


class Sheets:
    """The same slices bare, and with the labels, the lesions or the uncertainty."""

    def __init__(self, result: "Result") -> None:
        self._result = result
        lesions = result.lesions.mask if result.lesions else None
        focus = lesions if result.suspect is None else result.suspect
        self._rows = choose_slices(result.mask, result.labels, focus)
        self._mask = self._tiled(lambda cut: cut.cut(result.mask, sitk.sitkNearestNeighbor)) > 0
        self._grey = self._windowed(result.scan.image)
        self._outline = np.zeros_like(self._mask)
        if (suspect := result.suspect) is not None:
            inside = self._tiled(lambda cut: cut.cut(suspect, sitk.sitkNearestNeighbor)) > 0
            self._outline = ndimage.binary_dilation(inside, iterations=2) & ~inside

    def scan(self) -> Image.Image:
        return self._marked(self._grey.repeat(3, axis=2))

    def labels(self) -> Image.Image:
        values = self._tiled(lambda cut: cut.cut(self._result.labels, sitk.sitkNearestNeighbor))
        palette = [ImageColor.getrgb(class_colour(value)) for value in range(int(values.max()) + 1)]
        return self._tinted(np.array(palette, np.float32)[values], (values > 0) * _LABEL_OPACITY)

    def lesions(self, mask: sitk.Image, flair: sitk.Image | None) -> Image.Image:
        inside = self._tiled(lambda cut: cut.cut(mask, sitk.sitkNearestNeighbor)) > 0
        outline = ndimage.binary_dilation(inside) & ~inside
        grey = self._grey if flair is None else self._windowed(flair)
        return self._marked(np.where(outline[..., None], ImageColor.getrgb(LESION_COLOUR), grey))

    def uncertainty(self) -> Image.Image:
        doubt = self._tiled(lambda cut: cut.cut(self._result.uncertainty))
        return self._tinted(np.array(_DOUBT_COLOUR), doubt)

    def _windowed(self, image: sitk.Image) -> np.ndarray:
        grey = self._tiled(lambda cut: cut.cut(image))
        white = np.percentile(grey[self._mask], 99.5) if self._mask.any() else grey.max()
        return np.clip(grey * (255 / (white or 1)), 0, 255)[..., None]

    def _tiled(self, cut: Callable[[Slice], np.ndarray]) -> np.ndarray:
        return np.block([[cut(tile) for tile in row] for row in self._rows])

    def _tinted(self, colours: np.ndarray, opacity: np.ndarray) -> Image.Image:
        return self._marked(self._grey + (colours - self._grey) * opacity[..., None])

    def _marked(self, pixels: np.ndarray) -> Image.Image:
        marked = np.where(self._outline[..., None], _SUSPECT_COLOUR, pixels)
        sheet = Image.fromarray(marked.astype(np.uint8))
        draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
        near, half, far = 9, TILE_PIXELS // 2, TILE_PIXELS - 9
        # Letters keep off the middle of an edge, where they would meet the next tile's.
        places = ((near, half - 9), (far, half + 9), (half - 9, near), (half + 9, far))
        for top, row in enumerate(self._rows):
            for left, tile in enumerate(row):
                x, y = left * TILE_PIXELS, top * TILE_PIXELS
                draw.rectangle((x, y, x + TILE_PIXELS, y + TILE_PIXELS), outline="#666")
                for letter, (dx, dy) in zip(tile.sides, places, strict=True):
                    at = (x + dx, y + dy)
                    draw.text(at, letter, "white", font, "mm", stroke_width=1, stroke_fill="black")
                draw.text((x + 5, y + far), tile.caption, "#bbb", font, "lm")
        return sheet


def overlay_png(result: "Result") -> bytes:
    """The labels over the scan, above a legend with the verdict and the volumes."""
    sheet, font, quality = Sheets(result).labels(), ImageFont.load_default(16), result.quality
    verdict = f"Verdict: {quality.verdict}" + (", partial volumes" if quality.partial else "")
    entries = [(verdict, "black")] + [
        (f"{name[:24]} {result.volumes_ml[name]:,.1f} ml", class_colour(value))
        for value, name in result.classes.items()
        if value
    ]
    columns = sheet.width // TILE_PIXELS
    height = sheet.height + _LINE_PIXELS * -(-len(entries) // columns) + 8
    picture = Image.new("RGB", (sheet.width, height))
    picture.paste(sheet)
    draw = ImageDraw.Draw(picture)
    for index, (text, colour) in enumerate(entries):
        line, column = divmod(index, columns)
        x, y = column * TILE_PIXELS + 6, sheet.height + 18 + line * _LINE_PIXELS
        draw.rectangle((x, y - 7, x + 14, y + 7), colour)
        draw.text((x + 20 * bool(index), y), text, "white", font, "lm")
    return encoded(picture, "PNG", compress_level=3)


def encoded(picture: Image.Image, file_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()
