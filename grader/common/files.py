"""This module writes files so that a reader never sees half of one, and names and hashes them."""

import errno
import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from grader.common.errors import GraderError

PARTIAL_SUFFIX = ".partial"
_ABANDONED_SECONDS = 600
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9][a-z0-9_.-]{0,79}")
_to_json = json.JSONEncoder(sort_keys=True, default=str).encode


def cannot_write(path: Path, error: OSError) -> GraderError:
    """Return the error to raise for a failed write, with its cause and a remedy."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    cause = "the disk is full" if full else (error.strerror or str(error)).lower()
    remedy = "Free some space" if full else "Choose a place that you can write to"
    return GraderError(
        f"{path}: cannot be written: {cause}. {remedy} and run again; earlier files are whole."
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a stream whose content takes the place of `path` only when the block ends well."""
    # A class writes thousands of files, and pathlib would take longer than the writing.
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        if not os.path.isdir(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as stream:
            yield stream
        os.replace(partial, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(partial)
        if isinstance(error, OSError):
            raise cannot_write(path, error) from error
        raise


def remove_abandoned(folder: Path) -> None:
    """Remove what killed writers left. A recent partial file may still have its writer."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(".") and name.endswith(PARTIAL_SUFFIX):
                partial = folder / name
                if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                    partial.unlink()


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` atomically, unless it already holds `content`."""
    data = content.encode() if isinstance(content, str) else content
    with suppress(OSError):
        if path.stat().st_size == len(data) and path.read_bytes() == data:
            return
    with replacing(path) as stream:
        stream.write(data)


def require_format(path: Path, found: object, newest: int) -> None:
    """Refuse a stored file that has no format version, or one from a later release."""
    if type(found) is not int or found < 1:
        raise GraderError(
            f"{path}: has no format version, so it is damaged or was not written by grader. "
            "Restore it, or move it away."
        )
    if found > newest:
        raise GraderError(
            f"{path}: has format {found}, and this grader reads up to {newest}. Upgrade grader."
        )


def digest(*parts: object) -> str:
    """Return a stable hash of bytes, text and anything else that JSON can spell."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            part = part.encode("utf-8", "surrogatepass")
        elif not isinstance(part, bytes):
            part = _to_json(part).encode()
        hasher.update(len(part).to_bytes(8, "big"))
        hasher.update(part)
    return hasher.hexdigest()[:32]


def file_stem(name: str) -> str:
    """Make a file name for `name` that is legal everywhere, and unique whatever the case."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    readable = re.sub(r"[^\w-]+", "_", name).strip("_-")[:40]
    return f"{readable or 'student'}~{digest(name)[:8]}"
