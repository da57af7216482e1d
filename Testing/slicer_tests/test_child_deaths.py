"""A child that dies says what of, through a launcher that hides every signal."""

import shutil
import signal
import subprocess
from types import SimpleNamespace

import psutil
import pytest
from SimilarityEnsembleSlicer.batch import segment_folder
from SimilarityEnsembleSlicer.child.process import EngineError, kill_tree, launch
from walkthrough import user


@pytest.mark.parametrize(
    ("blow", "cause", "detail"),
    [
        (signal.SIGKILL, "when memory runs out", "killed"),
        (signal.SIGSEGV, "Segmentation fault", "serve.py"),
        (signal.SIGTERM, "Terminated", "signal 15"),
    ],
)
def test_a_signal_is_named_and_the_next_apply_works(ready, dialogs, blow, cause, detail):
    user.settle(ready)
    ready.segment.apply.click()
    user.wait_until(lambda: list(ready.logic.child.folder.glob("*/request.json")))
    psutil.Process(ready.logic.child.process.pid).children(recursive=True)[-1].send_signal(blow)
    user.settle(ready)
    dialog = dialogs.pop()
    assert cause in dialog.text
    assert ("memory" in dialog.text) == (blow == signal.SIGKILL)
    assert detail in dialog.detailedText
    user.click(ready, ready.segment.apply)
    assert ready.chosen.nodes is not None


@pytest.fixture
def break_numpy(ready, tmp_path, monkeypatch):
    """For the children that start from now on."""

    def spoil(code):
        user.settle(ready)
        ready.logic.close()
        (tmp_path / "numpy.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return spoil


def test_a_broken_package_is_named_at_every_door(ready, break_numpy, dialogs, tmp_path, capfd):
    break_numpy("raise ImportError('built for another Python\\nSee the manual.')")
    cause = "The engine died: ImportError: built for another Python"
    ready.ensemble.read()
    user.click(ready, ready.segment.apply)  # as on first use, both wait for one child
    assert cause in dialogs.pop().text
    assert cause in ready.segment.contents.text
    for button in (ready.segment.details, ready.segment.apply):
        user.click(ready, button)
        dialog = dialogs.pop()
        assert cause in dialog.text
        assert "memory" not in dialog.text
        assert "numpy.py" in dialog.detailedText
    with pytest.raises(EngineError, match=rf"(?s){cause}.*numpy\.py"):  # with its notes
        ready.logic.describe()
    assert segment_folder(["scans", "-o", str(tmp_path / "out")]) == 1
    assert cause in capfd.readouterr().out

    (tmp_path / "numpy.py").unlink()
    user.click(ready, ready.segment.apply)
    assert "4 members" in ready.segment.contents.text
    assert not ready.segment.details.isVisible()


def test_a_silent_end_gives_its_status_unless_the_disk_is_full(logic, break_numpy, monkeypatch):
    break_numpy("import os; os._exit(7)")
    with pytest.raises(EngineError, match=r"no reason.*status 7"):
        logic.describe()
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(EngineError, match="is full"):
        logic.describe()


def test_the_folder_scripts_child_ends_with_slicer(tmp_path):
    module = "SimilarityEnsembleSlicer.child.command_line"
    process = launch(module, "demo", "-o", str(tmp_path), stdin=subprocess.PIPE)
    process.stdin.close()  # which is all that Slicer's end tells it
    assert process.wait(120) == 1
    kill_tree(process)
    assert not list(tmp_path.glob("*.gz"))
