"""Finding a name or a file in a submission, and saying what was found or why nothing was."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from grader.common.program import Position, Program
from grader.common.record import Verdict
from grader.common.text import listing
from grader.extract import absence
from grader.extract.absence import ANY_NAME, Problem, place
from grader.extract.bindings import Function, binder, start_line
from grader.extract.cells import Document
from grader.extract.definitions import Candidate, Progress, candidates, why_preferred
from grader.extract.documents import Bundle
from grader.extract.listing import Listing
from grader.extract.readings import Plan
from grader.extract.starter import Starter, copy_numbers, plain_name
from grader.extract.statements import Statement

MAX_DOUBTS = 3
_BINDS_BY_NAME = frozenset({"globals", "exec", "setattr"})


@dataclass(frozen=True)
class NameFound:
    """One name of a question, as it was answered. `plan` reads the file for this name alone.

    With a `problem`, the cases that use it are not run.
    """

    problem: Problem | None = None
    attempted: bool = True
    chosen: Candidate | None = None
    plan: Plan | None = None
    is_variable: bool = False

    @cached_property
    def definition(self) -> Position | None:
        return self.chosen and _definition(self.chosen)

    @cached_property
    def needs(self) -> frozenset[Position]:
        """Where the statements start that it plainly uses."""
        parts = self.plan.parts.values() if self.plan else ()
        return frozenset(one.origin for part in parts for one in part.needed)

    @cached_property
    def unsound(self) -> Problem | None:
        """Why a statement that it plainly uses cannot run."""
        if self.plan is None or self.chosen is None:
            return None
        own = self.chosen.statement
        broken = [one for part in self.plan.parts.values() for one in part.broken]
        culprit = min(
            broken, key=lambda one: (not one.conflict, one.is_valid, one is not own), default=None
        )
        return absence.unsound(culprit, self.chosen.name, culprit is own) if culprit else None

    @property
    def repetition(self) -> str:
        """Words for the other real definitions in its file, or ""."""
        if self.chosen is None or self.is_variable:
            return ""
        name, last = self.chosen.name, self.chosen.statement
        earlier = [
            str(one.origin)
            for one in self.chosen.listing.bindings(name)
            if one.index < last.index and one.uses.functions and not one.is_stub
            if one.gist != last.gist and name not in last.uses.now
        ]
        if not earlier:
            return ""
        return (
            f"{name} is defined more than once: also at {listing(earlier[-3:])}. The last counts."
        )


class Finder:
    """Looks through one submission. `starter` is what students were handed.

    A file with a stem in `reserved` answers the question that asks for it, and stands in for none.
    """

    def __init__(
        self, bundle: Bundle, starter: Bundle | None, reserved: Iterable[str] = ()
    ) -> None:
        self.bundle, self.library, self._reserved = bundle, bundle.library, reserved
        self.starter = starter or Bundle()

    def handout(self, name: str) -> Starter:
        return Starter(self.starter, name)

    def candidates(self, *names: str, variable: bool = False) -> list[Candidate]:
        return candidates(self.bundle, names, self.handout(names[0]), variable)

    def named(self, chosen: Candidate, is_variable: bool = False) -> NameFound:
        graded, template = {chosen.name: chosen.statement}, Program(chosen.name, ())
        history = chosen.document.is_history
        plan = Plan(self.library, chosen.listing, graded, template, is_history=history)
        return NameFound(None, True, chosen, plan, is_variable)

    def shows_work(self, named: NameFound) -> bool:
        """Whether any of it is the student's own. That may all be in a helper."""
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None or chosen.standing is not Progress.HANDED_OUT:
            return named.attempted
        used = (one for part in plan.parts.values() for one in (*part.needed, *part.broken))
        others = chosen.listing.mentions(chosen.name) if named.is_variable else ()
        return not all(map(self.handout(chosen.name).holds, (*used, *others)))

    def untouched(self, own: Listing) -> Problem | None:
        holds = self.handout("").holds
        if not all(one.why_not_run or holds(one) for one in own.statements):
            return None
        state = "is still as it was handed out" if self.starter.documents else "has no code"
        return Problem(Verdict.MISSING, f"{own.path} {state}: no answer was written in it.")

    def made_at_run_time(self, name: str) -> Plan | None:
        """A file may give `name` its value in a way that only running it can show."""
        holds = self.handout(name).holds
        for document in self.bundle.documents:
            if any(name in cell.source for cell in document.cells):
                own = self.library.listing(document)
                if any(_may_make(one, name) and not holds(one) for one in own.mentions(name)):
                    return Plan(self.library, own, {}, Program(name, ()))
        return None

    def file(self, file: str) -> tuple[Document, Listing] | Problem:
        """The file of this name, or a copy of it, or else the only script or notebook."""
        wanted, documents = PurePosixPath(file.lower()), self.bundle.documents

        def merits(document: Document) -> tuple[object, ...]:
            path = PurePosixPath(document.file.lower())
            touched = not self.untouched(self.library.listing(document))
            ends = f"/{path}".endswith(f"/{wanted}")
            return touched, path.suffix == ".py", ends, -len(path.parts), copy_numbers(document)

        named = named_like(wanted.stem, documents)
        named = named or [
            one for one in documents if f"/{one.file}".endswith(f"/{wanted.stem}/__init__.py")
        ]
        if named:
            document = max(named, key=merits)
            return document, self.library.listing(document)
        for document in documents:
            for path in (file, PurePosixPath(file).name):
                if written := self.library.written(document, path):
                    return document, written
        for name, failure in self.bundle.failures.items():
            if wanted.name in name.lower():
                return absence.cannot_read([failure])
        own = [one for one in documents if not plain_name(one).startswith(("test_", "__init__"))]
        given = self.starter.documents
        if named_like(wanted.stem, given):  # The other starters are for other questions.
            others = [one for file in given for one in named_like(_stem(file.file), own)]
            own = [one for one in own if one not in others]
            renamed = re.compile(rf"{_letters(wanted.stem)}(?!\d)")
            own = [one for one in own if renamed.search(_letters(_stem(one.file)))] or own
        own = [one for one in own if not self.untouched(self.library.listing(one))] or own
        own = [one for one in own if one.is_history] or own
        if len(own) == 1 and not any(named_like(stem, own) for stem in self._reserved):
            return own[0], self.library.listing(own[0])
        return absence.no_file(self.bundle, file)

    def absent(
        self, names: tuple[str, ...], found: list[Candidate], noun: str, others: Iterable[str] = ()
    ) -> NameFound:
        """The likeliest cause, and whether it shows an attempt at this question."""
        bundle, starter, best = self.bundle, self.starter, found[0] if found else None
        known = {*absence.defined_names(starter), *names, *others}
        is_blank = noun == ANY_NAME and best is not None
        if not is_blank and (problem := absence.near_miss(bundle, names[0], known, noun)):
            return NameFound(problem, self._is_for_this_question(problem, names[0]))
        if problem := absence.unreadable(bundle):
            return NameFound(problem, False)  # It shows nothing of which questions it answers.
        if best and best.standing is Progress.ABSENT_IMPORT:
            return NameFound(
                absence.imported_only(best.statement.node, names[0], _definition(best))
            )
        problem = absence.misplaced(bundle, names)
        if problem and not (best and absence.misplaced(starter, names)):
            return NameFound(problem, self._is_for_this_question(problem, names[0]))
        if best:
            return NameFound(unwritten(best), False)
        in_text = (absence.in_a_text_cell(one, names[0]) for one in bundle.documents)
        if noun == ANY_NAME and (words := next(filter(None, in_text), "")):
            return NameFound(Problem(Verdict.MISSING, words))
        return NameFound(absence.not_found(bundle, names[0], noun), False)

    def _is_for_this_question(self, problem: Problem, name: str) -> bool:
        at, handout = problem.position, self.handout(name)
        files = (one for one in self.bundle.documents if at and one.file == at.file)
        other_work = (
            one for file in files for one in handout.other_work(self.library.listing(file))
        )
        return not any(at and one.covers(at) for one in other_work)

    def doubts(self, name: str, named: NameFound, found: list[Candidate]) -> Iterator[str]:
        """The other definitions of `name` that a marker may want to look at."""
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None or named.is_variable:
            return
        graded = f"{chosen.name} at {place(_definition(chosen))} was graded"
        if later := chosen.passed_over:
            why = "is not valid Python" if later.fault else "takes other arguments"
            if user := self.handout(name).other_work(chosen.listing).get(later):
                why = f"is a helper of {user}"
            why = "is under a magic that keeps no definitions" if later.aside else why
            yield f"{graded}; a later one at {place(later.origin)} {why}."
        for rival in _rivals(chosen, found)[:MAX_DOUBTS]:
            ours = {one.gist for one in plan.parts[""].needed if isinstance(one.node, Function)}
            ours.add(chosen.statement.gist)
            theirs = {one.gist for one in rival.listing.statements}
            if ours - theirs and rival.standing is not Progress.IMPORTED:
                yield f"{graded}; {rival.document.file} has a different one."

    def notes(self, name: str, chosen: Candidate, found: list[Candidate]) -> tuple[str, ...]:
        """Why this file and this name were graded."""
        notes = []
        file = chosen.document.file
        if rivals := _rivals(chosen, found):
            others = listing(one.document.file for one in rivals[:3])
            why = why_preferred(chosen, rivals[0], name, self.handout(name))
            notes.append(f"{file} was graded rather than {others}: {why}.")
        elif len(found) > 1:
            notes.append(f"{file} was graded: it is the only file with an answer in {chosen.name}.")
        if chosen.name != name:
            notes.append(f"{chosen.name} was accepted in place of {name}.")
        return (*notes, *list(self.bundle.unreadable.values())[:3])


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def named_like(stem: str, documents: Sequence[Document]) -> list[Document]:
    """A notebook's name need be no identifier: `Problem Set-1.ipynb` is `problem_set_1`."""
    named = [one for one in documents if plain_name(one).partition(".")[0] == stem]
    return named or [
        one
        for one in documents
        if one.is_notebook
        and _letters(stem) in map(_letters, map(_stem, (one.file, plain_name(one))))
    ]


