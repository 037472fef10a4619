"""This module fills one column of a gradebook with the current marks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path, PurePath
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import STALE, Student
from grader.common.text import clip, count, listing, marks_text
from grader.intake.matching import match, members
from grader.intake.owners import is_about_identity, with_owners
from grader.intake.people import Teams
from grader.intake.tables import TableFile
from grader.report.export import returned
from grader.report.export.assigning import Decisions, decide_owners
from grader.report.export.blank import CAUTIONS, blank_gradebook
from grader.report.export.filling import Filling, GradeChange
from grader.report.export.gradebook import LAYOUTS, Gradebook
from grader.report.export.handover import hand_over
from grader.report.export.pairing import IGNORE, Doubt, Pairing, choice_for
from grader.report.export.scope import (
    chosen_questions,
    has_work,
    ignored_notice,
    narrow_to,
    off_roster,
)
from grader.report.publish import current_submissions
from grader.results.folder import ResultsFolder
from grader.results.lateness import lateness
from grader.results.owners import Ownership
from grader.results.written import writing

SITES = tuple(LAYOUTS)
_ZERO = Decimal(0)


@dataclass(frozen=True)
class ExportOptions:
    """These options are the flags of `grader export`.

    `assign` has, for a submission's id, the student whose work it is. It may instead have `IGNORE`,
    or for work in doubt its own id, to keep it as matched. None takes a choice back.
    """

    only: tuple[str, ...] = ()
    column: str | None = None
    scale: bool = False
    allow_pending: bool = False
    allow_untimed: bool = False
    without_unattempted: bool = False
    zero_missing: bool = False
    late_penalty: bool = True
    keep_higher: bool = False
    assign: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Export:
    """An export is a gradebook to upload, with what the instructor should know first.

    Nothing is yet written. `grades` are those filled in, by student id, and `filled` has them to
    show. `unmatched_rows` got no submission, and `free` are their students. `kept` says why rows
    were left as they were. `decisions` and `history` are what the results folder is to remember
    once it is written.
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
    decisions: Decisions
    history: returned.History

    @property
    def lowered(self) -> tuple[GradeChange, ...]:
        """Return the grades that would fall. Ask before handing over an export that has any."""
        return tuple(c for c in self.changes if c.before is not None and c.after < c.before)


class _Earned(NamedTuple):
    """This is one person's grade, with what may stand in the way of sending it."""

    student: Student
    score: Decimal
    pending: bool
    off_roster: bool
    stale: bool
    untimed: bool


