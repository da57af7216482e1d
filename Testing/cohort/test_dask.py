import json
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest
from command_line import contents, run, start, table

from SimilarityEnsembleLib.cohort import executor

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a real `dask scheduler`, and its two `dask worker` processes by name."""
    folder, processes = tmp_path_factory.mktemp("dask"), {}

    def launch(name, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
        processes[name] = start(*arguments, *LOOPBACK, module="dask", **quiet)

    try:
        launch("scheduler", "scheduler", "--port", 0, "--scheduler-file", "scheduler.json")
        for name in "ab":
            options = ("--no-nanny", "--nthreads", 1, "--name", name)
            launch(name, "worker", "--scheduler-file", "scheduler.json", *options)
        file = folder / "scheduler.json"
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert processes["scheduler"].poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_dask_trains_the_local_members(cluster, a_manifest, coarse_models, tmp_path, monkeypatch):
    monkeypatch.chdir(a_manifest.parent)  # which the workers do not share
    options = ("--recipe", "paper", "--scheduler", cluster[0])
    assert run("train", a_manifest.name, "-o", tmp_path, *options) == 0
    assert contents(tmp_path) == contents(coarse_models)


def test_dask_gives_the_local_results_though_a_scan_is_bad_and_a_worker_is_killed(
    cluster, a_manifest, finished_cohort, segment, tmp_path, monkeypatch
):
    (address, processes), killed, over = cluster, [], threading.Event()

    def kill_it_with_scans_in_hand():
        with distributed.Client(address, set_as_default=False) as client:
            names = {a: w["name"] for a, w in client.scheduler_info()["workers"].items()}
            while not killed and not over.wait(0.01):
                held = [
                    keys for worker, keys in client.processing().items() if names[worker] == "a"
                ]
                if any(held) and contents(tmp_path, "*.json"):
                    processes["a"].kill()
                    killed.append(held)

    psutil.Process(processes["a"].pid).suspend()  # so that it cannot finish before it is killed
    killer = threading.Thread(target=kill_it_with_scans_in_hand)
    killer.start()
    monkeypatch.chdir(a_manifest.parent)
    try:
        assert segment(a_manifest.name, "gone.nii", "-o", tmp_path, "--scheduler", address) == 1
    finally:
        over.set()
        killer.join()
    assert killed
    assert contents(tmp_path, "*.gz") == contents(finished_cohort, "*.gz")
    rows = table(tmp_path)
    assert "does not exist" in rows.pop("gone")["reasons"]
    assert rows == {
        name: row | {"image": f"{name}.nii.gz"} for name, row in table(finished_cohort).items()
    }


def test_a_scheduler_that_does_not_answer_is_refused(a_manifest, segment, tmp_path, monkeypatch):
    monkeypatch.setattr(executor, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert segment(a_manifest, "-o", tmp_path / "out", "--scheduler", address) == 2
    assert not (tmp_path / "out").exists()


def test_without_dask_the_extra_is_named(a_manifest, segment, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert segment(a_manifest, "-o", tmp_path, "--scheduler", "unused") == 2
    assert ".[dask]" in capsys.readouterr().err
