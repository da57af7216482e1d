import io
import json
import shutil
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import phantom, write_phantom

from SimilarityEnsembleLib import Ensemble, InputError, train_member
from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.members.file import member_bytes, read_member
from SimilarityEnsembleLib.members.folder import add_member, member_files
from SimilarityEnsembleLib.members.training import fit_forest
from SimilarityEnsembleLib.recipes.recipe import PAPER


@pytest.fixture(scope="module")
def a_small_member(an_ensemble):
    member = an_ensemble.members[0]
    bag, labels = member.bag[:60], member.bag_labels[:60]
    forest = fit_forest(bag.astype("f"), np.arange(60) % 3, 3, replace(PAPER, trees=3), 0)
    return replace(member, bag=bag, bag_labels=labels, forest=forest)


@pytest.fixture(scope="module")
def a_path(tmp_path_factory):
    return tmp_path_factory.mktemp("member") / "one.member"


def entries_of(member):
    with zipfile.ZipFile(io.BytesIO(member_bytes(member))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_entries(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def with_header(member, **changes):
    entries = entries_of(member)
    return entries | {"member.json": json.dumps(json.loads(entries["member.json"]) | changes)}


def is_refused_or_works(path):
    with suppress(InputError):
        member = read_member(path)
        probabilities = member.forest.predict(member.bag.astype(np.float32))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_a_paper_member_has_the_papers_sizes(an_ensemble):
    member = an_ensemble.members[0]
    assert (len(member.forest), member.settings["samples"]) == (100, 10_000)
    assert member.bag.shape == (10_000, 13)


def test_a_member_is_read_back_whole(a_small_member, a_path):
    a_path.write_bytes(member_bytes(a_small_member))
    assert member_bytes(read_member(a_path)) == a_path.read_bytes()


def test_a_member_holds_no_trace_of_its_file_name(tmp_path):
    member = train_member(*write_phantom(tmp_path, "Doe_Jane"), recipe="general")
    path = add_member(member, tmp_path / "models")
    everything = path.name.encode() + b"".join(entries_of(member).values())
    assert b"Doe" not in everything
    assert tmp_path.name.encode() not in everything


def test_unlabelled_voxels_are_not_trained_on_and_classes_come_from_the_labels():
    image, labels = phantom()
    member = train_member(
        image, labels, recipe="general", label_map={1: "unlabelled", 2: "peel", 3: "core"}
    )
    assert list(member.classes.values()) == ["peel", "core"]
    assert sum(member.shares) < 0.9  # the CSF is in the mask, and in no class


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "too new"),
        ({"features": ["texture"]}, "'texture', which is unknown or too new"),
        ({"contrasts": ["SWI"]}, "too new"),
        ({"features": ["intensity"] * 13}, "damaged"),
        ({"features": []}, "damaged"),
        ({"parents": {"WM": "bone"}}, "damaged"),
        ({"recipe_version": 99}, "too new"),
        ({"recipe": "secret"}, "unknown"),
        ({"classes": [[1, "a"], [2, "b"]]}, "damaged"),
        ({"name": "two\nlines"}, "damaged"),
    ],
)
def test_a_header_that_cannot_be_honoured_is_refused(a_small_member, a_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_member(write_entries(a_path, with_header(a_small_member, **changes)))


@pytest.mark.parametrize("skip", [0, -1, 10**6])
def test_a_tree_that_loops_or_leaves_its_nodes_is_refused(a_small_member, a_path, skip):
    skips = np.full_like(a_small_member.forest.skip, skip).tobytes()
    with pytest.raises(InputError, match="backwards or out of its tree"):
        read_member(write_entries(a_path, entries_of(a_small_member) | {"skip": skips}))


def test_a_member_that_unpacks_to_a_huge_size_is_refused(a_small_member, a_path):
    entries = entries_of(a_small_member) | {"bag": bytes(257 * 2**20)}
    with pytest.raises(InputError, match="unpacks to more than"):
        read_member(write_entries(a_path, entries))


edits = st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=4)


def edited(content, changes):
    content = bytearray(content)
    for place, value in changes:
        content[int(place * len(content))] = value
    return bytes(content)


@settings(max_examples=300)
@given(changes=edits, kept=st.sampled_from([1, 1, 1, 0.99, 0.5, 0]))
def test_damaged_bytes_never_crash_the_reader(a_small_member, a_path, changes, kept):
    content = edited(member_bytes(a_small_member), changes)
    a_path.write_bytes(content[: int(kept * len(content))])
    is_refused_or_works(a_path)


@settings(max_examples=400)
@given(changes=edits, which=st.integers(0, 7))
def test_damaged_arrays_in_a_sound_zip_never_crash_a_walk(a_small_member, a_path, changes, which):
    entries = entries_of(a_small_member)
    name = list(entries)[which]
    is_refused_or_works(write_entries(a_path, entries | {name: edited(entries[name], changes)}))


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


@settings(max_examples=200)
@given(which=st.integers(0, 14), value=json_values)
def test_a_header_of_any_shape_never_crashes_the_reader(a_small_member, a_path, which, value):
    key = list(json.loads(entries_of(a_small_member)["member.json"]))[which]
    is_refused_or_works(write_entries(a_path, with_header(a_small_member, **{key: value})))


def test_members_copied_and_renamed_make_the_same_ensemble(a_models_folder, an_ensemble, tmp_path):
    for number, path in enumerate(reversed(member_files(a_models_folder)[:2])):
        shutil.copy(path, tmp_path / f"{number}.MEMBER")
    (tmp_path / "._0.MEMBER").write_text("left by macOS")
    assert Ensemble.load(tmp_path, a_models_folder).fingerprint == an_ensemble.fingerprint


def test_an_empty_or_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="empty"):
        Ensemble.load(tmp_path)
    with pytest.raises(InputError, match="no such"):
        Ensemble.load(tmp_path / "absent")


def test_mixed_recipes_or_classes_are_refused(a_small_member, a_models_folder, tmp_path):
    with pytest.raises(InputError, match="Mixed recipes"):
        Ensemble.load(a_models_folder, "starter")
    add_member(
        replace(a_small_member, id="other", classes=Classes({1: "a", 2: "b", 3: "c"})), tmp_path
    )
    with pytest.raises(InputError, match="Mixed classes"):
        Ensemble.load(a_models_folder, tmp_path)
    with pytest.raises(InputError, match="Mixed classes"):
        add_member(a_small_member, tmp_path)


def test_the_installed_starter_is_never_written_to(a_small_member):
    with pytest.raises(InputError, match="installed starter"):
        add_member(a_small_member, "starter")
