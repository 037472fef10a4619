"""Filling one column of a gradebook with the current marks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path, PurePath
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import STALE, Student
from grader.common.text import clip, count, listing, marks_text
from grader.intake.matching import match, members
from grader.intake.people import Teams
from grader.intake.tables import TableFile
from grader.report.export import returned
from grader.report.export.blank import CAUTIONS, blank_gradebook
from grader.report.export.filling import Filling, GradeChange
from grader.report.export.gradebook import LAYOUTS, Gradebook
from grader.report.export.pairing import Doubt, Pairing, choice_for
from grader.report.export.scope import chosen_questions, has_work, narrowed, off_roster
from grader.report.publish import current_submissions
from grader.results.folder import ResultsFolder

SITES = tuple(LAYOUTS)
_ZERO = Decimal(0)


@dataclass(frozen=True)
class ExportOptions:
    """The flags of `grader export`.

    `assign` settles submissions whose row is in doubt. By id, it has whose each is, or `IGNORE`,
    or its own id to keep it as matched, or None to forget an earlier export's choice.
    """

    only: tuple[str, ...] = ()
    column: str | None = None
    scale: bool = False
    allow_pending: bool = False
    zero_missing: bool = False
    late_penalty: bool = True
    keep_higher: bool = False
    assign: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Export:
    """A gradebook to upload, and what the instructor should know first. Nothing is yet written.

    `grades` are those filled in, by student id, and `filled` has them to show. `unmatched_rows`
    got no submission, and `free` are their students. `kept` says why rows were left as they were.
    """

    site: str
    content: bytes
    filename: str
    column: str
    maximum: Decimal
    questions: tuple[str, ...]
    grades: dict[str, Decimal]
    changes: tuple[GradeChange, ...]
    filled: tuple[GradeChange, ...]
    doubts: tuple[Doubt, ...]
    free: tuple[Student, ...]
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
    off_roster: bool
    stale: bool


def prepare_export(
    folder: ResultsFolder, site: str, gradebook: TableFile | None, options: ExportOptions
) -> Export:
    """Raises GraderError if marks are pending or the maxima differ, unless `options` allow it."""
    if site not in SITES:
        raise GraderError(f"{site} is not a known site. Choose from {listing(SITES, 'or')}.")
    questions = chosen_questions(folder, options.only)
    maximum = _maximum(folder, questions)
    earned, absent = _marks(folder, questions, options)
    history = [one for one in returned.read_history(folder).exports if one.site == site]
    choices = {**(history[-1].assigned if history else {}), **options.assign}
    titles = _titles(folder, questions)

    if gradebook:
        used = [one.column for one in history if one.questions == questions]
        book = Gradebook.read(gradebook, site, options.column, [*used[::-1], *titles])
        earned = _shared_with_teams(earned, book)
        pairing = Pairing([one.student for one in earned], book.people)
        pairing.by_identifiers()
    else:
        title = options.column or ("score" if site == "csv" else titles[0])
        book, pairing = _own_gradebook(site, title, maximum, earned, absent, choices)
    pairing.settle(choices, options.assign)
    out_of = _checked_maximum(book, maximum, questions, options)
    waiting = [earned[at].student for at in sorted(pairing.rows) if earned[at].pending]
    _refuse_pending(waiting, options)

    def scaled(score: Decimal) -> Decimal:
        if out_of == maximum:
            return score
        return (score * out_of / maximum).quantize(Decimal("0.01"), ROUND_HALF_UP)

    criteria = [
        one for name in questions for one in folder.rubric.questions[name].criteria.values()
    ]
    # Moodle skips a grade above the maximum, so the student would get none.
    ceiling = out_of if site == "moodle" else scaled(sum((one.marks for one in criteria), _ZERO))
    earlier = _last_grades(folder, history, book, questions, out_of, fixed=bool(gradebook))
    filling = Filling(book, earlier, options.keep_higher, ceiling)
    for at, place in sorted(pairing.rows.items(), key=lambda one: one[1]):
        filling.put(earned[at].student, place, scaled(earned[at].score))
    # While it is not certain whose some work is, any row with no work may be its author's.
    paired = set(pairing.rows.values())
    unmatched_rows = filling.the_rest(paired, absent, options.zero_missing and pairing.is_settled)

    stale = [one.student.id for one in earned if one.stale]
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
        filled=tuple(filling.filled),
        doubts=tuple(pairing.doubts.values()),
        free=tuple(one.student for at, one in enumerate(book.people) if at not in paired),
        unmatched_rows=tuple(unmatched_rows),
        kept=tuple(filling.kept),
        notices=(
            *([CAUTIONS[site]] if site in CAUTIONS and not gradebook else []),
            *_about_the_site(filling, out_of, again=bool(history)),
            *([f"These marks are flagged as stale: {clip(listing(stale), 400)}."] if stale else []),
            *_notices(folder, book, pairing, len(waiting), options),
        ),
    )


def remember(folder: ResultsFolder, export: Export, file: Path) -> None:
    """Note that `export` was written to `file`, so that the next one can tell what changed."""
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    assigned = {one.student.id: one.choice for one in export.doubts if one.choice is not None}
    entry = returned.Returned(
        now, export.site, export.column, export.questions, export.grades, export.maximum, assigned
    )
    returned.add(folder, entry, file)


def _maximum(folder: ResultsFolder, questions: Sequence[str]) -> Decimal:
    every = folder.rubric.questions
    return sum((every[name].max_score for name in questions if name in every), _ZERO)


def _last_grades(
    folder: ResultsFolder,
    history: Sequence[returned.Returned],
    book: Gradebook,
    questions: Sequence[str],
    out_of: Decimal,
    fixed: bool,
) -> dict[str, Decimal]:
    """What was returned to this column. Moodle calls every assignment's Grade, so the maximum
    must agree too, unless it is not `fixed` by a gradebook and has only followed the rubric."""
    grades: dict[str, Decimal] = {}
    for one in history:
        same_scale = out_of == (one.maximum or _maximum(folder, one.questions))
        followed = not (fixed and book.maximum) and set(one.questions) <= set(questions)
        overlap = not set(one.questions).isdisjoint(questions)
        if one.column == book.heading and overlap and (same_scale or followed):
            grades |= one.grades
    return grades


def _own_gradebook(
    site: str,
    title: str,
    maximum: Decimal,
    earned: Sequence[_Earned],
    absent: Sequence[Student],
    choices: Mapping[str, str | None],
) -> tuple[Gradebook, Pairing]:
    students = [one.student for one in earned]
    # Work that was graded later, without the roster, has none of its identifiers.
    kinds = {kind for student in absent for kind in student.identifiers}
    strangers = {
        one.student.id
        for one in earned
        if one.off_roster or (kinds and kinds.isdisjoint(one.student.identifiers))
    }
    # In Moodle, a number that the roster does not know may be a group's.
    undecided = () if site == "moodle" else (None,)
    listed = [
        one
        for one in students
        if one.id not in strangers or choice_for(one, choices) in (one.id, *undecided)
    ]
    book, made_for = blank_gradebook(site, [*listed, *absent], title, maximum)
    pairing = Pairing(students, book.people)
    pairing.by_making(made_for, strangers)
    return book, pairing


def _marks(
    folder: ResultsFolder, questions: Sequence[str], options: ExportOptions
) -> tuple[list[_Earned], list[Student]]:
    """Each person with work, a team's members one by one; and those who handed in nothing."""
    earned, absent = [], []
    for whole in current_submissions(folder):
        result = narrowed(folder, whole, questions, options.late_penalty)
        if has_work(result):
            stale = any(flag.kind == STALE for flag in result.flags)
            shared = result.final_score, bool(result.pending), off_roster(result), stale
            earned += [_Earned(one, *shared) for one in members(result.student)]
        else:
            absent.append(result.student)
    # One who was missing at first may have handed in since, under the site's id for them.
    found = match([one.student for one in earned], absent)
    returned_since = set(found.rows.values())
    return earned, [one for at, one in enumerate(absent) if at not in returned_since]


