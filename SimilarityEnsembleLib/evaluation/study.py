"""The whole experiment, from a manifest to its page."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..cohort.executor import run_jobs
from ..errors import InputError
from ..inputs.label_maps import LabelMapSource, read_label_map
from ..options import DEFAULT_RECIPE, TISSUE_TASK, Settings
from ..outputs.names import check_output_folder, refuse_to_overwrite
from ..progress import Progress, silent
from ..recipes.recipe import recipe_named
from .cases import read_cases
from .findings import Findings
from .folds import Fold, fit_fold, load_models, sources_for
from .score_tables import dice_text, table1_text
from .sources import Experiment, Trained, train_case
from .tools import check_numbering
from .trials import Trial, measure
from .work import Work
from .writing import output_paths, write_findings

WORK_FOLDER = "evaluation-work"


@dataclass(frozen=True)
class Evaluation:
    findings: Findings
    page: Path

    def __str__(self) -> str:
        tables = table1_text(self.findings), dice_text(self.findings)
        return "\n".join([*filter(None, tables), f"Every table and figure: {self.page}"])


def evaluate(
    manifest: str | os.PathLike,
    out: str | os.PathLike,
    *,
    task: str = TISSUE_TASK,
    recipe: str | Sequence[str] = DEFAULT_RECIPE,
    label_map: LabelMapSource = None,
    others: Mapping[str, str | os.PathLike] | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score every method on each scan, with members from the other studies alone.

    `recipe` may name several. `others` gives the folder of label maps for each other tool.
    Work that an earlier run into `out` finished is not done again.
    """
    out, others = Path(out), others or {}
    names = [recipe] if isinstance(recipe, str) else recipe or [DEFAULT_RECIPE]
    recipes = tuple(dict.fromkeys(recipe_named(name, task).name for name in names))
    work = Work(out.absolute() / WORK_FOLDER)
    experiment = Experiment(recipes, read_label_map(label_map), Settings(seed=seed).seed, work)
    cases = read_cases(manifest, others)
    check_output_folder(work.folder)
    given = [Path(path) for path in (manifest, label_map) if isinstance(path, str | os.PathLike)]
    _check_outputs(out, given, work)

    def run(job: Callable, items: Sequence, stage: str, start: float, end: float) -> list:
        values, refusals = {}, {}
        progress(stage, start)
        for done, outcome in enumerate(run_jobs(partial(job, experiment), items, scheduler), 1):
            if isinstance(outcome.error, InputError):
                refusals[outcome.index] = str(outcome.error)
            elif outcome.error is not None:
                raise outcome.error
            values[outcome.index] = outcome.value
            progress(stage, start + (end - start) * done / len(items))
        if refusals:  # a table without these scans would be of another experiment
            raise InputError("\n".join(dict.fromkeys(refusals[i] for i in sorted(refusals))))
        return [values[index] for index in range(len(items))]

    scans: list[Trained] = run(train_case, cases, "Training the members", 0.0, 0.2)
    _check_scans(scans, list(others))
    trials = [
        Trial(
            scan.case,
            scan.keys[name],
            Fold(name, tuple(sorted(source.keys[name] for source in sources_for(scan, scans)))),
        )
        for name in recipes
        for scan in scans
    ]
    run(fit_fold, list(dict.fromkeys(t.fold for t in trials)), "Pooling the sources", 0.2, 0.3)
    try:
        measured = run(measure, trials, "Scoring the targets", 0.3, 0.98)
    finally:
        load_models.cache_clear()
    progress("Drawing the figures", 0.98)
    count = len(scans)
    by_recipe = {name: measured[i * count : (i + 1) * count] for i, name in enumerate(recipes)}
    findings = Findings(scans, by_recipe, list(others))
    return Evaluation(findings, write_findings(findings, experiment, out))


def _check_outputs(out: Path, inputs: Sequence[Path], work: Work) -> None:
    refuse_to_overwrite(inputs, output_paths(out))
    for path in output_paths(out):
        if path.exists() and not work.folder.exists():
            raise InputError(
                f"{path} would be overwritten, and no {WORK_FOLDER} folder shows it to be an "
                "earlier evaluation's. Move it, or use another output folder."
            )


def _check_scans(scans: Sequence[Trained], tools: Sequence[str]) -> None:
    first, seen = scans[0], set()
    for scan in scans:
        if scan.classes != first.classes:
            raise InputError(
                f"Mixed classes: {scan.case.row.labels} has {scan.classes}, but "
                f"{first.case.row.labels} has {first.classes}. Name them all in a label map."
            )
        if (keys := tuple(scan.keys.values())) in seen:
            raise InputError(
                f"{scan.case.row.image} is in the study {scan.case.row.study} twice, and would "
                "count twice. Remove one of its rows."
            )
        seen.add(keys)
    for tool in tools:
        check_numbering(tool, [s.others[tool] for s in scans if tool in s.others], first.classes)
