"""The verdict on a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quality:
    verdict: str
    """`ok`, `check` or `unreliable`."""
    reasons: tuple[str, ...]
    score: float
    """From 0 to 1. Higher is better."""
    partial: bool
    """Whether the brain is cut off, so that the volumes are of a part of it."""
