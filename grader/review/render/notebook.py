"""This module renders a notebook or a script through nbconvert. Nothing in it is executed.

nbconvert is given a notebook rebuilt from the cells that grading read, so its cells
have the numbers that messages cite, and no metadata can hide a cell or choose a template.
"""

import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from grader.common.text import clip
from grader.extract import Document
from grader.report.prose import prose
from grader.report.sanitise import sanitised
from grader.results.marks.embedded import embedded, picture
from grader.review.render.code import highlight_lines

_LONGEST_TEXT = 20_000
_LONGEST_MARKUP = 200_000
_MOST_OUTPUTS = 200
# In characters: one enormous notebook must not hold up the marker's other pages.
_ROOM, _COST_OF_A_CELL = 1_000_000, 400
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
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
    """Draw a notebook or a script. `shown` makes a piece of the student's text fit to show."""
    import nbformat
    from nbconvert import TemplateExporter

    cells: list[dict[str, Any]] = []
    room = _ROOM
    for cell, extra in zip(document.cells, embedded(document, content), strict=True):
        outputs = extra.outputs[:_MOST_OUTPUTS]
        room -= _COST_OF_A_CELL + min(len(cell.source), _LONGEST_MARKUP) + sum(map(_cost, outputs))
        if room < 0 and cells:
            note = "The rest is too long to show here. Download the file to read it."
            cells.append({"cell_type": "raw", "source": note, "metadata": {"label": ""}})
            break
        label = f"Cell {cell.number}" if cell.number else f"Line {cell.first_line}"
        cells.append(
            {
                "cell_type": cell.kind,
                "source": shown(cell.source),
                "metadata": {"label": label, "first_line": cell.first_line},
                "outputs": [{"output_type": "display_data", "data": data} for data in outputs],
                "attachments": extra.attachments,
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


def _cost(output: dict[str, str]) -> int:
    texts = (text for kind, text in output.items() if kind.startswith("text/"))
    return sum(min(len(text), _LONGEST_TEXT) for text in texts)


def _code(cell: Any) -> Markup:
    line = Markup('<span class="number">{}</span>{}\n')
    lines = enumerate(highlight_lines(cell.source.rstrip()), cell.metadata.first_line)
    return Markup().join(line.format(number, markup) for number, markup in lines)


def _output_html(data: dict[str, str], shown: Shown) -> Markup:
    if address := picture(data):
        return Markup('<img src="{}" alt="A saved picture">').format(address)
    if written := data.get("text/markdown") or data.get("text/latex"):
        return prose(shown(clip(written, _LONGEST_TEXT)))
    html = data.get("text/html", "")
    if "<table" in html and len(html) <= _LONGEST_MARKUP:
        return sanitised(shown(html), own_classes=False)
    text = _COLOUR_CODE.sub("", clip(html or data.get("text/plain", ""), _LONGEST_TEXT))
    return Markup("<pre>{}</pre>").format(shown(text) or "(An output that is not shown here.)")
