"""`grader merge` takes in the marks from packs, and settles where they differ."""

from pathlib import Path

import click

from grader.cli.mark import as_option, print_alarms, print_changes
from grader.cli.options import PATH, results_option, say
from grader.common.text import count
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet, strays
from grader.results.marks.history import describe, subject
from grader.results.marks.marker import Marker
from grader.results.marks.merge import disputes, merge, resolve
from grader.results.marks.names import StudentFinder
from grader.results.marks.packs import read_pack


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
    name: str,
) -> None:
    """Take in the marks, items and comments in each PACK, and list any conflicts.

    Nothing here is overwritten by a pack that was marked without sight of it. The exit status is
    1 while conflicts remain.
    """
    if students and not keep:
        raise click.UsageError("--student goes with --keep.")
    folder = ResultsFolder.open(results_path)
    print_alarms(folder)
    marker = Marker(MarkSheet.load(folder), name)
    chosen = set(map(StudentFinder(folder).find, students))
    # All are read first, so that one bad file among them changes nothing.
    contents = [read_pack(path, folder) for path in packs]
    for path, pack in zip(packs, contents, strict=True):
        merged = merge(marker, pack)
        taken, disputed = count(merged.taken, "change"), count(merged.conflicts, "new conflict")
        say(f"{path}: {taken} taken, {disputed}")
        if merged.outdated:
            say(
                f"  Not counted: {count(merged.outdated, 'mark')} for work or items that have "
                "since changed. `grader review` lists them to look at again."
            )
        if merged.action:
            print_changes(marker, merged.action)
    if keep:
        settled = [
            dispute
            for dispute in disputes(MarkSheet.load(folder))
            if (not chosen or dispute.theirs.key.student in chosen)
            and (not packs or dispute.pack in (pack.name for pack in contents))
            and (keep == "ours" or not dispute.why_outdated)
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
    conflicts = disputes(sheet)
    for dispute in conflicts:
        say("Conflict: " + f"{dispute.theirs.key.student} {subject(dispute.theirs, sheet)}".strip())
        say(f"  ours:   {dispute.what_stands}" + (f" ({dispute.ours.by})" if dispute.ours else ""))
        say(f"  theirs: {describe(dispute.theirs, sheet)} ({dispute.theirs.by}, {dispute.pack})")
        if why := dispute.why_outdated:
            say(f"  Theirs cannot be taken. {why} Keep ours, or mark it anew.")
        else:
            for effect in dispute.would_move():
                say(f"  Theirs would move {effect.student}: {effect}")
    say(
        "Ours stand until you choose, in `grader review` or with `grader merge --keep ours|theirs`."
        if conflicts
        else "No conflicts remain."
    )
    return bool(conflicts)
