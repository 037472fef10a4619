"""`grader merge`: bring packs' marks home, and settle where they differ."""

from pathlib import Path

import click

from grader.cli.mark import as_option, print_alarms, print_changes
from grader.cli.options import PATH, results_option, say
from grader.common.text import count, one_line
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.marks import MarksFile, MarkSheet, strays
from grader.results.marks.history import counting, describe, subject
from grader.results.marks.marker import Marker
from grader.results.marks.merge import merge, read_pack, resolve, why_outdated, would_move
from grader.results.marks.names import StudentFinder, marker_name


@click.command()
@click.argument("packs", nargs=-1, type=PATH, metavar="[PACK]...")
@click.option(
    "--keep",
    type=click.Choice(["ours", "theirs"]),
    help="Settle the conflicts (of these packs, if any are named) for one side.",
)
@click.option("--student", "students", multiple=True, help="With --keep: this student's alone.")
@results_option
@as_option
def command(
    packs: tuple[Path, ...],
    keep: str | None,
    students: tuple[str, ...],
    results_path: Path,
    name: str | None,
) -> None:
    """Take in the marks, items and comments in each PACK, and list any conflicts.

    Nothing here is overwritten by a pack that was marked without sight of it. The exit status is
    1 while conflicts remain.
    """
    if students and not keep:
        raise click.UsageError("--student goes with --keep.")
    folder = ResultsFolder.open(results_path)
    print_alarms(folder)
    marker = Marker(MarkSheet.load(folder), MarksFile.of(folder), marker_name(name))
    chosen = set(map(StudentFinder(folder).find, students))
    # All are read first, so that one bad file among them changes nothing.
    contents = [(path, read_pack(path, marker.sheet)) for path in packs]
    for path, changes in contents:
        merged = merge(marker, path.name, changes)
        taken, disputed = count(merged.taken, "change"), count(merged.conflicts, "new conflict")
        say(f"{path}: {taken} taken, {disputed}")
        if merged.action:
            print_changes(marker, merged.action)
    if keep:
        marker.sheet = MarkSheet.load(folder)
        names = {one_line(path.name) for path in packs}
        settled = [
            change
            for change in marker.sheet.standing("conflict")
            if (not chosen or change.key.student in chosen)
            and (not names or change.value.pack in names)
            and (keep == "ours" or not why_outdated(marker.sheet, change.value.proposed))
        ]
        if action := resolve(marker, settled, take_theirs=keep == "theirs"):
            print_changes(marker, action)
        say(f"Settled {count(len(settled), 'conflict')}, keeping {keep}.")
    publish(folder)
    if _print_loose_ends(MarkSheet.load(folder)):
        raise click.exceptions.Exit(1)


def _print_loose_ends(sheet: MarkSheet) -> bool:
    for notice in strays.notices(sheet):
        say(notice)
    conflicts = list(sheet.standing("conflict"))
    for change in conflicts:
        conflict = change.value
        ours, theirs = sheet.latest(conflict.key), conflict.proposed
        say("Conflict: " + f"{change.key.student} {subject(change)}".strip())
        say(f"  ours:   {counting(sheet, conflict.key)}" + (f" ({ours.by})" if ours else ""))
        say(f"  theirs: {describe(theirs, sheet)} ({conflict.by}, {conflict.pack})")
        if why := why_outdated(sheet, theirs):
            say(f"  Theirs cannot be taken. {why} Keep ours, or mark it anew.")
        else:
            for effect in would_move(sheet, theirs):
                say(f"  Theirs would move {effect.student}: {effect}")
    say(
        "Ours stand until you choose, in `grader review` or with `grader merge --keep ours|theirs`."
        if conflicts
        else "No conflicts remain."
    )
    return bool(conflicts)
