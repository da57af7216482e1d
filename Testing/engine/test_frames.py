import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage

from SimilarityEnsembleLib.grid.frame import Frame
from SimilarityEnsembleLib.grid.working_grid import WorkingGrid
from SimilarityEnsembleLib.inputs.volume import Grid
from SimilarityEnsembleLib.pipeline.lesion_table import pieces_of


@given(
    st.sampled_from(["LPS", "RAS", "SLA", "PIR", "AIL"]),
    st.tuples(*[st.sampled_from([0.4, 0.5, 0.72, 1.0, 3.0])] * 3),
)
def test_a_working_voxel_lies_where_the_input_voxels_that_it_averages_do(orientation, spacing):
    image = sitk.DICOMOrient(sitk.Image([20, 22, 24], sitk.sitkFloat32), orientation)
    image.SetSpacing(spacing)
    of_input = Frame.of(Grid.from_itk(image))
    region = np.zeros(of_input.shape, bool)
    region[2:-1, 1:-3, 4:-2] = True
    grid = WorkingGrid.around(region, image)
    frame = grid.frame(of_input)
    middle = np.array(frame.shape)[:, None] // 2
    for axis, world in enumerate(of_input.points(np.indices(region.shape).reshape(3, -1))):
        averaged = grid.to_working(world.reshape(region.shape))
        assert averaged.shape == frame.shape
        assert averaged[tuple(middle)] == pytest.approx(frame.points(middle)[axis], abs=0.15)


@given(arrays.arrays(bool, (4, 5, 6)))
def test_on_coarse_voxels_the_pieces_are_the_whole_mask_once(mask):
    pieces = pieces_of(mask, np.array([3.0, 3.0, 5.0]))
    counts = np.zeros(mask.shape, int)
    for piece in pieces:
        counts[tuple(piece)] += 1
    assert np.array_equal(counts, mask)
    assert len(pieces) == ndimage.label(mask, np.ones((3, 3, 3)))[1]


@pytest.mark.parametrize(("length", "count"), [(2, 0), (3, 1)])
@pytest.mark.parametrize("thickness_mm", [1.0, 6.0])
def test_a_lesion_is_3_mm_long_and_a_thick_slice_does_not_make_it_so(length, count, thickness_mm):
    mask = np.zeros((3, 3, 6), bool)
    mask[1, 1, 1 : 1 + length] = True
    assert len(pieces_of(mask, np.array([thickness_mm, 1, 1]))) == count
