import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from phantoms import FOUR_CLASSES, phantom, with_lesion
from SimilarityEnsembleSlicer.child import process
from SimilarityEnsembleSlicer.child.exchange import Job
from SimilarityEnsembleSlicer.scene.request import Changes
from slicer.util import arrayFromTableColumn, arrayFromVolume
from slicer_host import MODULE_FILE
from walkthrough import user

from SimilarityEnsembleLib import InputError, Settings, cli, train_member
from SimilarityEnsembleLib.members.folder import add_member


def read(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def test_an_oblique_scan_gets_the_command_lines_labels_and_files(logic, a_models_folder, tmp_path):
    image = sitk.DICOMOrient(phantom(7, spacing_mm=5.0)[0], "PSL")
    turn = np.reshape(sitk.Euler3DTransform((0, 0, 0), 0.2, 0.1, -0.1).GetMatrix(), (3, 3))
    image.SetDirection((turn @ np.reshape(image.GetDirection(), (3, 3))).ravel())
    sitk.WriteImage(image, path := tmp_path / "scan.nii.gz")
    arguments = ["segment", path, "-o", tmp_path / "cli", "--models", a_models_folder, "--seed", 3]
    assert cli.main(list(map(str, arguments))) in (0, 3)

    nodes = logic.segment(slicer.util.loadVolume(path), a_models_folder, seed=3)
    assert np.array_equal(arrayFromVolume(nodes.labelmap), read(tmp_path / "cli/scan_dseg.nii.gz"))
    for written in logic.export(nodes, tmp_path / "slicer"):
        twin = tmp_path / "cli" / written.name
        if written.suffix == ".gz":
            assert np.allclose(read(written), read(twin), atol=1e-4)
            first, second = sitk.ReadImage(written), sitk.ReadImage(twin)
            assert first.GetDirection() == pytest.approx(second.GetDirection(), abs=1e-5)
            assert first.GetOrigin() == pytest.approx(second.GetOrigin(), abs=1e-3)
    summary = json.loads((tmp_path / "cli/scan_summary.json").read_text())
    assert nodes.volumes_ml == pytest.approx(summary["volumes_ml"])
    with pytest.raises(InputError, match="exists"):
        logic.export(nodes, tmp_path / "slicer")


def test_the_scene_gets_segments_probabilities_a_table_and_a_plot(logic, a_volume, a_models_folder):
    nodes = logic.segment(a_volume, a_models_folder)
    labels, segmentation = arrayFromVolume(nodes.labelmap), nodes.segmentation.GetSegmentation()
    codes = {"CSF": "280371009", "GM": "389081007", "WM": "389080008"}
    for value, (name, code) in enumerate(codes.items(), 1):
        key = segmentation.GetSegmentIdBySegmentName(name)
        assert f"~SCT^{code}^" in segmentation.GetSegment(key).GetTerminology()
        voxels = slicer.util.arrayFromSegmentBinaryLabelmap(nodes.segmentation, key)
        assert np.array_equal(voxels > 0, labels == value)
    total = sum(map(arrayFromVolume, nodes.probabilities.values()))
    assert np.allclose(total, labels > 0, atol=1e-5)

    series = nodes.weights_chart.GetNthPlotSeriesNode(0)
    assert series.GetPlotType() == series.PlotTypeBar
    plotted = arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
    assert list(plotted) == sorted(nodes.weights.values(), reverse=True)
    assert nodes.volumes_table.GetCellText(0, 2) == nodes.quality["verdict"]
    assert nodes.labelmap.GetAttribute("SimilarityEnsemble.Verdict") == nodes.quality["verdict"]

    with pytest.raises(InputError, match="not a scan"):
        logic.segment(nodes.probabilities["GM"], a_models_folder)
    assert logic.segment(a_volume, a_models_folder) != nodes


def test_a_changed_volume_is_prepared_again_and_a_deleted_mask_is_refused(
    logic, a_volume, a_labelmap, a_models_folder
):
    nodes = logic.segment(a_volume, a_models_folder, mask=a_labelmap)
    other = sitk.GetArrayFromImage(phantom(5, "T2", spacing_mm=5.0)[0])
    slicer.util.updateVolumeFromArray(a_volume, other)
    weights = logic.reweight(nodes).weights
    assert max(weights, key=weights.get) == "T2 4"
    slicer.mrmlScene.RemoveNode(a_labelmap)
    with pytest.raises(InputError, match=r"mask .* no longer in the scene"):
        logic.reweight(nodes, power=2)


def test_overlapping_classes_are_not_exported_and_other_segments_are_counted(
    logic, a_volume, a_models_folder, tmp_path
):
    nodes = logic.segment(a_volume, a_models_folder)
    segmentation, spot = nodes.segmentation, np.zeros_like(arrayFromVolume(a_volume), np.uint8)
    spot[14, 10:14, 10:14] = 1
    segmentation.GetSegmentation().GetSegment("class-2").SetName("Cortex")
    user.paint(
        segmentation, segmentation.GetSegmentation().AddEmptySegment("", "Tumour"), spot, a_volume
    )
    assert list(nodes.volumes_ml) == ["CSF", "GM", "WM", "Tumour"]
    assert nodes.volumes_ml["Tumour"] == pytest.approx(16 * 0.125)
    logic.export(nodes, tmp_path)
    assert "Tumour" in (tmp_path / "scan_summary.json").read_text()

    segmentation.GetSegmentation().SeparateSegmentLabelmap("class-1")
    slicer.util.updateSegmentBinaryLabelmapFromArray(np.ones_like(spot), segmentation, "class-1")
    with pytest.raises(InputError, match="overlaps"):
        logic.export(nodes, tmp_path / "again")
    assert not (tmp_path / "again").exists()


def test_classes_other_than_tissues_reach_the_scene(logic, a_volume, tmp_path):
    image, labels = phantom(1, spacing_mm=5.0)
    classes = {0: "background", 7: "core"}
    member = train_member(image, (labels == 3) * 7, recipe="paper", label_map=classes)
    nodes = logic.segment(a_volume, add_member(member, tmp_path).parent)
    assert set(np.unique(arrayFromVolume(nodes.labelmap))) == {0, 7}
    assert nodes.segmentation.GetSegmentation().GetNumberOfSegments() == 1
    assert nodes.volumes_ml == pytest.approx(nodes.summary["volumes_ml"])
    with pytest.raises(InputError, match="background"):
        logic.reweight(nodes, strokes=logic.strokes_of(nodes))


def test_the_child_cleans_up_when_slicer_dies_and_the_next_start_when_both_do(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    leftover = tmp_path / f"{process.FOLDER_PREFIX}old"
    leftover.mkdir()
    (leftover / process.LOG).touch()
    child = process.Child()
    with child.job() as job:
        assert not leftover.exists()
        job.put(np.zeros(3))
        process.remove_leftovers()
        assert job.is_wanted
        child.process.stdin.close()  # which is all that a crash of Slicer tells the child
        child.process.wait(120)
        assert list(tmp_path.iterdir()) == []
    child.stop()


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(), max_size=4), st.integers(0, 200))
def test_events_arrive_whole_and_once_wherever_a_write_is_cut(tmp_path, texts, cut):
    writer, reader = Job.create(tmp_path), Job.create(tmp_path)
    for text in texts:
        writer.tell(stage=text)
    content, heard = (writer.folder / "events.jsonl").read_bytes(), []
    for part in (content[:cut], content):
        (reader.folder / "events.jsonl").write_bytes(part)
        heard += reader.news()
    assert heard == [{"stage": text} for text in texts]


