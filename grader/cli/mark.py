"""`grader mark` sets marks from the command line or a CSV file, lists them, and undoes them."""

import shlex
from itertools import islice
from pathlib import Path

import click

from grader.cli.options import PATH, results_option, say
from grader.common.errors import GraderError
from grader.common.text import count, listing, log_line, marks_text
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.grades_table import note_imported
from grader.results.marks import MarkSheet, strays
from grader.results.marks.history import change_line, effects, local_time
from grader.results.marks.marker import Marker, Proposal, Target
from grader.results.marks.names import (
    StudentFinder,
    find_item,
    find_place,
    marker_name,
    read_number,
)
from grader.results.marks.packs import opened
from grader.results.marks.table import import_summary, read_marks

as_option = click.option(
    "--as",
    "name",
    metavar="NAME",
    callback=lambda _context, _option, given: marker_name(given),
    help="Who is marking.  [default: your login name]",
)
_SHOWN = 20


@click.command()
@click.argument("words", nargs=-1, metavar="[STUDENT CRITERION [SCORE]]")
@click.option("--item", "items", multiple=True, help="An item earned: its text or its number.")
@click.option(
    "--comment",
    "--reason",
    "comments",
    multiple=True,
    help="Shown to the student. An override needs one.",
)
@click.option("--csv", "table", type=PATH, metavar="FILE", help="Set every mark in this file.")
@click.option("--confirm", is_flag=True, help="Let a mark that needs another look stand.")
@click.option("--clear", is_flag=True, help="Remove the mark. It stays in the history.")
@click.option("--undo", is_flag=True, help="Undo your latest change, or the one numbered.")
@click.option("--history", is_flag=True, help="List the changes: all, or one student's.")
@click.option(
    "--move", nargs=2, metavar="OLD NEW", help="Follow a renamed criterion, item or student."
)
@results_option
@as_option
def command(
    words: tuple[str, ...],
    items: tuple[str, ...],
    comments: tuple[str, ...],
    table: Path | None,
    confirm: bool,
    clear: bool,
    undo: bool,
    history: bool,
    move: tuple[str, str] | None,
    results_path: Path,
    name: str,
) -> None:
    """Set a mark, or all the marks in a CSV.

    \b
      grader mark jdoe proof         (shows the answer, and sets nothing)
      grader mark jdoe proof 4 --comment "No conclusion."
      grader mark --csv marks.csv    (columns: id, criterion, score, comment)
    """
    if sum(map(bool, (table, confirm, clear, undo, history, move))) > 1:
        raise click.UsageError("Use one of --csv, --confirm, --clear, --undo, --history, --move.")
    if (items and table) or ((items or comments) and (confirm or clear or undo or history or move)):
        raise click.UsageError("--item and --comment go with a mark that is being set.")
    fewest = 0 if table or move or undo or history else 2
    most = 0 if table or move else 1 if undo or history else 2 if confirm or clear else 3
    if not fewest <= len(words) <= most:
        raise click.UsageError("Wrong number of arguments. To set a mark: STUDENT CRITERION SCORE.")

    with opened(results_path) as folder:
        if not table:
            print_alarms(folder)
        marker = Marker(MarkSheet.load(folder), name)
        if history:
            _print_history(marker, StudentFinder(folder).find(words[0]) if words else None)
            return
        if table:
            proposals = read_marks(table, marker.sheet, "\n".join(comments))
            action = marker.mark(proposals, import_summary(table))
            note_imported(folder, table)
            print_alarms(folder)
        elif move:
            action = marker.move(_stray(marker, *move), move[1])
        elif undo:
            action = marker.undo(_change_number(words[0]) if words else None)
        else:
            student = StudentFinder(folder).find(words[0])
            target = Target(student, *find_place(folder, words[1]))
            if confirm:
                action = marker.confirm([target])
            elif clear:
                action = marker.clear(target)
            elif not (words[2:] or items or comments):
                _print_answer(marker.sheet, target)
                return
            else:
                action = marker.mark([(target, _proposal(marker, target, words, items, comments))])
        _print_action(marker, action, results_path)
        if not folder.pack:
            publish(folder)


