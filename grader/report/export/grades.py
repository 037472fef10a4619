"""Filling one column of a gradebook with the current marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path, PurePath
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import clip, count, listing, marks_text
from grader.intake.matching import match, members
from grader.intake.people import Teams
from grader.report.export import returned
from grader.report.export.blank import CAUTIONS, blank_gradebook
from grader.report.export.filling import Filling, GradeChange, Pairing, pair, pair_with_own
from grader.report.export.gradebook import LAYOUTS, Gradebook
from grader.report.export.scope import HUNDREDTH, chosen_questions, has_work, narrowed
from grader.report.publish import current_submissions
from grader.results.folder import ResultsFolder

SITES = tuple(LAYOUTS)


class GradebookFile(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class ExportOptions:
    """The flags of `grader export`."""

    only: tuple[str, ...] = ()
    column: str | None = None
    scale: bool = False
    allow_pending: bool = False
    zero_missing: bool = False
    late_penalty: bool = True
    keep_higher: bool = False


@dataclass(frozen=True)
class Export:
    """A gradebook to upload, and what the instructor should know first. Nothing is yet written.

    `grades` are those filled in, by student id. `unmatched_submissions` got no row, and
    `unmatched_rows` no submission. `kept` are matched rows left as they were, with the reason.
    """

    site: str
    content: bytes
    filename: str
    column: str
    maximum: Decimal
    questions: tuple[str, ...]
    grades: dict[str, Decimal]
    changes: tuple[GradeChange, ...]
    unmatched_submissions: tuple[str, ...]
    unmatched_rows: tuple[str, ...]
    kept: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def lowered(self) -> tuple[GradeChange, ...]:
        """Ask before handing over an export that has any."""
        return tuple(c for c in self.changes if c.before is not None and c.after < c.before)


class _Earned(NamedTuple):
    student: Student
    score: Decimal
    pending: bool


def prepare_export(
    folder: ResultsFolder,
    site: str,
    gradebook: GradebookFile | None = None,
    options: ExportOptions | None = None,
) -> Export:
    """Raises GraderError if marks are pending or the maxima differ, unless `options` allow it."""
    options = options or ExportOptions()
    if site not in SITES:
        raise GraderError(f"{site} is not a known site. Choose from {listing(SITES, 'or')}.")
    questions = chosen_questions(folder, options.only)
    maximum = sum((folder.rubric.questions[name].max_score for name in questions), Decimal(0))
    earned, absent = _marks(folder, questions, options)
    history = returned.history(folder)
    titles = _titles(folder, questions)

    if gradebook:
        used = [one.column for one in history if (one.site, one.questions) == (site, questions)]
        book = Gradebook.read(*gradebook, site, options.column, [*used[::-1], *titles])
        earned = _shared_with_teams(earned, Teams(book.people))
        pairing = pair([one.student for one in earned], book.people)
    else:
        students = [one.student for one in earned]
        title = options.column or ("score" if site == "csv" else titles[0])
        blank = blank_gradebook(site, [*students, *absent], title, maximum)
        book = Gradebook.read(site, blank.content, site, blank.heading, ())
        pairing = pair_with_own(students, blank.listed, book)
    out_of = _checked_maximum(book, maximum, questions, options)
    waiting = [earned[at].student for at in sorted(pairing.rows) if earned[at].pending]
    _refuse_pending(waiting, options)

    earlier = returned.last_grades(history, site, book.heading, questions)
    filling = Filling(book, earlier, options.keep_higher)
    for at, place in sorted(pairing.rows.items(), key=lambda one: one[1]):
        score = earned[at].score
        if out_of != maximum:
            score = (score * out_of / maximum).quantize(HUNDREDTH, ROUND_HALF_UP)
        filling.put(earned[at].student, place, score)
    # While some work has no row, any row with no work may be its author's.
    zeros = options.zero_missing and not pairing.unmatched
    unmatched_rows = filling.the_rest(set(pairing.rows.values()), absent, zeros)

    suffix = PurePath(gradebook.name).suffix.lower() if gradebook else ""
    stem = "-".join([site, *(questions if options.only else ()), "grades"])
    return Export(
        site=site,
        content=book.filled(filling.by_line),
        filename=stem + (suffix if suffix in (".xls", ".tsv", ".txt") else ".csv"),
        column=book.heading,
        maximum=out_of,
        questions=questions,
        grades=filling.by_student,
        changes=tuple(filling.changes),
        unmatched_submissions=tuple(pairing.unmatched),
        unmatched_rows=tuple(unmatched_rows),
        kept=tuple(filling.kept),
        notices=(
            *([CAUTIONS[site]] if site in CAUTIONS and not gradebook else []),
            *_notices(folder, book, pairing, len(waiting), options),
        ),
    )


def remember(folder: ResultsFolder, export: Export, file: Path) -> None:
    """Note that `export` was written to `file`, so that the next one can tell what changed."""
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    entry = returned.Returned(now, export.site, export.column, export.questions, export.grades)
    returned.add(folder, entry, file)


def _marks(
    folder: ResultsFolder, questions: Sequence[str], options: ExportOptions
) -> tuple[list[_Earned], list[Student]]:
    """Each person with work, a team's members one by one; and those who handed in nothing."""
    earned, absent = [], []
    for whole in current_submissions(folder):
        result = narrowed(folder, whole, questions, options.late_penalty)
        if has_work(result):
            score, pending = result.final_score, bool(result.pending)
            earned += [_Earned(one, score, pending) for one in members(result.student)]
        else:
            absent.append(result.student)
    # One who was missing at first may have handed in since, under the site's id for them.
    found = match([one.student for one in earned], absent)
    returned_since = set(found.rows.values())
    return earned, [one for at, one in enumerate(absent) if at not in returned_since]


