"""Finding one function in a submission: the result, or the reason that there is none."""

import gc
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from grader.common.program import Position
from grader.common.record import Flag, Verdict
from grader.common.text import clip, count, listing
from grader.extract import absence
from grader.extract.absence import Problem, place
from grader.extract.bindings import Function, binder, is_stub
from grader.extract.cells import Document, TooComplexError
from grader.extract.definitions import Candidate, Progress, candidates, why_preferred
from grader.extract.documents import Bundle
from grader.extract.library import Library
from grader.extract.parsing import MAX_STATEMENTS
from grader.extract.readings import Plan, Reading
from grader.extract.starter import Starter
from grader.extract.statements import Statement, first_line

DOUBT = "doubtful_reading"
_MAX_DOUBTS = 3


@dataclass(frozen=True)
class Extraction:
    """With a `problem` there are no readings. `attempted` is False if nothing shows a try."""

    problem: Problem | None = None
    attempted: bool = True
    definition: Position | None = None
    document: Document | None = None
    flags: tuple[Flag, ...] = ()
    notes: tuple[str, ...] = ()
    _plan: Plan | None = field(default=None, repr=False, compare=False)

    def readings(self) -> Iterator[Reading]:
        """The ways to run it, narrowest first. Each is worked out only when it is asked for."""
        return self._plan.readings() if self._plan else iter(())


def extract(
    bundle: Bundle, function: str, aliases: Iterable[str] = (), starter: Bundle | None = None
) -> Extraction:
    """Find `function`, or failing that one of `aliases`. `starter` is what students were handed."""
    collecting = gc.isenabled()
    gc.disable()  # Going over the growing syntax trees again and again takes more than linear time.
    try:
        return _extract(bundle, (function, *aliases), starter)
    except TooComplexError:
        message = (
            f"The code is too much to read: a file has over {MAX_STATEMENTS:,} statements, or as "
            f"much in pasted data or in dependencies. Hand in only {function} and what it needs."
        )
        return Extraction(Problem(Verdict.UNREADABLE, message))
    finally:
        if collecting:
            gc.enable()


def _extract(bundle: Bundle, names: tuple[str, ...], starter: Bundle | None) -> Extraction:
    library = Library(bundle.documents)
    handout = Starter(starter.documents if starter else (), names[0])
    found = candidates(bundle.documents, library, names, handout)
    answer = _answer(found, library, handout)
    if answer is None:
        return _absent(bundle, names, starter, found[0] if found else None, library, handout)
    chosen, plan = answer
    definition = _definition(chosen)
    notes = _notes(bundle, names[0], chosen, found, handout)
    if chosen.standing is Progress.BORROWED:
        problem = _borrowed_problem(chosen, handout)
        return Extraction(problem, False, definition, chosen.document, notes=tuple(notes))
    if broken := [one for part in plan.slices for one in part.broken]:
        culprit = min(broken, key=lambda one: (one.is_valid, one is not chosen.statement))
        problem = _syntax_problem(culprit, chosen)
        flags = (Flag(DOUBT, problem.message),) if culprit.is_valid else ()
        return Extraction(problem, True, definition, chosen.document, flags, tuple(notes))
    total = sum(len(part.listing.statements) for part in plan.slices)
    if unneeded := total - sum(len(part.needed) for part in plan.slices):
        notes.append(f"Left out: {count(unneeded, 'statement')} that {chosen.name} does not need.")
    doubts = _doubts(chosen, found, plan, handout)[:_MAX_DOUBTS]
    doubted = tuple(Flag(DOUBT, doubt) for doubt in doubts)
    return Extraction(None, True, definition, chosen.document, doubted, (*notes, *doubts), plan)


def _answer(
    found: list[Candidate], library: Library, handout: Starter
) -> tuple[Candidate, Plan] | None:
    """The first candidate with any of the student's work in it, which may all be in a helper."""
    for one in found:
        if one.standing <= Progress.STUB or one.standing < found[0].standing:
            break
        plan = Plan(library, one.listing, one.name, one.statement)
        needed = (statement for part in plan.slices for statement in part.needed)
        if one.standing is not Progress.HANDED_OUT or not all(map(handout.holds, needed)):
            return one, plan
    return None


def _absent(
    bundle: Bundle,
    names: tuple[str, ...],
    starter: Bundle | None,
    best: Candidate | None,
    library: Library,
    handout: Starter,
) -> Extraction:
    problem, attempted = _why_absent(bundle, names, starter, best)
    if attempted and (at := problem.position):
        listings = (library.listing(one) for one in bundle.documents if one.file == at.file)
        attempted = not any(one.covers(at) for its in listings for one in handout.other_work(its))
    notes = [cause for cause in bundle.unreadable.values() if cause not in problem.message]
    document = best.document if best else None
    return Extraction(problem, attempted, None, document, notes=tuple(notes[:3]))


