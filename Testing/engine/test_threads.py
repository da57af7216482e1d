import pytest
import SimpleITK as sitk
from phantoms import phantom
from threadpoolctl import ThreadpoolController, threadpool_limits

from SimilarityEnsembleLib import Ensemble, Settings, train_member
from SimilarityEnsembleLib.brain.atlas import Field
from SimilarityEnsembleLib.grid import separable
from SimilarityEnsembleLib.grid.working_volume import WorkingVolume
from SimilarityEnsembleLib.members.file import member_bytes
from SimilarityEnsembleLib.weighting import equations


@pytest.mark.parametrize("recipe", ["brain", "general"])
def test_the_thread_count_changes_nothing(recipe):
    before, outcomes = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads(), []
    try:
        for threads in (1, 5):
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
            with threadpool_limits(threads):
                member = train_member(*phantom(1, spacing_mm=4), recipe=recipe)
                result = Ensemble([member]).segment(phantom(2, spacing_mm=4)[0], local=True)
            outcomes.append((member_bytes(member), sitk.Hash(result.probabilities["GM"])))
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(before)
    assert outcomes[0] == outcomes[1]


def test_matrix_products_get_one_thread_and_the_caller_keeps_its_own(a_head, monkeypatch):
    blas = ThreadpoolController().select(user_api="blas").lib_controllers
    if not (numpys := [library for library in blas if "numpy" in library.filepath]):
        pytest.skip("this numpy brings no BLAS of its own")
    seen = set()

    def watch(owner, name):
        def watched(*arguments, function=getattr(owner, name)):  # noqa: B008
            seen.add((name, numpys[0].num_threads))
            return function(*arguments)

        monkeypatch.setattr(owner, name, watched)

    places = {"apply_matrices": separable, "_factors": equations, "corners": Field}
    places["positions"] = WorkingVolume
    for name, owner in places.items():
        watch(owner, name)
    with threadpool_limits(3, "blas"):
        image, labels = phantom()
        for one in (image, labels):
            one.SetSpacing((0.7, 3, 3))  # so that it is averaged onto the working grid
        member = train_member(image, labels, recipe="paper")
        prepared = Ensemble([member]).prepare(image)
        weighting = prepared.weigh(Settings(local=True), strokes=labels)
        prepared.fuse(weighting)
        prepared.novelty(weighting)
        Ensemble.load().segment(a_head)
        assert numpys[0].num_threads == 3
    assert seen == {(name, 1) for name in places}
