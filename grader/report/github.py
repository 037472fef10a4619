"""A check for GitHub Actions: annotations, and the step's summary."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from grader.report.check_outcome import Outcome, Row
from grader.report.check_text import check_text, problem_sections
from grader.report.github_lines import line_in_file
from grader.storage import cannot_write
from grader.text import clip, log_line

# GitHub shows no more than this of each kind, and refuses a summary of over 1 MiB.
_MOST_ANNOTATIONS = 10
_SUMMARY_PROBLEMS = 20
_PROBLEM_CHARACTERS = 4000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#!]")


def github_log(outcome: Outcome) -> str:
    """The text report, then our own commands."""
    annotations = [_annotation(row, outcome) for row in outcome.problems[:_MOST_ANNOTATIONS]]
    return check_text(outcome) + "".join(annotations)


def append_step_summary(outcome: Outcome) -> None:
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(name, "a", encoding="utf-8") as summary:
                summary.writelines(f"{line}\n" for line in _summary_lines(outcome))
        except OSError as error:
            raise cannot_write(Path(name), error) from error


def _annotation(row: Row, outcome: Outcome) -> str:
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


def _summary_lines(outcome: Outcome) -> Iterator[str]:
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
