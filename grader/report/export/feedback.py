"""This module makes each student's page, and names it as a site's bulk upload expects."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from grader.common.errors import GraderError
from grader.common.files import file_stem
from grader.common.record import Student
from grader.common.text import count, listing
from grader.intake.matching import members
from grader.intake.people import ON_WORKSHEET
from grader.intake.sites import canvas
from grader.report.export.blank import NEEDS_WORKSHEET
from grader.report.export.page import page
from grader.report.export.scope import chosen_questions, has_work, ignored_notice, label, narrow_to
from grader.results.folder import ResultsFolder
from grader.results.lateness import lateness
from grader.results.marks import MarkSheet
from grader.results.owners import read_ignored

# A page's reader, and its file's name; None if the site could not deliver it.
Addresses = Iterator[tuple[Student, str | None]]


@dataclass(frozen=True)
class FeedbackPages:
    """These are the pages for a class, which are not yet written to disk.

    `pages` are by file name. `left_out` has those whom the site's upload cannot reach, and
    `absent` those who handed in nothing. `name` is the file's or folder's, with no extension.
    """

    pages: dict[str, bytes]
    left_out: tuple[str, ...]
    absent: tuple[str, ...]
    notices: tuple[str, ...]
    name: str

    def zipped(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, html in self.pages.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, html, zipfile.ZIP_DEFLATED)
        return content.getvalue()


def _plain(student: Student) -> Addresses:
    return ((member, f"{file_stem(member.id)}.html") for member in members(student))


def _moodle(student: Student) -> Addresses:
    """Name each member's page for Moodle's bulk upload.

    Moodle splits at underscores, takes the second part for the participant, and skips names that
    begin with a dot or a tilde.
    """
    for member in members(student):
        known = member.identifiers
        number = known.get("moodle_participant") if ON_WORKSHEET in known else None
        name = re.sub(r"[\W_]+", " ", member.name).strip()[:60] or "Participant"
        yield member, number and f"{name}_{number}_assignsubmission_file_feedback.html"


def _canvas(student: Student) -> Addresses:
    """Name the page for Canvas's bulk upload.

    Canvas takes the first two numbers for the user and one of their uploads, and passes the comment
    on to their group. It has no upload to attach to for a typed answer or a link.
    """
    uploads = [entry for name in student.site_files if (entry := canvas.parse(name))]
    upload = next((entry for entry in uploads if entry.file_id and student.site == "canvas"), None)
    # The page goes to whoever uploaded the work, who may not be the student that it was given to.
    if upload is None or (upload.name and upload.user != student.identifiers.get("canvas_id")):
        yield student, None
        return
    # Letters only, so that nothing in a name is taken for one of the numbers.
    name = "anon" if upload.name is None else re.sub(r"[\W\d_]", "", upload.name)
    if upload.name is not None and name in ("", "anon"):
        name = "student"
    yield student, f"{name}_{upload.user}_{upload.file_id}_feedback.html"


_ADDRESSES: dict[str, Callable[[Student], Addresses]] = {
    "plain": _plain,
    "moodle": _moodle,
    "canvas": _canvas,
}
FEEDBACK_SITES = tuple(_ADDRESSES)


def prepare_feedback(
    folder: ResultsFolder,
    site: str = "plain",
    reveal: bool = False,
    *,
    only: Sequence[str] = (),
    late_penalty: bool = True,
) -> FeedbackPages:
    """Make the pages. `reveal` shows each hidden group's failing case with its answer."""
    if site not in _ADDRESSES:
        raise GraderError(f"{site}: feedback is packed for {listing(FEEDBACK_SITES, 'or')}.")
    questions = chosen_questions(folder, only)
    sheet, ignored = MarkSheet.load(folder), read_ignored(folder)
    notices = []
    pages: dict[str, bytes] = {}
    left_out, absent, pending, untimed = [], [], 0, 0
    for record in folder.records():
        result = narrow_to(folder, sheet.score(record), questions, late_penalty)
        if not has_work(result):
            absent.append(label(record.student))
            continue
        if not late_penalty:
            result = replace(result, flags=())
        # What was scored, which may be a marker's corrected copy.
        scored = {
            name: answer for name in questions if (answer := sheet.question_record(record, name))
        }
        files = folder.handed_in(record.student.id)
        for reader, name in _ADDRESSES[site](record.student):
            if reader.id in ignored:
                notices.append(ignored_notice(reader))
                continue
            if not name:
                left_out.append(label(reader))
                continue
            # Someone in two submissions gets both pages.
            while name in pages:
                name = name.removesuffix(".html") + "+.html"
            pages[name] = page(folder.rubric.title, reader, result, scored, reveal, files)
            pending += bool(result.pending)
            untimed += late_penalty and lateness(record.student, folder.rubric.deadline).undecided
    if not pages and left_out and site == "moodle":
        raise GraderError(f"{NEEDS_WORKSHEET} Then grade again, with that file as --roster.")
    if not pages:
        raise GraderError(
            f"These results do not have {site.title()}'s numbers for the students. Grade the "
            "site's own download, with a --roster if it is group work."
            if left_out
            else f"{folder.path}: nobody has handed in, so there is no feedback to return."
        )
    if pending:
        notices.append(f"Marks are still pending on {count(pending, 'page')}.")
    if untimed:
        notices.append(
            f"The late penalty may be too low on {count(untimed, 'page')}, since it is not known "
            "how late the work was."
        )
    name = ("feedback" if site == "plain" else f"{site}-feedback") + "-revealed" * reveal
    return FeedbackPages(pages, tuple(left_out), tuple(absent), tuple(notices), name)