def _may_make(statement: Statement, name: str) -> bool:
    uses = statement.uses
    if not statement.can_run or (statement.is_stub and not uses.makes_calls):
        return False
    by_text = bool(statement.words & _BINDS_BY_NAME)
    return by_text or name in uses.stores or (uses.patches and name in uses.sets)


def _definition(candidate: Candidate) -> Position:
    """The `def` line; for `f = cache(f)`, that of the function which is wrapped."""
    statement, name = candidate.statement, candidate.name
    for earlier in reversed(candidate.listing.bindings(name)):
        wraps = name in statement.uses.now and not isinstance(statement.node, Function)
        if wraps and earlier.node and not earlier.is_stub and earlier.index < statement.index:
            statement = earlier
    if statement.node is None:
        return statement.origin
    return statement.position(binder(statement.node, name).lineno - start_line(statement.node) + 1)


def unwritten(best: Candidate) -> Problem:
    position = _definition(best)
    state = "as it was handed out" if best.standing is Progress.HANDED_OUT else "an empty stub"
    state = "`...`" if best.statement.source.endswith("= ...") else state
    message = f"{best.name} at {place(position)} is still {state}: no answer was written in it."
    return Problem(Verdict.MISSING, message, position)


def borrowed(chosen: Candidate, handout: Starter) -> Problem:
    position = _definition(chosen)
    user = handout.other_work(chosen.listing).get(chosen.statement, "another question")
    message = (
        f"{chosen.name} at {place(position)} is a helper of {user}, so it may not be meant as the "
        "answer to this question. The marks wait for a person."
    )
    return Problem(Verdict.PENDING, message, position)


def _rivals(chosen: Candidate, found: list[Candidate]) -> list[Candidate]:
    others = (one for one in found if one.document is not chosen.document)
    return [one for one in others if one.standing >= Progress.BROKEN]
