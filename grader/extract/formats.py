"""This module decodes a file that was handed in, or tells from its content what else it is."""

import re

from grader.common.text import decoded

# A script's own declaration (PEP 263), of a character set and not of a codec such as rot13.
_DECLARED = re.compile(
    rb"(?:[^\n]*\n)?[ \t]*#[^\n]*?coding[:=][ \t]*"
    rb"((?:cp|windows|iso|latin|mac|koi|gb|big5|euc|shift|sjis|johab|tis)[-\w.]*)",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"\r{1,2}\n|\r")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_HTML = re.compile(r"<(!doctype\s+html|html|head|body|meta|script|div|!--|\?xml)\b", re.I)
_PDF, _IMAGE, _RICH_TEXT = "a PDF", "an image", "rich text (RTF)"
_OFFICE = "a Word or other Office document"
# A file in one of these formats may hold a written answer, so it is shown to the marker.
READ_BY_PEOPLE = frozenset({_PDF, _IMAGE, _RICH_TEXT, _OFFICE})
_SIGNATURES = (
    (b"%PDF-", _PDF),
    (b"{\\rtf", _RICH_TEXT),
    (b"\xd0\xcf\x11\xe0", _OFFICE),
    (b"\x89PNG", _IMAGE),
    (b"\xff\xd8\xff", _IMAGE),
    (b"GIF87a", _IMAGE),
    (b"GIF89a", _IMAGE),
    (b"Rar!\x1a", "a RAR archive"),
    (b"7z\xbc\xaf", "a 7-Zip archive"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"L\x00\x00\x00\x01\x14\x02\x00", "a Windows shortcut"),
    (b"book\x00\x00\x00\x00mark", "a macOS alias"),
    (b"[InternetShortcut]", "a link to a web page"),
    (b"version https://git-lfs", "a Git LFS pointer"),
)


def decode(data: bytes) -> str:
    """Decode a file in any usual encoding, dropping a byte-order mark or padding.

    Line ends are kept.
    """
    declared = _DECLARED.match(data[:400])
    read = decoded(data, declared[1].decode()) if declared else decoded(data)
    return read.text.lstrip("\ufeff").rstrip("\x00\x1a")


def tidy(text: str) -> str:
    """Give `text` Unix line ends, and replace whatever UTF-8 cannot hold."""
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text.lstrip("\ufeff"))


def foreign_format(data: bytes) -> str | None:
    """Say what the file is, or return None if it is plain text or a notebook."""
    head = data[:2048]
    for signature, description in _SIGNATURES:
        if head.startswith(signature):
            return description
    if head.startswith(b"PK\x03\x04"):
        office = (b"[Content_Types].xml", b"word/", b"opendocument", b".iwa")
        is_office = any(sign in head or sign in data[-4096:] for sign in office)
        return _OFFICE if is_office else "a zip archive"
    if head[2:4] == b"\r\n" and head[5:8] == b"\x00\x00\x00":
        return "compiled Python"
    text = decode(head)
    if _HTML.match(text.lstrip()):
        return "a web page (HTML)"
    if len(_CONTROL.findall(text)) > len(text) / 50 + 1:
        return "binary data"
    return None
