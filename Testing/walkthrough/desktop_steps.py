"""Further steps, through parts of Slicer that the stand-in host does not have."""

import json

import numpy as np
import pydicom
import SimpleITK as sitk
import slicer
from SimilarityEnsembleSlicer.batch import segment_folder

from SimilarityEnsembleLib.resources import SAMPLE_SCAN

from . import dialogs, user


def _import_series(visit, series):
    from DICOMLib import DICOMUtils

    slicer.mrmlScene.Clear(0)
    with DICOMUtils.TemporaryDICOMDatabase(str(visit.folder / "dicom-database")) as database:
        DICOMUtils.importDicom(str(series), database)
        key, *_transform = DICOMUtils.loadPatientByUID(*database.patients())
    user.settle(user.open_panel())
    user.choose(visit.panel.segment.models, "Starter")
    volume = slicer.mrmlScene.GetNodeByID(key)
    assert visit.panel.segment.volume.currentNode() is volume
    assert not volume.GetParentTransformNode().IsLinear()
    return volume


def dicom_with_rounded_positions(visit):
    from inputs import writers  # which needs the packages that Apply installed

    voxels, affine = writers.voxels_and_affine(sitk.ReadImage(SAMPLE_SCAN)[::2, ::2, ::2])
    affine[1, 2] = 0.4567
    series = writers.dicom(visit.folder / "dicom", voxels, affine)
    for path in series.iterdir():  # rounded positions are enough for an acquisition transform
        header = pydicom.dcmread(path)
        header.ImagePositionPatient = [f"{x:.2f}" for x in header.ImagePositionPatient]
        header.PatientID = "1"
        header.save_as(path)
    _import_series(visit, series)
    visit.click(visit.panel.segment.apply)
    out = visit.folder / "dicom-results"
    assert segment_folder([str(series), "-o", str(out)]) == 0
    [summary] = out.glob("*_summary.json")
    for name, wanted in json.loads(summary.read_text("utf-8"))["volumes_ml"].items():
        assert np.isclose(visit.nodes.volumes_ml[name], wanted, rtol=1e-3), (name, wanted)
    assert {2, 3} <= set(user.classes_seen(user.view("Yellow").pixels()).ravel())

    before, path = visit.nodes.volumes_ml, str(visit.folder / "dicom.mrb")
    assert slicer.util.saveScene(path)
    slicer.util.loadScene(path, {"clear": True})
    user.settle(visit.panel)
    assert not visit.nodes.is_edited
    assert np.allclose([*visit.nodes.volumes_ml.values()], [*before.values()], rtol=1e-5)


def dicom_with_a_missing_slice(visit):
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(series := visit.folder / "dicom"))
    (series / files[len(files) // 2]).unlink()
    volume = _import_series(visit, series)
    visit.click(visit.panel.segment.apply)
    assert "missing or unevenly spaced slices" in dialogs.shown.pop().text
    assert visit.nodes is None
    volume.HardenTransform()
    visit.click(visit.panel.segment.apply)
    assert visit.nodes.quality["verdict"] != "unreliable"


def reload_and_test(visit):
    slicer.app.userSettings().setValue("Developer/SelfTestDisplayMessageDelay", 100)
    before, child = visit.nodes, visit.panel.logic.child
    visit.panel.onReloadAndTest()
    visit.panel = user.open_panel()
    user.settle(visit.panel)
    assert child.process is None
    assert visit.nodes == before
    assert len(visit.panel.logic.results()) == 2


STEPS = [dicom_with_rounded_positions, dicom_with_a_missing_slice, reload_and_test]
