import numpy as np
import pytest
import qt
import SimpleITK as sitk
import slicer
from SimilarityEnsembleSlicer.panel.chart import Bar, WeightChart
from slicer.util import arrayFromVolume
from walkthrough import user

from SimilarityEnsembleLib import Ensemble, Settings


@pytest.fixture(scope="module")
def prepared(an_ensemble, small_files):
    """The same scan in this process, for the expected values."""
    return an_ensemble.prepare(small_files[0])


def expected(prepared, disabled=(), **settings):
    weighting = prepared.weigh(Settings(**settings), disabled=disabled)
    return pytest.approx({member.name: member.weight for member in weighting.members}, abs=1e-6)


def bars(panel):
    return {bar.name: bar.weight for bar in panel.weights.chart.bars}


def lengths(chart, folder):
    pixels, step = user.picture_of(chart, folder), chart.row_height()
    rows = enumerate(chart.bars)
    return np.array([user.is_colour(pixels[i * step + 4], bar.colour).sum() for i, bar in rows])


def test_bars_are_sorted_coloured_by_study_and_as_long_as_their_weights(
    applied, prepared, tmp_path
):
    chart = applied.weights.chart
    assert bars(applied) == expected(prepared)
    weights, drawn = np.array(list(bars(applied).values())), lengths(chart, tmp_path)
    assert list(weights) == sorted(weights, reverse=True)
    assert drawn[0] > 100
    assert drawn == pytest.approx(drawn[0] * weights / weights[0], abs=1)
    assert (
        len({bar.colour for bar in chart.bars})
        == len({(b.study, b.colour) for b in chart.bars})
        == 3
    )

    text = applied.weights.shares.text
    assert f"Effective members: {1 / np.sum(weights**2):.1f} of 4" in text
    assert (
        f"north&nbsp;{100 * sum(b.weight for b in chart.bars if b.study == 'north'):.0f}%" in text
    )
    user.point_at(chart, chart.bars[1].name)
    for part in (chart.bars[1].name, f"{chart.bars[1].distance:.4g}", f"{100 * weights[1]:.1f}%"):
        assert part in chart.toolTip


@pytest.mark.parametrize("count", [3, 200])
def test_every_member_has_a_full_row_in_a_dark_theme_and_names_stay_text(panel, count, tmp_path):
    chart = WeightChart(print, print)
    palette = qt.QPalette(qt.QColor("#303030"))
    palette.setColor(qt.QPalette.Base, qt.QColor("#202020"))
    palette.setColor(qt.QPalette.Text, qt.QColor("#FFFFFF"))
    chart.setPalette(palette)
    chart.set_bars(
        [Bar(f"<i>{i}", "", 1.0, 1 + i / count, "#009E73", True) for i in range(count)], ""
    )
    chart.resize(400, chart.minimumHeight)
    assert lengths(chart, tmp_path).min() > 50
    names = user.picture_of(chart, tmp_path)[:, 20:50].reshape(count, -1)
    assert names.max(axis=1).min() > 200
    user.point_at(chart, "<i>0")
    assert "&lt;i&gt;0" in chart.toolTip


def test_a_change_of_p_moves_the_bars_first_and_does_not_prepare_again(applied, prepared):
    nodes, stages = applied.chosen.nodes, set()
    before = nodes.weights
    for power in (5, 3, 1):  # as in a drag
        applied.weights.power.value = power
        slicer.app.processEvents()
    user.wait_until(lambda: bars(applied) == expected(prepared, power=1))
    assert nodes.weights == before
    user.wait_until(lambda: stages.add(applied.segment.progress.format) or nodes.weights != before)
    user.settle(applied)
    assert not stages & {"Loading the members", "Copying from the scene"}
    assert applied.chosen.nodes == nodes
    fused = prepared.fuse(prepared.weigh(Settings(power=1)))
    for node, image in (
        (nodes.labelmap, fused.labels),
        (nodes.probabilities["GM"], fused.probabilities["GM"]),
    ):
        assert np.allclose(arrayFromVolume(node), sitk.GetArrayFromImage(image), atol=1e-5)
    assert list(applied.logic.child.folder.rglob("*.npy")) == []


def test_the_measure_and_the_direction_reweight_and_reset_goes_back(applied, prepared):
    user.choose(applied.weights.similarity, "divergence")
    user.choose(applied.weights.direction, "s2t")
    user.settle(applied)
    assert applied.chosen.nodes.weights == expected(
        prepared, similarity="divergence", direction="s2t"
    )
    user.click(applied, applied.weights.reset)
    assert bars(applied) == expected(prepared)
    assert applied.weights.similarity.currentText == "bag"


def test_supervised_weights_wait_for_a_reference(applied, prepared, a_labelmap, small_files):
    user.choose(applied.weights.similarity, "supervised")
    assert applied.weights.reference.isVisible()
    assert not applied.activity.is_busy
    applied.weights.reference.setCurrentNode(a_labelmap)
    user.settle(applied)
    wanted = prepared.weigh(Settings(similarity="supervised"), reference=small_files[1])
    assert bars(applied) == pytest.approx({m.name: m.weight for m in wanted.members})


