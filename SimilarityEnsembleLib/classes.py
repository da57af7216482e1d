"""The class table: what label values mean, which tissue each belongs to, and how it is drawn."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

CSF, GM, WM = TISSUES = ("CSF", "GM", "WM")

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = ("#56B4E9", "#D55E00", "#F0E442", "#009E73", "#CC79A7", "#0072B2", "#E69F00")

_SNOMED_CT = {
    CSF: ("280371009", "Brain cerebrospinal fluid pathway"),
    GM: ("389081007", "Gray Matter"),
    WM: ("389080008", "White Matter"),
}


def class_colour(value: int) -> str:
    """The colour of a label value above 0, as #RRGGBB."""
    return PALETTE[(value - 1) % len(PALETTE)]


@dataclass(frozen=True)
class LabelClass:
    value: int
    """In the label image. 0 occurs only where background is itself a class, as in a lesion task."""
    name: str
    tissue: str | None
    """CSF, GM or WM: the class itself, or the tissue that it is a part of."""

    @property
    def colour(self) -> str:
        return class_colour(self.value) if self.value else "#000000"

    @property
    def code(self) -> tuple[str, str] | None:
        """Its SNOMED CT code, and that code's meaning."""
        return _SNOMED_CT.get(self.name)


class Classes(Mapping[int, str]):
    """Reads as label value to name, in rising order of value. `rows` has the rest."""

    def __init__(self, names: Mapping[int, str], parents: Mapping[str, str] | None = None) -> None:
        """`parents` takes a class's name to the tissue that it is a part of."""
        self._names = dict(sorted(names.items()))
        tissue_of = {**(parents or {}), **{tissue: tissue for tissue in TISSUES}}
        self.rows = tuple(LabelClass(v, name, tissue_of.get(name)) for v, name in self.items())

    @classmethod
    def from_json(cls, rows: Iterable[Mapping[str, Any]]) -> "Classes":
        found = [LabelClass(**row) for row in rows]
        parents = {row.name: row.tissue for row in found if row.tissue}
        return cls({row.value: row.name for row in found}, parents)

    def to_json(self) -> list[dict[str, Any]]:
        return [dict(vars(row)) for row in self.rows]

    def __getitem__(self, value: int) -> str:
        return self._names[value]

    def __iter__(self) -> Iterator[int]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __eq__(self, other: object) -> bool:
        return self.rows == other.rows if isinstance(other, Classes) else self._names == other

    def __repr__(self) -> str:
        return repr(self._names)

    def __str__(self) -> str:
        parts = {name: f" (part of {tissue})" for name, tissue in self.parents.items()}
        return ", ".join(f"{value} {name}{parts.get(name, '')}" for value, name in self.items())

    @property
    def parents(self) -> dict[str, str]:
        """The tissue of each class that is only a part of one."""
        return {r.name: r.tissue for r in self.rows if r.tissue and r.tissue != r.name}

    @property
    def cover_brain(self) -> bool:
        """Whether each of the three tissues has a class, as the checks on a brain need."""
        return all(map(self.indices_in, TISSUES))

    def indices_in(self, tissue: str) -> list[int]:
        """The positions of the classes that make up a tissue."""
        return [index for index, row in enumerate(self.rows) if row.tissue == tissue]

    @property
    def tissue_indices(self) -> list[int]:
        """For each class, its tissue's position in TISSUES, or -1."""
        return [TISSUES.index(row.tissue) if row.tissue else -1 for row in self.rows]

    def tissue_totals(self, amounts: Sequence[float]) -> dict[str, float]:
        """One amount for each class, summed for each tissue that has a class."""
        found = {tissue: self.indices_in(tissue) for tissue in TISSUES}
        return {tissue: sum(amounts[i] for i in own) for tissue, own in found.items() if own}

    def tissues_ml(self, volumes_ml: Mapping[str, float]) -> dict[str, float]:
        """Volumes by class name as volumes by tissue, each with its parts."""
        return self.tissue_totals([volumes_ml[name] for name in self.values()])

    def with_totals(self, volumes_ml: Mapping[str, float]) -> dict[str, float]:
        """Volumes by class name, followed by one such as "WM total" for each tissue with parts."""
        if not volumes_ml:
            return {}
        tissues = self.tissues_ml(volumes_ml).items()
        totals = {
            f"{tissue} total": ml for tissue, ml in tissues if tissue in self.parents.values()
        }
        return {**volumes_ml, **totals}


TISSUE_CLASSES = Classes(dict(enumerate(TISSUES, 1)))
LESION_CLASSES = Classes({0: "background", 1: "lesion"})
LESION_COLOUR = "#00E5A0"
