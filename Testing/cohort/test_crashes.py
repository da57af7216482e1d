"""A crash or a lack of memory fails one scan, and says so plainly."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from command_line import start, table

from SimilarityEnsembleLib.cohort.executor import run_jobs
from SimilarityEnsembleLib.errors import explain


def work(fate):
    print("a library's chatter")
    if fate == "abort":
        os.abort()
    return len(np.empty(2**60, np.uint8)) if fate == "greedy" else fate


def test_the_scans_after_a_crash_go_on():
    outcomes = list(run_jobs(work, ["first", "abort", "greedy", "last"]))
    assert [outcome.value for outcome in outcomes] == ["first", None, None, "last"]
    assert explain(outcomes[1].error).startswith("The work on this scan crashed")
    assert explain(outcomes[2].error).startswith("There was not enough memory.")


def worker_of(process):
    while not (children := psutil.Process(process.pid).children(recursive=True)):
        time.sleep(0.005)
    return children[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="has no signals")
def test_a_scan_that_the_system_kills_fails_alone(a_manifest, coarse_models, tmp_path):
    command = "segment", a_manifest, "-o", tmp_path, "--models", coarse_models
    process = start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    worker_of(process).send_signal(signal.SIGKILL)
    assert "when memory runs out" in process.communicate()[1]
    assert process.returncode == 1
    assert [row["verdict"] for row in table(tmp_path).values()].count("failed") == 1
    assert len(list(tmp_path.glob("*_summary.json"))) == 3


def test_nothing_works_on_after_the_command_is_killed(a_manifest, coarse_models, tmp_path):
    command = "segment", a_manifest, "-o", tmp_path, "--models", coarse_models
    process = start(*command, stderr=subprocess.PIPE)
    worker_of(process)
    process.kill()
    process.communicate(timeout=120)  # which waits for the worker too, since it shares the pipe
    assert not list(tmp_path.glob("*_summary.json"))
