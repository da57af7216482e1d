"""Tumours, oedema and infarcts: regions unlike the atlas, and unlike the other side of the brain.

White-matter lesions are ordinary. The networks were taught to pass them, however many there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..brain.atlas import bundled_atlas
from ..brain.model import BrainModel
from ..brain.network import Chain, load_chains
from ..brain.survey import Survey
from ..brain.tissues import part_levels, tissue_priors
from ..grid.lattice import Lattice
from ..grid.separable import shrink
from ..options import CONTRASTS
from ..resources import ATLAS_FOLDER

MASS_FILE = ATLAS_FOLDER / "masses.npz"
FINE_MM = 2.0
SURE, LIKELY = 0.6, 0.4  # a mass is a likely region with a sure core
LEAST_CORE_ML = 4.0
ECHO = 1.3
TERRITORY_MM, ONE_SIDED = 14.0, 0.125  # ordinary scans, with many lesions too, stay under 0.1


@dataclass(frozen=True)
class Cells:
    """The brain at 4 mm, as the networks read it."""

    lattice: Lattice
    inside: np.ndarray
    twins: np.ndarray
    """For each cell inside, the flat index of its mirror image."""
    inputs: np.ndarray
    """(inputs, cells inside)."""
    wet: np.ndarray
    """How much of each cell holds more water than tissue does, without being fluid."""
    oddness: np.ndarray
    """How far each cell's log brightness is from what the atlas expects there."""

    @classmethod
    def of(cls, model: BrainModel, contrast: str) -> "Cells":
        lattice = model.coarse
        inside = lattice.share > 0.3
        centres, affine = lattice.centres(inside), model.placement.affine
        straight = affine[:, :3] @ centres + affine[:, 3:]
        mirrored = np.linalg.solve(affine[:, :3], straight * [[1], [1], [-1]] - affine[:, 3:])
        nodes = np.rint((mirrored + 0.5) / lattice.widths[:, None] - 0.5).astype(np.intp)
        twins = np.ravel_multi_index(tuple(nodes), inside.shape, mode="clip")
        placed = model.placement(centres)
        priors = tissue_priors(bundled_atlas().sharp.at(placed))
        blurred = tissue_priors(bundled_atlas().blurred.at(straight))
        inputs = [*priors, *blurred[1:], *placed[:2] / 50, np.abs(placed[2]) / 50]
        levels = model.tissues.levels(contrast)
        looks = _looks(model, contrast, lattice)
        inputs += [(look / np.maximum(lattice.share, 0.3))[inside] for look in looks[:-1]]
        for sigma in (4.0, 8.0, 14.0):
            density = lattice.smooth(lattice.share, sigma)
            maps = [lattice.smooth(look, sigma) / (density + 0.02) for look in looks]
            # How much texture is normal varies so with age and scanner that only its sides count.
            inputs += [one[inside] for one in (density, *maps[:-1])]
            inputs += [one[inside] - one.take(twins) for one in (density, *maps)]
        of_scan = [contrast == name for name in CONTRASTS]
        of_scan += [np.log(max(level / levels[2], 0.05)) for level in levels[:2]]
        of_scan += [np.log(max(*lattice.volume.grid.spacing_mm, FINE_MM))]
        of_scan += [look.sum() / lattice.share.sum() for look in looks[1:]]
        inputs += [np.full(len(twins), value) for value in of_scan]
        expected = part_levels(*np.log(np.clip(np.divide(levels, levels[2]), 0.2, 4))) @ priors
        oddness = np.zeros_like(lattice.share)
        oddness[inside] = np.abs(looks[0][inside] - expected * lattice.share[inside])
        return cls(lattice, inside, twins, np.array(inputs, np.float32), looks[-2], oddness)

    def painted(self, values: np.ndarray) -> np.ndarray:
        cells = np.zeros(self.inside.shape, np.float32)
        cells[self.inside] = values
        return cells

    def with_context(self, guess: np.ndarray) -> np.ndarray:
        """The inputs, and how the pass before saw the surroundings and the other side."""
        maps = [self.lattice.smooth(self.painted(guess), sigma) for sigma in (3.0, 7.0, 14.0)]
        context = [*(one[self.inside] for one in maps), *(one.take(self.twins) for one in maps[1:])]
        return np.vstack([self.inputs, *context])

    def without_echoes(self, chance: np.ndarray) -> np.ndarray:
        """The healthy side differs from a mass as much as the mass differs from it, and so can be
        marked too. Of two such mirror images, the one that is more like the atlas is cleared."""
        oddness = self.lattice.smooth(self.oddness, 7.0)
        marked = ndimage.maximum_filter(chance, 5) > SURE
        echo = marked.take(self.twins) & (oddness.take(self.twins) > ECHO * oddness[self.inside])
        return chance * (1 - self.painted(echo))

    def not_excluded(self, masses: np.ndarray, excluded: np.ndarray) -> np.ndarray:
        """Without the pieces that lie mostly in the excluded region, or in its mirror image."""
        dealt_with = np.maximum(excluded, self.painted(excluded.take(self.twins)))
        pieces, _ = ndimage.label(masses)
        return masses & (np.bincount(pieces.ravel(), dealt_with.ravel() - 0.5) < 0)[pieces]

    def one_sided(self) -> np.ndarray:
        """A wide region that is wetter than its mirror image.

        It finds the patchy infarct that the networks take for lesions and sulci.
        """
        density = self.lattice.smooth(self.lattice.share, TERRITORY_MM)
        wet = self.lattice.smooth(self.wet, TERRITORY_MM) / (density + 0.02)
        excess = self.painted(wet[self.inside] - wet.take(self.twins))
        deep = self.painted(np.minimum(density[self.inside], density.take(self.twins))) > 0.7
        pieces, _ = ndimage.label(excess > 0.7 * ONE_SIDED)
        return np.isin(pieces, pieces[deep & (excess > ONE_SIDED)])

    def probabilities(self, chain: Chain) -> np.ndarray:
        guess = np.zeros(len(self.twins), np.float32)
        for network in chain:
            guess = network(self.with_context(guess))
        return guess


