"""Filling the templates. Everything is escaped; plots are inline SVG, so names stay text."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from layscore import __version__


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=__version__, **values) + "\n"
