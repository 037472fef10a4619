"""What a file's name says about it."""

import re
import unicodedata
from collections.abc import Collection, Container

_CODE = re.compile(r"\.(py|ipynb)\b", re.IGNORECASE)
# These are zips inside, but nobody means them as a folder of work.
_DOCUMENTS = (
    *(".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".key", ".epub"),
    *(".npz", ".pt", ".pth", ".keras", ".jar", ".whl", ".egg"),
)
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".gz", ".bz2", ".xz")


def is_code(name: str) -> bool:
    """Also true of a doubled extension, such as `a1.ipynb.txt`."""
    return _CODE.search(name) is not None


def is_zip(name: str, head: bytes = b"") -> bool:
    lowered = name.lower()
    return lowered.endswith(".zip") or (
        head.startswith(b"PK\x03\x04") and not lowered.endswith(_DOCUMENTS)
    )


def is_other_archive(name: str) -> bool:
    return name.lower().endswith(_OTHER_ARCHIVES)


def split_extension(name: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension) if stem else (name, "")


def tidy(name: str) -> str:
    """One spelling of a name, whichever system wrote it."""
    if name.isascii():
        return name
    try:
        name.encode()
    except UnicodeEncodeError:
        # Bytes that are not UTF-8, as an old unzip leaves them.
        name = re.sub("[\ud800-\udfff]", lambda found: chr(ord(found.group()) & 0xFF), name)
    return unicodedata.normalize("NFC", name)


def unused(name: str, taken: Container[str], start: int = 2) -> str:
    """`name`, or else `name (2).py` and so on from `start`."""
    stem, extension = split_extension(name)
    while name in taken:
        name = f"{stem} ({start}){extension}"
        start += 1
    return name


def shared_start(names: Collection[str], joint: str) -> str:
    """What all of `names` begin with, up to and including a `joint`."""
    first, last = min(names, default=""), max(names, default="")
    end = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    return first[: first.rfind(joint, 0, end) + 1]
