"""What label values mean, and how they are drawn."""

Classes = dict[int, str]
"""Output label value to class name, in rising order of value. 0 appears only where background
is itself a class, as in a lesion task."""

TISSUES: Classes = {1: "CSF", 2: "GM", 3: "WM"}

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = ("#56B4E9", "#D55E00", "#F0E442", "#009E73", "#CC79A7", "#0072B2", "#E69F00")


def class_colour(value: int) -> str:
    """The colour of a label value above 0, as #RRGGBB."""
    return PALETTE[(value - 1) % len(PALETTE)]
