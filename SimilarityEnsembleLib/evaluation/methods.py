"""The methods that are compared, by the names that every table and figure uses."""

from ..options import DIRECTIONS, Settings

POOLED = "pooled forest"
SVM = "weighted SVM"
UNIFORM = "uniform"
SUPERVISED = "supervised"
BAG = "bag t2s"
TUNED = "bag t2s, tuned p"
LOCAL = "bag t2s, local"
STAPLE = "STAPLE"
WHOLE = "segment"
"""The bag t2s ensemble's whole label map, exactly as `segment` writes it."""

WEIGHTINGS = {
    UNIFORM: Settings(similarity="uniform"),
    SUPERVISED: Settings(similarity="supervised"),
    "clustering": Settings(similarity="clustering"),
    **{
        f"{measure} {direction}": Settings(similarity=measure, direction=direction)
        for measure in ("divergence", "bag")
        for direction in DIRECTIONS
    },
    TUNED: Settings(),
    LOCAL: Settings(local=True),
}

ON_THE_SAMPLE = (POOLED, SVM, *WEIGHTINGS, STAPLE)
HEADLINE = (POOLED, UNIFORM, BAG, SVM)
PROPOSALS = (TUNED, LOCAL, STAPLE)
