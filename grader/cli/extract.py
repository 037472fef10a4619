"""`grader extract` shows which of a student's code would run."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import click

from grader.cli.options import PATH, only_option, rubric_option
from grader.common.errors import GraderError
from grader.common.files import digest, file_stem, write_file
from grader.common.program import Piece, Position
from grader.common.text import count, log_line, printable
from grader.extract import Extraction, Reading, read_documents
from grader.extract.readings import NEEDED, WHOLE
from grader.intake import Refused, Submission, find_class, find_one, read_files
from grader.kinds import Handout, kind_of
from grader.rubric import load_rubric, select_questions
from grader.rubric.model import Rubric

_HEADER = "# Written by grader extract ({}): the code that is graded, and nothing else.\n"
_CI_COMMAND = re.compile(r"^\s*::|#\[|#vso\[")
_RUNS = {NEEDED: "what the answer needs", WHOLE: "the whole file"}
Extractor = Callable[[Submission], dict[str, Extraction]]


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@rubric_option
@only_option
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Take PATH as a class, and write one .py file a student, for a similarity tool.",
)
@click.option(
    "--wider", is_flag=True, help="Also print the further runs that are tried if a case fails."
)
def command(
    paths: tuple[Path, ...], rubric_path: Path, only: tuple[str, ...], out: Path | None, wider: bool
) -> None:
    """Print the code that would run, and what is left out. Nothing is run."""
    if out is None and len(paths) > 1:
        raise click.UsageError("Give one submission to print, or --out DIR for a class.")
    if out is not None and wider:
        raise click.UsageError("--wider prints one submission, so it cannot go with --out.")
    extractor = _extractor(load_rubric(rubric_path), only)
    if out is not None:
        _write_class(paths, out, extractor)
        return
    try:
        extractions = extractor(find_one(paths[0]))
    except Refused as refusal:
        raise GraderError(str(refusal)) from None
    sections = ("\n".join(_described(name, found, wider)) for name, found in extractions.items())
    click.echo(printable("\n\n".join(sections)))


def _extractor(rubric: Rubric, only: tuple[str, ...]) -> Extractor:
    handout = Handout(rubric)
    kinds = {
        name: kind_of(rubric.questions[name], handout) for name in select_questions(rubric, only)
    }

    def extract_all(submission: Submission) -> dict[str, Extraction]:
        bundle = read_documents(read_files(submission))
        return {name: kind.find(bundle) for name, kind in kinds.items()}

    return extract_all


def _described(question: str, found: Extraction, wider: bool) -> Iterator[str]:
    readings = list(islice(found.readings(), None if wider else 1))
    if found.problem:
        yield _comment(f"{question}: {found.problem.verdict.words}. {found.problem.message}")
    elif found.definition:
        yield _comment(f"{question}: the definition at {_place(found.definition)} is graded.")
    elif not readings:
        yield _comment(f"{question}: a person marks this, and no code is run.")
    else:
        yield _comment(
            f"{question}: {found.document.file if found.document else 'this'} is graded."
        )
    for name, variable in found.names.items():
        if variable.problem:
            yield _comment(f"{name}: {variable.problem.verdict.words}. {variable.problem.message}")
    yield from map(_comment, found.notes)
    for number, reading in enumerate(readings, 1):
        if wider:
            earlier = ", with earlier values" if reading.doubt else ""
            yield f"\n# ===== Run {number}: {_RUNS[reading.name]}{earlier}"
        yield from _listed(reading)


def _listed(reading: Reading) -> Iterator[str]:
    program = reading.program
    for module, pieces in [*program.modules.items(), ("", program.pieces)]:
        for piece in pieces:
            within = f", in module {module}" if module else ""
            guard = " (skipped if it fails or hangs)" if piece.guarded else ""
            yield "\n" + _comment(f"{_place(piece.origin)}{within}{guard}")
            yield from map(_harmless, piece.source.split("\n"))
    if reading.left_out:
        yield "\n# Not run:"
    for statement in reading.left_out:
        yield _comment(
            f"  {_place(statement.origin)}: {statement.first_line}  ({statement.reason})"
        )


def _harmless(line: str) -> str:
    """Return a line of code, changed only if a CI runner would take it for a command."""
    return log_line(line) if _CI_COMMAND.search(line) else line


def _comment(text: str) -> str:
    return f"# {log_line(text)}"


def _place(position: Position) -> str:
    return f"{position.file}, {position}"


def _write_class(paths: tuple[Path, ...], out: Path, extractor: Extractor) -> None:
    if any(out.resolve() == path.resolve() for path in paths):
        raise GraderError(f"{out}: is the class itself. Give --out a folder of its own.")
    found = find_class(paths, ignore=[out])
    files: dict[Path, str] = {}
    for submission in found.submissions:
        student = submission.student.id
        try:
            extractions = extractor(submission).values()
            causes = [extraction.problem for extraction in extractions if extraction.problem]
            pieces = _graded_pieces(list(extractions))
            cause = next((problem.message for problem in causes if problem.position), None)
            cause = cause or (causes[0].message if causes else "")
        except Refused as refusal:
            pieces, cause = [], str(refusal)
        if pieces:
            code = "".join(f"\n{piece.source}\n" for piece in pieces)
            files[out / f"{file_stem(student)}.py"] = code
        else:
            click.echo(log_line(f"No file for {student}: {cause}"), err=True)
    for name in found.unassigned:
        click.echo(log_line(f"Belongs to no student: {name}"), err=True)
    for path in files:
        _require_ours(path)
    for path, code in files.items():
        write_file(path, _with_header(code.encode()))
    click.echo(printable(f"Wrote {count(len(files), 'file')} to {out}."))


def _graded_pieces(extractions: list[Extraction]) -> list[Piece]:
    """Return the pieces of each question's first reading, giving a shared piece only once."""
    programs = (reading.program for found in extractions for reading in islice(found.readings(), 1))
    unique = {
        (piece.origin, piece.source): piece for program in programs for piece in program.all_pieces
    }
    return list(unique.values())


def _with_header(code: bytes) -> bytes:
    """Put a line above the code with a hash of it, by which a later edit shows."""
    return _HEADER.format(digest(code)[:8]).encode() + code


def _require_ours(path: Path) -> None:
    there = path.read_bytes() if path.is_file() else b""
    if there and there != _with_header(there.partition(b"\n")[2]):
        raise GraderError(
            f"{path}: is not as grader extract wrote it, and would be lost. Move it away, or "
            "give --out a folder of its own."
        )
