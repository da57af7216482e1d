"""Headers of earlier member formats, brought up to the present one as they are read."""

from typing import Any

# Format 1 named no features: version 1 of each recipe implied these. They can never change.
_BRAIN = (
    *("intensity", "smoothed intensity", "gradient", "local contrast", "mask density"),
    "contrast code",
    *("rim prior", "ventricle prior", "cortex prior", "nuclei prior", "white matter prior"),
    *("atlas height", "atlas depth", "atlas distance from midline"),
)
_PAPER = (
    "percentile intensity",
    *(
        f"percentile {kind} at {mm} mm"
        for mm in (1, 2, 3)
        for kind in ("intensity", "gradient", "Laplacian")
    ),
    *("superior position", "posterior position", "left position"),
)
_IMPLIED = {"brain": _BRAIN, "general": _PAPER, "paper": _PAPER}


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    if header["format"] == 1:
        features = list(_IMPLIED[header["recipe"]])
        header = header | {"format": 2, "features": features, "contrasts": [], "parents": {}}
    return {"signature": []} | header
