"""Brain MRI tissue segmentation by similarity-weighted random forests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .options import Settings
from .version import __version__

if TYPE_CHECKING:
    from .members.training import train_member
    from .pipeline.ensemble import Ensemble
    from .pipeline.result import Result

__all__ = ["Ensemble", "InputError", "Result", "Settings", "__version__", "train_member"]

# Loaded on first use, so that `--help` and Slicer's start-up never wait for the libraries.
_LAZY = {
    "Ensemble": ".pipeline.ensemble",
    "Result": ".pipeline.result",
    "train_member": ".members.training",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
