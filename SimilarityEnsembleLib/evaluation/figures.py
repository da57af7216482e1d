"""The paper's two figures and the map of weights, as SVG."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..classes import PALETTE, class_colour
from ..members.member import Member
from ..threads import serial_blas
from . import methods
from .findings import Findings

EMBEDDED_SAMPLES = 300
_MARKERS = "o^sDvP"
_MAX_NAMED_SCANS = 60
# Text stays text: the viewer finds a font for any script, and a $ in a name starts no formula.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "0", "text.parse_math": False, "font.size": 9}


@contextmanager
def _drawing(width: float, height: float, buffer: io.BytesIO) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout="constrained")
        yield figure
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})


def embedding_figure(members: Mapping[str, Member], seed: int) -> bytes:
    """Figure 1: t-SNE of feature vectors from the bags of two named images."""
    from sklearn.manifold import TSNE

    rows = [np.flatnonzero(m.bag_labels >= 0)[:EMBEDDED_SAMPLES] for m in members.values()]
    pairs = list(zip(members.values(), rows, strict=True))
    vectors = np.vstack([m.bag[r] for m, r in pairs]).astype(np.float32)
    points = np.zeros((len(vectors), 2))  # sparse labels can leave too few to embed
    if len(vectors) > 3:
        model = TSNE(perplexity=min(30, len(vectors) / 4), random_state=seed % 2**32)
        with serial_blas():
            points = model.fit_transform(vectors)
    buffer = io.BytesIO()
    with _drawing(8, 5, buffer) as figure:
        axes, handles, texts = figure.subplots(), [], []
        for first, name, (member, own), places in zip(
            (True, False), members, pairs, np.split(points, [len(rows[0])]), strict=True
        ):
            for index, (value, label) in enumerate(member.classes.items()):
                colour = class_colour(value) if value else "#999999"
                x, y = places[member.bag_labels[own] == index].T
                edge, marker = ("none", "o") if first else ("black", "^")
                handles.append(
                    axes.scatter(x, y, 28, colour, marker=marker, edgecolors=edge, lw=0.5)
                )
                texts.append(f"{label}, {_short(name)}")
        axes.set(xticks=[], yticks=[])
        figure.legend(handles, texts, loc="outside right upper", ncols=1 + len(texts) // 25)
    return buffer.getvalue()


def error_figure(findings: Findings) -> bytes:
    """Figure 2: each image's error under each method, with the quartiles."""
    columns = [c for c in findings.errors if not c.recipe or c.method != methods.WHOLE]
    buffer = io.BytesIO()
    with _drawing(10, 1.2 + 0.3 * len(columns), buffer) as figure:
        axes, handles = figure.subplots(), []
        errors = np.array([findings.errors[column] for column in columns])
        places = np.arange(len(columns))
        low, median, high = np.nanpercentile(errors, (25, 50, 75), axis=1)
        axes.barh(places, high - low, 0.8, low, color="#e1e5ea", edgecolor="#8c959f", lw=0.6)
        axes.vlines(median, places - 0.4, places + 0.4, "black", zorder=3)
        offsets = np.linspace(-0.36, 0.36, len(findings.studies) + 2)[1:-1]
        colours = [colour for colour in PALETTE if colour != "#F0E442"]  # too pale on grey
        for index, scans in enumerate(findings.studies.values()):
            heights = np.repeat(places + offsets[index], len(scans))
            colour = colours[index % len(colours)]
            marker = _MARKERS[(index + index // len(colours)) % len(_MARKERS)]
            handles.append(axes.scatter(errors[:, scans], heights, 12, colour, marker=marker))
        for place in places[1:]:
            if columns[place].recipe != columns[place - 1].recipe:
                axes.axhline(place - 0.5, color="black", lw=0.6)
        names = [f"{c.recipe}: {c.method}" if c.recipe else _short(c.method) for c in columns]
        axes.set_yticks(places, names)
        axes.use_sticky_edges = False
        axes.set(ylim=(len(columns) - 0.4, -0.6), xlabel="Error (%)", axisbelow=True)
        axes.grid(axis="x", color="#eeeeee")
        studies = [_short(study) for study in findings.studies]
        figure.legend(handles, studies, loc="outside upper center", ncols=5)
    return buffer.getvalue()


def weight_figure(findings: Findings, recipe: str) -> bytes:
    """Source by target: the bag t2s weights."""
    count, buffer = len(findings.scans), io.BytesIO()
    side = min(4.5 + 0.1 * count, 10)
    with _drawing(side + 1, side, buffer) as figure:
        axes = figure.subplots()
        matrix = findings.weight_matrix(recipe)
        axes.set_facecolor("#d0d7de")
        image = axes.imshow(matrix, cmap="viridis", vmin=0, interpolation="none")
        figure.colorbar(image, shrink=0.6, label="Weight")
        if count <= _MAX_NAMED_SCANS:
            names = [_short(scan.case.name) for scan in findings.scans]
            axes.set_xticks(range(count), names, rotation=90, fontsize=7)
            axes.set_yticks(range(count), names, fontsize=7)
        middles = [np.mean(scans) for scans in findings.studies.values()]
        studies = [_short(study) for study in findings.studies]
        axes.secondary_xaxis("top").set_ticks(middles, studies)
        axes.secondary_yaxis("right").set_ticks(middles, studies)
        for scans in list(findings.studies.values())[1:]:
            axes.axhline(scans[0] - 0.5, color="white")
            axes.axvline(scans[0] - 0.5, color="white")
        axes.set(xlabel="Target", ylabel="Source")
    return buffer.getvalue()


def _short(name: str) -> str:
    """XML cannot hold control characters, and a long name would squeeze the plot."""
    text = "".join(letter if letter.isprintable() else "?" for letter in name)
    return text if len(text) <= 32 else f"{text[:15]}\N{HORIZONTAL ELLIPSIS}{text[-16:]}"
