"""`grader pack` shares out the marking, with one file for each marker."""

from pathlib import Path

import click

from grader.cli.options import PATH, only_option, results_option, say
from grader.common.errors import GraderError
from grader.common.files import file_stem
from grader.common.text import count, listing
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet
from grader.results.marks.names import marker_name
from grader.results.marks.packs import SUFFIX, needing_a_person, write_pack


@click.command()
@click.argument("markers", nargs=-1, required=True, metavar="MARKER...")
@click.option(
    "--out",
    type=PATH,
    default="packs",
    metavar="DIR",
    show_default=True,
    help="Where the packs go.",
)
@click.option("--all", "everyone", is_flag=True, help="Also students with nothing waiting.")
@only_option
@results_option
def command(
    markers: tuple[str, ...], out: Path, everyone: bool, only: tuple[str, ...], results_path: Path
) -> None:
    """Split what waits for a person into one file for each MARKER.

    A marker opens theirs with `grader review NAME.pack` and sends the same file back, for
    `grader merge`.
    """
    folder = ResultsFolder.open(results_path)
    folder.require_whole()
    graded = folder.info.questions
    if unknown := [name for name in only if name not in graded]:
        raise GraderError(f"--only {unknown[0]}: these results have {listing(graded)}.")
    questions = [name for name in graded if name in only or not only]
    paths = [out / f"{file_stem(name.lower())}{SUFFIX}" for name in markers]
    if len(set(paths)) < len(paths):
        raise GraderError("Two markers have the same name. Give each a name of their own.")
    if taken := [path for path in paths if path.exists()]:
        raise GraderError(
            f"{taken[0]}: exists, and may hold marks. Merge it and delete it, or use --out."
        )

    sheet = MarkSheet.load(folder)
    if everyone:
        students = [record.student.id for record in folder.records()]
    else:
        students = list(needing_a_person(sheet, questions))
    if not students:
        raise GraderError("Nothing waits for a person. To share the class out anyway, use --all.")
    for turn, (name, path) in enumerate(zip(markers, paths, strict=True)):
        if share := students[turn :: len(markers)]:
            write_pack(path, sheet, share, questions, marker_name(name))
            say(f"{path}: {count(len(share), 'student')}")
        else:
            say(f"Nothing is left for {name}.")
    say("Each marker runs `grader review NAME.pack`, then sends that file back.")
