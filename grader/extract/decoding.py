"""From bytes to text, and telling what a file is from its content."""

import codecs
import re
from contextlib import suppress

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"(?:[^\n]*\n)?[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_CHARACTER_SETS = re.compile(r"cp\d+|iso|mac|koi|gb|big5|euc|shift_jis|johab|tis")
_LINE_END = re.compile(r"\r{1,2}\n|\r")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_HTML = re.compile(r"<(!doctype\s+html|html|head|body|meta|script|div|!--|\?xml)\b", re.I)
_SIGNATURES = (
    (b"%PDF-", "a PDF"),
    (b"{\\rtf", "rich text (RTF)"),
    (b"\xd0\xcf\x11\xe0", "a Word or other Office document"),
    (b"\x89PNG", "an image"),
    (b"\xff\xd8\xff", "an image"),
    (b"GIF87a", "an image"),
    (b"GIF89a", "an image"),
    (b"Rar!\x1a", "a RAR archive"),
    (b"7z\xbc\xaf", "a 7-Zip archive"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"L\x00\x00\x00\x01\x14\x02\x00", "a Windows shortcut"),
    (b"book\x00\x00\x00\x00mark", "a macOS alias"),
    (b"[InternetShortcut]", "a link to a web page"),
    (b"version https://git-lfs", "a Git LFS pointer"),
)


def decode(data: bytes) -> str:
    """Text in any usual encoding, with no byte-order mark or padding. Line ends are kept."""
    return _decoded(data).lstrip("\ufeff").rstrip("\x00\x1a")


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    head = data[:200].rstrip(b"\x00")
    for zeros, others, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if head[zeros::2].count(0) > len(head) / 4 + head[others::2].count(0):
            return data.decode(encoding, "replace")
    # UTF-8 goes before a declaration: editors convert files and leave the declaration behind.
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    if declared := _DECLARED.match(data[:400]):
        with suppress(LookupError, ValueError):
            encoding = codecs.lookup(declared[1].decode("ascii")).name
            if _CHARACTER_SETS.match(encoding):
                return data.decode(encoding)
    return data.decode("cp1252", "replace")


def tidy(text: str) -> str:
    """`text` with Unix line ends, and nothing that UTF-8 cannot hold."""
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text.lstrip("\ufeff"))


def foreign_format(data: bytes) -> str | None:
    """What the file is, in words, if it is neither plain text nor a notebook."""
    head = data[:2048]
    for signature, description in _SIGNATURES:
        if head.startswith(signature):
            return description
    if head.startswith(b"PK\x03\x04"):
        office = (b"[Content_Types].xml", b"word/", b"opendocument", b".iwa")
        is_office = any(sign in head or sign in data[-4096:] for sign in office)
        return "a Word or other Office document" if is_office else "a zip archive"
    if head[2:4] == b"\r\n" and head[5:8] == b"\x00\x00\x00":
        return "compiled Python"
    text = decode(head)
    if _HTML.match(text.lstrip()):
        return "a web page (HTML)"
    if len(_CONTROL.findall(text)) > len(text) / 50 + 1:
        return "binary data"
    return None
