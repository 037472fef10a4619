"""This module reports a check to GitHub Actions, as annotations and as the step's summary."""

import json
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from grader.common.files import cannot_write
from grader.common.program import Position
from grader.common.text import clip, log_line
from grader.report.check import Check, Row, check_text, problem_sections

# GitHub shows no more than this of each kind, and refuses a summary of over 1 MiB.
_MOST_ANNOTATIONS = 10
_SUMMARY_PROBLEMS = 20
_PROBLEM_CHARACTERS = 4000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#!]")
_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*"?)(?P<is_key>\s*:)?', re.DOTALL)


def github_log(outcome: Check) -> str:
    """Return the text report, followed by a command that annotates each problem."""
    annotations = [_annotation(row, outcome) for row in outcome.problems[:_MOST_ANNOTATIONS]]
    return check_text(outcome) + "".join(annotations)


def append_step_summary(outcome: Check) -> None:
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(name, "a", encoding="utf-8") as summary:
                summary.writelines(f"{line}\n" for line in _summary_lines(outcome))
        except OSError as error:
            raise cannot_write(Path(name), error) from error


def _annotation(row: Row, outcome: Check) -> str:
    kind = "warning" if outcome.passed or not row.fails_the_check else "error"
    properties = {**_place(row, Path(outcome.subject)), "title": f"{row.label} ({row.status})"}
    written = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
    message = "%0A".join(line.replace("%", "%25") for line in row.lines or [row.status])
    return f"::{kind} {written}::{message}\n"


def _property(value: str) -> str:
    return log_line(value).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")


def _place(row: Row, given: Path) -> dict[str, str]:
    position = row.result.position
    path = given / position.file if position and given.is_dir() else given
    if not path.is_file():
        # It lies inside a zip, or nothing was found.
        return {}
    whole = Path(os.path.abspath(path))
    root = os.path.abspath(os.environ.get("GITHUB_WORKSPACE", ""))
    place = {"file": (whole.relative_to(root) if whole.is_relative_to(root) else path).as_posix()}
    if position and (line := line_in_file(path, position)):
        place["line"] = str(line)
    return place


def _summary_lines(outcome: Check) -> Iterator[str]:
    yield from (f"### {_plain(outcome.subject)}", "", f"**{_plain(outcome.headline)}**", "")
    yield from ("| Question | Criterion | Marks | Result |", "|---|---|--:|---|")
    for row in outcome.rows:
        status = f"**{row.status}**" if row.is_problem else row.status
        yield f"| {_plain(row.question)} | {_plain(row.name)} | {row.marks} | {status} |"
    for heading, lines in list(problem_sections(outcome))[:_SUMMARY_PROBLEMS]:
        text = clip("\n".join(lines), _PROBLEM_CHARACTERS)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield from ("", _plain(heading), "", f"{fence}text", text, fence)
    for remark in outcome.remarks:
        yield from ("", _plain(remark.replace("`", "")))
    yield ""


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", log_line(text))


def line_in_file(path: Path, position: Position) -> int | None:
    """Return the line of the file on disk at which a position stands.

    A zip has none, and nor has a notebook that is damaged or older than format 4.
    """
    try:
        if position.cell is None:
            return None if zipfile.is_zipfile(path) else position.line
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        start = text.index("{")
        notebook, _ = json.JSONDecoder(strict=False).raw_decode(_with_offsets(text[start:]))
        source = notebook["cells"][position.cell - 1]["source"]
        # A cell's source is one string, or a list of strings that need not be one a line.
        line = position.line
        for part in source if isinstance(source, list) else [source]:
            line -= part["text"].count("\n")
            if line < 1 or (line == 1 and not part["text"].endswith("\n")):
                return text.count("\n", 0, start + part["offset"]) + 1
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        pass
    return None


def _with_offsets(text: str) -> str:
    """Return JSON in which each string, unless it is a key, says where in `text` it stands."""
    return _JSON_STRING.sub(
        lambda found: (
            found[0] if found["is_key"] else f'{{"offset": {found.start()}, "text": {found[1]}}}'
        ),
        text,
    )
