"""The first pass over a scan: its member for each recipe, and the other tools' scores."""

from dataclasses import astuple, dataclass, field, replace

from ..classes import Classes
from ..errors import InputError
from ..inputs.label_maps import LabelMapSource
from ..members.file import member_bytes, read_member
from ..members.member import Member
from ..members.source import Source
from ..members.training import fit_member, training_samples
from ..recipes.recipe import recipe_named
from ..threads import serial_blas
from ..weighting.weigh import Labelled
from .cases import Case
from .scores import Reference, Score
from .tools import score_tool
from .work import Work, key_of


@dataclass(frozen=True)
class Experiment:
    """What every job of one evaluation shares."""

    recipes: tuple[str, ...]
    label_map: LabelMapSource = field(hash=False)
    seed: int
    work: Work

    def read(self, case: Case, recipe: str) -> Source:
        row = case.row
        return Source.read(
            row.image,
            row.labels,
            recipe=recipe,
            others=row.others,
            label_map=self.label_map,
            mask=row.mask,
            exclude=row.exclude,
            invert=row.invert,
            contrast=row.contrast,
            study=row.study,
            seed=self.seed,
        )

    def member(self, key: str) -> Member:
        return read_member(self.work.path(key, "member"))

    def samples(self, key: str) -> Labelled:
        """What the member was trained on, which the pooled forest and the SVM need too."""
        arrays = self.work.arrays(key)
        return arrays["vectors"], arrays["labels"]


@dataclass(frozen=True)
class Trained:
    case: Case
    keys: dict[str, str]
    """For each recipe, the name of the member and its samples in the work folder."""
    image_hash: str
    classes: Classes
    others: dict[str, Score]


def source_key(source: Source) -> str:
    numbers = [value for value in astuple(source.recipe) if isinstance(value, int | float)]
    return key_of(source.id(), source.study, source.scan.grid.affine, numbers)


def train_case(experiment: Experiment, case: Case) -> Trained:
    source, work = experiment.read(case, experiment.recipes[0]), experiment.work
    if Reference.of(source).indices.max() < 0:
        raise InputError(f"{case.row.labels} labels no voxel inside the mask. Check the two.")
    others = {tool: score_tool(path, source, work) for tool, path in case.others.items()}
    keys = {}
    for recipe in experiment.recipes:
        source = replace(source, recipe=recipe_named(recipe))
        key = keys[recipe] = source_key(source)
        if not (work.path(key, "member").exists() and work.path(key, "npz").exists()):
            _train(source, key, work)
    return Trained(case, keys, source.image_hash(), source.labels.classes, others)


@serial_blas()
def _train(source: Source, key: str, work: Work) -> None:
    features = source.features()
    work.write(key, "member", member_bytes(fit_member(source, features)))
    _, vectors, labels = training_samples(source, features, source.label_rows())
    # All members read the recipe's own features, which come first.
    work.write_arrays(key, vectors=vectors[:, : len(source.recipe.features)], labels=labels)
