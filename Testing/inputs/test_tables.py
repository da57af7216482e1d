import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.inputs.label_maps import LabelMap, classes_of, read_label_map
from SimilarityEnsembleLib.inputs.manifest import Row, read_manifest

CLEAN = "image,labels,study,invert\nsub/a.nii,sub/b.nii,Zürich,yes\nsub/b.nii,sub/a.nii,007,\n"
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "letter case": CLEAN.replace("image,labels", "Image,LABELS").replace("yes", "TRUE"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title row": "Our image study; 2024,,,\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows": CLEAN.replace("\n", "\r\n").replace("/", "\\"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "quoted": "".join('"' + line.replace(",", '";"') + '"\n' for line in CLEAN.splitlines()),
    "other columns": "".join(f"1,{line},,note\n" for line in CLEAN.splitlines()),
    "short row": CLEAN.replace("007,", "007"),
}


@pytest.fixture
def a_manifest(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.nii").touch()
    (tmp_path / "sub" / "b.nii").touch()
    return tmp_path / "manifest.csv"


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_manifest_is_read_however_a_spreadsheet_saved_it(text, encoding, a_manifest):
    a_manifest.write_bytes(
        (text if encoding == "utf-8" else text.lstrip("\ufeff")).encode(encoding)
    )
    a, b = a_manifest.parent / "sub" / "a.nii", a_manifest.parent / "sub" / "b.nii"
    assert read_manifest(a_manifest) == [Row(a, b, "Zürich", invert=True), Row(b, a, "007")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\0\0 a workbook", "CSV UTF-8"),
        (b"", "no header row"),
        (b"image,study\nsub/a.nii,x\n", "columns image and labels"),
        (b"image,labels\n", "no scans"),
        (b"image,labels,Image\n", "two columns for image"),
        (b"image,labels\nsub/a.nii,\n", "line 2 has no labels"),
        (b"image,labels\n\nsub/a.nii,c.nii\n", r"line 3.*c\.nii \(labels\) does not exist"),
        (b"image,labels,study\nsub/a.nii,sub/b.nii,Basel, Bern\n", "line 2 has more cells"),
        (b'image,labels,x\nsub/a.nii,sub/b.nii,"B\nsub/b.nii,sub/a.nii,C\n', "quotes"),
        (CLEAN.replace("yes", "maybe").encode(), "line 2: invert is 'maybe'"),
    ],
)
def test_a_faulty_or_ambiguous_manifest_is_refused_with_the_cause(content, cause, a_manifest):
    a_manifest.write_bytes(content)
    with pytest.raises(InputError, match=rf"manifest\.csv.*{cause}"):
        read_manifest(a_manifest)


def test_one_study_in_several_spellings_stays_one(a_manifest):
    a_manifest.write_text(
        "image,study\na,St Gall\nb,st\u00a0gall\nc,\uff33T  GALL", encoding="utf-8"
    )
    assert [row.study for row in read_manifest(a_manifest, need_labels=False)] == ["St Gall"] * 3


@given(st.text(st.sampled_from("aé脑 ,;\t|\"'=#"), max_size=8), st.sampled_from(",;\t"))
def test_any_quoted_text_comes_back(tmp_path_factory, study, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["study", "image"], [study, "a.nii"]])
    assert read_manifest(path, need_labels=False) == [
        Row(path.parent / "a.nii", study=" ".join(study.split()))
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.csv", "value,name\n10,csf\n20.0,Grey matter\n"),
        ("dseg.tsv", "index\tname\tcolor\n10\tCSF\t#000000\n20\tGM\t#ffffff\n"),
        ("map.JSON", '\ufeff{"10": "CSF", "20": "gm"}'),
    ],
)
def test_a_label_map_is_a_table_or_json(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_label_map(tmp_path / name).names == {10: "CSF", 20: "GM"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("map.csv", "value,name\n1,CSF\n1,GM\n", "1 is both CSF and GM"),
        ("map.json", '{"1": "CSF", "1": "GM"}', "1 is both CSF and GM"),
        ("map.csv", "value,name\n1,\n", "line 2"),
        ("map.csv", "value;name\n1.000;GM\n", "line 2: '1.000' is not a plain whole number"),
        ("map.json", '{"CSF": 1}', "as text"),
        ("map.json", "[1]", "not a JSON object"),
        ("map.json", "{", "not valid JSON"),
    ],
)
def test_a_faulty_label_map_is_refused(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_label_map(tmp_path / name)


def test_an_unknown_preset_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="aseg, fmriprep"):
        read_label_map("fast")


