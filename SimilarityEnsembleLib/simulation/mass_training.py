"""Teaching the networks that find a mass, on brains with tumours, infarcts, lesions or none."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..brain.network import Chain
from ..brain.survey import survey_scan
from ..grid.separable import smooth
from ..inputs.scan import read_scan
from ..options import SEQUENCE_NAMES
from ..quality.masses import Cells
from .anatomy import M
from .contrasts import CONTRASTS
from .heads import CELL, STEP_MM, CoarseAnatomy, acquired, field, head_signal
from .learning import Samples, fit_chains

BRAINS = 560  # for each pass
CELLS = 1500  # from each brain, and up to a tenth as many again from its mass
CHAINS = 4
SEQUENCES = (*SEQUENCE_NAMES, "GAD", "TIRM", "TIRM", "TSE", "T2")

Example = tuple[Cells, np.ndarray]
"""With whether each cell lies in a mass."""


class _Brain:
    """A noiseless brain, into which diseases are painted."""

    def __init__(self, anatomy: CoarseAnatomy, sequence: str, rng: np.random.Generator) -> None:
        self.sequence, self.rng, self.mask = sequence, rng, anatomy.brain
        self.signal, self.levels = head_signal(anatomy, sequence, rng)
        shares, self.shape = anatomy.shares, self.signal.shape
        self.white = shares[[M.WHITE, M.LESION]].sum(axis=0, dtype=np.float32)
        self.tissue = shares[M.CORTEX :].sum(axis=0, dtype=np.float32)
        self.ventricles = shares[M.VENTRICLE].astype(np.float32)
        self.mass = np.zeros_like(self.signal)
        grey = self.levels[M.CORTEX]
        # The anatomies' sulci are wide. In the young they are shut, above all at the back.
        shut = rng.uniform(-0.3, 1) + 0.3 * field(self.shape, 50, rng)
        sulci = np.minimum(shares[M.OUTER_CSF], self.mask)
        self.signal += np.clip(shut, 0, 0.95) * sulci * (grey - self.levels[M.VENTRICLE])
        for part in (shares[M.CEREBELLUM], shares[M.CAUDATE : M.WHITE].sum(axis=0)):
            self.signal += part * rng.normal(0, 0.3) * (1 - grey)

    def paint(self, share: np.ndarray, level: float, mottling: float = 0.1) -> None:
        mottled = level * (1 + mottling * field(self.shape, 7, self.rng))
        self.signal += share * (mottled - self.signal)

    def add_lesions(self) -> None:
        """From a few spots to a third of the white matter, on both sides but not alike."""
        rng = self.rng
        risk = field(self.shape, rng.uniform(4, 7), rng) + 0.35 * field(self.shape, 14, rng)
        risk += rng.uniform(3, 14) * np.minimum(smooth(self.ventricles, 6, CELL), 0.25)
        level = np.quantile(risk[self.white > 0.8], 1 - 0.35 * rng.random() ** 2.5)
        share = np.clip(2 * (risk - level) + 0.5, 0, 1) * self.white
        self.paint(share, self.levels[M.LESION], 0.1)

    def add_mass(self) -> None:
        rng = self.rng
        places = np.argwhere(self.tissue > 0.9)
        centre, radius = places[rng.integers(len(places))], 13 * 3.2 ** rng.random()
        offsets = (np.indices(self.shape, np.float32).T - centre).T * np.float32(STEP_MM)
        reach = np.linalg.norm((offsets.T * rng.uniform(0.75, 1.3, 3)).T, axis=0) / radius
        reach += 0.12 * field(self.shape, 16, rng) + 0.04 * field(self.shape, 6, rng)
        midline = np.mean(places[:, 2])
        if rng.random() < 0.92:  # most keep to one hemisphere
            reach += (np.arange(self.shape[2]) - midline) * (centre[2] - midline) < 0
        if rng.random() < 0.35:
            self._add_infarct(reach * min(radius / 22, 1))
        else:
            self._add_tumour(reach)
            self._push(offsets, radius)

    def _wet(self) -> float:
        """The level of tissue that holds too much water."""
        grey, fluid = self.levels[[M.CORTEX, M.VENTRICLE]]
        if CONTRASTS[self.sequence].family == "T1":
            return grey + self.rng.uniform(-0.1, 0.5) * (fluid - grey)
        return max(self.levels[M.LESION], 1.1 * grey) * self.rng.uniform(0.95, 1.2)

    def _patchy(self) -> np.ndarray:
        """How far each voxel has changed. The anatomy often shows through."""
        rng = self.rng
        patches = rng.uniform(0.05, 0.35) * field(self.shape, rng.uniform(5, 12), rng)
        return np.clip(rng.uniform(0.45, 1.1) + patches, 0.1, 1)

    def _add_infarct(self, reach: np.ndarray) -> None:
        self.mass = np.clip(8 * (1 - reach), 0, 1) * self.mask * (1 - self.ventricles)
        wet, fluid = self._wet(), self.levels[M.VENTRICLE]
        if fluid > 1:
            wet += self.rng.uniform(0, 0.4) * (fluid - wet)
        # Part of an artery's territory is often spared.
        hit = np.clip(field(self.shape, 12, self.rng) + self.rng.uniform(0.6, 2.5), 0, 1)
        self.paint(self.mass * self.tissue * self._patchy() * hit, wet)
        if self.rng.random() < 0.4:  # an old one has turned to fluid
            ragged = reach + 0.15 * field(self.shape, 5, self.rng)
            cavity = np.clip(6 * (self.rng.uniform(0.5, 0.9) - ragged), 0, 1) * self.mass
            self.paint(cavity, self.levels[M.VENTRICLE])

    def _add_tumour(self, reach: np.ndarray) -> None:
        rng, wet = self.rng, self._wet()
        # Oedema runs on along the white matter.
        spread = reach + rng.uniform(0, 0.45) * (1 - self.white)
        swollen = np.maximum(self.tissue, (reach < 0.7) * self.mask * (1 - self.ventricles))
        self.mass = np.clip(7 * (1 - spread) + 0.5, 0, 1) * swollen
        self.paint(self.mass * self._patchy(), wet)
        if rng.random() < 0.55:
            size = rng.uniform(0.25, 0.75)
            enhances = self.sequence == "GAD" or (wet < 1 and rng.random() < 0.4)
            level = rng.uniform(1.1, 2.3) if enhances else wet * rng.uniform(0.8, 1.1)
            self.paint(np.clip(10 * (size - reach), 0, 1) * self.mass, level, 0.15)
            dead = np.clip(10 * (size * rng.uniform(0, 0.9) - reach), 0, 1) * self.mass
            self.paint(dead, wet + rng.uniform(0, 0.7) * (self.levels[M.VENTRICLE] - wet), 0.15)

    def _push(self, offsets: np.ndarray, radius: float) -> None:
        """A tumour shifts what is near it, but not the skull."""
        fall = np.exp(-0.5 * (offsets**2).sum(axis=0) / radius**2)
        free = np.clip(2 * smooth(self.mask, 8, CELL) - 1, 0, 1)
        shift = offsets * (self.rng.uniform(0, 0.4) * fall * free / STEP_MM)
        places = np.indices(self.shape, np.float32) - shift
        self.signal, self.mass = (
            ndimage.map_coordinates(one, places, order=1) for one in (self.signal, self.mass)
        )


def example(anatomy: CoarseAnatomy, rng: np.random.Generator) -> Example:
    brain = _Brain(anatomy, sequence := str(rng.choice(SEQUENCES)), rng)
    if rng.random() < 0.65:
        brain.add_lesions()
    if rng.random() < 0.7:
        brain.add_mass()
    (box,) = ndimage.find_objects((smooth(anatomy.brain, 6, CELL) > 0.02).view(np.uint8))
    outline = smooth(anatomy.brain, 2, CELL) + rng.uniform(-0.25, 0.3)
    maps = [outline[box], brain.mass[box]]
    if rng.random() < 0.25:  # resampling a stripped scan fades its edge
        brain.signal *= smooth(outline > 0.5, 2, CELL) ** rng.uniform(0.5, 2)
    brain.signal = smooth(brain.signal, rng.choice([0, 0, 1, 1.5]), CELL)
    image, region, mass = acquired(
        np.maximum(brain.signal[box], 0), maps, rng, rng.uniform(0.005, 0.05)
    )
    model = survey_scan(read_scan(image), mask=region > 0.5).model
    cells = Cells.of(model, CONTRASTS[sequence].family)
    truth = cells.lattice.shrink(model.signal.grid.to_working(sitk.GetArrayViewFromImage(mass)))
    return cells, truth[cells.inside] > 0.5


def _samples(brain: Example, chain: Chain, rng: np.random.Generator) -> Samples:
    cells, truth = brain
    more = rng.permutation(np.flatnonzero(truth))[: CELLS // 10]
    picked = np.append(rng.integers(len(truth), size=CELLS), more)
    return cells.with_context(cells.probabilities(chain))[:, picked].T, truth[picked]


def train(anatomies: Sequence[CoarseAnatomy]) -> list[Chain]:
    def one(index: int) -> Example:
        return example(anatomies[index % len(anatomies)], np.random.default_rng([0, index]))

    return fit_chains(one, BRAINS, [_samples] * CHAINS)
