"""Packing the grader that is running as a wheel, with no network and no build tools."""

import base64
import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.version import VERSION
from grader.rubric.files import INSTALLED

_PACKAGE = Path(__file__).parents[2]
# Each of these holds an assignment, with its solutions or its answers.
_SCAFFOLD = _PACKAGE / "authoring/scaffold"
_LEFT_OUT = (_SCAFFOLD / "example_games", _SCAFFOLD / "examples", _SCAFFOLD / "template", INSTALLED)
# Only `grader review` needs them. Installing fewer is quicker, and disturbs Colab less.
_FOR_MARKERS = frozenset({"flask", "latex2mathml", "nbconvert", "nh3", "waitress"})
_WHEEL = "Wheel-Version: 1.0\nGenerator: grader\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_UNIX, _REGULAR_FILE = 3, 0o100000


def build_wheel(assignment: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Its name and content. `assignment` is what it checks against where there is no rubric."""
    try:
        installed = metadata.distribution("grader")
    except metadata.PackageNotFoundError:
        raise GraderError(
            "grader is running without being installed, so what it needs is not on record. "
            "Install it with pip, and release again."
        ) from None
    files = dict(_package_files())
    inside = INSTALLED.relative_to(_PACKAGE.parent).as_posix()
    files |= {f"{inside}/{name}": content for name, content in assignment.items()}
    fields = "".join(f"{field}\n" for field in _fields(installed))
    entry_points = installed.read_text("entry_points.txt") or ""
    # pip replaces an installed copy only with one of another version.
    made_from = digest(fields, entry_points, *(part for one in files.items() for part in one))
    version = f"{VERSION}+kit{made_from[:8]}"
    about = f"grader-{version}.dist-info"
    heading = f"Metadata-Version: 2.1\nName: grader\nVersion: {version}\n"
    files[f"{about}/METADATA"] = (heading + fields).encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    files[f"{about}/entry_points.txt"] = entry_points.encode()
    files[f"{about}/RECORD"] = _record(files, f"{about}/RECORD")
    return f"grader-{version}-py3-none-any.whl", zipped(files)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files. Those that start with `#!` are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            entry.create_system, entry.external_attr = _UNIX, (_REGULAR_FILE | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _package_files() -> Iterator[tuple[str, bytes]]:
    for path in sorted(_PACKAGE.rglob("*")):
        name = path.relative_to(_PACKAGE.parent)
        is_clutter = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if path.is_file() and not is_clutter and not any(map(path.is_relative_to, _LEFT_OUT)):
            yield name.as_posix(), path.read_bytes()


def _fields(installed: metadata.Distribution) -> Iterator[str]:
    for key in ("Summary", "Classifier", "Requires-Python"):
        yield from (f"{key}: {value}" for value in installed.metadata.get_all(key) or ())
    yield "Provides-Extra: pytest"
    for requirement in installed.requires or ():
        name = re.split(r"[^\w.-]", requirement)[0].lower()
        extra = re.search(r"extra == .(\w+)", requirement)
        if name not in _FOR_MARKERS and (extra is None or extra[1] == "pytest"):
            yield f"Requires-Dist: {requirement}"


def _record(files: Mapping[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={checksum.decode()}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