def _proposal(
    marker: Marker,
    target: Target,
    words: tuple[str, ...],
    items: tuple[str, ...],
    comments: tuple[str, ...],
) -> Proposal:
    wordings = marker.sheet.wordings(target.question, target.criterion)
    return Proposal(
        read_number(words[2]) if words[2:] else None,
        tuple(find_item(wordings, text) for text in items) or None,
        comments or None,
    )


def _print_answer(sheet: MarkSheet, target: Target) -> None:
    """Show the written answer or the code, what grader said of it, and any mark already given."""
    folder = sheet.folder
    record = folder.record(target.student)
    answer = record.assessments.get(target.question) if record else None
    finding = answer.findings.get(target.criterion) if answer else None
    if not (answer and finding):
        raise GraderError(f"{target.student} has not been graded on {target.question}.")
    said = (finding.message, finding.revealed)
    written = finding.evidence.get("answer")
    work = written or "\n".join(answer.sources) or "No answer to this question was found."
    for text in filter(None, (work, *said)):
        for line in [*str(text).split("\n"), ""]:
            say(f"  {line}".rstrip())
    most = marks_text(folder.rubric.questions[target.question].criteria[target.criterion].marks)
    verb = "give"
    if (given := sheet.latest(target.key)) and given.value:
        say(f"{given.by} marked {change_line(given, sheet)}")
        verb = "change"
    say(f"To {verb} the mark, run this command again with a score out of {most} at its end.")


def _change_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 15):
        raise GraderError("--undo takes the number of a change, as --history lists them.")
    return int(text)


def _stray(marker: Marker, old: str, new: str) -> strays.Stray:
    known = list(strays.strays(marker.sheet))
    named = [stray for stray in known if stray.name == old]
    if not named:
        there = f"There are some for {listing(map(str, known))}." if known else "None is astray."
        raise GraderError(f"No marks are waiting under “{old}”. {there} Grade first, then move.")
    return next(
        (stray for stray in named if new in strays.destinations(marker.sheet, stray)), named[0]
    )


def print_alarms(folder: ResultsFolder) -> None:
    for alarm in folder.alarms():
        click.echo(log_line(f"Warning: {alarm}"), err=True)


def print_changes(marker: Marker, action: int, most: int | None = None) -> int:
    """Say what an action changed and whose totals it moved, and return how many changes it had."""
    with marker.file.reading() as reader:
        changes = reader.changes_in(action)
        sheet = marker.sheet.after(changes)
        for change in changes[:most]:
            say(f"  {change_line(change, sheet, reader.before(change))}")
    if most and changes[most:]:
        say(f"  … and {len(changes) - most:,} more, which `grader mark --history` lists")
    moved = effects(marker.sheet, sheet, (change.key for change in changes))
    for effect in islice(moved, most):
        say(f"  Total of {effect.student}: {effect}, out of {marks_text(effect.after.max_score)}")
    if next(moved, None):
        say("  … and more totals")
    return len(changes)


def _print_action(marker: Marker, action: int | None, results_path: Path) -> None:
    if action is None:
        say("Nothing changed.")
        return
    saved = print_changes(marker, action, _SHOWN)
    where = [] if results_path == Path("results") else ["--results", str(results_path)]
    undo = shlex.join(["grader", "mark", "--undo", str(action), *where])
    say(f"Saved {count(saved, 'change')}. To undo: {undo}")


def _print_history(marker: Marker, student: str | None) -> None:
    with marker.file.reading() as reader:
        actions = reader.actions(student)
        for action in reversed(actions):
            undone = " (undone)" if action.undone else ""
            when = local_time(action.at)
            say(f"{action.id}  {when}  {action.by}: {action.summary}{undone}")
            for change in reader.changes_in(action.id, student):
                by = f" ({change.by}, {local_time(change.at)})" if change.by != action.by else ""
                say(f"      {change_line(change, marker.sheet)}{by}")
    if not actions:
        say("Nothing has been marked.")