def _looks(model: BrainModel, contrast: str, lattice: Lattice) -> list[np.ndarray]:
    """Each cell's sums of brightness, of being like each tissue or like none, and of texture."""
    fine, (_, grey, white) = Lattice(model.signal, FINE_MM), model.tissues.levels(contrast)
    image = np.where(fine.share > 0, fine.mean(model.corrected), np.float32(white))
    scaled = model.tissues.scaled(image, contrast)
    logs = np.log(np.clip(image / np.float32(white), 0.2, 4))
    bumps = [np.clip(1 - np.abs(scaled - level) / 2, 0, 1) for level in (-1, 1)]
    ends = [np.clip((sign * scaled - 1.5) / 2, 0, 1) for sign in (-1, 1)]
    # Between grey matter and fluid on T1 and T2, and brighter than both tissues on FLAIR.
    beyond_grey = scaled if grey > white else -scaled
    wet = np.clip(beyond_grey - 1, 0, 1) * np.clip(2 * (3.2 - beyond_grey), 0, 1)
    texture = np.minimum(np.abs(scaled - fine.smooth(scaled, 2.5)), 2)
    widths = (lattice.widths / fine.widths).tolist()
    box = tuple(map(slice, lattice.share.shape))
    return [shrink(one * fine.share, widths)[box] for one in (logs, *bumps, *ends, wet, texture)]


def find_masses(survey: Survey, contrast: str) -> np.ndarray:
    """Booleans on the working grid, for those that the user has not excluded."""
    model, in_use = survey.model, survey.masked.in_use
    cells = Cells.of(model, contrast)
    guesses = [cells.probabilities(chain) for chain in load_chains(MASS_FILE)]
    chance, lattice = cells.without_echoes(cells.painted(np.mean(guesses, axis=0))), cells.lattice
    pieces, _ = ndimage.label(chance > LIKELY)
    cell_ml = np.prod(lattice.widths * lattice.volume.grid.spacing_mm) / 1000
    cores_ml = np.bincount(pieces.ravel(), chance.ravel() > SURE) * cell_ml
    masses = (cores_ml > LEAST_CORE_ML)[pieces]
    if not masses.any() and contrast != "PD":  # where fluid is too like cortex
        masses = cells.one_sided()
    masses = cells.not_excluded(masses, lattice.shrink(model.signal.mask & ~in_use))
    if not masses.any():
        return np.zeros_like(model.signal.mask)
    return (lattice.expand(masses) > 0.5) & model.signal.mask & in_use