@pytest.mark.parametrize(
    ("rows", "zero"),
    [
        ("0\tBackground\n1\tGray Matter\n2\tWhite Matter\n3\tCSF", "unlabelled"),
        ("0\tUnknown\n1\tGM\n2\tWM\n3\tCSF\n4\tlesion", "unlabelled"),
        ("0\tBackground\n1\tGray Matter", "background"),
        ("0\toutside\n1\tGM\n2\tWM\n3\tCSF", "outside"),
    ],
)
def test_a_background_row_beside_the_tissues_is_no_class(rows, zero, tmp_path):
    (tmp_path / "dseg.tsv").write_text(f"index\tname\n{rows}")
    assert read_label_map(tmp_path / "dseg.tsv").names[0] == zero


def test_the_aseg_preset_has_freesurfers_meanings_alone():
    aseg = read_label_map("aseg").names
    assert [aseg[value] for value in (136, 137, 163, 164, 257)] == ["GM"] * 4 + ["CSF"]
    assert not aseg.keys() & range(500, 600)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "value,name,tissue\n1,CSF,\n2,GM,GM\n3,WM,NA\n4,lesion,WM\n"),
        ("a.csv", "Our labels\n\nTissue;Label;Class\n;1;csf\n;2;gm\n;3;wm\nwhite matter;4;lesion"),
        ("a.json", '{"1":"CSF","2":"GM","3":"WM","4":{"name":"lesion","tissue":"wm"}}'),
    ],
)
def test_a_tissue_column_gives_a_class_its_parent(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    classes = classes_of(read_label_map(tmp_path / name))
    assert [(row.value, row.name, row.tissue) for row in classes.rows] == [
        *((1, "CSF", "CSF"), (2, "GM", "GM"), (3, "WM", "WM"), (4, "lesion", "WM"))
    ]


def test_a_key_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="the key 'parent'"):
        read_label_map({4: {"name": "lesion", "parent": "WM"}})


def test_a_tissue_column_alone_holds_the_names(tmp_path):
    (tmp_path / "a.csv").write_text("value,tissue\n10,CSF\n20,tumour")
    assert read_label_map(tmp_path / "a.csv") == LabelMap({10: "CSF", 20: "tumour"})


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("4,lesion,bone", "line 2: the tissue of lesion is 'bone'"),
        ("2,GM,WM", "GM cannot be a part of WM"),
        ("4,lesion,WM\n5,Lesion,GM", "line 3: lesion is part of both WM and GM"),
    ],
)
def test_a_tissue_that_cannot_be_meant_is_refused(rows, cause, tmp_path):
    (tmp_path / "a.csv").write_text(f"value,name,tissue\n{rows}")
    with pytest.raises(InputError, match=cause):
        read_label_map(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("cell", "contrast"),
    [("flair", "FLAIR"), (" T2w ", "T2"), ("", None), ("yes", None), ("Gd", None)],
)
def test_the_contrast_column_names_a_contrast_or_an_agent(cell, contrast, tmp_path):
    (path := tmp_path / "scans.csv").write_text(f"image,Contrast\na.nii,{cell}\n")
    assert read_manifest(path, need_labels=False)[0].contrast == contrast


@pytest.mark.parametrize(
    ("rows", "cause"), [("a.nii,DWI", "contrast is 'DWI'"), ("a.nii,T1\na.nii,T2", "two contrasts")]
)
def test_an_unknown_or_twofold_contrast_is_refused(rows, cause, tmp_path):
    (path := tmp_path / "scans.csv").write_text(f"image,contrast\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        read_manifest(path, need_labels=False)
