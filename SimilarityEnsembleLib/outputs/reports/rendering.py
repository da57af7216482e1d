"""What every page is rendered with."""

import base64
import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from ...classes import class_colour
from ...version import __version__


def render(template: str, **values: Any) -> str:
    """Every value is escaped, so names from files stay text."""
    return _environment().get_template(template).render(values)


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, class_colour=class_colour)
    environment.filters.update(number=_number, url_path=lambda path: quote(os.fsencode(path)))
    return environment


def _number(value: float | None, layout: str = ",.1f") -> str:
    return "\N{EN DASH}" if value is None else format(value, layout)
