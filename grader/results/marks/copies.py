"""This module makes a corrected copy of a submission. What was handed in is never changed."""

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.extract import read_documents
from grader.extract.formats import decode, foreign_format, tidy
from grader.extract.notebooks import read_notebook
from grader.results.marks.model import Edit

_LARGEST_TO_REPAIR = 200_000


def editable(files: Mapping[str, bytes], earlier: Sequence[Edit] = ()) -> list[Edit]:
    """Return each code cell and script, with any `earlier` edit whose original is still there."""
    bundle = read_documents(files)
    parts: list[tuple[str, int | None, str]] = []
    for document in bundle.documents:
        if document.is_notebook:
            cells = (cell for cell in document.cells if cell.kind == "code" and cell.source.strip())
            parts += [(document.file, cell.number, cell.source) for cell in cells]
        else:
            parts.append((document.file, None, tidy(decode(files[document.file]))))
    for name in bundle.unreadable:
        if len(files[name]) <= _LARGEST_TO_REPAIR and not foreign_format(files[name]):
            parts.append((name, None, tidy(decode(files[name]))))
    done = {(edit.file, edit.cell, edit.before): edit.after for edit in earlier}
    for edit in earlier:
        if (edit.file, edit.cell, edit.before) not in parts:
            # Its cell has moved. Of several with its text, the last is the one that takes effect.
            free = [part for part in parts if part[2] == edit.before and part not in done]
            done |= dict.fromkeys(free[-1:], edit.after)
    return [Edit(*part, done.get(part, part[2])) for part in parts]


def edits_made(parts: Sequence[Edit], texts: Sequence[str]) -> tuple[Edit, ...]:
    """Give each part its text from `texts`, and return those that then differ from the original."""
    edits = (replace(part, after=tidy(text)) for part, text in zip(parts, texts, strict=True))
    # A browser sends NUL back as U+FFFD, which is no edit.
    return tuple(
        edit
        for edit in edits
        if edit.after.rstrip() != edit.before.replace("\0", "\ufffd").rstrip()
    )


def apply(files: Mapping[str, bytes], edits: Sequence[Edit]) -> dict[str, bytes]:
    """Return the files with the edits made. A notebook keeps all else, such as cell labels."""
    copy = dict(files)
    notebooks = {edit.file: read_notebook(decode(files[edit.file])) for edit in edits if edit.cell}
    for edit in edits:
        if edit.cell:
            # The old formats keep code under "input".
            notebooks[edit.file]["cells"][edit.cell - 1].update(source=edit.after, input="")
        else:
            copy[edit.file] = edit.after.encode()
    return copy | {file: json.dumps(notebook).encode() for file, notebook in notebooks.items()}


def relocated(files: Mapping[str, bytes], kept: Sequence[Edit]) -> list[Edit]:
    """Return a kept copy's edits, each at the place where its cell now stands."""
    return [edit for edit in editable(files, kept) if edit.after != edit.before]


def reapply(files: Mapping[str, bytes], kept: Sequence[Edit]) -> dict[str, bytes]:
    """Return the files with a kept copy's edits made, wherever their cells now stand."""
    return apply(files, relocated(files, kept))


def diff(edits: Sequence[Edit]) -> str:
    lines: list[str] = []
    for edit in edits:
        before, after = (
            re.sub(r"\n\s*$", "", text).split("\n") for text in (edit.before, edit.after)
        )
        lines += difflib.unified_diff(before, after, edit.where, "corrected", n=2, lineterm="")
    return "\n".join(lines)
