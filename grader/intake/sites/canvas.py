"""This module reads a Canvas download.

Its files lie in one folder, and are named `<name>[_LATE]_<user id>_<file id>_<file name>`.
"""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import EARLIER_ATTEMPT, Flag, Student
from grader.common.text import listing
from grader.common.uploads import ALTERNATIVE, EARLIER_ATTEMPTS, REPLACED
from grader.intake.attempts import (
    Attempt,
    Download,
    Inventory,
    defined_names,
    group_entries,
    text_of,
)
from grader.intake.submission import Part
from grader.intake.tree import (
    Node,
    Place,
    is_code,
    is_code_or_zip,
    is_zip,
    split_extension,
    unused_name,
)
from grader.intake.zips import BadZip

_ENTRY = r"_(?:(?P<file_id>[1-9][0-9]{0,19})_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
_ANONYMOUS = re.compile(r"(?P<late>LATE_|late_)?anon_(?P<user>[A-Za-z0-9]+)" + _ENTRY, re.DOTALL)
_NAMED = re.compile(
    r"(?P<name>[^\s.]{0,255}?)(?P<late>_LATE|_late)?_(?P<user>[1-9][0-9]{0,19})" + _ENTRY, re.DOTALL
)
# In `team_2_1234_98765_a.py` the 2 is too short for an id, and belongs to the name.
_NUMBERED = re.compile(
    r"(?P<name>[^\W\d]{1,255}_[0-9]{1,2})(?P<late>_LATE|_late)?_(?P<user>[1-9][0-9]{2,19})"
    r"(?=_[0-9]{5})" + _ENTRY,
    re.DOTALL,
)
# Canvas adds this to a name that the student has uploaded before.
_COPY = re.compile(r"-(?:[1-9][0-9]?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\Z")
_FOR_PEOPLE = (".pdf", ".doc", ".docx", ".html")
_WORD = re.compile(r"\w+|[^\w\s]")
_WORDS_COMPARED = 2000


class CanvasEntry(NamedTuple):
    """This is what the name of one of Canvas's files says.

    `name` is None under anonymous grading, and `file_id` is 0 for a typed answer or a link.
    """

    name: str | None
    user: str
    late: bool
    file_id: int
    file: str


Upload = tuple[CanvasEntry, Node]


def parse(entry: str) -> CanvasEntry | None:
    found = _ANONYMOUS.fullmatch(entry) or _NUMBERED.fullmatch(entry) or _NAMED.fullmatch(entry)
    if not found:
        return None
    return CanvasEntry(
        found.groupdict().get("name"),
        found["user"],
        bool(found["late"]),
        int(found["file_id"] or 0),
        found["file"] or found["typed"],
    )


def read(level: Inventory) -> Download:
    students, strays = group_entries(level, parse, lambda entry: (entry.name, entry.user))
    attempts = [
        _attempt(sorted(own, key=lambda upload: upload[0].file_id)) for own in students.values()
    ]
    entries = [entry for own in students.values() for entry, _ in own]
    return Download(attempts, strays, _evidence(entries))


def _evidence(entries: list[CanvasEntry]) -> int:
    """Count the entries that Canvas is likely to have named.

    Names such as `hw_2025_11_ann.py` fit the pattern too, and must not merge two students.
    """
    users = {(entry.user, entry.name) for entry in entries}
    if len(users) == 1:
        repeated = len({entry.file for entry in entries}) < len(entries)
        if repeated or (len(entries[0].user) < 3 and not entries[0].late):
            return 0
    names = Counter(user for user, _ in users)
    uploads = Counter((entry.user, entry.file_id) for entry in entries)
    likely = sum(
        names[entry.user] == 1
        and uploads[entry.user, entry.file_id] == 1
        and (entry.name or "") == (entry.name or "").lower()
        for entry in entries
    )
    return likely if 2 * likely >= len(entries) else 0


