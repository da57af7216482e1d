"""Teaching the networks that find the brain's edge, on whole heads and badly stripped ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..brain.extraction import Head
from ..brain.network import Chain, Network
from ..brain.rim import Rim
from ..grid.separable import smooth
from ..inputs.scan import read_scan
from ..options import SEQUENCE_NAMES
from ..threads import thread_map
from .anatomy import M
from .heads import CELL, CoarseAnatomy, acquired, field, head_signal
from .learning import PASSES, fit_network

HEADS = 320  # of each kind
CELLS = 3000  # from each head
CHAINS = 2

Example = tuple[Rim, np.ndarray]
"""With whether each of its cells is brain."""


def example(anatomy: CoarseAnatomy, stripped: bool, rng: np.random.Generator) -> Example:
    signal, _ = head_signal(anatomy, rng.choice(SEQUENCE_NAMES), rng)
    if rng.random() < 0.3:  # a tumour or an infarct belongs in the mask
        blob = np.clip(3 * (field(signal.shape, 30, rng) - 1.6), 0, 1) * anatomy.brain
        signal += blob * (rng.uniform(0.2, 2.2) * (1 + 0.2 * field(blob.shape, 5, rng)) - signal)
    kept = _strip(anatomy, rng) if stripped else anatomy.brain
    image, truth, region = acquired(signal, [anatomy.brain, kept], rng, rng.uniform(0.005, 0.05))
    if stripped:
        image = _stripped(image, region, rng)
    elif rng.random() < 0.5:  # many scanners set the air to 0, and some of the bone with it
        image = sitk.Threshold(image, rng.uniform(0.02, 0.12), 1e6)
    scan = read_scan(image)
    head = Head.find(scan, sitk.GetArrayViewFromImage(scan.image) > 0, stripped)
    rim = head.rim()
    assert rim is not None
    brain = head.lattice.shrink(head.volume.grid.to_working(sitk.GetArrayViewFromImage(truth)))
    # Half the size lets all of the examples stay in memory.
    lines = {offset: line.astype(np.int32) for offset, line in rim.lines.items()}
    small = replace(rim, inputs=rim.inputs.astype(np.float16), lines=lines)
    return small, brain[rim.box].take(rim.cells) > 0.5


def _strip(anatomy: CoarseAnatomy, rng: np.random.Generator) -> np.ndarray:
    """What another tool might keep: from too little to some of the skull."""
    shape = anatomy.brain.shape
    if rng.random() < 0.15:  # tissue alone, without the sulci
        return anatomy.shares[M.VENTRICLE :].sum(axis=0, dtype=np.float32) * rng.uniform(0.9, 1.6)
    depth = ndimage.distance_transform_edt(anatomy.height_mm < 0.5, CELL)
    margin = rng.choice(rng.uniform((-7, -2, 0, 2, 4), (-1, 1, 3, 6, 10)))
    margin += rng.uniform(0, 0.8 + 0.2 * abs(margin)) * field(shape, 30, rng)
    return smooth(anatomy.height_mm - depth < margin, 1.5, CELL)


def _stripped(image: sitk.Image, region: sitk.Image, rng: np.random.Generator) -> sitk.Image:
    """Sometimes with the faint halo that resampling leaves."""
    values, share = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(region)
    values *= np.clip((share - 0.5) * rng.uniform(1.5, 6) + 0.5, 0, 1)
    if rng.random() < 0.25:
        halo = smooth(share, rng.uniform(1, 3), image.GetSpacing()[::-1]) > 0.02
        values += halo * rng.uniform(0.001, 0.03) * rng.random(values.shape, np.float32)
    stripped = sitk.GetImageFromArray(values)
    stripped.CopyInformation(image)
    return stripped


def examples(anatomies: Sequence[CoarseAnatomy], stripped: bool) -> list[Example]:
    def one(index: int) -> Example:
        rng = np.random.default_rng([0, stripped, index])
        return example(anatomies[index % len(anatomies)], stripped, rng)

    return thread_map(one, range(HEADS))


def fit_chain(heads: Sequence[Example], number: int) -> Chain:
    """Each pass learns from the mistakes of the one before, on cells drawn afresh."""
    chain: list[Network] = []
    for seed in range(number * PASSES, (number + 1) * PASSES):
        rng, inputs, truths = np.random.default_rng(seed), [], []
        for rim, truth in heads:
            cells = rng.integers(len(truth), size=CELLS)
            context = rim.context(rim.brain(chain))
            inputs.append(np.vstack([rim.inputs[:, cells], context[:, cells]]).T)
            truths.append(truth[cells])
        chain.append(fit_network(inputs, truths, seed))
    return chain


def train(anatomies: Sequence[CoarseAnatomy], stripped: bool) -> list[Chain]:
    return thread_map(partial(fit_chain, examples(anatomies, stripped)), range(CHAINS))
