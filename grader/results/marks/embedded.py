"""This module reads a notebook's saved outputs and pictures, which grading itself never uses."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grader.extract import Document, read_documents
from grader.extract.formats import decode
from grader.extract.notebooks import read_notebook

INLINE_PICTURE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+", re.ASCII)
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_OLD_NAMES = {"png": "image/png", "jpeg": "image/jpeg", "html": "text/html", "text": "text/plain"}


@dataclass(frozen=True)
class Embedded:
    """This is what one cell holds besides its source.

    Each output is data by media type, and the attachments are data: addresses by name.
    """

    outputs: list[dict[str, str]] = field(default_factory=list)
    attachments: dict[str, str] = field(default_factory=dict)


class Picture(NamedTuple):
    file: str
    cell: int | None
    address: str


def embedded(document: Document, content: bytes) -> list[Embedded]:
    """Return what each of the document's cells holds, whatever is wrong with its JSON's shape."""
    if not document.is_notebook:
        return [Embedded() for _ in document.cells]
    found = []
    for cell in map(_mapping, read_notebook(decode(content))["cells"]):
        bundles = _mapping(cell.get("attachments")).items()
        outputs = [_output(_mapping(saved)) for saved in _listed(cell.get("outputs"))]
        found.append(Embedded(outputs, {name: picture(_data(bundle)) for name, bundle in bundles}))
    return found


def pictures(files: Mapping[str, bytes]) -> Iterator[Picture]:
    for document in read_documents(files).documents:
        if any(cell.has_image for cell in document.cells):
            extras = embedded(document, files[document.file])
            for cell, extra in zip(document.cells, extras, strict=True):
                inline = INLINE_PICTURE.findall(cell.source)
                addresses = (*inline, *extra.attachments.values(), *map(picture, extra.outputs))
                yield from (
                    Picture(document.file, cell.number, address) for address in addresses if address
                )


def picture(data: Mapping[str, str]) -> str:
    """Return the data: address of the picture in an output, or nothing if it has none."""
    for kind in _PICTURES:
        if encoded := data.get(kind):
            if "<" in encoded:
                encoded = base64.b64encode(encoded.encode()).decode()
            return f"data:{kind};base64,{''.join(encoded.split())}"
    return ""


def _output(saved: dict[str, Any]) -> dict[str, str]:
    if "ename" not in saved:
        return _data(saved.get("data", saved))
    summary = f"{_joined(saved['ename'])}: {_joined(saved.get('evalue'))}"
    return {"text/plain": _joined(saved.get("traceback"), "\n") or summary}


def _data(bundle: object) -> dict[str, str]:
    return {_OLD_NAMES.get(name, name): _joined(value) for name, value in _mapping(bundle).items()}


def _joined(value: object, separator: str = "") -> str:
    parts = value if isinstance(value, list) else [value]
    text = separator.join(part for part in parts if isinstance(part, str))
    return text.encode("utf-8", "replace").decode()


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
