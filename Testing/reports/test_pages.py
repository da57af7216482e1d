import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote

from hypothesis import given, settings
from hypothesis import strategies as st

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.outputs.reports.overview_page import overview_page
from SimilarityEnsembleLib.outputs.reports.scan_page import scan_page
from SimilarityEnsembleLib.pipeline.result import MemberWeight

MARKUP = '"><script>alert(1)</script>{{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += "" if self.lasttag == "style" else data


def judged(result, **quality):
    return replace(result, quality=replace(result.quality, **quality))


def row(**changes):
    texts = {"scan": "a", "study": "", "subject": "", "verdict": "ok", "reasons": [], "notes": []}
    rest = {"score": 0.9, "partial": False, "volumes_ml": {"GM": 612.34}, "report": None}
    return texts | rest | {"edited": False} | changes


def test_a_scan_page_needs_no_other_file_and_gives_volumes_weights_and_settings(a_result):
    page = Page(scan_page(a_result, "scan"))
    assert [address[:11] for address in page.addresses] == ["data:image/"] * 3
    assert f"{a_result.volumes_ml['GM']:,.1f}" in page.text
    assert f"{max(a_result.weights.values()):.1%}" in page.text
    assert all(name in page.text for name in a_result.weights)
    assert "similaritybag" in page.text


def test_the_verdict_comes_before_the_volumes_and_the_notes_before_the_slices(a_result):
    result = judged(a_result, verdict="unreliable", reasons=("Too far.",), partial=True)
    text = Page(scan_page(replace(result, notes=("Ventricles only.",)), "scan")).text
    parts = ("UNRELIABLE", "Too far.", "Partial volumes", "Ventricles only.", "Slices")
    assert sorted(parts, key=text.index) == list(parts)
    assert text.count("unreliable") == text.count("partial") == len(result.classes)


def test_a_whole_and_sound_result_carries_no_warning(a_result):
    text = Page(scan_page(judged(a_result, verdict="ok", reasons=(), partial=False), "scan")).text
    assert "OK" in text
    assert "partial" not in text.lower()


def test_of_200_members_the_heaviest_are_charted_and_the_rest_folded_away(a_result):
    members = tuple(MemberWeight(f"<m{i}>", "s", None, i / 20100) for i in range(1, 201))
    result = replace(a_result, weighting=replace(a_result.weighting, members=members))
    shown, folded = (Page(part).text for part in scan_page(result, "scan").split("<details>"))
    assert "<m200>" in shown
    assert "<m1>" not in shown
    assert "<m1>" in folded


def test_names_in_a_scan_page_stay_text(a_result):
    result = replace(
        judged(a_result, reasons=(MARKUP,)),
        classes=Classes({1: MARKUP, 2: "GM", 3: "WM"}),
        volumes_ml={MARKUP: 1.0, "GM": 2.0, "WM": 3.0},
        notes=(MARKUP,),
    )
    page = Page(scan_page(result, MARKUP))
    assert "script" not in page.tags
    assert page.text.count(MARKUP) == 5


@settings(max_examples=30)
@given(
    st.sampled_from([MARKUP, "javascript:x", "a b#c?.html"]) | st.text("<>&\"'/%é脑a", min_size=1)
)
def test_any_name_in_an_overview_stays_text_and_links_to_its_own_file(name):
    page = Page(overview_page([row(scan=name, study=name, reasons=[name], report=name)]))
    plain = Page(overview_page([row(study="a", reasons=["a"], report="a")]))
    assert page.tags == plain.tags
    assert page.text.count(name) >= 3
    assert [unquote(address) for address in page.addresses] == [f"./{name}"]


def test_an_overview_marks_failed_and_partial_scans_and_says_a_shared_note_once():
    rows = [
        row(verdict="failed", reasons=["Truncated."], score=None, volumes_ml={}),
        row(verdict="check", partial=True, notes=["Shared.", "Own."]),
        row(notes=["Shared."]),
    ]
    text = Page(overview_page(rows)).text
    counted = ("1 failed", "Truncated.", "partial volumes", "Shared.", "Own.", "612.3")
    assert [text.count(part) for part in counted] == [1, 1, 1, 1, 1, 2]


def test_a_scan_page_is_importable_without_matplotlib():
    page = "SimilarityEnsembleLib.outputs.reports.scan_page"
    code = f"import sys; sys.modules['matplotlib'] = None; import {page}"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