def prepare_export(
    folder: ResultsFolder,
    site: str,
    gradebook: TableFile | None,
    options: ExportOptions,
    store_owners: bool = False,
) -> Export:
    """Work out an export, and refuse one whose grades may be wrong unless `options` allow it.

    With `store_owners`, what `options.assign` says of whose work is whose is stored at once, so
    that it holds even if the export is then refused.
    """
    if site not in SITES:
        raise GraderError(f"{site} is not a known site. Choose from {listing(SITES, 'or')}.")
    questions = chosen_questions(folder, options.only)
    maximum, titles = _maximum(folder, questions), _titles(folder, questions)
    history = returned.read_history(folder)
    past = [export for export in history.exports if export.site == site]
    choices = {**(past[-1].assigned if past else {}), **options.assign}
    used = [export.column for export in reversed(past) if export.questions == questions]
    book = gradebook and Gradebook.read(gradebook, site, options.column, [*used, *titles])

    decisions = _decide(folder, book, choices, options)
    choices |= dict.fromkeys(decisions.undone)
    formers = [handover.former for handover in decisions.handovers.values()]
    history = returned.with_misdirected(history, formers)
    if store_owners:
        hand_over(folder, decisions)
        decisions = replace(decisions, handovers={})
    given = {decision.owner.id: decision for decision in decisions.owners.values()}
    earned, absent = _collect_grades(folder, questions, options, decisions)
    left_out = [work.student for work in earned if work.student.id in decisions.ignored]
    earned = [work for work in earned if work.student.id not in decisions.ignored]
    history = returned.with_misdirected(history, left_out)
    if book:
        earned = _shared_with_teams(earned, book)
        pairing = Pairing([work.student for work in earned], book.people, given)
        pairing.pair_by_identifiers()
    else:
        title = options.column or ("score" if site == "csv" else titles[0])
        book, pairing = _own_gradebook(site, title, maximum, earned, absent, choices, given)
    pairing.settle(choices, options.assign)
    ignored = [doubt.student for doubt in pairing.doubts.values() if doubt.choice == IGNORE]
    history = returned.with_misdirected(history, ignored, site)

    _refuse_unattempted(folder, options)
    out_of = _checked_maximum(book, maximum, questions, options)
    sent = [earned[at] for at in sorted(pairing.rows)]
    waiting = [work.student for work in sent if work.pending]
    _refuse_pending(waiting, options)
    _refuse_untimed([work.student for work in sent if work.untimed], options)

    def scaled(score: Decimal) -> Decimal:
        if out_of == maximum:
            return score
        return (score * out_of / maximum).quantize(Decimal("0.01"), ROUND_HALF_UP)

    criteria = [
        criterion
        for name in questions
        for criterion in folder.rubric.questions[name].criteria.values()
    ]
    # Moodle skips a grade above the maximum, so the student would get none.
    ceiling = (
        out_of
        if site == "moodle"
        else scaled(sum((criterion.marks for criterion in criteria), _ZERO))
    )
    past = [export for export in history.exports if export.site == site]
    earlier = _last_grades(folder, past, book, questions, out_of, fixed=bool(gradebook))
    wrong = [old for old in history.misdirected if (old.site, old.column) == (site, book.heading)]
    filling = Filling(book, earlier, options.keep_higher, ceiling, wrong)
    for at, place in sorted(pairing.rows.items(), key=lambda pair: pair[1]):
        filling.put(earned[at].student, place, scaled(earned[at].score))
    # While it is not certain whose some work is, any row with no work may be its author's.
    paired = set(pairing.rows.values())
    # A student whose work is left out did hand in, and so gets no zero.
    spared = set(match(left_out, [person.student for person in book.people]).rows.values())
    zeros = options.zero_missing and pairing.is_settled
    unmatched_rows = filling.settle_rows_without_work(paired | spared, absent, zeros)
    taken_back, settled = filling.take_back()
    choices_made = {
        doubt.student.id: doubt.choice
        for doubt in pairing.doubts.values()
        if doubt.choice is not None and doubt.choice == choices.get(doubt.student.id)
        if doubt.choice in (IGNORE, doubt.student.id)
    }
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    entry = returned.Returned(
        now, site, book.heading, questions, filling.by_student, out_of, choices_made
    )

    stale = [work.student.id for work in earned if work.stale]
    suffix = PurePath(gradebook.name).suffix.lower() if gradebook else ""
    stem = "-".join([site, *(questions if options.only else ()), "grades"])
    return Export(
        site=site,
        content=book.filled(filling.by_line, filling.emptied),
        filename=stem + (suffix if suffix in (".xls", ".tsv", ".txt") else ".csv"),
        column=book.heading,
        maximum=out_of,
        questions=questions,
        grades=filling.by_student,
        changes=tuple(filling.changes),
        filled=tuple(filling.filled),
        doubts=(
            *pairing.doubts.values(),
            *(Doubt(s, "was left out", False, IGNORE) for s in left_out),
        ),
        free=tuple(row.student for at, row in enumerate(book.people) if at not in paired),
        unmatched_rows=tuple(unmatched_rows),
        kept=tuple(filling.kept),
        notices=(
            *taken_back,
            *map(ignored_notice, left_out),
            *([CAUTIONS[site]] if site in CAUTIONS and not gradebook else []),
            *_about_the_site(filling, out_of, again=bool(past)),
            *([f"These marks are flagged as stale: {clip(listing(stale), 400)}."] if stale else []),
            *_notices(folder, book, pairing, len(waiting), options, [*formers, *left_out]),
        ),
        decisions=decisions,
        history=returned.with_export(history, entry, settled),
    )


def write_export(folder: ResultsFolder, export: Export, file: Path) -> str:
    """Write the gradebook, and remember it, so that the next export can tell what has changed.

    Return a notice if an edited file had to be renamed, or else nothing.
    """
    hand_over(folder, export.decisions)
    with writing(folder) as written:
        written.write(file, export.content)
    returned.save_history(folder, export.history)
    return written.notice


def _decide(
    folder: ResultsFolder,
    book: Gradebook | None,
    choices: Mapping[str, str | None],
    options: ExportOptions,
) -> Decisions:
    """Work out whose work is whose. A remembered choice to leave out or keep changes no owner."""
    wishes = {
        name: choice for name, choice in choices.items() if name in options.assign or choice != name
    }
    rows = [person.student for person in book.people] if book else []
    return decide_owners(folder, rows, wishes, options.assign)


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
    """Return the grades that were last sent to this column.

    Moodle calls every assignment's column Grade, so the maximum must agree too, unless it is not
    `fixed` by a gradebook and has only followed the rubric.
    """
    grades: dict[str, Decimal] = {}
    for export in history:
        same_scale = out_of == (export.maximum or _maximum(folder, export.questions))
        followed = not (fixed and book.maximum) and set(export.questions) <= set(questions)
        overlap = not set(export.questions).isdisjoint(questions)
        if export.column == book.heading and overlap and (same_scale or followed):
            grades |= export.grades
    return grades


def _own_gradebook(
    site: str,
    title: str,
    maximum: Decimal,
    earned: Sequence[_Earned],
    absent: Sequence[Student],
    choices: Mapping[str, str | None],
    given: Mapping[str, Ownership],
) -> tuple[Gradebook, Pairing]:
    """Make a gradebook from the results, and pair the students with its rows."""
    students = [work.student for work in earned]
    # Work that was graded later, without the roster, has none of its identifiers.
    kinds = {kind for student in absent for kind in student.identifiers}
    strangers = {
        work.student.id
        for work in earned
        if work.off_roster or (kinds and kinds.isdisjoint(work.student.identifiers))
    } - given.keys()
    listed = [
        student
        for student in students
        if student.id not in strangers or choice_for(student, choices) in (student.id, None)
    ]
    book, made_for = blank_gradebook(site, [*listed, *absent], title, maximum)
    pairing = Pairing(students, book.people, given)
    pairing.pair_as_made(made_for, strangers)
    return book, pairing


