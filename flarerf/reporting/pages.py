"""Filling HTML templates, with users' text escaped.

A page extends `page.html`, which holds the stylesheet, and takes its tables and figures from `elements.html`.
"""

import base64
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(package: str, name: str, filters: Mapping[str, Callable[..., Any]], **values: Any) -> str:
    """Fill the template `name` in the `templates` folder of `package`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("flarerf.reporting")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"fixed": fixed, "data_url": _data_url, **filters}
    environment.globals |= values  # Imported macros see globals only.
    return environment.get_template(name).render()


def fixed(value: float, digits: int = 3, sign: str = "-") -> str:
    """A number with a true minus sign and no negative zero; a dash if it is undefined."""
    if pd.isna(value):
        return "\N{EN DASH}"
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _data_url(image: bytes, media_type: str) -> str:
    return f"data:image/{media_type};base64,{base64.b64encode(image).decode()}"
