"""This module reads a zip as a tree of nodes.

Nothing is unpacked onto a disk, so no path in a zip can lead anywhere.
"""

import copy
import io
import os
import re
import stat
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache

from grader.common.errors import GraderError
from grader.intake.tree import MEGABYTE, Node, Place, cannot_read, tidy, unused_name

ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_UNICODE_PATH_FIELD = 0x7075
_LZMA_MEMORY = 300 * MEGABYTE
_ROOTED = re.compile(r"[A-Za-z]:(?=/)")

Member = tuple[str, zipfile.ZipInfo]


class BadZip(Exception):
    """A zip cannot be read. The message completes the words "the zip"."""


class ZipNode(Node):
    """A node is a file or a folder inside a zip.

    `members` are a folder's entries, by their paths from it; `info` is a file's own.
    """

    def __init__(
        self,
        archive: zipfile.ZipFile,
        place: Place,
        members: list[Member],
        info: zipfile.ZipInfo | None = None,
    ) -> None:
        self.name = place.inside[-1] if place.inside else tidy(os.path.basename(place.path))
        self.place = place
        self._archive, self._members, self._info = archive, members, info
        if info is None:
            self.kind = "folder"
        else:
            self.kind = "link" if stat.S_ISLNK(info.external_attr >> 16) else "file"

    @property
    def size(self) -> int:
        return self._info.file_size if self._info else 0

    def read(self) -> bytes:
        info = self._info
        assert info is not None
        if info.flag_bits & _ENCRYPTED:
            raise BadZip("is locked with a password")
        with _as_bad_zip():
            if info.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                return _unpack_bounded(self._archive, info)
            with self._archive.open(info) as stream:
                return stream.read(info.file_size + 1)

    @cached_property
    def as_class(self) -> Node:
        with _as_bad_zip():
            return _class_in(zipfile.ZipFile(io.BytesIO(self.read())), self.place)

    def _list(self) -> list[Node]:
        folders: dict[str, list[Member]] = {}
        files = []
        for path, info in self._members:
            name, slash, rest = path.partition("/")
            if slash:
                folders.setdefault(name, []).append((rest, info))
            elif name:
                files.append((name, info))
        nodes = {name: self._child(name, members) for name, members in folders.items()}
        # A zip may hold one name twice, and neither file is dropped.
        seen: Counter[str] = Counter()
        for name, info in files:
            seen[name] += 1
            if name in folders and not info.file_size:
                continue  # Some tools write a folder's own entry without the slash.
            free = unused_name(name, nodes, max(2, seen[name]))
            nodes[free] = self._child(free, [], info)
        return list(nodes.values())

    def _child(self, name: str, members: list[Member], info: zipfile.ZipInfo | None = None) -> Node:
        place = Place(self.place.path, (*self.place.inside, name))
        return ZipNode(self._archive, place, members, info)


def open_content(content: bytes) -> Node:
    """Open a student's own zip. Paths that climb out of it are kept, less their `..`."""
    with _as_bad_zip():
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(io.BytesIO(_without_utf8_flags(content)))
    members = [(_contained(_decoded_name(info)), info) for info in archive.infolist()]
    return ZipNode(archive, Place(""), members)


def open_class(node: Node) -> Node:
    """Open a class's zip, which may lie inside another, once in each process."""
    if isinstance(node, ZipNode):
        return node.as_class
    path = node.place.path
    try:
        status = os.stat(path)
        # A forked process must not share its parent's position in the file.
        return _open_class(path, os.getpid(), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise cannot_read(path, error) from None
    except BadZip as error:
        raise bad_download(path, error) from None


def bad_download(path: str, error: BadZip) -> GraderError:
    return GraderError(
        f"{path}: the zip {error}. Download it again, or unpack it and give the folder."
    )


@lru_cache(maxsize=8)
def _open_class(path: str, *_version: int) -> Node:
    with open(path, "rb"), _as_bad_zip():
        return _class_in(zipfile.ZipFile(path), Place(path))


def _class_in(archive: zipfile.ZipFile, place: Place) -> Node:
    named = [(_decoded_name(info), info) for info in archive.infolist()]
    # Without its `..`, such an entry could land among another student's files.
    outside = {name: info for name, info in named if _climbs(name)}
    if len(outside) == len(named):
        outside = {}  # As `zip -r class.zip ../class` writes them.
    members = [(_contained(name), info) for name, info in named if name not in outside]
    root = ZipNode(archive, place, members)
    root.outside = tuple(
        ZipNode(archive, Place(place.path, (name,)), [], outside[name]) for name in sorted(outside)
    )
    return root


def _climbs(name: str) -> bool:
    return next((part for part in name.split("/") if part not in ("", ".")), "") == ".."


def _contained(name: str) -> str:
    """Return an entry's path with no `..` in it. A folder's path ends in a slash."""
    rooted = _ROOTED.match(name)
    parts = name[rooted.end() if rooted else 0 :].split("/")
    path = "/".join(part for part in parts if part not in ("", ".", ".."))
    return f"{path}/" if path and name.endswith("/") else path


def _decoded_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        # macOS and others write UTF-8 without saying so, which zipfile takes for code page 437.
        with suppress(UnicodeError):
            name = (_unicode_path(info.extra) or name.encode("cp437")).decode()
    return tidy(name).replace("\\", "/").replace("\0", "")


def _without_utf8_flags(content: bytes) -> bytearray:
    """Return the zip with no name marked as UTF-8.

    Some tools say that names are UTF-8 when they are not, and zipfile then opens nothing.
    """
    mended = bytearray(content)
    (record,) = struct.unpack_from("<L", content, content.rindex(b"PK\x05\x06") + 16)
    while content.startswith(ENTRY_SIGNATURE, record):
        *lengths, header = struct.unpack_from("<3H8xL", content, record + 28)
        for flags_high_byte in (record + 9, header + 7):
            mended[flags_high_byte] &= ~(_UTF8_NAME >> 8)
        record += 46 + sum(lengths)
    return mended


def _unicode_path(extra: bytes) -> bytes:
    """Return the Unicode name that WinZip and Info-ZIP add to one in a local code page."""
    start = 0
    while start + 4 <= len(extra):
        field, length = struct.unpack_from("<HH", extra, start)
        if field == _UNICODE_PATH_FIELD:
            return extra[start + 9 : start + 4 + length]
        start += 4 + length
    return b""


def _unpack_bounded(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """Unpack an entry, stopping at its stated size.

    zipfile sets no bound on what these two methods unpack to, whatever the stated size.
    """
    import bz2
    import lzma

    stored = copy.copy(info)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del stored.CRC
    with archive.open(stored) as stream:
        packed = stream.read(2 * info.file_size + MEGABYTE)
    if info.compress_type == zipfile.ZIP_BZIP2:
        content = bz2.BZ2Decompressor().decompress(packed, info.file_size)
    else:
        with_unknown_length = packed[4:9] + b"\xff" * 8 + packed[9:]
        unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE, _LZMA_MEMORY)
        content = unpacker.decompress(with_unknown_length, info.file_size)
    if zlib.crc32(content) != info.CRC:
        raise zipfile.BadZipFile
    return content


@contextmanager
def _as_bad_zip() -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        raise BadZip("is compressed by an unusual method") from None
    except MemoryError:
        raise
    except Exception:
        # Damaged bytes raise anything from struct.error to OverflowError in zipfile.
        raise BadZip("is damaged or cut short") from None
