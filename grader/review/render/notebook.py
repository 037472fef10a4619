"""A notebook or a script as handed in, through nbconvert. Nothing in it is executed.

nbconvert is given a notebook rebuilt from the cells that grading read, so it is valid, its cells
have the numbers that messages cite, and no metadata can hide a cell or choose a template.
"""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from grader.extract import Document
from grader.extract.decoding import decode
from grader.review.render.code import coloured
from grader.review.render.prose import prose
from grader.review.render.sanitise import sanitised
from grader.text import clip

_LONGEST_TEXT = 20_000
_LONGEST_MARKUP = 200_000
_MOST_OUTPUTS = 200
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_OLD_NAMES = {"png": "image/png", "jpeg": "image/jpeg", "html": "text/html", "text": "text/plain"}
_TEMPLATE = """
{%- extends "base/null.j2" -%}
{% block any_cell %}<section class="cell">
<div class="label">{{ cell.metadata.label }}</div><div class="body">{{ super() }}</div>
</section>{% endblock %}
{% block input %}<pre class="code">{{ cell | as_code }}</pre>{% endblock %}
{% block output %}<div class="output">{{ output | as_output }}</div>{% endblock %}
{% block markdowncell %}<div class="prose">{{ cell | as_prose }}</div>{% endblock %}
{% block rawcell %}<pre>{{ cell.source | as_text }}</pre>{% endblock %}
"""

Shown = Callable[[str], str]


def notebook_html(document: Document, content: bytes, shown: Shown) -> Markup:
    """`shown` makes a piece of the student's text fit to show."""
    import nbformat
    from nbconvert import TemplateExporter

    saved = _saved_cells(content) if document.is_notebook else []
    cells = []
    for at, cell in enumerate(document.cells):
        own = saved[at] if at < len(saved) and isinstance(saved[at], dict) else {}
        label = f"Cell {cell.number}" if cell.number else f"Line {cell.first_line}"
        cells.append(
            {
                "cell_type": cell.kind,
                "source": shown(cell.source),
                "metadata": {"label": label, "first_line": cell.first_line},
                "outputs": [_output(one) for one in _listed(own.get("outputs"))[:_MOST_OUTPUTS]],
                "attachments": _attachments(own.get("attachments")),
            }
        )
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    filters = {
        "as_code": _code,
        "as_prose": lambda cell: prose(cell.source, cell.attachments),
        "as_output": lambda output: _output_html(output.data, shown),
        "as_text": escape,
    }
    exporter = TemplateExporter(  # type: ignore[no-untyped-call]
        raw_template=_TEMPLATE, template_name="base", default_preprocessors=[], filters=filters
    )
    markup, _ = exporter.from_notebook_node(nbformat.from_dict(notebook))  # type: ignore[no-untyped-call]
    return sanitised(markup)


def _saved_cells(content: bytes) -> list[Any]:
    text = decode(content)
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    notebook = decoder.raw_decode(text, text.index("{"))[0]
    if isinstance(notebook.get("content"), dict):
        notebook = notebook["content"]
    sheets = [one for one in _listed(notebook.get("worksheets")) if isinstance(one, dict)]
    return _listed(notebook.get("cells")) or [c for s in sheets for c in _listed(s.get("cells"))]


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _joined(value: object, separator: str = "") -> str:
    parts = value if isinstance(value, list) else [value]
    text = separator.join(part for part in parts if isinstance(part, str))
    return text.encode("utf-8", "replace").decode()


def _output(saved: object) -> dict[str, Any]:
    """An output of any kind and format, as data by media type."""
    data = {}
    if isinstance(saved, dict):
        bundle = saved["data"] if isinstance(saved.get("data"), dict) else saved
        data = {_OLD_NAMES.get(name, name): _joined(value) for name, value in bundle.items()}
        if "ename" in saved:
            summary = f"{_joined(saved['ename'])}: {_joined(saved.get('evalue'))}"
            data = {"text/plain": _joined(saved.get("traceback"), "\n") or summary}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def _attachments(saved: object) -> dict[str, str]:
    bundles = saved.items() if isinstance(saved, dict) else ()
    return {name: _picture(_output({"data": bundle})["data"]) for name, bundle in bundles}


def _picture(data: dict[str, str]) -> str:
    for kind in _PICTURES:
        if encoded := data.get(kind):
            if "<" in encoded:
                encoded = base64.b64encode(encoded.encode()).decode()
            return f"data:{kind};base64,{encoded}"
    return ""


def _code(cell: Any) -> Markup:
    line = Markup('<span class="number">{}</span>{}\n')
    lines = enumerate(coloured(cell.source.rstrip()), cell.metadata.first_line)
    return Markup().join(line.format(number, markup) for number, markup in lines)


def _output_html(data: dict[str, str], shown: Shown) -> Markup:
    if picture := _picture(data):
        return Markup('<img src="{}" alt="A saved picture">').format(picture)
    if written := data.get("text/markdown") or data.get("text/latex"):
        return prose(shown(written))
    html = data.get("text/html", "")
    if "<table" in html and len(html) <= _LONGEST_MARKUP:
        return sanitised(shown(html), own_classes=False)
    text = _COLOUR_CODE.sub("", clip(html or data.get("text/plain", ""), _LONGEST_TEXT))
    return Markup("<pre>{}</pre>").format(shown(text) or "(An output that is not shown here.)")
