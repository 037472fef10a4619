"""This module sorts a submission's files by content into code, prose, attachments and data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.common.uploads import is_spare
from grader.extract.cells import (
    Document,
    Obstacle,
    UnreadableError,
    is_markdown_notebook,
    markdown_cells,
    script_cells,
)
from grader.extract.formats import READ_BY_PEOPLE, decode, foreign_format, tidy
from grader.extract.listing import Library
from grader.extract.notebooks import is_notebook, notebook_cells

MAX_CODE = 4_000_000
MAX_PROSE = 1_000_000
MAX_DATA_BYTES = 16 * 2**20
MAX_DATA_FILES = 100
_MAX_FOLDERS = 10

_CODE_NAME = re.compile(r"\.(py[w3]?|ipy|ipynb|ipnyb|ipyn|pynb)(?![a-z])")
_PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".text", ".tex", ".rst", ".qmd", ".rmd")
_ATTACHMENT = re.compile(
    r"\.(pdf|docx?|odt|rtf|pages|pptx?|html?|png|jpe?g|gif|heic|webp|svg|bmp|tiff?)"
)
_PYTHON = re.compile(
    r"^(?:def \w+ ?\(|class \w+[:(]|\w+ = lambda\b|get_ipython\(\)|if __name__\b)", re.M
)
_WRITTEN_DATA = re.compile(r"\s*%%(?:writefile|file) +([\w-][\w.-]*)(?<!\.py) *\n")
_OWN_SOURCE = re.compile(rb"__file__|inspect")
HISTORY = "this notebook"  # The name under which `check` hands in what a kernel has run.
_EMPTY = "is empty. Save your work, and hand the file in again."
_HAND_IN = "Hand in the notebook (.ipynb) or the script (.py) itself."
_TOO_MUCH = (
    f"takes the submission past the limit of {MAX_CODE:,} characters of code. "
    "Hand in only your answers, with no pasted data or libraries."
)


class ReadFailure(NamedTuple):
    """A `ReadFailure` names a file that cannot be read, and says why and what to hand in."""

    message: str
    obstacle: Obstacle = Obstacle.OTHER


@dataclass(frozen=True)
class Bundle:
    """A `Bundle` holds the files of one submission, sorted by what is in them.

    `failures` are the files that were meant as code and cannot be read, and `foreign` those that
    are plainly something else, such as a PDF. `data_files` go in the working folder.
    """

    documents: tuple[Document, ...] = ()
    attachments: tuple[str, ...] = ()
    prose: dict[str, str] = field(default_factory=dict)
    data_files: dict[str, bytes] = field(default_factory=dict)
    failures: dict[str, ReadFailure] = field(default_factory=dict)
    foreign: dict[str, ReadFailure] = field(default_factory=dict)
    file_names: tuple[str, ...] = ()

    @property
    def unreadable(self) -> dict[str, str]:
        """Return the message of each of the `failures`, by the file's name."""
        return {name: failure.message for name, failure in self.failures.items()}

    @cached_property
    def library(self) -> Library:
        """Return the parsed files, which are kept so that twenty questions parse a file once."""
        return Library(self.documents)


