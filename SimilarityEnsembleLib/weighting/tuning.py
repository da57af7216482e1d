"""A power p chosen by leaving one source out, and the file that stores it."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..atomic import write_atomically
from ..errors import InputError
from ..members.folder import Folder, folder_path, read_folders
from ..members.member import Member
from ..members.pool import Pool
from ..options import TISSUE_TASK, Settings
from ..resources import STARTER_FOLDER
from ..threads import thread_map
from .target import Target
from .weigh import recipe_weights

FILE_NAME = "ensemble.json"
POWERS = (0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
SAMPLES = 1000


def best_power(members: Sequence[Member]) -> float:
    """The p with the least error when each source in turn is segmented by the others.

    A source is a study, or one image where all members are of one study. The held-out members'
    stored samples stand in for their scans, so no image is needed.
    """
    studies = len({member.study for member in members}) > 1
    sources = np.array([member.study if studies else member.image_hash for member in members])
    if len(set(sources)) < 2:
        raise InputError("Tuning p needs members of at least two images. Train more members.")
    errors = np.zeros(len(POWERS))
    for held_out, source in zip(members, sources, strict=True):
        others = [members[index] for index in np.flatnonzero(sources != source).tolist()]
        # Only those can vote on its samples that read no feature which it lacks.
        if voters := [other for other in others if set(other.features) <= set(held_out.features)]:
            errors += _errors_by_power(held_out, Pool(voters))
    # Among equally good powers, take the one nearest to the recipe's.
    ties = np.abs(np.array(POWERS) - members[0].recipe.power)
    return POWERS[np.lexsort((ties, errors.round(6)))[0]]


def _errors_by_power(held_out: Member, pool: Pool) -> list[float]:
    bag, labelled = held_out.bag_of(pool.features), held_out.bag_labels >= 0
    vectors, labels = bag[labelled][:SAMPLES], held_out.bag_labels[labelled][:SAMPLES]
    if not len(labels):
        return [0.0] * len(POWERS)
    distances = Target(pool, bag[:SAMPLES], np.empty((0, 3)), seed=0).distances("bag")
    votes = np.array(thread_map(lambda forest: forest.predict(vectors), pool.forests))
    weights = [recipe_weights(distances, pool.enabled(()), p, pool, "bag") for p in POWERS]
    return [float(np.mean(np.einsum("m,msc->sc", w, votes).argmax(1) != labels)) for w in weights]


def tune_power(folder: Folder) -> float:
    """Choose p for a folder's members, and store it with them."""
    if folder_path(folder).resolve() == STARTER_FOLDER.resolve():
        raise InputError(f"{folder}: this is the installed starter. Tune a copy of it.")
    members = [member for member in read_folders([folder]) if member.task == TISSUE_TASK]
    if not members:
        raise InputError(f"{folder}: p is tuned for tissue members, and there are none here.")
    power = best_power(members)
    content = {"format": 1, "power": power, "members": [member.id for member in members]}
    write_atomically(folder_path(folder) / FILE_NAME, json.dumps(content, indent=1).encode())
    return power


def stored_power(folders: Sequence[Folder], members: Sequence[Member]) -> float | None:
    """The p that was tuned for exactly these members, if there is one."""
    for path in (folder_path(folder) / FILE_NAME for folder in folders):
        if path.is_file():
            power, ids = _read(path)
            if ids == {member.id for member in members}:
                return power
    return None


def _read(path: Path) -> tuple[float, set[str]]:
    try:
        content = json.loads(path.read_bytes())
        Settings(power=float(content["power"]))
        return float(content["power"]), set(content["members"])
    except (OSError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: the file is damaged ({error}). Delete it, or tune the power again."
        ) from error
