"""What the child can be asked to do. Each public method is an action, and returns JSON."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib.atomic import write_atomically
from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.cohort.train_many import train_manifest
from SimilarityEnsembleLib.errors import explain
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.members.training import train_member
from SimilarityEnsembleLib.members.upkeep import set_aside_superseded
from SimilarityEnsembleLib.options import Settings
from SimilarityEnsembleLib.outputs.files import write_to
from SimilarityEnsembleLib.outputs.names import Destination, check_output_folder
from SimilarityEnsembleLib.outputs.overview import update_overview
from SimilarityEnsembleLib.pipeline.ensemble import Ensemble
from SimilarityEnsembleLib.pipeline.prepared_scan import PreparedScan
from SimilarityEnsembleLib.pipeline.result import Weighting
from SimilarityEnsembleLib.progress import Progress

from .exchange import Job, Message
from .images import get_images, get_others, get_result, get_scan, put_image, with_doubts


def _progress(job: Job) -> Progress:
    """Telling an abandoned job raises, which is what stops a fusion that has become stale."""
    return lambda stage, fraction: job.tell(stage=stage, fraction=fraction)


def _weights(weighting: Weighting) -> Message:
    return {
        "members": [asdict(member) for member in weighting.members],
        "effective_members": weighting.effective_members,
        "study_shares": weighting.study_shares,
        "power": weighting.power,
    }


class Worker:
    """Holds one prepared scan. Weighing has its own lock, so the bars never wait for a fusion."""

    _prepared: PreparedScan

    def __init__(self) -> None:
        self._heavy, self._weighing = threading.Lock(), threading.Lock()
        self._labels: dict[str, sitk.Image] = {}

    @contextmanager
    def _turn(self, job: Job, stage: str, fraction: float) -> Iterator[None]:
        with self._heavy:
            job.tell(stage=stage, fraction=fraction)
            yield

    def describe(self, job: Job, models: list[str]) -> Message:
        return Ensemble.load(*models).describe()

    def prepare(
        self,
        job: Job,
        models: list[str],
        settings: Message,
        name: str,
        images: Message,
        others: list[Message],
        doubts: list[str],
        file: str,
    ) -> list[Message]:
        with self._turn(job, "Loading the members", 0):
            self._drop()
            ensemble, given = Ensemble.load(*models), get_images(job, images)
            scan = with_doubts(get_scan(given.pop("scan"), name), doubts, Path(file))
            self._prepared = ensemble.prepare(
                scan,
                Settings(**settings),
                **given,
                others=get_others(job, others),
                progress=_progress(job),
            )
        return ensemble.classes.to_json()

    def forget(self, job: Job) -> None:
        with self._turn(job, "Forgetting the scan", 0):
            self._drop()

    def _drop(self) -> None:
        vars(self).pop("_prepared", None)
        self._labels.clear()

    def hold(self, job: Job, images: Message) -> None:
        """Keep a `reference` or `strokes` for the weighings that follow."""
        with self._weighing:
            self._labels |= get_images(job, images)

    def _weigh(
        self, job: Job, settings: Message, disabled: list[str], labels: list[str]
    ) -> Weighting:
        with self._weighing:
            job.tell(stage="Weighing the members", fraction=0.55)
            return self._prepared.weigh(
                Settings(**settings),
                disabled=disabled,
                **{role: self._labels[role] for role in labels},
            )

    def weigh(self, job: Job, **how: Any) -> Message:
        return _weights(self._weigh(job, **how))

    def fuse(self, job: Job, **how: Any) -> Message:
        weighting = self._weigh(job, **how)
        job.tell(weights=_weights(weighting))
        with self._turn(job, "Fusing the forests", 0.65):
            result = self._prepared.fuse(weighting, _progress(job))
            images = {r: getattr(result, r) for r in ("labels", "mask", "uncertainty", "suspect")}
            if lesions := result.lesions:
                images |= {"lesions": lesions.mask, "lesionProbability": lesions.probability}
            keys = {r: put_image(job, image) for r, image in images.items() if image is not None}
            for value, name in result.classes.items():
                keys[f"probability{value}"] = put_image(job, result.probabilities[name])
        return {
            "images": keys,
            "summary": result.summary(),
            "weights": _weights(weighting),
            "lesion_rows": lesions.rows() if lesions else [],
        }

    def fuse_member(self, job: Job, name: str, settings: Message) -> str:
        with self._turn(job, "Segmenting with one member", 0.5):
            alone = replace(Settings(**settings), local=False)
            return put_image(job, self._prepared.fuse_member(name, alone).labels)

    def novelty(self, job: Job, **how: Any) -> Message:
        weighting = self._weigh(job, **how)
        with self._turn(job, "Finding unfamiliar voxels", 0.65):
            terms = sitk.GetArrayFromImage(self._prepared.novelty(weighting))
            return {"image": job.put(terms), "top": float(np.quantile(terms[terms > 0], 0.995))}

    def export(self, job: Job, folder: str, stem: str, how: Message, **parts: Any) -> list[str]:
        with self._turn(job, "Writing the files", 0.5):
            check_output_folder(Path(folder))
            paths = write_to(get_result(job, **parts), Destination(Path(folder), stem), **how)
            update_overview(Path(folder))
        return [str(path) for path in paths]

    def report(self, job: Job, path: str, title: str, **parts: Any) -> None:
        from SimilarityEnsembleLib.outputs.reports.scan_page import scan_page

        with self._turn(job, "Writing the report", 0.5):
            page = scan_page(get_result(job, **parts), title)
            write_atomically(Path(path), page.encode(errors="replace"))

    def add(
        self,
        job: Job,
        folder: str,
        scan_name: str,
        images: Message,
        others: list[Message],
        how: Message,
    ) -> str:
        with self._turn(job, "Training one member", 0.3):
            given = get_images(job, images)
            scan, labels = get_scan(given.pop("scan"), scan_name), given.pop("labels")
            rows = how.pop("classes")
            how |= {
                "label_map": rows and Classes.from_json(rows),
                "others": get_others(job, others),
            }
            member = train_member(scan, labels, **given, **how)
            job.tell(stage="Saving the member", fraction=0.95)
            path = add_member(member, folder)
            set_aside_superseded(folder, [path], ())
        return str(path)

    def train(self, job: Job, manifest: str, folder: str, **options: Any) -> Message:
        with self._turn(job, "Reading the manifest", 0):
            done = train_manifest(manifest, folder, **options, progress=_progress(job))
        failures = list(map(explain, done.failures.values()))
        return {"added": done.added, "failures": failures, "notes": done.notes}
