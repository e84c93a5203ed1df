"""Filling a package's HTML templates, with users' text escaped."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(package: str, name: str, filters: Mapping[str, Callable[..., Any]], **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    environment.globals |= values  # so that imported macros see them too
    return environment.get_template(name).render()
