"""When a signal raises an alarm, and what the user is then told to do.

`python -m benchmarks.faults` fits several limits to scans spoiled by known amounts. A scan is
worth a `check` from a change of 5% in GM or WM, and is `unreliable` from 15%.
"""

from dataclasses import dataclass
from math import inf

OK, CHECK, UNRELIABLE = VERDICTS = ("ok", "check", "unreliable")
LOST = 6.0  # the remoteness at which lesion members know nothing of a FLAIR


@dataclass(frozen=True)
class Limit:
    signal: str
    check: float
    unreliable: float
    """If it is the lower of the two, low values are the bad ones."""
    text: str
    """It may name any signal, and the `place` or the `side` of this one."""

    def verdict(self, value: float) -> str:
        sign = 1 if self.unreliable >= self.check else -1
        return VERDICTS[sum(sign * value > sign * limit for limit in (self.check, self.unreliable))]


LIMITS = (
    Limit(
        "mass",
        3,
        inf,
        "A region looks like a mass or an infarct: {place}. Look at it, and exclude it if it "
        "is one.",
    ),
    Limit(
        "unfamiliar",
        3,
        inf,
        "A region of {unfamiliar:.0f} mL looks unlike normal brain, as a mass would. Look at it, "
        "and exclude it if it is one.",
    ),
    Limit(
        "missing",
        0.04,
        0.5,
        "About {missing:.0%} of the brain is missing, mostly at the {end}. Use a scan and a mask "
        "that hold all of it, or compare only with scans that were cut alike.",
    ),
    Limit(
        "cut",
        0.035,
        0.05,
        "The strip or the mask seems to cut into the brain on {side}. Look at the suspect region, "
        "and give the whole head with no mask.",
    ),
    Limit(
        "exposure",
        0.065,
        0.09,
        "{exposure:.0%} of the brain's surface is labelled white matter, as when a mask cuts into "
        "the brain. Look at the labels there, and check the mask.",
    ),
    Limit(
        "omission",
        0.022,
        0.1,
        "The mask leaves out about {omission:.0%} of the brain. Correct it, or leave it out.",
    ),
    Limit(
        "surplus",
        0.015,
        0.05,
        "The mask holds more than brain, and that is {surplus:.0%} of the grey and white matter: "
        "{place}. Correct the mask, or leave it out.",
    ),
    Limit(
        "clipping",
        0.09,
        0.37,
        "{clipping:.0%} of the brain has the image's highest value, so it was clipped. Export the "
        "scan again without a window.",
    ),
    Limit(
        "enhancement",
        5,
        inf,
        "{enhancement:.0f} mL is much brighter than white matter, as with contrast enhancement or "
        "a mass. Look at it, and use the T1 from before any injection.",
    ),
    Limit(
        "grain",
        1.1,
        2.2,
        "The scan is too noisy to tell grey from white matter well. Use another of this visit.",
    ),
    Limit(
        "blur",
        2.65,
        inf,
        "The scan is blurred, as by movement or smoothing, which thins or thickens the cortex. Use "
        "it as it came from the scanner, or another of this visit.",
    ),
    Limit(
        "banding",
        0.3,
        0.5,
        "A band across the brain is too dark or too bright. Look at the suspect region, and use "
        "another scan of this visit.",
    ),
    Limit(
        "likeness",
        0.05,
        0.02,
        "The atlas explains little of this scan. Check the mask and the orientation, and look for "
        "movement.",
    ),
    *(
        Limit(
            signal,
            *limits,
            "Grey and white matter add up to {tissue:.0f} mL, which is implausible for an adult. "
            "Check the voxel size. The members are not meant for infants or animals.",
        )
        for signal, limits in (("tissue", (1850, 2300)), ("whole tissue", (700, 620)))
    ),
    *(
        Limit(
            "white share",
            *limits,
            "White matter is {white share:.0%} of the tissue, which is implausible. Look at the "
            "labels, and check the contrast and the mask.",
        )
        for limits in ((0.52, 0.57), (0.3, 0.24))
    ),
    Limit("fluid share", 0.4, 0.55, "CSF is {fluid share:.0%} of the mask. Check the mask."),
    Limit(
        "remoteness",
        2.2,
        4.0,
        "The scan is unlike every member: {remoteness:.1f} times as far from the nearest as that "
        "member's own image. Check its contrast, or train a member on a scan like it.",
    ),
    Limit(
        "disagreement",
        0.2,
        0.3,
        "The members disagree on {disagreement:.0%} of the voxels. Look at the uncertainty map, or "
        "train a member on a scan like this one.",
    ),
    Limit(
        "beyond",
        0.02,
        0.5,
        "{beyond:.0%} of the brain lies outside the first scan, on whose grid the volumes are "
        "counted. Give the scan that holds more of it first.",
    ),
    Limit(
        "FLAIR fault",
        0,
        1,
        "The FLAIR is noisy, blurred, banded or clipped, which misleads the lesion members. Look "
        "at the lesions, or segment the FLAIR alone to learn more.",
    ),
    Limit(
        "unseen",
        0.05,
        0.5,
        "The FLAIR lacks {unseen:.0%} of the white matter, so the lesion load is of a part of the "
        "brain. Use a FLAIR that holds all of it.",
    ),
    Limit(
        "lesion load",
        120,
        250,
        "The lesions add up to {lesion load:.0f} mL, which is rare. Look at them, and check that "
        "the scan is a FLAIR.",
    ),
    Limit(
        "lesion remoteness",
        3.0,
        LOST,
        "The FLAIR is unlike that of every lesion member: {lesion remoteness:.1f} times as far "
        "from the nearest as that member's own image. Look at the lesions, or train a lesion "
        "member on a scan like it.",
    ),
    Limit(
        "lesion dispute",
        0.45,
        inf,
        "These lesion members find {lesion load:.1f} mL, and the bundled ones {bundled load:.1f} "
        "mL, much of it elsewhere. Look at the suspect region, where they differ. Add members of "
        "scans like this one, or pool yours with the starter.",
    ),
)
