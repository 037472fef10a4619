"""Reading an instructor's text files, however they were saved."""

import codecs
from pathlib import Path

from grader.errors import GraderError

MAX_BYTES = 4 * 2**20

# UTF-32's mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data[:2]:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def read_text(path: Path) -> str:
    """The file's text, with plain newlines."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise GraderError(f"{path}: cannot be read: {cause}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise GraderError(f"{path}: is over {MAX_BYTES // 2**20} MiB. Is it the right file?")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        raise GraderError(f"{path}: is not text in a known encoding. Save it as UTF-8.") from None
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
