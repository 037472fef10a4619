"""This module packs the running grader as a wheel, with no network and no build tools."""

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
from grader.rubric.model import Rubric

_PACKAGE = Path(__file__).parents[2]
# Checking needs none of these, bar the exceptions. Solutions are among them, in `authoring`.
_LEFT_OUT = re.compile(
    r"(authoring|review|insight|results/marks|rubric/assignment)/"
    r"|cli/(?!(__init__|options|check|waiting|doctor|extract)\.)"
    r"|report/(?!(__init__|check|figures|github|junit)\.)"
    r"|grading/(attempts|batch|kept_copies|pool|recorder)\.|results/insights\."
)
_FOR_GRADESCOPE = re.compile(r"authoring/(release/)?(__init__|autograder)\.|report/gradescope\.")
# Installing few packages is quick, and disturbs Colab less.
_NEEDED = {"beautifulsoup4", "click", "landlock", "psutil", "pydantic", "pyseccomp", "pyyaml"}
_NEEDED |= {"python-dateutil", "tzdata"}
_FOR_TESTS = {"pytest", "pytest-timeout"}
_WHEEL = "Wheel-Version: 1.0\nGenerator: grader\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_UNIX, _REGULAR_FILE = 3, 0o100000


def build_wheel(assignment: Mapping[str, bytes], rubric: Rubric) -> tuple[str, bytes]:
    """Return the wheel's name and content.

    `assignment` is what a kit's wheel checks against where there is no rubric. It is empty for
    Gradescope's wheel.
    """
    try:
        installed = metadata.distribution("grader")
    except metadata.PackageNotFoundError:
        raise GraderError(
            "grader is running without being installed, so what it needs is not on record. "
            "Install it with pip, and release again."
        ) from None
    files = dict(_package_files(for_gradescope=not assignment))
    inside = INSTALLED.relative_to(_PACKAGE.parent).as_posix()
    files |= {f"{inside}/{name}": content for name, content in assignment.items()}
    # A student who writes a notebook has IPython already, and it would double what is installed.
    needed = {
        *_NEEDED,
        *(_FOR_TESTS if rubric.needs_pytest else ()),
        *(() if assignment else ["ipython"]),
    }
    fields = "".join(f"{field}\n" for field in _fields(installed, needed))
    entry_points = installed.read_text("entry_points.txt") or ""
    # pip replaces an installed copy only with one of another version.
    made_from = digest(fields, entry_points, *(part for item in files.items() for part in item))
    version = f"{VERSION}+kit{made_from[:8]}"
    about = f"grader-{version}.dist-info"
    heading = f"Metadata-Version: 2.1\nName: grader\nVersion: {version}\n"
    files[f"{about}/METADATA"] = (heading + fields).encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    files[f"{about}/entry_points.txt"] = entry_points.encode()
    files[f"{about}/RECORD"] = _record(files, f"{about}/RECORD")
    return f"grader-{version}-py3-none-any.whl", zipped(files)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip that depends only on the files. Those that start with `#!` are executable.

    The `wheel` package stamps the time on what it writes, so each release would differ.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            entry.create_system, entry.external_attr = _UNIX, (_REGULAR_FILE | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _package_files(for_gradescope: bool) -> Iterator[tuple[str, bytes]]:
    for path in sorted(_PACKAGE.rglob("*")):
        name = path.relative_to(_PACKAGE).as_posix()
        is_clutter = any(part.startswith((".", "__pycache__")) for part in name.split("/"))
        is_needed = not _LEFT_OUT.match(name) or (for_gradescope and _FOR_GRADESCOPE.match(name))
        if path.is_file() and is_needed and not is_clutter:
            yield f"{_PACKAGE.name}/{name}", path.read_bytes()


def _fields(installed: metadata.Distribution, needed: set[str]) -> Iterator[str]:
    """Yield the lines of METADATA, which asks for only the `needed` packages."""
    for key in ("Summary", "Classifier", "Requires-Python"):
        yield from (f"{key}: {value}" for value in installed.metadata.get_all(key) or ())
    yield "Provides-Extra: pytest"
    required = {re.split(r"[^\w.-]", line)[0].lower(): line for line in installed.requires or ()}
    for name, requirement in required.items():
        if name in needed:
            yield f"Requires-Dist: {requirement}"
        elif name in _FOR_TESTS:
            yield f"Requires-Dist: {requirement}; extra == 'pytest'"


def _record(files: Mapping[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={checksum.decode()}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
