"""Filling in the templates of a release."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.text import marks_text


def render(template: str, **values: object) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(shell=shlex.quote, yaml=_yaml_text, marks=marks_text)
    return environment.get_template(f"{template}.jinja").render(values).encode()


def requirements(packages: Iterable[str]) -> bytes:
    lines = ["# Packages that answers may import.", *packages]
    return "".join(f"{line}\n" for line in lines).encode()


def _yaml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