def _shared_with_teams(earned: Sequence[_Earned], book: Gradebook) -> list[_Earned]:
    """Moodle's worksheet says who is in each group, which its download does not."""
    teams = Teams(book.people, [one.student for one in earned])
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


def _about_the_site(filling: Filling, out_of: Decimal, again: bool) -> Iterator[str]:
    book = filling.book
    if filling.capped:
        yield (
            f"“{book.heading}” takes no more than {marks_text(filling.ceiling)}, so that is the "
            f"grade of {clip(listing(filling.capped), 400)}."
        )
    if above := sum(grade > out_of for grade in filling.by_line.values()):
        yield f"{count(above, 'grade')} above {marks_text(out_of)}: the column must allow that."
    if book.site == "moodle" and again:
        yield (
            "Moodle skips each grade that changed there after the worksheet was downloaded, as by "
            "your last upload. Use a fresh worksheet, or tick “Allow updating records that have "
            "been modified more recently in Moodle than in the spreadsheet”."
        )
    if book.site == "canvas" and (rest := len(book.people) - len(filling.by_line)):
        yield (
            f"No grade was written in {count(rest, 'row')}. If Canvas has one there that this file "
            "lacks, it will offer to undo it."
        )
    if book.site == "blackboard" and "percentage]" in book.heading.casefold():
        yield (
            f"“{book.heading}” may read these marks as percentages. In Blackboard, set its primary "
            "display to Score, and download it again."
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
    if options.zero_missing and not pairing.is_settled:
        yield (
            "No zeros were given, since work that is in doubt may be those students'. Settle each "
            "with --assign or --ignore. For group work, grade with a roster that has the teams."
        )
    if idle := options.assign.keys() - {one.student.id for one in pairing.doubts.values()}:
        yield f"No submission in doubt has the id {listing(sorted(idle), 'or')}."
    if unassigned := folder.info.unassigned:
        yield f"No student was found for {clip(listing(unassigned), 400)}, which went ungraded."
    if lines := book.lines_with_formulas():
        yield (
            f"{book.table.name} has text that a spreadsheet would run as a formula (line "
            f"{clip(listing(map(str, lines)), 100)}). It is kept, so upload the file unopened."
        )