def _attempt(uploads: list[Upload]) -> Attempt:
    current, replaced = _split_off_replaced(uploads)
    last = uploads[-1][0]
    anonymous = last.name is None
    student = Student(
        id=f"{'anon' if anonymous else last.name}_{last.user}",
        site="canvas",
        identifiers={"canvas_anonymous_id" if anonymous else "canvas_id": last.user},
        site_files=tuple(node.name for _, node in current),
        late_on_site=last.late,
    )
    flags = []
    if replaced:
        earlier = listing(node.name for _, node in replaced)
        message = f"A later upload of the same name was graded in place of {earlier}."
        flags.append(Flag(EARLIER_ATTEMPT, message))
    names = {entry.file for entry, _ in current if is_code(entry.file)}
    for name in sorted(names):
        if name != _original(name) and _original(name) in names:
            message = (
                f"{name} and {_original(name)} hold different work, so both were read. If one "
                "was meant to replace the other, remove the earlier and grade again."
            )
            flags.append(Flag(EARLIER_ATTEMPT, message))
    return Attempt(student, _parts(current, replaced), tuple(flags), key=student.id)


def last_upload(student: Student) -> int:
    """Return the id of the student's latest file, or 0. Canvas numbers uploads in order."""
    entries = filter(None, map(parse, student.site_files if student.site == "canvas" else ()))
    return max((entry.file_id for entry in entries), default=0)


def _split_off_replaced(uploads: list[Upload]) -> tuple[list[Upload], list[Upload]]:
    """Return the current uploads, and those that have a later version. All are oldest first."""
    plain_names = {entry.file for entry, _ in uploads}
    current: list[Upload] = []
    replaced: list[Upload] = []
    for at, upload in enumerate(uploads):
        original = _original(upload[0].file)
        namesakes = (later for later in uploads[at + 1 :] if _original(later[0].file) == original)
        # `q-1.py` and `q-2.py` are two files, unless there is also a `q.py`.
        is_old = original in plain_names and any(_replaces(later, upload) for later in namesakes)
        (replaced if is_old else current).append(upload)
    return current, replaced


def _replaces(later: Upload, earlier: Upload) -> bool:
    """Return whether `hw-1.py` is a new version of `hw.py`, and not another file beside it."""
    name, earlier_name = later[0].file, earlier[0].file
    if name == earlier_name or is_zip(name):
        return True
    if not is_code(name):
        # Data keeps its own name too, so only the file that holds the plain name has to go.
        return earlier_name == _original(name) and not name.lower().endswith(_FOR_PEOPLE)
    try:
        old, new = text_of(earlier[1]), text_of(later[1])
    except (GraderError, BadZip):
        return False  # Reading the submission will give the cause.
    if defined := defined_names(old):
        return defined <= defined_names(new)
    if later[0].late != earlier[0].late or not old.strip():
        return True
    old_words, new_words = (_WORD.findall(text)[:_WORDS_COMPARED] for text in (old, new))
    return SequenceMatcher(None, old_words, new_words).ratio() >= 0.5


def _original(file: str) -> str:
    """Return a file's name without the number that Canvas may have added."""
    stem, extension = split_extension(file)
    return _COPY.sub("", stem) + extension


def _parts(current: list[Upload], replaced: list[Upload]) -> tuple[Part, ...]:
    """Name the uploads as the student's code will look for them.

    A module gets its name back, or `import tools` would not find `tools-1.py`. Data answers to both
    names, since the code may use either. Any other upload with a claim to a name is a spare.
    """
    originals = Counter(_original(entry.file) for entry, _ in current)
    reused = {_original(entry.file) for entry, _ in replaced if is_code_or_zip(entry.file)}
    parts: dict[str, Place] = {}
    for entry, node in current:
        original = _original(entry.file)
        is_module = len(current) > 1 and original.endswith(".py")
        restore = originals[original] == 1 and (is_module or original in reused)
        parts[unused_name(original if restore else entry.file, parts)] = node.place
    for name, node in {_original(entry.file): node for entry, node in current}.items():
        if is_code(name) and parts.get(name, node.place) != node.place:
            parts[ALTERNATIVE + name] = node.place
        elif not (is_code_or_zip(name) or name.lower().endswith(_FOR_PEOPLE)):
            parts.setdefault(name, node.place)
    versions: Counter[str] = Counter()
    for entry, node in reversed(replaced):
        name = _original(entry.file)
        if not is_code_or_zip(name):
            parts[unused_name(ALTERNATIVE + entry.file, parts)] = node.place
        elif entry.late != current[-1][0].late:
            parts[unused_name(EARLIER_ATTEMPTS + entry.file, parts)] = node.place
        else:
            versions[name] += 1
            parts[f"{REPLACED}{versions[name]}/{name}"] = node.place
    return tuple(Part(name, place) for name, place in parts.items())
