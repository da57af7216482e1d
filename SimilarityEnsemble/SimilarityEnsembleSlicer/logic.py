"""Everything that the panel can do, as calls that block and need no window."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from SimilarityEnsembleLib.progress import Progress, silent
from SimilarityEnsembleLib.resources import SAMPLE_SCAN

from . import dependencies
from .child.process import Child
from .operations import exporting, segmenting, teaching
from .scene import publish, views
from .scene.result_nodes import ResultNodes
from .scene.voxels import Node
from .tasks import Answer, Task, wait_for

Arguments = ParamSpec("Arguments")


def _blocking(
    operation: Callable[Concatenate[Child, Arguments], Task[Answer]],
) -> Callable[Concatenate["SimilarityEnsembleLogic", Arguments], Answer]:
    @functools.wraps(operation)
    def method(
        self: "SimilarityEnsembleLogic", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        return wait_for(operation(self.child, *args, **kwargs), self.progress)

    return method


class SimilarityEnsembleLogic(ScriptedLoadableModuleLogic):
    """Bad input raises InputError, any other failure EngineError, and neither changes the scene."""

    def __init__(self, progress: Progress = silent) -> None:
        ScriptedLoadableModuleLogic.__init__(self)
        self.progress = progress
        self.child = Child()

    def close(self) -> None:
        """End the child process now. Otherwise it ends with the logic, or with Slicer."""
        self.child.stop()

    missing_dependencies = staticmethod(dependencies.missing)
    install_dependencies = staticmethod(dependencies.install)

    describe = _blocking(segmenting.describe)
    segment = _blocking(segmenting.segment)
    reweight = _blocking(segmenting.reweight)
    compare_directions = _blocking(segmenting.compare_directions)
    segment_with_member = _blocking(segmenting.segment_with_member)
    map_novelty = _blocking(segmenting.map_novelty)

    export = _blocking(exporting.export)
    write_report = _blocking(exporting.write_report)

    strokes_of = staticmethod(teaching.strokes_of)
    add_to_ensemble = _blocking(teaching.add_to_ensemble)
    train = _blocking(teaching.train)

    results = staticmethod(ResultNodes.all)
    follow_edits = staticmethod(publish.follow_edits)
    follow_transform = staticmethod(publish.follow_transform)
    show = staticmethod(views.show)
    set_side_by_side = staticmethod(views.set_side_by_side)
    set_surface = staticmethod(views.set_surface)
    probabilities_at = staticmethod(views.probabilities_at)

    @staticmethod
    def load_sample() -> Node:
        return slicer.util.loadVolume(str(SAMPLE_SCAN), {"name": "Colin27"})
