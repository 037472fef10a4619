"""This module holds an assignment that is being imported, and reads the notebooks it comes from."""

import json
import keyword
import re
import sys
from collections.abc import Container, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.common.text import decoded
from grader.extract.cells import Cell, UnreadableError
from grader.extract.notebooks import notebook_cells, read_notebook
from grader.rubric.files import read_named

Json = dict[str, Any]
_NOT_DATA = ("", ".py", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_CLUTTER = ("__pycache__", "__MACOSX", "venv", "site-packages")


@dataclass
class Imported:
    """An `Imported` collects the rubric and the files of an assignment while it is imported.

    `questions` are the rubric's, as plain data. `lost` says what could not be carried over.
    """

    title: str
    questions: dict[str, Json] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    # The least limits that the old tool's own call for, and any other keys of the rubric.
    limits: Json = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    # The files that came with no solution, and seem to have blanks. Only their tests can tell.
    likely_starters: list[str] = field(default_factory=list)

    def add_file(self, name: str, content: str | bytes) -> str:
        self.files[name] = content.encode() if isinstance(content, str) else content
        return name

    def with_starter_as_reference(self, starter: str) -> "Imported":
        """Return a copy in which this file is the solution of its questions."""
        reference = f"reference/{starter.partition('/')[2]}"
        copy = deepcopy(self)
        copy.files[reference] = copy.files.pop(starter)
        for name, question in self.questions.items():
            if question.get("starter") == starter:
                keys = copy.questions[name].items()
                copy.questions[name] = dict(
                    ("reference", reference) if key == "starter" else (key, value)
                    for key, value in keys
                )
        return copy

    def add_data(self, folder: Path, paths: Iterable[Path]) -> list[str]:
        names = (path.relative_to(folder).as_posix() for path in paths)
        return [self.add_file(name, read_named(folder / name)) for name in names]


@dataclass(frozen=True)
class Notebook:
    """A `Notebook` is an instructor's notebook, as it was saved.

    Each cell has `metadata`, and its `source` as one string.
    """

    path: Path
    metadata: Json
    cells: list[Json]

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        text = decoded(read_named(path)).text
        try:
            content, as_graded = read_notebook(text), notebook_cells(text)
        except UnreadableError as error:
            raise GraderError(f"{path}: {str(error).partition('. ')[0]}. Save it again.") from None
        cells = list(map(_readable_cell, content["cells"], as_graded))
        return cls(path, _mapping(content.get("metadata")), cells)

    @property
    def code(self) -> str:
        return "\n".join(cell["source"] for cell in self.cells if cell["cell_type"] == "code")

    @property
    def module(self) -> str:
        """Return the notebook's name as an identifier that means nothing else in its code."""
        name = re.sub(r"\W+", "_", self.path.stem.lower()).strip("_")
        name = name if name.isidentifier() else f"_{name}"
        used = re.search(rf"""(?<![\w"'/]){name}\b""", self.code)
        return f"{name}_" if used or name in {*sys.stdlib_module_names, *keyword.kwlist} else name

    def require_python(self) -> None:
        language = str(self.metadata.get("kernelspec", {}).get("language", "python"))
        if not language.lower().startswith("python"):
            raise GraderError(f"{self.path}: is in {language}, and only Python can be graded.")

    def with_cells(self, cells: list[Json]) -> str:
        """Return the text of this notebook's file with other cells, none of which has been run."""
        cells = list(map(_without_outputs, cells))
        metadata = {
            key: value for key, value in self.metadata.items() if key.startswith(("kernel", "lang"))
        }
        content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps(content, indent=1) + "\n"

    def files_beside(self) -> Iterator[Path]:
        """Yield the files beside the notebook that its code or its text names or imports."""
        code, text = self.code, "\n".join(cell["source"] for cell in self.cells)
        for entry in sorted(self.path.parent.iterdir()):
            name, stem = re.escape(entry.name), re.escape(entry.name.removesuffix(".py"))
            named = rf"""["' ](\./)?{name}["'/]|^\s*(from|import|%run) +{stem}\b"""
            in_text = entry.suffix.lower() not in _NOT_DATA and entry.name in text
            if entry.suffix != ".ipynb" and (in_text or re.search(named, code, re.M)):
                yield from files_in(entry) if entry.is_dir() else [entry]


def _readable_cell(saved: Any, as_graded: Cell) -> Json:
    """Return a cell as it was saved, or as grading reads it if it is old or damaged."""
    match saved:
        case {"cell_type": "code" | "markdown" | "raw", "source": str() | list() as lines}:
            source = "".join(map(str, lines)).replace("\r\n", "\n")
            return {**saved, "metadata": _mapping(saved.get("metadata")), "source": source}
    return {"cell_type": as_graded.kind, "metadata": {}, "source": as_graded.source}


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _without_outputs(cell: Json) -> Json:
    """Return a cell without its outputs, and without a picture that its text no longer shows."""
    kept = {key: cell[key] for key in ("cell_type", "metadata", "source")}
    if cell["cell_type"] == "code":
        return {**kept, "outputs": [], "execution_count": None}
    if "attachment:" in cell["source"] and "attachments" in cell:
        kept["attachments"] = cell["attachments"]
    return kept


def files_in(folder: Path) -> list[Path]:
    def is_clutter(path: Path) -> bool:
        return any(part[0] == "." or part in _CLUTTER for part in path.relative_to(folder).parts)

    return sorted(path for path in folder.rglob("*") if path.is_file() and not is_clutter(path))


def unused_name(words: str, taken: Container[str] = ()) -> str:
    """Make a name for a question or a criterion from these words, unlike any that is `taken`."""
    first = name = re.sub(r"[^A-Za-z0-9_-]+", "_", words).strip("_-")[:48] or "q"
    number = 1
    while name in taken:
        number += 1
        name = f"{first}_{number}"
    return name


def rounded(marks: float) -> float:
    return int(marks) if marks == int(marks) else round(marks, 4)
