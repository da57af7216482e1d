"""Runs, reruns, edits, locked files and kills, in any order, on one output folder."""

import hashlib
import os
import shutil
import tempfile
import threading
from pathlib import Path

import pytest
from command_line import edit_labels, lock, summary, table, white_ml, work_in_this_process
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.outputs import staging

SCANS = ("s0", "s1", "s2")
RUNS = {
    "names": st.lists(st.sampled_from((*SCANS, "gone")), min_size=1, max_size=3, unique=True),
    "how": st.sampled_from([(), ("--invert",), ("--power", 9)]),
    "overwrite": st.sampled_from([False, False, False, True]),
}
LOCKABLE = ("volumes.csv", "overview.html", "s0_dseg.nii.gz", "s0_summary.json", "s1_mask.nii.gz")


def copy_before_move(patch, count, out, copy):
    """A kill leaves the folder just as it is at that moment, with no cleaning up."""
    moves = iter(range(count, -1000, -1))

    def counted(move):
        def call(*paths, **options):
            if threading.current_thread() is threading.main_thread() and next(moves) == 0:
                shutil.copytree(out, copy)
            return move(*paths, **options)

        return call

    for name in ("replace", "rename", "unlink", "rmdir"):
        patch.setattr(os, name, counted(getattr(os, name)))


class History(RuleBasedStateMachine):
    def __init__(self, segment, scans):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.out, self.segment, self.scans = self.home / "out", segment, scans
        self.edits, self.finished, self.locked = {}, set(), set()
        self.all_edits = set()  # also those that --overwrite was free to replace

    def teardown(self):
        shutil.rmtree(self.home)

    def _segment(self, names, how, overwrite, kill_at=None):
        inputs = [self.scans / f"{name}.nii.gz" for name in names]
        with pytest.MonkeyPatch.context() as patch:
            lock(patch, {self.out / name for name in self.locked})
            if kill_at is not None:
                copy_before_move(patch, kill_at, self.out, self.home / "killed")
            options = [*how, *["--overwrite"] * overwrite]
            status = self.segment(*inputs, "-o", self.out, *options)
        if overwrite:
            self.edits = {p: e for p, e in self.edits.items() if p.name[:2] not in names}
        return status

    @initialize()
    def first_cohort(self):
        self.run(["s0", "s1", "gone"], (), overwrite=False)

    @rule(**RUNS)
    def run(self, names, how, overwrite):
        status = self._segment(names, how, overwrite)
        if status == 2:
            return
        if status == 0:
            self.finished |= set(names)
        self.check_results(self.out)
        if not self.locked:
            self.check_table()

    @rule(**RUNS, moment=st.integers(0, 45), then_edit=st.booleans())
    def kill(self, names, how, overwrite, moment, then_edit):
        self._segment(names, how, overwrite, moment)
        if (self.home / "killed").exists():
            shutil.rmtree(self.out)
            (self.home / "killed").rename(self.out)
        if then_edit:
            self.edit(names[0], "dseg")
            self.edit(names[0], "mask")
        # The folder itself is left as it is, for the next steps to find.
        staging.recover_abandoned(after := Path(shutil.copytree(self.out, self.home / "after")))
        self.check_results(after)
        shutil.rmtree(after)

    @rule(name=st.sampled_from(SCANS), kind=st.sampled_from(["dseg", "dseg", "mask"]))
    def edit(self, name, kind):
        if (path := self.out / f"{name}_{kind}.nii.gz").exists():
            self.edits[path] = edit_labels(path)
            self.all_edits.add(self.edits[path])

    @rule(names=st.sets(st.sampled_from(LOCKABLE), max_size=1))
    def open_in_other_programs(self, names):
        # A file that the kill had moved away is not there to be opened.
        self.locked = {name for name in names if (self.out / name).exists()}
        if list(self.out.glob(".*.part")):
            self.locked &= set(LOCKABLE[:2])

    def check_results(self, out):
        for path, content in self.edits.items():
            assert (out / path.name).read_bytes() == content
        present = {path.name[:2] for path in out.glob("*_summary.json")}
        assert self.finished <= present
        self.finished = present
        for name in present:
            for file, checksum in summary(out, name)["files"].items():
                content = (out / file).read_bytes()
                assert hashlib.sha256(content).hexdigest() == checksum or content in self.all_edits

    def check_table(self):
        rows, page = table(self.out), (self.out / "overview.html").read_text("utf-8")
        assert rows["gone"]["verdict"] == "failed"
        assert {name for name, row in rows.items() if row["WM_ml"]} == self.finished
        assert f"Overview of {len(rows)} scans" in page
        for name in self.finished:
            told, row = summary(self.out, name), rows[name]
            wanted = white_ml(self.out / f"{name}_dseg.nii.gz")
            assert float(row["WM_ml"]) == pytest.approx(wanted, abs=1e-3)
            assert told["volumes_ml"]["WM"] == pytest.approx(wanted)
            assert row["verdict"] == told["quality"]["verdict"]
            assert (row["edited"] == "yes") == told.get("edited", False)
            assert row["edited"] == "yes" or self.out / f"{name}_dseg.nii.gz" not in self.edits


@pytest.fixture
def new_history(segment, a_manifest, monkeypatch):
    """In this process, so that locks and kills reach every step, and computing each result once."""
    results, compute = {}, Ensemble.segment

    def remembered(self, scan, **options):
        if (key := (scan.name, options["power"], options["invert"])) not in results:
            results[key] = compute(self, scan, **options)
        return results[key]

    monkeypatch.setattr(Ensemble, "segment", remembered)
    work_in_this_process(monkeypatch)
    monkeypatch.setattr(staging, "ABANDONED_SECONDS", 0)
    return lambda: History(segment, a_manifest.parent)


def test_no_edit_and_no_result_is_lost_and_the_table_matches(new_history):
    run_state_machine_as_test(
        new_history, settings=settings(max_examples=40, stateful_step_count=14)
    )


def test_a_replacement_may_be_killed_at_every_moment_and_its_files_then_edited(new_history):
    for moment in range(30):
        history = new_history()
        history.first_cohort()
        history.kill(["s0"], ("--invert",), False, moment, then_edit=True)
        history.run(["s1"], (), overwrite=False)
        history.teardown()
