"""The weights, the lesions and the volumes as table and plot nodes."""

import math
from typing import Any

import slicer
import vtk

from .result_nodes import ResultNodes
from .voxels import Node


def _fill(table: Node, columns: dict[str, list[Any]]) -> None:
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for name, values in columns.items():
            column = vtk.vtkStringArray() if isinstance(values[0], str) else vtk.vtkDoubleArray()
            column.SetName(name)
            for value in values:
                column.InsertNextValue(value)
            table.AddColumn(column)
        table.SetUseColumnTitleAsColumnHeader(True)


def write_weights(nodes: ResultNodes) -> None:
    members = sorted(nodes.summary["members"], key=lambda member: -member["weight"])
    table = nodes.weights_table or nodes.add("weights", "Table", "weights")
    columns = {
        "Member": [member["name"] for member in members],
        "Study": [member["study"] for member in members],
        "Distance": [math.nan if m["distance"] is None else m["distance"] for m in members],
        "Weight": [member["weight"] for member in members],
    }
    _fill(table, columns)
    series = nodes.node("series") or nodes.add("series", "PlotSeries", "weight")
    series.SetPlotType(series.PlotTypeBar)
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetLabelColumnName("Member")
    series.SetYColumnName("Weight")
    chart = nodes.weights_chart or nodes.add("chart", "PlotChart", "weights chart")
    chart.SetAndObservePlotSeriesNodeID(series.GetID())
    chart.SetYAxisTitle("Weight")
    chart.SetLegendVisibility(False)


def write_lesions(nodes: ResultNodes, rows: list[dict[str, Any]]) -> None:
    table = nodes.lesions_table or nodes.add("lesionTable", "Table", "lesion table")
    _fill(table, {column: [row[column] for row in rows] for column in rows[0]})


def write_volumes(nodes: ResultNodes, volumes_ml: dict[str, float], edited: bool) -> None:
    """Every row carries the verdict, so that it is there wherever a row is copied."""
    quality = nodes.quality
    if lesions := nodes.summary.get("lesions"):
        volumes_ml = volumes_ml | {"Lesions, within WM": lesions["ml"]}
    about = {
        "Verdict": quality["verdict"],
        "Edited": "yes" if edited else "no",
        "Notes": " ".join([*quality["reasons"], *nodes.summary["notes"]]),
    }
    columns: dict[str, list[Any]] = {"Class": [*volumes_ml], "Volume (ml)": [*volumes_ml.values()]}
    columns |= {name: [text] * len(volumes_ml) for name, text in about.items()}
    _fill(nodes.volumes_table or nodes.add("volumes", "Table", "volumes"), columns)
