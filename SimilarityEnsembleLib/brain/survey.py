"""All that is learned of a scan before any forest sees it. It is done once for all ensembles."""

import threading

import SimpleITK as sitk

from ..grid.masked_scan import MaskedScan
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan
from ..threads import serial_blas
from .model import BrainModel, fit_brain
from .registration import Placement
from .stripped import is_stripped


class Survey:
    """A scan's mask and, from the first time that it is asked for, the model of its brain."""

    def __init__(self, masked: MaskedScan, placed: Placement | None = None) -> None:
        """`placed` is where the atlas was found to lie, if finding the mask needed it."""
        self.masked = masked
        self._placed = placed
        self._model: BrainModel | None = None
        self._fitting = threading.Lock()

    @property
    def model(self) -> BrainModel:
        with self._fitting, serial_blas():
            self._model = self._model or fit_brain(self.masked.volume, self._placed)
            return self._model


def survey_scan(
    scan: Scan,
    *,
    mask: ImageSource | None = None,
    exclude: ImageSource | None = None,
    finds_brain: bool = True,
) -> Survey:
    """With no mask, the region is the brain or, unless `finds_brain`, all that is not 0."""
    with serial_blas():
        excluded = None if exclude is None else read_mask(exclude, scan, allow_empty=True)
        if mask is not None:
            return Survey(MaskedScan.of(scan, read_mask(mask, scan), "given", excluded))
        foreground = sitk.GetArrayViewFromImage(scan.image) > 0
        if not finds_brain:
            return Survey(MaskedScan.of(scan, foreground, "non-zero", excluded))
        if is_stripped(scan, foreground):
            return Survey(MaskedScan.of(scan, foreground, "stripped", excluded))
        from .extraction import extract_brain  # slow to import, and stripped scans do without

        found = extract_brain(scan, foreground)
        masked = MaskedScan.of(scan, found.mask, "extracted", excluded)
        return Survey(masked, found.placement_on(masked.volume.grid))
