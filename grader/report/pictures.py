"""This module chooses the pictures that belong to an answer which a person marks."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.common.record import Finding
from grader.extract import read_documents
from grader.report.sanitise import EMBEDDED_IMAGE
from grader.results.marks.embedded import Picture, pictures

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}


def answer_pictures(files: Mapping[str, bytes], finding: Finding) -> list[Picture]:
    """Return the pictures under a written answer's heading, and the files that it names.

    Where it is not known which cells hold the answer, every picture that was handed in is returned.
    """
    in_cells = [found for found in pictures(files) if EMBEDDED_IMAGE.fullmatch(found.address)]
    in_files = list(_picture_files(files))
    numbers = finding.evidence.get("cells")
    if not (numbers and finding.position):
        return in_cells + in_files
    file = finding.position.file
    documents = read_documents({file: files[file]}).documents if in_files and file in files else ()
    cells = (cell for document in documents for cell in document.cells if cell.number in numbers)
    text = unquote("\n".join(cell.source for cell in cells))
    return [
        *(found for found in in_cells if found.file == file and found.cell in numbers),
        *(found for found in in_files if PurePosixPath(found.file).name in text),
    ]


def picture_address(content: bytes) -> str:
    """Return a file as a data: address, if it is a picture that a browser can show."""
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return ""


def _picture_files(files: Mapping[str, bytes]) -> Iterator[Picture]:
    for name in sorted(files):
        if address := picture_address(files[name]):
            yield Picture(name, None, address)
