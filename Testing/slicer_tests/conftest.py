"""One host, one panel and one child process serve every test; the scene is cleared between."""

import sys
from importlib.util import find_spec

import pytest
import SimpleITK as sitk
import slicer_host
from phantoms import write_phantom

from SimilarityEnsembleLib.resources import SAMPLE_SCAN

HAS_HOST = all(map(find_spec, ("slicer_core", "PySide6")))

if HAS_HOST:
    slicer_host.start()
    import qt
    import slicer
    from slicer_host.window import load_module

    load_module(slicer_host.MODULE_FILE)
    from walkthrough import user
    from walkthrough.dialogs import answers, shown


def pytest_itemcollected(item):
    # Slicer's Qt 5 has only `pos`, which Qt 6 deprecates.
    item.add_marker(pytest.mark.filterwarnings("ignore:Function. 'QMouseEvent.pos"))


class _Skipped(pytest.File):
    def collect(self):
        pytest.skip("needs the slicer-test extra")


def pytest_pycollect_makemodule(module_path, parent):
    return None if HAS_HOST else _Skipped.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def the_panel():
    panel = user.open_panel()
    yield panel
    panel.cleanup()


@pytest.fixture
def dialogs():
    """The dialogs shown. A test that expects one takes it out of this list."""
    shown.clear()
    answers.clear()
    yield shown
    assert shown == []


@pytest.fixture
def panel(the_panel, dialogs, monkeypatch, capfd):
    """As on first opening. Qt and VTK only print what goes wrong in a callback, so check that."""
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: raised.append(error[1]))
    qt.QSettings().clear()
    slicer.mrmlScene.Clear(0)
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    user.open_panel()
    capfd.readouterr()
    yield the_panel
    user.settle(the_panel)
    if raised:
        raise raised[0]
    assert [line for line in capfd.readouterr().err.splitlines() if "ERR|" in line] == []


@pytest.fixture
def logic(panel):
    return panel.logic


@pytest.fixture(scope="session")
def small_files(tmp_path_factory):
    """A scan and its labels, with few voxels because most tests segment it afresh."""
    return write_phantom(tmp_path_factory.mktemp("small"), "scan", seed=100, spacing_mm=5.0)


@pytest.fixture(scope="session")
def a_coarse_head(tmp_path_factory):
    """The sample scan at 3 mm, for the starter, which refuses a phantom."""
    path = tmp_path_factory.mktemp("head") / "head.nii.gz"
    sitk.WriteImage(sitk.BinShrink(sitk.ReadImage(SAMPLE_SCAN, sitk.sitkFloat32), [3] * 3), path)
    return path


@pytest.fixture
def a_volume(panel, small_files):
    return slicer.util.loadVolume(small_files[0])


@pytest.fixture
def a_labelmap(panel, small_files):
    return slicer.util.loadVolume(small_files[1], {"labelmap": True})


@pytest.fixture
def ready(panel, a_volume, a_models_folder):
    """The panel with a phantom and a folder chosen."""
    panel.segment.folder.currentPath = str(a_models_folder)
    return panel


@pytest.fixture
def applied(ready):
    user.click(ready, ready.segment.apply)
    return ready
