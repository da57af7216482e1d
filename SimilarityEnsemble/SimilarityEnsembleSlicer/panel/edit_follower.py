"""The volumes of every result in the scene, as the user edits them."""

from dataclasses import dataclass

from ..scene import publish
from ..scene.result_nodes import ResultNodes
from ..scene.voxels import stamp


@dataclass(frozen=True)
class Volumes:
    by_class_ml: dict[str, float]
    are_edited: bool


def _version(nodes: ResultNodes) -> str:
    return repr(stamp(nodes.segmentation, nodes.segmentation))


class EditFollower:
    """Counting is slow, so a segmentation is counted only after it has changed."""

    def __init__(self) -> None:
        self._counted: dict[str, Volumes] = {}

    def note_new(self, nodes: ResultNodes) -> None:
        """Before anyone could edit it, its summary has its volumes."""
        self._counted[_version(nodes)] = Volumes(nodes.summary["volumes_ml"], False)

    def follow(self) -> None:
        """Bring each result's labelmap and table up to date."""
        known, self._counted = self._counted, {}
        for nodes in ResultNodes.all():
            if (now := _version(nodes)) in known:
                self._counted[now] = known[now]
            elif nodes.labelmap or nodes.mask or nodes.volume:
                self._counted[now] = Volumes(*publish.follow_edits(nodes))

    def volumes_of(self, nodes: ResultNodes) -> Volumes:
        self.follow()
        return self._counted.get(_version(nodes), Volumes({}, False))
