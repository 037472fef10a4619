"""This module shows the result of a check under a notebook's cell, or prints it."""

import sys
from collections.abc import Iterator
from html import escape

from grader.common.text import printable
from grader.notebook.history import ipython_shell
from grader.report.check import Check, Status, check_text, problem_sections
from grader.report.figures import figures_for_student

# Text keeps the page's own colour, so that dark themes work; these only mark an edge.
_GREEN, _RED, _AMBER, _GREY = "#2e9e4f", "#d9413d", "#d99a1b", "#8888"
_EDGES = {
    Status.PASSED: _GREEN,
    Status.FAILED: _RED,
    Status.FAILED_HIDDEN: _RED,
    Status.UNCHECKED: _AMBER,
}
_CELL = "padding:2px 12px;text-align:left"
_FIGURE = "display:inline-block;vertical-align:top;max-width:28em;margin:0 1em 1em 0"
# Otherwise Jupyter typesets what lies between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def show(outcome: Check) -> None:
    _display(check_text(outcome), "".join(_html(outcome)))


def show_error(message: str) -> None:
    text = f"Not checked. {printable(message)}"
    _display(f"{text}\n", _block(text, _AMBER))


def _display(text: str, html: str) -> None:
    if ipython_shell() is None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="")
        return
    page = f'<div class="{_NO_MATHS}" style="max-width:60em">{html}</div>'
    ipython_shell().display_pub.publish(data={"text/plain": text, "text/html": page})


def _html(outcome: Check) -> Iterator[str]:
    for name, question in outcome.checked.result.questions.items():
        yield f"<p><b>{escape(question.title or name)}</b></p>"
        yield '<table style="border-collapse:collapse;margin:0 0 1em;table-layout:auto">'
        for row in (row for row in outcome.rows if row.question == name):
            edge = _EDGES.get(row.standing, _GREY)
            details = [row.result.title, *([] if row.is_problem else row.lines)]
            yield (
                f'<tr><th scope="row" style="{_CELL};border-left:4px solid {edge}">'
                f"{escape(row.name)}</th>"
            )
            for text in (row.marks, row.status, " ".join(details)):
                yield f'<td style="{_CELL}">{escape(text)}</td>'
            yield "</tr>"
        yield "</table>"
    for row, (heading, lines) in zip(outcome.problems, problem_sections(outcome), strict=True):
        yield f"<p><b>{escape(heading)}</b></p>"
        yield _block("\n".join(lines), _RED)
        pair = outcome.checked.figures.get((row.question, row.name))
        for caption, address in figures_for_student(pair):
            yield (
                f'<div style="{_FIGURE}">'
                f'<img src="{address}" alt="{caption}" style="max-width:100%"><br>{caption}</div>'
            )
    yield f"<p><b>{escape(outcome.headline)}</b>"
    yield from (f"<br>{escape(remark)}" for remark in outcome.remarks)
    yield "</p>"


def _block(text: str, edge: str) -> str:
    style = f"white-space:pre-wrap;margin:0 0 1em;padding:4px 12px;border-left:4px solid {edge}"
    return f'<pre style="{style}">{escape(text)}</pre>'
