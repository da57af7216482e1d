"""What the user has chosen, with its types and defaults. It is saved with the scene."""

from typing import Any

import slicer

from SimilarityEnsembleLib.options import DEFAULT_RECIPE, STARTER, Settings

from ..scene.request import WeightSettings
from .binding import BoundParameters, NodeParameter, Parameter

REMEMBERED = "SimilarityEnsemble/{}"
"""In Slicer's settings, for the next scene."""


def _remembered(name: str, default: str) -> Parameter[str]:
    return Parameter(lambda: slicer.util.settingsValue(REMEMBERED.format(name), default))


class Parameters(BoundParameters):
    """Saved scenes hold these names, so they cannot change."""

    volume = NodeParameter()
    mask = NodeParameter()
    mask_segment = Parameter("")
    exclude = NodeParameter()
    exclude_segment = Parameter("")
    models = _remembered("models", STARTER)
    """`starter`, `folder` or `both`."""
    folder = _remembered("folder", "")
    invert = Parameter(Settings.invert)
    exact = Parameter(Settings.exact)
    seed = Parameter(Settings.seed)
    contrast = Parameter("")
    """Empty to have it recognised."""
    force = Parameter(Settings.force)

    similarity = Parameter(Settings.similarity)
    direction = Parameter(Settings.direction)
    power = Parameter[float | None](Settings.power)
    local = Parameter(Settings.local)
    reference = NodeParameter()
    compare = Parameter(False)

    result = NodeParameter()
    labels = Parameter("outline")
    overlay = Parameter("GM")
    opacity = Parameter(0.5)
    member = Parameter("")
    """The name of the member to show alone."""
    disagreement = Parameter[dict[str, float]]({})
    """Its share, by name, once it is known."""
    comparison = Parameter[dict[str, Any] | None](None)
    """The weights under both directions."""

    manifest = Parameter("")
    recipe = Parameter(DEFAULT_RECIPE)

    def weight_settings(self) -> WeightSettings:
        return WeightSettings(
            similarity=self.similarity, direction=self.direction, power=self.power, local=self.local
        )

    def take_weight_settings(self, settings: Settings) -> None:
        self.similarity, self.direction = settings.similarity, settings.direction
        self.power, self.local = settings.power, settings.local
