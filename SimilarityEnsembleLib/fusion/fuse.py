"""The weighted sum of the members' probabilities, in full or from as few trees as will do."""

from collections.abc import Callable, Sequence

import numpy as np

from ..grid.sampling import draw as draw_sample
from ..grid.sampling import vectors_at
from ..members.forest import Forest
from ..threads import blocks, thread_count, thread_map
from ..weighting.local import anchor_shares
from ..weighting.weigh import Blend
from .plan import USUAL, Draw, Patience, every_tree, staged_draws
from .stopping import PILOT_VOXELS, Rule, calibrate, mean_votes

BLOCK_VOXELS = 2**15
BLOCK_WALKS = 2**22  # keeps a block short, so that progress is heard and a run can be abandoned
SORTING_PAYS = 12  # trees


def fuse(
    maps: Sequence[np.ndarray],
    forests: Sequence[Forest],
    blend: Blend,
    *,
    exact: bool = False,
    patience: Patience = USUAL,
    positions: np.ndarray | None = None,
    advance: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """Probabilities (classes, voxels) from one map (voxels,) for each feature.

    Local weights need `positions` (3, voxels). `advance` hears the share done, from any thread,
    and may raise to abandon the work.
    """
    sizes = [len(forest) for forest in forests]
    draws = (
        [every_tree(blend.overall, sizes)]
        if exact
        else staged_draws(blend.overall, sizes, patience)
    )
    voters = _Voters(maps, forests, blend, positions)
    rule = calibrate(voters.pilot(draws), draws, patience) if len(draws) > 1 else Rule()
    sums = np.zeros((len(maps[0]), forests[0].counts.shape[1] + 1), np.float32)

    def run_stage(stage: int, active: np.ndarray) -> np.ndarray:
        """Add a stage's trees to the active voxels, and return those still in doubt."""
        draw = draws[stage]

        def run_block(block: slice) -> np.ndarray:
            advance((stage + block.start / len(active)) / len(draws))
            rows = active[block]
            votes = voters.votes(draw, rows) + sums.take(rows, axis=0)
            sums[rows] = votes
            return rows[rule.in_doubt(mean_votes(votes), draw.worth)]

        size = min(BLOCK_VOXELS, max(BLOCK_WALKS // max(draw.size, 1), 4096))
        size = min(size, -(-len(active) // thread_count()))
        return np.concatenate(thread_map(run_block, blocks(len(active), size)))

    active = np.arange(len(maps[0]))
    for stage in range(len(draws)):
        if len(active):
            active = run_stage(stage, active)
    fused = mean_votes(sums)[:-1]
    return np.clip(fused, 0, 1, out=fused)  # a last stage may subtract, which leaves round-off


class _Voters:
    """Walks a stage's trees. A voxel's votes never depend on the others in its block."""

    def __init__(
        self,
        maps: Sequence[np.ndarray],
        forests: Sequence[Forest],
        blend: Blend,
        positions: np.ndarray | None,
    ) -> None:
        self._maps, self._forests, self._positions = maps, forests, positions
        self._blend = blend
        self._guide = forests[int(blend.overall.argmax())].tree(0)

    def votes(self, draw: Draw, rows: np.ndarray) -> np.ndarray:
        """(rows, classes + 1), summed over the draw's trees."""
        vectors = vectors_at(self._maps, rows)
        order = self._guide.walking_order(vectors) if draw.size >= SORTING_PAYS else slice(None)
        vectors, local = vectors[order], self._local_factors(rows[order])
        total = np.zeros((len(rows), self._forests[0].counts.shape[1] + 1), np.float32)
        for member, trees in draw.trees.items():
            for tree, share in trees:
                votes = self._forests[member].tree(tree).votes(vectors)
                if local is not None:
                    votes *= share * local[member][:, None]
                elif share != 1:
                    votes *= share
                total += votes
        total[order] = total.copy()
        return total

    def pilot(self, draws: Sequence[Draw]) -> list[np.ndarray]:
        """The mean votes after each stage, on a sample of voxels that goes through all stages."""
        rows = np.sort(draw_sample(np.arange(len(self._maps[0])), PILOT_VOXELS))
        stages = thread_map(lambda draw: self.votes(draw, rows), draws)
        return [mean_votes(sums) for sums in np.cumsum(stages, axis=0)]

    def _local_factors(self, rows: np.ndarray) -> np.ndarray | None:
        """(members, rows): trees are drawn by the overall weights, and this makes them local."""
        anchors, overall = self._blend.anchors, self._blend.overall
        if anchors is None or self._positions is None:
            return None
        shares = anchor_shares(self._positions[:, rows].T)
        ratios = (anchors / np.maximum(overall, 1e-30)).astype(np.float32)
        return np.einsum("am,ra->mr", ratios, shares)