def _collect_grades(
    folder: ResultsFolder, questions: Sequence[str], options: ExportOptions, decisions: Decisions
) -> tuple[list[_Earned], list[Student]]:
    """Return each person who has work, a team's members one by one, and those who have none."""
    earned, absent = [], decisions.left_absent
    owners = decisions.new_identities
    new_ids = {owner.id for owner in owners.values()}
    for whole in current_submissions(folder):
        if not whole.student.handed_in and whole.id in new_ids:
            continue
        if handover := decisions.handovers.get(whole.id):
            flags = (flag for flag in whole.flags if not is_about_identity(flag))
            whole = replace(whole, flags=(*flags, *handover.flags))
        whole = replace(whole, student=with_owners(whole.student, owners))
        result = narrow_to(folder, whole, questions, options.late_penalty)
        if not has_work(result):
            absent.append(result.student)
            continue
        earned += [
            _Earned(
                member,
                result.final_score,
                pending=bool(result.pending),
                off_roster=off_roster(result),
                stale=any(flag.kind == STALE for flag in result.flags),
                untimed=lateness(result.student, folder.rubric.deadline).undecided,
            )
            for member in members(result.student)
        ]
    # One who was missing at first may have handed in since, under the site's id for them.
    found = match([work.student for work in earned], absent)
    returned_since = set(found.rows.values())
    return earned, [student for at, student in enumerate(absent) if at not in returned_since]


def _shared_with_teams(earned: Sequence[_Earned], book: Gradebook) -> list[_Earned]:
    """Give a group's grade to each member, whom Moodle lists only in its worksheet."""
    teams = Teams(book.people, [work.student for work in earned])
    return [
        work._replace(student=student)
        for work in earned
        for student in [person.student for person in teams.named_by(work.student)] or [work.student]
    ]


def _titles(folder: ResultsFolder, questions: Sequence[str]) -> list[str]:
    """Return what the assignment's column may be called, the likeliest title first."""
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
            f"{clip(listing(student.id for student in waiting), 200)}. Mark them with "
            "`grader review`, or export the marks so far with --allow-pending."
        )


def _refuse_untimed(untimed: Sequence[Student], options: ExportOptions) -> None:
    if untimed and options.late_penalty and not options.allow_untimed:
        remedy = (
            "Set `deadline.timezone` in the rubric and grade again"
            if all(student.submitted_at for student in untimed)
            else "Grade again with a --roster that has their times in a `submitted` column"
        )
        raise GraderError(
            "The rubric has a late penalty, but it is not known how late the work was for "
            f"{count(len(untimed), 'student')}: {clip(listing(s.id for s in untimed), 200)}. "
            f"{remedy}, or give them the benefit of the doubt with --allow-untimed."
        )


def _refuse_unattempted(folder: ResultsFolder, options: ExportOptions) -> None:
    """Refuse totals that lack a question only because the whole class skipped it."""
    if options.only or options.without_unattempted:
        return
    counted, every = folder.info.questions, folder.rubric.questions
    uncounted = [name for name in every if name not in counted and every[name].max_score]
    graded = {n for record in folder.records() for n in record.assessments} if uncounted else ()
    if skipped := [name for name in uncounted if name in graded]:
        only = " ".join(f"--only={name}" for name in skipped)
        raise GraderError(
            f"Nobody attempted {listing(skipped)}, so the totals are out of "
            f"{marks_text(_maximum(folder, counted))}, not "
            f"{marks_text(_maximum(folder, [*counted, *skipped]))}. To count it, grade "
            f"again with `{only}`. If it was not set, export with --without-unattempted."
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
    folder: ResultsFolder,
    book: Gradebook,
    pairing: Pairing,
    waiting: int,
    options: ExportOptions,
    decided: Sequence[Student],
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
    followed = [*decided, *(doubt.student for doubt in pairing.doubts.values())]
    named = {name for name, choice in options.assign.items() if choice is not None}
    present = {student.id for student in pairing.students if options.assign.get(student.id)}
    idle = named - {student.id for student in followed} - present
    if idle := {name for name in idle if not folder.record_path(name).is_file()}:
        yield f"No submission has the id {listing(sorted(idle), 'or')}."
    if unassigned := folder.info.unassigned:
        yield f"No student was found for {clip(listing(unassigned), 400)}, which went ungraded."
    if lines := book.lines_with_formulas():
        yield (
            f"{book.table.name} has text that a spreadsheet would run as a formula (line "
            f"{clip(listing(map(str, lines)), 100)}). It is kept, so upload the file unopened."
        )
