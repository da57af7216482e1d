import errno
import hashlib
import json
import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from command_line import contents, run, start, table, write_times

from SimilarityEnsembleLib import Ensemble


def kill_after(process, has_progressed, rng):
    """At a random moment soon after the run has finished something new."""
    try:
        while process.poll() is None and not has_progressed():
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.25))
    finally:
        process.kill()
        process.wait()


def assert_only_whole_results(out, expected):
    for name, content in contents(out, "*.gz").items():
        assert content == expected[name]
    for text in contents(out, "*_summary.json").values():
        for name, digest in json.loads(text)["files"].items():
            assert hashlib.sha256((out / name).read_bytes()).hexdigest() == digest


def test_a_killed_segment_keeps_what_was_finished_and_resumes(
    a_manifest, coarse_models, finished_cohort, segment, tmp_path
):
    expected, rng, finished = contents(finished_cohort, "*.gz"), random.Random(0), {}
    for _ in range(2):
        command = ("segment", a_manifest, "-o", tmp_path, "--models", coarse_models)
        process = start(*command, stdout=subprocess.DEVNULL)
        kill_after(process, lambda old=finished: write_times(tmp_path, "*.json") != old, rng)
        assert_only_whole_results(tmp_path, expected)
        assert finished.items() <= write_times(tmp_path, "*.json").items()
        finished = write_times(tmp_path, "*.json")
    assert finished
    assert segment(a_manifest, "-o", tmp_path) == 0
    assert finished.items() <= write_times(tmp_path, "*.json").items()
    assert contents(tmp_path, "*.gz") == expected
    assert table(tmp_path) == table(finished_cohort)


def test_a_killed_train_keeps_what_was_finished_and_resumes(a_manifest, coarse_models, tmp_path):
    command, rng = ("train", a_manifest, "-o", tmp_path, "--recipe", "paper"), random.Random(0)
    kill_after(start(*command, stdout=subprocess.DEVNULL), lambda: contents(tmp_path), rng)
    finished = write_times(tmp_path, "*.member")
    assert len(Ensemble.load(tmp_path).members) == len(finished)
    assert run(*command) == 0
    assert finished.items() <= write_times(tmp_path).items()
    assert contents(tmp_path) == contents(coarse_models)


@pytest.mark.parametrize("renames", [0, 3, 7, 10, 13])
def test_a_replacement_that_is_interrupted_leaves_the_old_result(
    renames, a_manifest, a_copy, segment, monkeypatch
):
    old, rename, moves = write_times(a_copy), Path.replace, iter(range(renames, -99, -1))

    def interrupted(path, target):
        if a_copy in (path.parent, target.parent) and next(moves) == 0:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    assert segment(a_manifest.parent / "s0.nii.gz", "-o", a_copy, "--power", 0) == 1
    assert write_times(a_copy) == old


def fill_disk_after(writes, monkeypatch):
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("writes", [0, 4, 6])
def test_a_full_disk_leaves_the_results_that_were_to_be_replaced(
    writes, a_manifest, finished_cohort, segment, a_copy, monkeypatch, capsys
):
    fill_disk_after(writes, monkeypatch)
    assert segment(a_manifest.parent / "s0.nii.gz", "-o", a_copy, "--power", 0) == 1
    assert capsys.readouterr().err.count("No space left") == 1
    assert write_times(a_copy) == write_times(finished_cohort)


def test_a_full_disk_stops_a_cohort(a_manifest, coarse_models, finished_cohort, a_copy):
    resource = pytest.importorskip("resource")
    process = start(
        *("segment", a_manifest, "-o", a_copy, "--models", coarse_models, "--power", 0),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert process.communicate()[1].count("File too large") == 1
    assert process.returncode == 1
    assert write_times(a_copy) == write_times(finished_cohort)


def test_a_full_disk_leaves_only_whole_members(a_manifest, coarse_models, tmp_path, monkeypatch):
    fill_disk_after(1, monkeypatch)
    assert run("train", a_manifest, "-o", tmp_path, "--recipe", "paper") == 1
    (member,) = tmp_path.iterdir()
    assert member.read_bytes() == (coarse_models / member.name).read_bytes()
