"""Members that can vote together, whatever their age and the features that each reads."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..classes import Classes
from ..errors import InputError
from .member import Member


class Pool:
    """Lines the members up on one list of features, which starts with those that all share."""

    def __init__(self, members: Iterable[Member]) -> None:
        self.members = tuple(members)
        if not self.members:
            raise InputError("The ensemble has no members. Give at least one.")
        if not all(isinstance(member, Member) for member in self.members):
            raise InputError("An ensemble needs a list of members. For folders, use Ensemble.load.")
        self.names = _distinct_names(self.members)
        self.recipe = self.members[0].recipe
        self.classes = check_poolable(self.members, [repr(name) for name in self.names])
        readers = Counter(name for member in self.members for name in member.features)
        self.shared_features = tuple(name for name in readers if readers[name] == len(self.members))
        """Distances are taken on these."""
        if not self.shared_features:
            raise InputError("The members have no feature in common. Use them in separate runs.")
        self.features = tuple(dict.fromkeys([*self.shared_features, *readers]))
        self.forests = [
            member.forest.reading([self.features.index(name) for name in member.features])
            for member in self.members
        ]
        """They read vectors of `features`."""
        # A larger bag has nearer neighbours, so all are cut to the same size.
        self._bag_size = min(self.recipe.bag_size, *(len(member.bag) for member in self.members))

    def bag(self, index: int) -> np.ndarray:
        """float32 (samples, shared features)."""
        return self.members[index].bag_of(self.shared_features)[: self._bag_size]

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(
                f"The ensemble has no member named {name!r:.220}. Give a name as the weights "
                f"show it, such as {self.names[0]!r}."
            )
        return self.names.index(name)

    def enabled(self, disabled: Iterable[str]) -> np.ndarray:
        """For each member, whether it is not among the names."""
        off = [
            self.index(name)
            for name in ([disabled] if isinstance(disabled, str | int) else disabled)
        ]
        return np.isin(range(len(self.members)), off, invert=True)


def _distinct_names(members: Sequence[Member]) -> tuple[str, ...]:
    uses, names = Counter(member.name for member in members), list[str]()
    for number, member in enumerate(members, 1):
        name = member.name if uses[member.name] == 1 else f"{member.name} ({member.id[:6]})"
        names.append(f"{name} {number}" if name in names else name)
    return tuple(names)


def check_poolable(members: Sequence[Member], origins: Sequence[str]) -> Classes:
    """Their classes, with each parent tissue that any of them states. `origins` is for messages."""
    first, stated = members[0], dict[str, tuple[str, str]]()
    for member, origin in zip(members, origins, strict=True):
        if member.recipe.name != first.recipe.name:
            raise InputError(
                f"Mixed recipes: {origin} has {member.recipe.name!r}, but {origins[0]} has "
                f"{first.recipe.name!r}. Keep each recipe's members in a folder of their own."
            )
        if dict(member.classes) != dict(first.classes):
            raise InputError(
                f"Mixed classes: {origin} has {member.classes}, but {origins[0]} has "
                f"{first.classes}. Train all members with the same label map."
            )
        for name, tissue in member.classes.parents.items():
            earlier, where = stated.setdefault(name, (tissue, origin))
            if earlier != tissue:
                raise InputError(
                    f"Mixed classes: {name} is part of {tissue} in {origin}, but of {earlier} in "
                    f"{where}. Train all members with the same label map."
                )
    return Classes(first.classes, {name: tissue for name, (tissue, _) in stated.items()})