def _shared_with_teams(earned: Sequence[_Earned], teams: Teams) -> list[_Earned]:
    """Moodle's worksheet says who is in each group, which its download does not."""
    return [
        one._replace(student=student)
        for one in earned
        for student in [person.student for person in teams.named_by(one.student)] or [one.student]
    ]


def _titles(folder: ResultsFolder, questions: Sequence[str]) -> list[str]:
    """What the assignment's column may be called, the likeliest first."""
    rubric = folder.rubric
    own = [rubric.questions[questions[0]].title, questions[0]] if len(questions) == 1 else []
    whole = [rubric.title] if len(questions) == len(folder.info.questions) else []
    return [title for title in (*whole, *own, " + ".join(questions)) if title]


def _checked_maximum(
    book: Gradebook, maximum: Decimal, questions: Sequence[str], options: ExportOptions
) -> Decimal:
    stated = book.maximum
    if stated is None and options.scale:
        raise GraderError(
            f"{book.table.name}: does not say what “{book.heading}” is out of. Leave out --scale."
        )
    if stated is None or stated == maximum:
        return maximum
    if options.scale and stated > 0 and maximum > 0:
        return stated
    raise GraderError(
        f"{book.table.name}: “{book.heading}” is out of {marks_text(stated)}, but the marks for "
        f"{listing(questions)} are out of {marks_text(maximum)}. Choose questions with --only or "
        "a column with --column, or convert with --scale."
    )


def _refuse_pending(waiting: Sequence[Student], options: ExportOptions) -> None:
    if waiting and not options.allow_pending:
        raise GraderError(
            f"Marks are still pending for {count(len(waiting), 'student')}: "
            f"{clip(listing(one.id for one in waiting), 200)}. Mark them with `grader review`, or "
            "export the marks so far with --allow-pending."
        )


def _notices(
    folder: ResultsFolder, book: Gradebook, pairing: Pairing, waiting: int, options: ExportOptions
) -> Iterator[str]:
    if book.maximum is None:
        yield f"{book.table.name} does not say what “{book.heading}” is out of: check it yourself."
    if pairing.by_name:
        yield f"Matched by name alone: {listing(pairing.by_name)}."
    if waiting:
        yield f"Pending marks count as 0 in {count(waiting, 'grade')}. Export again after marking."
    if options.zero_missing and pairing.unmatched:
        yield "No zeros were given, since a submission with no row may be one of theirs."
    if unassigned := folder.info.unassigned:
        yield f"No student was found for {clip(listing(unassigned), 400)}, which went ungraded."
    if lines := book.lines_with_formulas():
        yield (
            f"{book.table.name} has text that a spreadsheet would run as a formula (line "
            f"{clip(listing(map(str, lines)), 100)}). It is kept, so upload the file unopened."
        )
