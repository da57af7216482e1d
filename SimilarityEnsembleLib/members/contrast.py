"""A training image's contrast, read off its labelled tissues."""

import numpy as np

from ..classes import TISSUES, Classes

# Set on the simulated scans, and on real T1, T2, PD and FLAIR scans with model-made labels.
T1_GREY = 0.8  # of the way from CSF to WM. On FLAIR, GM is about as bright as WM, or brighter
PD_FLUID = 1.5  # times WM


def labelled_contrast(intensities: np.ndarray, labels: np.ndarray, classes: Classes) -> str | None:
    """From a sample of voxels and their class indices. None unless it has all three tissues."""
    samples = [intensities[np.isin(labels, classes.indices_in(tissue))] for tissue in TISSUES]
    if not all(map(len, samples)):
        return None
    fluid, grey, white = map(np.median, samples)
    if fluid < white:
        return "T1" if grey - fluid < T1_GREY * (white - fluid) else "FLAIR"
    return "PD" if fluid < PD_FLUID * white else "T2"
