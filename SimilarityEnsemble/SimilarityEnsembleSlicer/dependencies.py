"""The Python packages that the engine needs and Slicer lacks.

matplotlib is left out: only the `evaluate` command uses it.
"""

import importlib
import tempfile
from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError

import slicer
from packaging.requirements import Requirement

from .child.process import EngineError

REQUIREMENTS = (
    "beautifulsoup4>=4.12",
    "filelock>=3.13",
    "jinja2>=3.1",
    "nibabel>=5.2.1",
    "scikit-learn>=1.5",
    "threadpoolctl>=3.5",
    "tqdm>=4.66",
)
SLICERS_OWN = ("numpy", "pillow", "pydicom", "scipy", "SimpleITK")  # replacing one can break Slicer


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def missing() -> list[str]:
    def is_met(requirement: Requirement) -> bool:
        version = _installed(requirement.name)
        return version is not None and requirement.specifier.contains(version, prereleases=True)

    return [text for text in REQUIREMENTS if not is_met(Requirement(text))]


def install() -> None:
    """Install what is missing, with Slicer's own packages held at their versions."""
    if not (wanted := missing()):
        return
    pins = [f"{name}=={version}\n" for name in SLICERS_OWN if (version := _installed(name))]
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("".join(pins))
        # Arguments in a list work in 5.10, which has no `constraints`, and in 5.12.
        try:
            slicer.util.pip_install([*wanted, "--constraint", str(constraints)])
        except CalledProcessError as error:
            raise EngineError(
                "The installation failed. Check the internet connection, and try again."
            ) from error
    importlib.invalidate_caches()
