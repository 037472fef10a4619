"""This module shows a class's results in the terminal.

A student's words go in as `Text`, never as markup.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from time import monotonic

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from grader.common.record import Verdict
from grader.common.results import QuestionResult, SubmissionResult
from grader.common.text import clip, log_line, marks_text
from grader.report.summary import Summary, some_of
from grader.results.folder import ResultsFolder

_MOST_LINES = 30
_UNWRAPPED = 200
_BESIDE_A_QUESTION, _BESIDE_THE_QUESTIONS = 12, 30
_SECONDS_BETWEEN_DRAWS = 0.1
_NO_PROBLEM = (Verdict.PASSED, Verdict.MARKED, Verdict.SKIPPED, Verdict.PENDING)


@contextmanager
def progress_bar(doing: str = "Grading") -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    # No thread redraws it: grading forks, and a fork must not catch a thread holding a lock.
    with Progress(*columns, console=console, auto_refresh=False, transient=True) as bar:
        task, drawn = bar.add_task("", total=None), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal drawn
            due = monotonic() - drawn > _SECONDS_BETWEEN_DRAWS
            bar.update(task, completed=done, total=total, refresh=due)
            drawn = monotonic() if due else drawn

        yield advance


def show_class(
    summary: Summary, folder: ResultsFolder, python: str, doubts: Iterable[str], closing: str
) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    console.print(_table(summary, folder, console.width))
    if unlisted := summary.students - len(summary.rows):
        console.print(Text(f"… and {unlisted:,} more in {folder.grades_csv}"))

    def section(title: str, lines: Iterable[str], style: str = "bold") -> None:
        lines = list(lines)
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"… and {len(lines) - _MOST_LINES:,} more"]
        if lines:
            console.print(Text(f"\n{title}", style))
        for line in lines:
            console.print(Padding.indent(Text(f"- {log_line(line)}"), 1))

    waiting = [f"{place} ({students})" for place, students in summary.waiting.most_common()]
    section("Common mistakes", summary.mistake_lines())
    section(
        "Cases that may be unfair (these students fail little else; does the handout allow this?)",
        summary.suspect_lines(folder),
    )
    section("Handed in nothing", [some_of(summary.absent)] if summary.absent else [])
    flags = (f"{kind}: {some_of(ids)}" for kind, ids in sorted(summary.flagged.items()))
    section("Flags, which change no mark (docs/results.md explains each)", flags)
    section("Waiting for a person", [", ".join(waiting)] if waiting else [])
    section("Marks that moved", summary.moves)
    section("Files that belong to no student", folder.info.unassigned, "bold yellow")
    section(
        "Notices", [*doubts, *folder.info.notices, *summary.package_lines(python)], "bold yellow"
    )
    failed = [f"{some_of(summary.errors)}; their feedback says how."] if summary.errors else []
    section("The grader failed on", failed, "bold red")
    console.print(Text(f"\n{closing}"), soft_wrap=True)


def _table(summary: Summary, folder: ResultsFolder, width: int) -> Table:
    """Make the class's table, without the questions if they would squeeze out students' names."""
    needed = sum(len(name) + _BESIDE_A_QUESTION for name in folder.info.questions)
    fits = needed + _BESIDE_THE_QUESTIONS <= width
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Student", overflow="fold")
    for name in folder.info.questions if fits else ():
        table.add_column(Text(name), justify="right", no_wrap=True)
        table.add_column("", overflow="fold")
    late = any(result.late_penalty for result in summary.rows)
    for heading in ("Total", "Pending", *(["Late", "Final"] if late else [])):
        table.add_column(heading, justify="right", no_wrap=True)
    for result in summary.rows:
        cells = [Text(_who(result))]
        for question in result.questions.values() if fits else ():
            cells += [Text(_out_of(question.score, question.max_score)), _first_problem(question)]
        cells.append(Text(_out_of(result.score, result.max_score), "bold"))
        cells.append(Text(marks_text(result.pending) if result.pending else "", "yellow"))
        if late:
            cells.append(Text(marks_text(-result.late_penalty) if result.late_penalty else ""))
            cells.append(Text(marks_text(result.final_score), "bold"))
        table.add_row(*cells)
    return table


def _who(result: SubmissionResult) -> str:
    named = f"{result.name} ({result.id})" if result.name else result.id
    return log_line(clip(named, 60))


def _out_of(score: Decimal, max_score: Decimal) -> str:
    return f"{marks_text(score)}/{marks_text(max_score)}"


def _first_problem(question: QuestionResult) -> Text:
    verdicts = (
        criterion.verdict for criterion in question.criteria.values() if not criterion.bonus
    )
    problem = next((verdict for verdict in verdicts if verdict not in _NO_PROBLEM), None)
    return Text(problem.words if problem else "", "red")
