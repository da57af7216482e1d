"""All that is learned of a scan before any forest sees it. It is done once for all ensembles."""

import threading
from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..grid.masked_scan import MaskedScan
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan
from ..threads import serial_blas
from .cut import Cut
from .extraction import CORTEX_EDGE, LOOSE_SHARE, Head
from .model import BrainModel, fit_brain
from .registration import Placement
from .stripped import is_stripped


class Survey:
    """A scan's mask and, from the first time that it is asked for, the model of its brain."""

    def __init__(
        self, masked: MaskedScan, placed: Placement | None = None, cut: Cut | None = None
    ) -> None:
        """`placed` and `cut` are what the search for the mask has found already."""
        self.masked = masked
        self._placed, self._cut = placed, cut
        self._model: BrainModel | None = None
        self._fitting = threading.Lock()

    @classmethod
    def of(cls, masked: MaskedScan, model: BrainModel) -> "Survey":
        """With a model that is fitted already."""
        survey = cls(masked)
        survey._model = model
        return survey

    @property
    def model(self) -> BrainModel:
        with self._fitting, serial_blas():
            self._model = self._model or fit_brain(self.masked.volume, self._placed)
            return self._model

    @property
    def atlas_to_world(self) -> np.ndarray:
        """(4, 4), from the atlas's millimetres to the scan's, without the warp."""
        to_atlas = np.vstack([self.model.placement.affine, [0, 0, 0, 1]])
        return self.masked.frame.affine @ np.linalg.inv(to_atlas)

    def misfit(self) -> tuple[np.ndarray, Cut | None]:
        """What the user's mask holds beside the brain, on the working grid, and how it cuts.

        A strip's surplus is gone already, and a brain that was found in a head has neither.
        """
        origin, nothing = self.masked.mask_origin, np.zeros_like(self.masked.volume.mask)
        if self._cut or origin == "extracted":
            return nothing, self._cut
        head = Head(self.model.signal, replace(self.model.placement, warp=None), stripped=True)
        return head.surplus() if origin == "given" else nothing, Cut.of(head.rim, head.lattice)

    def omitted(self) -> float:
        """The share of the brain in the scan that a mask which the user gave leaves out."""
        scan, volume = self.masked.scan, self.masked.volume
        if self.masked.mask_origin != "given":
            return 0.0
        brain = Head.of(scan, sitk.GetArrayViewFromImage(scan.image) > 0).brain(CORTEX_EDGE)
        return (
            float(np.mean(volume.grid.to_input(volume.mask)[brain] < 0.5)) if brain.any() else 0.0
        )


def survey_scan(
    scan: Scan,
    *,
    mask: ImageSource | None = None,
    exclude: ImageSource | None = None,
    finds_brain: bool = True,
    trims: bool = True,
) -> Survey:
    """With no mask, the region is the brain or, unless `finds_brain`, all that is not 0.

    Unless `trims`, a stripped scan is taken as it is.
    """
    with serial_blas():
        excluded = None if exclude is None else read_mask(exclude, scan, allow_empty=True)
        if mask is not None:
            return Survey(MaskedScan.of(scan, read_mask(mask, scan), "given", excluded))
        foreground = sitk.GetArrayViewFromImage(scan.image) > 0
        if not finds_brain:
            return Survey(MaskedScan.of(scan, foreground, "non-zero", excluded))
        if not trims and is_stripped(scan, foreground):
            return Survey(MaskedScan.of(scan, foreground, "stripped", excluded))
        head = Head.of(scan, foreground, excluded)
        if head.stripped:
            region = head.trimmed(foreground) if trims else foreground
        else:
            region = head.brain()
        if not region.any():
            raise InputError(f"{scan.name}: no brain was found. Give an MRI of a head, or a mask.")
        masked = MaskedScan.of(scan, region, "stripped" if head.stripped else "extracted", excluded)
        grid, cut = masked.volume.grid, None
        # A strip that was cut back has another outline, which is judged later.
        if head.stripped and trims and region.sum() > (1 - LOOSE_SHARE) * foreground.sum():
            cut = Cut.of(head.rim, head.lattice).moved(head.volume.grid.offset_in(grid))
        return Survey(masked, head.placement_on(grid), cut)