def test_the_child_imports_nothing_of_slicer():
    code = (
        "import sys, SimilarityEnsembleSlicer.child.serve;"
        "sys.exit(bool({'slicer', 'qt', 'vtk', 'vtkmodules'} & set(sys.modules)))"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(MODULE_FILE).parent)}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0


def test_a_part_keeps_its_tissue_through_the_scene(logic, a_volume, tmp_path):
    image, labels = phantom(1, spacing_mm=5.0)
    add_member(train_member(image, with_lesion(labels), label_map=FOUR_CLASSES), tmp_path / "four")
    nodes = logic.segment(a_volume, tmp_path / "four")
    logic.add_to_ensemble(a_volume, nodes.segmentation, tmp_path / "more", like=tmp_path / "four")
    assert logic.describe(tmp_path / "more")["parents"] == {"lesion": "WM"}
    before = nodes.volumes_ml
    nodes.segmentation.RemoveSegment("class-3")
    logic.export(nodes, tmp_path / "out", stem="scan")
    tissues = json.loads((tmp_path / "out" / "scan_summary.json").read_bytes())["tissues_ml"]
    assert tissues["WM"] == pytest.approx(before["lesion"])
    assert before["lesion"] > 20


def test_the_logics_keywords_name_every_setting():
    assert set(vars(Settings())) <= set(Changes.__annotations__)


def test_the_contrast_and_a_suspect_region_reach_the_scene_and_the_files(
    logic, a_coarse_head, tmp_path
):
    volume = slicer.util.loadVolume(a_coarse_head)
    before = arrayFromVolume(volume).copy()
    arrayFromVolume(volume)[29:40, 38:50, 15:26] = 60
    nodes = logic.segment(volume, contrast="t1")
    assert (nodes.summary["contrast"], nodes.quality["verdict"]) == ("T1", "check")
    logic.show(nodes, overlay="suspect")
    logic.export(nodes, tmp_path, stem="scan")
    assert read(tmp_path / "scan_suspect.nii.gz").sum() == arrayFromVolume(nodes.suspect).sum() > 0
    slicer.util.updateVolumeFromArray(volume, before)
    assert logic.segment(volume, into=nodes).suspect is None