def test_switching_members_off_changes_the_view_and_the_last_one_stays_on(applied, dialogs):
    user.choose(applied.view.overlay, "None")
    user.choose(applied.view.labels, "Filled")
    before = user.classes_seen(user.view().pixels())
    for name in ("T1 1", "T1 2", "T1 3"):
        user.point_at(applied.weights.chart, name, press=True, box=True)
    user.settle(applied)
    assert applied.chosen.nodes.weights == {"T1 1": 0, "T1 2": 0, "T1 3": 0, "T2 4": 1}
    after = user.classes_seen(user.view().pixels())
    assert np.mean(after != before) > 0.05
    assert np.mean(after == user.under_pixels(applied.chosen.nodes.labelmap)) > 0.98

    user.point_at(applied.weights.chart, "T2 4", press=True, box=True)
    user.settle(applied)
    assert "at least one" in dialogs.pop().text
    assert [bar.name for bar in applied.weights.chart.bars if bar.is_on] == ["T2 4"]


def test_a_refused_setting_puts_the_controls_back(applied, dialogs):
    applied.weights.local.click()
    user.choose(applied.weights.direction, "s2t")
    user.settle(applied)
    assert "t2s" in dialogs.pop().text
    assert (applied.weights.direction.currentText, applied.weights.local.checked) == ("t2s", False)


def test_clicking_a_bar_shows_that_member_and_its_disagreement(applied, prepared):
    nodes, usual = applied.chosen.nodes, user.view().pixels()
    user.point_at(applied.weights.chart, "T2 4", press=True)
    user.settle(applied)
    alone = prepared.fuse_member("T2 4", Settings()).labels
    assert np.array_equal(arrayFromVolume(nodes.node("member")), sitk.GetArrayFromImage(alone))
    own, fused = (user.under_pixels(node) for node in (nodes.node("member"), nodes.labelmap))
    pixels = user.view().pixels()
    assert np.mean(own != fused) > 0.05
    assert np.mean(user.is_colour(pixels, "#2B0A78") == (own != fused)) > 0.98
    assert np.mean((user.classes_seen(pixels) == own)[own == fused]) > 0.98
    labels = arrayFromVolume(nodes.labelmap)
    share = np.mean((sitk.GetArrayFromImage(alone) != labels)[labels > 0])
    assert f"{share:.1%}" in applied.weights.hint.text

    user.point_at(applied.weights.chart, "T2 4", press=True)
    user.settle(applied)
    assert np.array_equal(user.view().pixels(), usual)


def test_the_two_directions_are_compared_in_paired_bars(applied, prepared, tmp_path):
    user.click(applied, applied.weights.compare)
    chart = applied.weights.chart
    assert bars(applied) == expected(prepared, direction="t2s")
    assert {bar.name: bar.other_weight for bar in chart.bars} == expected(prepared, direction="s2t")
    step = chart.row_height()
    lower = user.picture_of(chart, tmp_path)[step - 5 :: step][: len(chart.bars)]
    drawn = user.is_colour(lower, "#919191").sum(axis=1)
    others = np.array([bar.other_weight for bar in chart.bars])
    assert drawn.max() > 100
    assert drawn == pytest.approx(drawn.max() * others / others.max(), abs=6)  # text has grey too


def test_unfamiliar_voxels_light_up_where_the_scan_is_odd(ready, a_volume):
    scan = arrayFromVolume(a_volume)
    scan[12:17, 22:25, 9:12] = 260
    slicer.util.arrayFromVolumeModified(a_volume)
    user.click(ready, ready.segment.apply)
    user.choose(ready.view.labels, "Hidden")
    ready.view.opacity.value = 1.0
    user.choose(ready.view.overlay, "Unfamiliar voxels")
    user.settle(ready)
    pixels, under = user.view().pixels(), user.under_pixels(a_volume)
    is_lit = (np.ptp(pixels, axis=-1) > 10) & (pixels[..., 2] > 150)
    assert is_lit[under == 260].mean() > 0.8
    assert is_lit[(under > 0) & (under < 260)].mean() < 0.2


def test_texts_keep_their_room_after_a_visit_to_another_module(applied):
    slicer.util.selectModule("SegmentEditor")
    user.open_panel()
    for status in ("", "A sentence that needs several lines. " * 8, ""):
        applied.activity.status = status
        applied.enter()
        user.let_layouts_settle()
        assert user.crowded_labels(applied.parent) == []
    assert not applied.segment.status.isVisible()


def test_p_is_the_starters_before_any_ensemble_has_been_read(panel):
    panel.ensemble.contents = None
    panel.parameters.show()
    assert panel.weights.power.value == Ensemble.load().power
