"""This module finds a name or a file in a submission, and says what was found or why not."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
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
Chooser = Callable[[list[Document]], list[Document]]
_BINDS_BY_NAME = frozenset({"globals", "exec", "setattr"})


@dataclass(frozen=True)
class NameFound:
    """A `NameFound` says how one of a question's names was answered.

    `plan` reads the file for this name alone. If there is a `problem`, the cases that use the name
    are not run.
    """

    problem: Problem | None = None
    attempted: bool = True
    chosen: Candidate | None = None
    plan: Plan | None = None
    is_variable: bool = False

    @cached_property
    def definition(self) -> Position | None:
        return self.chosen and _definition_position(self.chosen)

    @cached_property
    def needs(self) -> frozenset[Position]:
        """Return the positions of the statements that this name plainly uses."""
        parts = self.plan.parts.values() if self.plan else ()
        return frozenset(statement.origin for part in parts for statement in part.needed)

    @cached_property
    def unsound(self) -> Problem | None:
        """Return the reason why a statement that this name plainly uses cannot run, if any."""
        if self.plan is None or self.chosen is None:
            return None
        own = self.chosen.statement
        broken = [statement for part in self.plan.parts.values() for statement in part.broken]
        culprit = min(
            broken,
            key=lambda statement: (
                not statement.conflict,
                statement.is_valid,
                statement is not own,
            ),
            default=None,
        )
        return absence.unsound(culprit, self.chosen.name, culprit is own) if culprit else None

    @property
    def repetition(self) -> str:
        """Return a note about other definitions of the name in its file, or "" if it has none."""
        if self.chosen is None or self.is_variable:
            return ""
        name, last = self.chosen.name, self.chosen.statement
        earlier = [
            str(binding.origin)
            for binding in self.chosen.listing.bindings(name)
            if binding.index < last.index and binding.uses.functions and not binding.is_stub
            if binding.gist != last.gist and name not in last.uses.now
        ]
        if not earlier:
            return ""
        return (
            f"{name} is defined more than once: also at {listing(earlier[-3:])}. The last counts."
        )


class Finder:
    """A `Finder` looks through one submission. `starter` is what students were handed.

    A file with a stem in `reserved` answers the question that asks for it, and stands in for none.
    """

    def __init__(
        self, bundle: Bundle, starter: Bundle | None, reserved: Iterable[str] = ()
    ) -> None:
        self.bundle, self.library, self._reserved = bundle, bundle.library, reserved
        self.starter = starter or Bundle()

    def handout(self, name: str) -> Starter:
        """Return what was handed out, as it bears on this name."""
        return Starter(self.starter, name)

    def candidates(self, *names: str, variable: bool = False) -> list[Candidate]:
        return candidates(self.bundle, names, self.handout(names[0]), variable)

    def named(self, chosen: Candidate, is_variable: bool = False) -> NameFound:
        """Plan how to run the definition that was chosen."""
        graded, template = {chosen.name: chosen.statement}, Program(chosen.name, ())
        history = chosen.document.is_history
        plan = Plan(self.library, chosen.listing, graded, template, is_history=history)
        return NameFound(None, True, chosen, plan, is_variable)

    def shows_work(self, named: NameFound) -> bool:
        """Return whether the student wrote any of the answer, if only in a helper."""
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None or chosen.standing is not Progress.HANDED_OUT:
            return named.attempted
        used = (
            statement for part in plan.parts.values() for statement in (*part.needed, *part.broken)
        )
        others = chosen.listing.mentions(chosen.name) if named.is_variable else ()
        return not all(map(self.handout(chosen.name).holds, (*used, *others)))

    def untouched(self, own: Listing) -> Problem | None:
        """Return a problem if the student wrote nothing in this file."""
        holds = self.handout("").holds
        if not all(statement.why_not_run or holds(statement) for statement in own.statements):
            return None
        state = "is still as it was handed out" if self.starter.documents else "has no code"
        message = f"{own.path} {state}: no answer was written in it."
        return Problem(Verdict.MISSING, message, Position(own.path, None, 1))

    def made_at_run_time(self, name: str) -> Plan | None:
        """Return a plan for a file that may define `name` in a way that only running can show."""
        holds = self.handout(name).holds
        for document in self.bundle.documents:
            if any(name in cell.source for cell in document.cells):
                own = self.library.listing(document)
                if any(
                    _may_make(mention, name) and not holds(mention)
                    for mention in own.mentions(name)
                ):
                    return Plan(self.library, own, {}, Program(name, ()))
        return None

    def file(self, file: str, choose: Chooser | None = None) -> tuple[Document, Listing] | Problem:
        """Find the file of this name, or a copy of it, or else the only script or notebook.

        `choose` narrows down the files that might stand in for it.
        """
        wanted, documents = PurePosixPath(file.lower()), self.bundle.documents

        def merits(document: Document) -> tuple[object, ...]:
            path = PurePosixPath(document.file.lower())
            touched = not self.untouched(self.library.listing(document))
            ends = f"/{path}".endswith(f"/{wanted}")
            return touched, path.suffix == ".py", ends, -len(path.parts), copy_numbers(document)

        named = named_like(wanted.stem, documents)
        named = named or [
            document
            for document in documents
            if f"/{document.file}".endswith(f"/{wanted.stem}/__init__.py")
        ]
        if named:
            document = max(named, key=merits)
            if choose and self.untouched(self.library.listing(document)):
                document = self._written_instead(wanted.stem, choose) or document
            return document, self.library.listing(document)
        for document in documents:
            for path in (file, PurePosixPath(file).name):
                if written := self.library.written(document, path):
                    return document, written
        for name, failure in self.bundle.failures.items():
            if wanted.name in name.lower():
                return absence.cannot_read([failure])
        own = [
            document
            for document in documents
            if not plain_name(document).startswith(("test_", "__init__"))
        ]
        given = self.starter.documents
        if named_like(wanted.stem, given):  # The other starters are for other questions.
            others = [document for file in given for document in named_like(_stem(file.file), own)]
            own = [document for document in own if document not in others]
            renamed = re.compile(rf"{_letters(wanted.stem)}(?!\d)")
            own = [
                document for document in own if renamed.search(_letters(_stem(document.file)))
            ] or own
        own = [
            document for document in own if not self.untouched(self.library.listing(document))
        ] or own
        own = [document for document in own if document.is_history] or own
        if choose:
            own = choose([document for document in own if not self._is_reserved(document)])
        if len(own) == 1 and not self._is_reserved(own[0]):
            return own[0], self.library.listing(own[0])
        if own and choose:
            return absence.which_file(own, file)
        return absence.no_file(self.bundle, file)

    def _written_instead(self, stem: str, choose: Chooser) -> Document | None:
        """Return the only file that may be the program, where its own file was left blank."""
        likely = choose(
            [
                document
                for document in self.bundle.documents
                if takes_input(document) or get_close_matches(stem, [_stem(plain_name(document))])
                if not self._is_reserved(document)
                and not named_like(_stem(plain_name(document)), self.starter.documents)
                and not plain_name(document).startswith("test_")
                and not self.untouched(self.library.listing(document))
            ]
        )
        return likely[0] if len(likely) == 1 else None

    def _is_reserved(self, document: Document) -> bool:
        return any(named_like(stem, [document]) for stem in self._reserved)

    def absent(
        self, names: tuple[str, ...], found: list[Candidate], noun: str, others: Iterable[str] = ()
    ) -> NameFound:
        """Work out the likeliest reason why a name is missing, and whether it was attempted."""
        bundle, starter, best = self.bundle, self.starter, found[0] if found else None
        known = {*absence.defined_names(starter), *names, *others}
        is_blank = noun == ANY_NAME and best is not None
        # A file that answers another question holds no misspelling of this one's names.
        free = [document for document in bundle.documents if not self._is_reserved(document)]
        if not is_blank and (problem := absence.near_miss(free, names[0], known, noun)):
            return NameFound(problem, self._is_for_this_question(problem, names[0]))
        if problem := absence.unreadable(bundle):
            return NameFound(problem, False)  # It shows nothing of which questions it answers.
        if best and best.standing is Progress.ABSENT_IMPORT:
            return NameFound(
                absence.imported_only(best.statement.node, names[0], _definition_position(best))
            )
        problem = absence.misplaced(bundle, names)
        if problem and not (best and absence.misplaced(starter, names)):
            return NameFound(problem, self._is_for_this_question(problem, names[0]))
        if best:
            return NameFound(unwritten(best), False)
        in_text = (absence.in_a_text_cell(document, names[0]) for document in bundle.documents)
        if noun == ANY_NAME and (words := next(filter(None, in_text), "")):
            return NameFound(Problem(Verdict.MISSING, words))
        return NameFound(absence.not_found(bundle, names[0], noun), False)

    def _is_for_this_question(self, problem: Problem, name: str) -> bool:
        """Return whether a problem lies outside the code that answers a separate question."""
        at, handout = problem.position, self.handout(name)
        files = (document for document in self.bundle.documents if at and document.file == at.file)
        other_work = (
            statement
            for file in files
            for statement in handout.other_work(self.library.listing(file))
        )
        return not any(at and statement.covers(at) for statement in other_work)

    def doubts(self, name: str, named: NameFound, found: list[Candidate]) -> Iterator[str]:
        """Describe the other definitions of `name` that a marker may want to look at."""
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None or named.is_variable:
            return
        graded = f"{chosen.name} at {place(_definition_position(chosen))} was graded"
        if later := chosen.passed_over:
            why = "is not valid Python" if later.fault else "takes other arguments"
            if user := self.handout(name).other_work(chosen.listing).get(later):
                why = f"is a helper of {user}"
            why = "is under a magic that keeps no definitions" if later.aside else why
            yield f"{graded}; a later one at {place(later.origin)} {why}."
        for rival in _rivals(chosen, found)[:MAX_DOUBTS]:
            ours = {
                statement.gist
                for statement in plan.parts[""].needed
                if isinstance(statement.node, Function)
            }
            ours.add(chosen.statement.gist)
            theirs = {statement.gist for statement in rival.listing.statements}
            if ours - theirs and rival.standing is not Progress.IMPORTED:
                yield f"{graded}; {rival.document.file} has a different one."

    def notes(self, name: str, chosen: Candidate, found: list[Candidate]) -> tuple[str, ...]:
        """Explain why this file and this name were graded."""
        notes = []
        file = chosen.document.file
        if rivals := _rivals(chosen, found):
            others = listing(rival.document.file for rival in rivals[:3])
            why = why_preferred(chosen, rivals[0], name, self.handout(name))
            notes.append(f"{file} was graded rather than {others}: {why}.")
        elif len(found) > 1:
            notes.append(f"{file} was graded: it is the only file with an answer in {chosen.name}.")
        if chosen.name != name:
            notes.append(f"{chosen.name} was accepted in place of {name}.")
        return (*notes, *list(self.bundle.unreadable.values())[:3])


def takes_input(document: Document) -> bool:
    """Return whether a file mentions a way to read what is typed, as most programs do."""
    return bool(re.search(r"\b(input\(|argv\b|stdin\b|argparse\b)", document.code))


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def named_like(stem: str, documents: Sequence[Document]) -> list[Document]:
    """Return the files with this stem.

    A notebook's name need not be an identifier, so `Problem Set-1.ipynb` matches `problem_set_1`.
    """
    named = [document for document in documents if plain_name(document).partition(".")[0] == stem]
    return named or [
        document
        for document in documents
        if document.is_notebook
        and _letters(stem) in map(_letters, map(_stem, (document.file, plain_name(document))))
    ]


def _may_make(statement: Statement, name: str) -> bool:
    """Return whether running the statement could give `name` a value."""
    uses = statement.uses
    if not statement.can_run or (statement.is_stub and not uses.makes_calls):
        return False
    by_text = bool(statement.words & _BINDS_BY_NAME)
    return by_text or name in uses.stores or (uses.patches and name in uses.sets)


def _definition_position(candidate: Candidate) -> Position:
    """Return the position of the `def` line. For `f = cache(f)`, that is the wrapped function's."""
    statement, name = candidate.statement, candidate.name
    for earlier in reversed(candidate.listing.bindings(name)):
        wraps = name in statement.uses.now and not isinstance(statement.node, Function)
        if wraps and earlier.node and not earlier.is_stub and earlier.index < statement.index:
            statement = earlier
    if statement.node is None:
        return statement.origin
    return statement.position(binder(statement.node, name).lineno - start_line(statement.node) + 1)


def unwritten(best: Candidate) -> Problem:
    """Explain that the definition is still a stub, or is as it was handed out."""
    position = _definition_position(best)
    state = "as it was handed out" if best.standing is Progress.HANDED_OUT else "an empty stub"
    state = "`...`" if best.statement.source.endswith("= ...") else state
    message = f"{best.name} at {place(position)} is still {state}: no answer was written in it."
    return Problem(Verdict.MISSING, message, position)


def borrowed(chosen: Candidate, handout: Starter) -> Problem:
    """Explain that the definition is a helper of another question's answer."""
    position = _definition_position(chosen)
    user = handout.other_work(chosen.listing).get(chosen.statement, "another question")
    message = (
        f"{chosen.name} at {place(position)} is a helper of {user}, so it may not be meant as the "
        "answer to this question. The marks wait for a person."
    )
    return Problem(Verdict.PENDING, message, position)


def _rivals(chosen: Candidate, found: list[Candidate]) -> list[Candidate]:
    """Return the candidates in other files in which the student wrote something."""
    others = (candidate for candidate in found if candidate.document is not chosen.document)
    return [rival for rival in others if rival.standing >= Progress.BROKEN]
