"""This module reads a Brightspace download.

An attempt is named `<user>-<assignment> - <name> - <time>`, as a folder or before ` - <file name>`.
"""

import re
from datetime import datetime
from typing import NamedTuple

from grader.common.record import Student
from grader.intake.attempts import Attempt, Download, Inventory, as_part, group_entries
from grader.intake.submission import Part
from grader.intake.tree import Node

# A name may hold a dash too, so the time is the first later field with a year in it.
_ENTRY = re.compile(
    r"([0-9]+)-([0-9]+) - (.{1,300}?) ?- "
    r"((?:(?!- ).){0,40}?\b(?:19|20)[0-9]{2}\b.*?)(?: ?- (.*))?",
    re.DOTALL,
)
_NUMBERED_NAME = re.compile(r"([A-Za-z]*[0-9]\w*) - (.+)")
_TIME = re.compile(
    r"(?:(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)|(?P<day2>\d\d?) (?P<month2>[a-z]{3,9})\.?),? "
    r"(?P<year>\d{4}),? (?P<hour>\d\d?)[:_. ]?(?P<minute>\d\d)(?: ?(?P<half>[ap])\.?m\.?)?",
    re.ASCII,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SITE_INDEX = "index.html"


class BrightspaceEntry(NamedTuple):
    numbers: tuple[str, str]
    name: str
    when: str
    file: str


def parse(entry: str) -> BrightspaceEntry | None:
    found = _ENTRY.fullmatch(entry)
    if not found:
        return None
    return BrightspaceEntry((found[1], found[2]), found[3].strip(), found[4], found[5] or "")


def parse_when(text: str) -> datetime | None:
    found = _TIME.fullmatch(" ".join(text.lower().split()))
    if not found:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    try:
        month = _MONTHS.index((found["month"] or found["month2"])[:3]) + 1
        day = int(found["day"] or found["day2"])
        return datetime(int(found["year"]), month, day, hour, int(found["minute"]))
    except ValueError:
        return None


def read(level: Inventory) -> Download:
    found, strays = group_entries(level, parse, lambda entry: entry._replace(file=""))
    strays = [node for node in strays if node.name != _SITE_INDEX]
    # The order of the two numbers is not documented: the student's is the one that varies.
    firsts, seconds = ({entry.numbers[n] for entry in found} for n in (0, 1))
    user_at = int(len(firsts) == 1 and len(seconds) > 1 and len({e.name for e in found}) > 1)
    attempts = [_attempt(own, user_at) for own in found.values()]
    return Download(attempts, strays, sum(map(len, found.values())))


def _attempt(uploads: list[tuple[BrightspaceEntry, Node]], user_at: int) -> Attempt:
    entry = uploads[0][0]
    user, both = entry.numbers[user_at], "-".join(entry.numbers)
    name, identifiers = entry.name, {"brightspace_id": user}
    if numbered := _NUMBERED_NAME.fullmatch(name):
        identifiers["student_number"], name = numbered.groups()
    student = Student(
        id=f"{entry.name}_{user}",
        name=name,
        site="brightspace",
        identifiers=identifiers,
        site_files=tuple(node.name for _, node in uploads),
        submitted_at=parse_when(entry.when),
    )
    parts = tuple(
        Part(upload.file, node.place) if upload.file else as_part(node) for upload, node in uploads
    )
    key = f"{entry.name}_{both}"
    return Attempt(student, parts, key=key, longer_ids=(key,))
