"""This module finds what went wrong before the cases ran: an absent name or dropped statement."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from grader.common.feedback import Hold, Remark, remarks_of
from grader.common.program import Piece
from grader.common.record import Verdict
from grader.common.scopes import bound_names
from grader.common.text import one_line
from grader.extract import Extraction, NameFound, Problem, Reading
from grader.extract.absence import in_a_text_cell
from grader.extract.readings import first_line
from grader.extract.syntax import parse
from grader.grading.guarded import MOST_DROPS
from grader.grading.trial import Cause, Trial
from grader.judging.exceptions import (
    failing_line,
    missing_package,
    near_name_left_out,
    newer_library,
)
from grader.judging.outcome import VERDICT_OF, Outcome
from grader.judging.stops import error_remarks, stop_remarks
from grader.sandbox.case import Raised

_LACKING = {"NameError", "LookupError", "AttributeError"}


def find_cause(found: Extraction, trial: Trial, outcome: Outcome) -> Cause | None:
    """Return what went wrong before a criterion's cases ran, if anything did.

    It looks at the names that the criterion uses, and at the statements that those need.
    """
    used = outcome.expectation.uses or set(re.findall(r"\w+", outcome.job.inputs))
    definitions = [
        named for name, named in found.names.items() if name in used or outcome.program.function
    ]
    for problem in (definition.problem for definition in definitions if definition.problem):
        # Nothing says which of a module's names are asked for, so there a stub may be right.
        if not outcome.passed or outcome.program.name == "__main__":
            is_final = outcome.passed or outcome.expectation.needs_every_name
            return replace(_from_problem(problem), is_final=is_final)
    if outcome.passed:
        return None
    for problem in (definition.unsound for definition in definitions if definition.unsound):
        return _from_problem(problem)

    setbacks = list(_setbacks(definitions, trial, outcome))
    for held in (setback for setback in setbacks if setback.verdict is Verdict.PENDING):
        return held
    below = list(_clues(found, definitions, trial, outcome))
    if not setbacks and lacks_something(outcome):
        below += [
            f"{_spell(piece)} does not finish, so whatever it sets is missing."
            for piece in islice(trial.stops, 2)
        ]
    if not setbacks and not outcome.expectation.needs_every_name:
        setbacks = _failed_assignments(outcome)
    # The first is the likeliest root, and the last is nearest to the answer.
    told = setbacks[:1] + setbacks[1:][-1:]
    deciding = next((setback for setback in setbacks if setback.verdict), Cause())
    return replace(
        deciding,
        above=tuple(remark for setback in told for remark in setback.above),
        below=tuple(map(Remark, filter(None, below))),
        says_all=bool(deciding.verdict and outcome.raised and "NameError" in outcome.raised.types),
        errors=tuple(error for setback in setbacks for error in setback.errors),
    )


def lacks_something(outcome: Outcome) -> bool:
    """Return whether it fails as it would if a statement that sets something up never ended."""
    return any(_LACKING.intersection(error.types) for error in outcome.errors)


def newer_python_hold(raised: Raised) -> Hold | None:
    """Hold the marks if the code failed for want of something that a newer Python has."""
    version = newer_library(raised)
    words = f"That came with Python {version}, so the marks wait for a person."
    return Hold(f"needs Python {version}", words) if version else None


def hidden_builtins(found: Extraction, reading: Reading) -> Iterator[str]:
    """Warn of each variable that we left out, and that hides a built-in which the answer calls."""
    left_out = {statement.origin for statement in reading.left_out}
    listings = {named.plan.listing for named in found.names.values() if named.plan}
    statements = [statement for listing in listings for statement in listing.statements]
    hiding = {
        name: statement.origin
        for statement in statements
        if statement.origin in left_out and isinstance(statement.node, ast.Assign)
        for name in statement.binds & vars(builtins).keys()
    }
    source = "\n".join(piece.source for piece in reading.program.pieces)
    for name, place in sorted(hiding.items()):
        if re.search(rf"(?<![\w.]){name}\(", source):
            yield (
                f"The variable `{name}`, at {place}, hides Python's built-in `{name}`, which your "
                "answer calls. That costs nothing here, but it will fail when you run the file "
                "yourself. Give the variable another name."
            )


def _from_problem(problem: Problem) -> Cause:
    return Cause(remarks_of(problem.message), problem.verdict, problem.position)


def _clues(
    found: Extraction, definitions: list[NameFound], trial: Trial, outcome: Outcome
) -> Iterator[str]:
    """Point to code elsewhere in the file that the student may have meant to count."""
    yield from (definition.repetition for definition in definitions)
    for name in dict.fromkeys(error.undefined_name for error in outcome.errors):
        if name and found.document:
            yield in_a_text_cell(found.document, name)
    if outcome.raised:
        yield near_name_left_out(outcome.raised, outcome.program, trial.reading.left_out)


def _setbacks(definitions: list[NameFound], trial: Trial, outcome: Outcome) -> Iterator[Cause]:
    """Yield a cause for each dropped statement that the definitions need."""
    needs = {origin for definition in definitions for origin in definition.needs}
    # A function that runs without the statement, and is wrong, keeps that verdict.
    is_variable = any(definition.is_variable for definition in definitions)
    decides = is_variable or outcome.verdict is Verdict.EXCEPTION
    pieces = outcome.program.all_pieces
    errors = {pieces[number]: error for number, error in outcome.observation.guarded_errors.items()}
    dropped = {piece for piece in (*errors, *trial.stops, *trial.unseen) if piece.origin in needs}
    for piece in sorted(dropped, key=_place_in_file):
        if stop := trial.stops.get(piece):
            remarks = stop_remarks(stop.observation, stop.limits, f"in {_spell(piece).rstrip(',')}")
            verdict = VERDICT_OF[stop.observation.ending] if decides else None
            yield Cause(tuple(remarks), verdict, piece.origin)
        elif piece in errors:
            yield _failure(piece, outcome, errors[piece], decides)
        else:
            words = f"{_spell(piece)} was not tried, since {MOST_DROPS} others do not finish."
            hold = Hold("too many statements do not finish", "The marks wait for a person.")
            yield Cause((Remark(words),), Verdict.PENDING, piece.origin, hold=hold)


def _failure(piece: Piece, outcome: Outcome, raised: Raised, decides: bool) -> Cause:
    """Return the cause for a statement that raised, which is held if this machine is to blame."""
    package = missing_package(raised, outcome.observation.missing_modules)
    if package and package not in outcome.expectation.off_limits:
        return Cause((), Verdict.PENDING, piece.origin, package=package)
    # The inputs are in the process from the start, so even this error could carry them out.
    hidden = outcome.expectation.has_secret_inputs
    remarks = tuple(error_remarks("Your code", raised, outcome.program, hidden))
    if hold := newer_python_hold(raised):
        return Cause(remarks, Verdict.PENDING, piece.origin, hold=hold)
    line = failing_line(raised, outcome.program)
    verdict = Verdict.EXCEPTION if decides else None
    return Cause(remarks, verdict, line[0] if line else piece.origin, errors=(raised,))


def _failed_assignments(outcome: Outcome) -> list[Cause]:
    """Say why a module lacks a variable that its tests use. Only running shows which it has."""
    wanted = {*outcome.expectation.uses, *(error.undefined_name for error in outcome.errors)}
    causes = []
    for number, raised in sorted(outcome.observation.guarded_errors.items(), reverse=True):
        statements = parse(outcome.program.all_pieces[number].source)
        if isinstance(statements, list) and wanted & bound_names(*statements):
            nodes = (node for statement in statements for node in ast.walk(statement))
            wanted.update(node.id for node in nodes if isinstance(node, ast.Name))
            remarks = error_remarks("Your code", raised, outcome.program, outcome.has_secrets)
            causes.append(Cause(tuple(remarks), errors=(raised,)))
    return causes[::-1]


def _spell(piece: Piece) -> str:
    return f"`{one_line(first_line(piece.source))}`, at {piece.origin},"


def _place_in_file(piece: Piece) -> tuple[str, int, int, str]:
    return piece.origin.file, piece.origin.cell or 0, piece.origin.line, piece.source