def read_documents(files: Mapping[str, bytes]) -> Bundle:
    """Sort a submission's files, given by their POSIX paths. Nothing in them makes this raise."""
    files = {name: content for name, content in files.items() if not is_spare(name)}
    documents: list[Document] = []
    attachments, prose = [], {}
    unreadable: dict[str, ReadFailure] = {}
    foreign: dict[str, ReadFailure] = {}
    room = MAX_CODE
    # Small files first, so that a huge one cannot use up the room for the answer.
    for name in sorted(files, key=lambda name: (len(files[name]), name)):
        data, path = files[name], PurePosixPath(name.lower())
        named_as_code = bool(_CODE_NAME.search(path.name))
        is_attachment = bool(_ATTACHMENT.fullmatch(path.suffix))
        if description := foreign_format(data):
            meant_as_code = named_as_code and not is_attachment
            message = f"{name} is {description}, not Python source. {_HAND_IN}"
            (unreadable if meant_as_code else foreign)[name] = ReadFailure(message)
            if is_attachment or description in READ_BY_PEOPLE:
                attachments.append(name)
            continue
        text = decode(data)
        try:
            document = _read_document(name, text, named_as_code)
            if document and len(document.code) > room:
                raise UnreadableError(_TOO_MUCH)
        except UnreadableError as error:
            unreadable[name] = ReadFailure(f"{name} {error}", error.obstacle)
            continue
        if document:
            documents.append(document)
            room -= len(document.code)
        elif path.suffix in _PROSE_SUFFIXES:
            prose[name] = tidy(text[:MAX_PROSE])
        elif is_attachment:
            attachments.append(name)
    documents.sort(key=lambda document: document.file)
    return Bundle(
        tuple(documents),
        tuple(sorted(attachments)),
        dict(sorted(prose.items())),
        _choose_data_files(files, documents, skipped={*attachments, *unreadable}),
        dict(sorted(unreadable.items())),
        dict(sorted(foreign.items())),
        tuple(sorted(files)),
    )


def _read_document(name: str, text: str, named_as_code: bool) -> Document | None:
    """Return the file as a document if it holds code, and otherwise None."""
    if not text or text.isspace():
        # An empty __init__.py is as it should be.
        if named_as_code and not name.endswith("__init__.py"):
            raise UnreadableError(_EMPTY, Obstacle.EMPTY)
        return None
    if is_notebook(name, text):
        return Document(name, True, notebook_cells(text), is_history=name == HISTORY)
    if not named_as_code and len(text) > MAX_CODE:
        return None
    text = tidy(text)
    if len(text) > MAX_CODE:
        raise UnreadableError(_TOO_MUCH)
    if is_markdown_notebook(name, text):
        return Document(name, False, markdown_cells(text))
    if name.lower().endswith(".ipynb") and not _PYTHON.search(text):
        raise UnreadableError(f"is not a notebook: it holds neither JSON nor Python. {_HAND_IN}")
    if named_as_code or (_PYTHON.search(text) and not _quotes_code(text)):
        return Document(name, False, script_cells(text), text=text)
    return None


def _quotes_code(text: str) -> bool:
    return text.startswith("```") or "\n```" in text or "\\begin{document}" in text


def _choose_data_files(
    files: Mapping[str, bytes], documents: list[Document], skipped: set[str]
) -> dict[str, bytes]:
    """Choose the files to put in the working folder, smallest first, up to the limits.

    A lone script is among them only if it may read itself.
    """
    skipped |= {
        document.file
        for document in documents
        if document.is_notebook
        or (len(documents) == 1 and not _OWN_SOURCE.search(files[document.file]))
    }
    candidates = {name: data for name, data in files.items() if name not in skipped}
    # Code opens its data by a path from its own folder, which becomes the working folder.
    code_folders = {document.file.rpartition("/")[0] + "/" for document in documents} - {"/"}
    for folder in sorted(code_folders, key=lambda name: (len(name), name))[:_MAX_FOLDERS]:
        for name in [name for name in files if name.startswith(folder) and name not in skipped]:
            candidates.setdefault(name.removeprefix(folder), files[name])
    for document in documents:
        for cell in document.cells:
            if cell.kind == "code" and (written := _WRITTEN_DATA.match(cell.source)):
                candidates.setdefault(written[1], cell.source[written.end() :].encode())
    kept: dict[str, bytes] = {}
    folders = {str(parent) for name in candidates for parent in PurePosixPath(name).parents}
    room = MAX_DATA_BYTES
    for name in sorted(candidates, key=lambda name: (len(candidates[name]), name)):
        room -= len(candidates[name])
        if room < 0 or len(kept) == MAX_DATA_FILES:
            break
        if name not in folders:
            kept[name] = candidates[name]
    return dict(sorted(kept.items()))