def _why_absent(
    bundle: Bundle, names: tuple[str, ...], starter: Bundle | None, best: Candidate | None
) -> tuple[Problem, bool]:
    """The likeliest cause, and whether it shows an attempt at this question."""
    function = names[0]
    handed_out = absence.defined_names(starter) if starter else set()
    if problem := absence.near_miss(bundle, function, handed_out | set(names)):
        return problem, True
    if problem := absence.unreadable(bundle):
        return problem, False  # It shows nothing of which questions it answers.
    if best and best.standing is Progress.ABSENT_IMPORT:
        return absence.imported_only(best.statement.node, function, _definition(best)), True
    problem = absence.misplaced(bundle, names)
    if problem and not (best and starter and absence.misplaced(starter, names)):
        return problem, True
    if best is None:
        return absence.not_found(bundle, function), False
    position = _definition(best)
    state = "as it was handed out" if best.standing is Progress.HANDED_OUT else "an empty stub"
    message = f"{best.name} at {place(position)} is still {state}: no answer was written in it."
    return Problem(Verdict.MISSING, message, position), False


def _definition(candidate: Candidate) -> Position:
    """The `def` line; for `f = cache(f)`, that of the function which is wrapped."""
    statement, name = candidate.statement, candidate.name
    for earlier in reversed(candidate.listing.bindings(name)):
        wraps = name in statement.effects.now.reads and not isinstance(statement.node, Function)
        usable = earlier.node and not is_stub(earlier.node)
        if wraps and usable and earlier.index < statement.index:
            statement = earlier
    if statement.node is None:
        return statement.origin
    return statement.position(binder(statement.node, name).lineno - first_line(statement.node) + 1)


def _borrowed_problem(chosen: Candidate, handout: Starter) -> Problem:
    position = _definition(chosen)
    user = handout.other_work(chosen.listing).get(chosen.statement, "another question")
    message = (
        f"{chosen.name} at {place(position)} is a helper of {user}, so it may not be meant as the "
        "answer to this question. The marks wait for a person."
    )
    return Problem(Verdict.PENDING, message, position)


def _syntax_problem(culprit: Statement, chosen: Candidate) -> Problem:
    assert culprit.fault
    position = culprit.position(culprit.fault.line)
    if version := culprit.newer_python:
        message = (
            f"The code at {place(position)} seems to need Python {version}, which is newer than "
            "the grader's. The marks wait until grader is run on that version or a person looks."
        )
        return Problem(Verdict.PENDING, message, position)
    lines = culprit.source.split("\n")[culprit.fault.line - 1 :]
    where = "in" if culprit is chosen.statement else "in code needed by"
    cause = culprit.fault.words(culprit.origin.line).rstrip(".")
    message = f"Syntax error {where} {chosen.name}, at {place(position)}: {cause}"
    message += "" if cause.endswith("?") else "."
    if lines and lines[0].strip():
        message += f" The line reads: {clip(lines[0].strip(), 100)}"
    return Problem(Verdict.SYNTAX_ERROR, message, position)


def _rivals(chosen: Candidate, found: list[Candidate]) -> list[Candidate]:
    return [one for one in found if one is not chosen and one.standing >= Progress.BROKEN]


def _notes(
    bundle: Bundle, function: str, chosen: Candidate, found: list[Candidate], handout: Starter
) -> list[str]:
    notes = []
    file = chosen.document.file
    if rivals := _rivals(chosen, found):
        others = listing(one.document.file for one in rivals[:3])
        why = why_preferred(chosen, rivals[0], function, handout)
        notes.append(f"{file} was graded rather than {others}: {why}.")
    elif len(found) > 1:
        notes.append(f"{file} was graded: it is the only file with an answer in {chosen.name}.")
    if chosen.name != function:
        notes.append(f"{chosen.name} was accepted in place of {function}.")
    return notes + list(bundle.unreadable.values())[:3]


def _doubts(chosen: Candidate, found: list[Candidate], plan: Plan, handout: Starter) -> list[str]:
    doubts = []
    graded = place(_definition(chosen))
    if later := chosen.passed_over:
        why = "is not valid Python" if later.fault else "takes other arguments"
        if user := handout.other_work(chosen.listing).get(later):
            why = f"is a helper of {user}"
        why = "is under a magic that keeps no definitions" if later.aside else why
        doubts.append(
            f"{chosen.name} at {graded} was graded; a later one at {place(later.origin)} {why}."
        )
    ours = {one.gist for one in plan.main.needed if isinstance(one.node, Function)}
    for rival in _rivals(chosen, found)[:_MAX_DOUBTS]:
        theirs = {one.gist for one in rival.listing.statements}
        if not ours | {chosen.statement.gist} <= theirs and rival.standing is not Progress.IMPORTED:
            doubts.append(
                f"{chosen.name} at {graded} was graded; {rival.document.file} has a different one."
            )
    for part in plan.slices:
        for name, old, new in part.doubts:
            again = "defined again" if name in new.binds else "changed"
            used = "later" if new in part.needed else "earlier"
            doubts.append(
                f"{name} is defined at {place(old.origin)}, and {again} below {chosen.name}, at "
                f"{place(new.origin)}. The {used} one was used."
            )
    return list(dict.fromkeys(doubts))
