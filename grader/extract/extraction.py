"""Finding what a question grades in a submission: the ways to run it, or why there is none."""

import gc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import PurePosixPath

from grader.common.program import Piece, Position, Program
from grader.common.record import Flag, Verdict
from grader.common.text import listing
from grader.extract import absence, checks
from grader.extract.absence import ANY_NAME, FUNCTION, Problem, place
from grader.extract.bindings import Function, binder
from grader.extract.cells import Document, TooComplexError
from grader.extract.definitions import (
    Candidate,
    Progress,
    best_in,
    candidates,
    is_defined,
    why_preferred,
)
from grader.extract.documents import Bundle
from grader.extract.listing import Library, Listing
from grader.extract.readings import Plan, Reading
from grader.extract.starter import Starter, plain_name
from grader.extract.statements import Statement, first_line
from grader.extract.syntax import compile_fault, parse
from grader.rubric.model import Question

DOUBT = "doubtful_reading"
_MAX_DOUBTS = 3
_BINDS_BY_NAME = frozenset({"global", "globals", "exec", "setattr"})


@dataclass(frozen=True)
class Named:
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


@dataclass(frozen=True)
class Extraction:
    """With a `problem` there are no readings. `attempted` is False if nothing shows a try."""

    problem: Problem | None = None
    attempted: bool = True
    definition: Position | None = None
    document: Document | None = None
    flags: tuple[Flag, ...] = ()
    notes: tuple[str, ...] = ()
    names: dict[str, Named] = field(default_factory=dict, repr=False, compare=False)
    _readings: Callable[[], Iterable[Reading]] = field(default=tuple, repr=False, compare=False)

    def readings(self) -> Iterator[Reading]:
        """The ways to run it, in the order to try them. Each is worked out when asked for."""
        return iter(self._readings())


def extract_for(question: Question, bundle: Bundle, starter: Bundle | None = None) -> Extraction:
    """Find whatever `question` grades. `starter` is what students were handed."""
    if question.function:
        return extract(bundle, question.function, question.aliases, starter)
    if not question.has_code:
        return Extraction(attempted=False)
    finder = _Finder(bundle, starter)
    if question.names:
        return _within_limits(partial(finder.several, question.names))
    if question.module:
        return _within_limits(partial(finder.module, question.module, question.until))
    return _within_limits(partial(finder.script, question.program))


def extract(
    bundle: Bundle, function: str, aliases: Iterable[str] = (), starter: Bundle | None = None
) -> Extraction:
    """Find `function`, or failing that one of `aliases`."""
    return _within_limits(partial(_Finder(bundle, starter).function, (function, *aliases)))


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _named_like(stem: str, documents: Sequence[Document]) -> list[Document]:
    """A notebook's name need be no identifier: `Problem Set-1.ipynb` is `problem_set_1`."""
    named = [one for one in documents if plain_name(one).partition(".")[0] == stem]
    return named or [
        one
        for one in documents
        if one.is_notebook
        and _letters(stem) in map(_letters, map(_stem, (one.file, plain_name(one))))
    ]


def _within_limits(find: Callable[[], Extraction]) -> Extraction:
    collecting = gc.isenabled()
    gc.disable()  # Going over the growing syntax trees again and again takes more than linear time.
    try:
        return find()
    except TooComplexError as limit:
        message = f"The code is too much to read: {limit}. Hand in only your answers."
        return Extraction(Problem(Verdict.UNREADABLE, message))
    finally:
        if collecting:
            gc.enable()


class _Finder:
    """Has one method for each kind of question."""

    def __init__(self, bundle: Bundle, starter: Bundle | None) -> None:
        self.bundle, self.starter = bundle, starter
        self.library = Library(bundle.documents)

    def function(self, names: tuple[str, ...]) -> Extraction:
        handout = self._handout(names[0])
        found = candidates(self.bundle.documents, self.library, names, handout)
        answers = (one for one in found if Progress.STUB < one.standing >= found[0].standing)
        named = next(filter(self._shows_work, map(self._named, answers)), None)
        if named is None and (dynamic := self._made_at_run_time(names[0])):
            return Extraction(_readings=lambda: [dynamic.alone()])
        named = named or self._absent(names, found, FUNCTION)
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None:
            return self._without_answer(named, found[0].document if found else None)
        notes = self._notes(names[0], chosen, found)
        result = Extraction(None, True, named.definition, chosen.document, notes=notes)
        if chosen.standing is Progress.BORROWED:
            return replace(result, problem=_borrowed(chosen, handout), attempted=False)
        if problem := named.unsound:
            return replace(result, problem=problem, flags=_flags_if_held([problem]))
        doubts = _doubts(chosen, found, plan, handout)[:_MAX_DOUBTS]
        return replace(
            result,
            flags=tuple(Flag(DOUBT, doubt) for doubt in doubts),
            notes=(*notes, *doubts),
            names={names[0]: named},
            _readings=plan.readings,
        )

    def several(self, names: list[str]) -> Extraction:
        listings = [self.library.listing(one) for one in self.bundle.documents]
        variables = {name for name in names if not any(is_defined(one, name) for one in listings)}
        documents = self.bundle.documents
        found = {
            name: candidates(
                documents, self.library, (name,), self._handout(name), name in variables
            )
            for name in names
        }
        picked = _from_one_file(found)
        answers = {}
        for name in names:
            if name in picked:
                answers[name] = self._named(picked[name], is_variable=name in variables)
            elif not found[name] and (plan := self._made_at_run_time(name)):
                answers[name] = Named(plan=plan, is_variable=True)
            else:
                answers[name] = self._absent((name,), found[name], ANY_NAME, names)
        plans = [one.plan for one in answers.values() if one.plan]
        if not plans:
            first = next((one for one in answers.values() if one.attempted), answers[names[0]])
            return self._without_answer(
                first, next((f[0].document for f in found.values() if f), None)
            )
        main = next(iter(picked.values()), None)
        template = Program("", ())
        result = self._together(answers, plans[0].listing, template, main and main.document)
        notes = self._notes(main.name, main, found[main.name]) if main else ()
        doubts = [
            doubt
            for name, one in answers.items()
            if one.chosen and one.plan and not one.is_variable
            for doubt in _doubts(one.chosen, found[name], one.plan, self._handout(name))
        ][:_MAX_DOUBTS]
        flags = (*result.flags, *(Flag(DOUBT, doubt) for doubt in doubts))
        return replace(result, flags=flags, notes=(*notes, *doubts))

    def module(self, name: str, until: str) -> Extraction:
        located = self._file(name.replace(".", "/") + ".py")
        if isinstance(located, Problem):
            return Extraction(located, attempted=False)
        document, whole = located
        if until and document.is_notebook:
            given = _named_like(name, self.starter.documents if self.starter else ())
            document = checks.until(document, until, next(iter(given), None))
            others = (one for one in self.bundle.documents if one.file != document.file)
            self.library = Library((document, *others))
            whole = self.library.listing(document)
        imported = [replace(one) for one in whole.statements if until or not one.main_only]
        own = Listing(whole.path, imported)
        answers = {}
        for defined in own.names:
            variable = not is_defined(own, defined)
            best = best_in(document, own, self.library, defined, self._handout(defined), variable)
            if best and not (variable and best.statement.can_run):
                answers[defined] = self._named(best)
                if best.standing is Progress.STUB:
                    answers[defined] = replace(answers[defined], problem=_unwritten(best))
        template = Program("", (), name=name)
        result = self._together(answers, own, template, document)
        if until and not result.problem:
            # Its tests were written for a notebook that has run from the top.
            plan = Plan(self.library, own, {}, template)
            result = replace(result, _readings=lambda: [plan.alone()])
        return replace(result, attempted=True) if not result.problem else result

    def script(self, file: str) -> Extraction:
        located = self._file(file)
        if isinstance(located, Problem):
            return Extraction(located, attempted=False)
        document, own = located
        broken = [one for one in own.statements if one.fault or one.conflict]
        broken = [one for one in broken if not one.aside or one.conflict]
        if broken:
            culprit = min(broken, key=lambda one: (not one.conflict, one.is_valid))
            problem = absence.unsound(culprit, "the program", is_own=True)
            return Extraction(problem, document=document, flags=_flags_if_held([problem]))
        if blank := self._untouched(own):
            return Extraction(blank, attempted=False, document=document)
        reading = Plan(self.library, own, {}, Program("", (), script=True)).alone()
        text = document.cells[0].source if len(document.cells) == 1 else ""
        is_plain = not (document.is_notebook or reading.left_out or "get_ipython" in text)
        if text and is_plain and isinstance(parse(text), list) and not compile_fault(text):
            pieces = (Piece(text, Position(document.file, None, 1)),)
            reading = replace(reading, program=replace(reading.program, pieces=pieces))
        return Extraction(document=document, _readings=lambda: [reading])

    def _together(
        self, answers: dict[str, Named], own: Listing, template: Program, document: Document | None
    ) -> Extraction:
        """One program for several names, so that one which cannot run costs only its own cases."""
        for name, one in answers.items():
            its_own = one.chosen is not None and not one.chosen.statement.can_run
            if not one.problem and (its_own or not one.is_variable) and one.unsound:
                answers[name] = replace(one, problem=one.unsound)
        graded = {
            name: one.chosen.statement
            for name, one in answers.items()
            if one.chosen and one.chosen.statement.can_run and not one.is_variable
        }
        if problem := self._untouched(own):
            return Extraction(problem, attempted=False, document=document)
        plan = Plan(
            self.library, own, graded, template, True, bool(document and document.is_history)
        )
        attempted = any(map(self._shows_work, answers.values()))
        flags = _flags_if_held(one.problem for one in answers.values() if one.problem)
        result = Extraction(None, attempted, None, document, flags, names=answers)
        if any(one.is_variable for one in answers.values()):
            return replace(result, _readings=lambda: [plan.alone()])
        plan.needed()  # A limit is met here, and not while the cases run.
        return replace(result, _readings=plan.readings)

    def _handout(self, name: str) -> Starter:
        return Starter(self.starter.documents if self.starter else (), name)

    def _named(self, chosen: Candidate, is_variable: bool = False) -> Named:
        graded, template = {chosen.name: chosen.statement}, Program(chosen.name, ())
        history = chosen.document.is_history
        plan = Plan(self.library, chosen.listing, graded, template, is_history=history)
        return Named(None, True, chosen, plan, is_variable)

    def _shows_work(self, named: Named) -> bool:
        """Whether any of it is the student's own. That may all be in a helper."""
        chosen, plan = named.chosen, named.plan
        if chosen is None or plan is None or chosen.standing is not Progress.HANDED_OUT:
            return named.attempted
        used = (one for part in plan.parts.values() for one in (*part.needed, *part.broken))
        others = chosen.listing.mentions(chosen.name) if named.is_variable else ()
        return not all(map(self._handout(chosen.name).holds, (*used, *others)))

    def _untouched(self, own: Listing) -> Problem | None:
        holds = self._handout("").holds
        if not all(one.why_not_run or holds(one) for one in own.statements):
            return None
        state = "is still as it was handed out" if self.starter else "has no code"
        return Problem(Verdict.MISSING, f"{own.path} {state}: no answer was written in it.")

    def _made_at_run_time(self, name: str) -> Plan | None:
        """A file may give `name` its value by `global` or `exec`, with no plain definition."""
        sets = re.compile(rf"""\bglobal\b.*\b{name}\b|["']{name}["']|\b(def {name}\b|{name} *=)""")
        for document in self.bundle.documents:
            if any(name in cell.source for cell in document.cells):
                own = self.library.listing(document)
                for one in own.mentions(name):
                    if one.words & _BINDS_BY_NAME and one.can_run and _sets(one, name, sets):
                        return Plan(self.library, own, {}, Program(name, ()))
        return None

    def _file(self, file: str) -> tuple[Document, Listing] | Problem:
        """The file of this name, or a copy of it, or else the only script or notebook."""
        wanted, documents = PurePosixPath(file.lower()), self.bundle.documents

        def merits(document: Document) -> tuple[object, ...]:
            path = PurePosixPath(document.file.lower())
            touched = not self._untouched(self.library.listing(document))
            numbers = [int(number) for number in re.findall(r"\d{1,18}", path.name)]
            ends = f"/{path}".endswith(f"/{wanted}")
            return touched, path.suffix == ".py", ends, -len(path.parts), numbers

        named = _named_like(wanted.stem, documents)
        named = named or [
            one for one in documents if f"/{one.file}".endswith(f"/{wanted.stem}/__init__.py")
        ]
        if named:
            document = max(named, key=merits)
            return document, self.library.listing(document)
        for document in documents:
            if written := self.library.written(document, file):
                return document, written
        causes = self.bundle.unreadable
        if cause := next((causes[one] for one in causes if wanted.name in one.lower()), None):
            return Problem(Verdict.UNREADABLE, cause)
        own = [one for one in documents if not plain_name(one).startswith(("test_", "__init__"))]
        given = self.starter.documents if self.starter else ()
        if _named_like(wanted.stem, given):  # The other starters are for other questions.
            others = [one for file in given for one in _named_like(_stem(file.file), own)]
            own = [one for one in own if one not in others]
            renamed = re.compile(rf"{_letters(wanted.stem)}(?!\d)")
            own = [one for one in own if renamed.search(_letters(_stem(one.file)))] or own
        own = [one for one in own if not self._untouched(self.library.listing(one))] or own
        if len(own) == 1:
            return own[0], self.library.listing(own[0])
        return absence.no_file(self.bundle, file)

    def _absent(
        self, names: tuple[str, ...], found: list[Candidate], noun: str, others: Iterable[str] = ()
    ) -> Named:
        """The likeliest cause, and whether it shows an attempt at this question."""
        bundle, starter, best = self.bundle, self.starter, found[0] if found else None
        known = {*(absence.defined_names(starter) if starter else ()), *names, *others}
        is_blank = noun == ANY_NAME and best is not None
        if not is_blank and (problem := absence.near_miss(bundle, names[0], known, noun)):
            return Named(problem, self._is_for_this_question(problem, names[0]))
        if problem := absence.unreadable(bundle):
            return Named(problem, False)  # It shows nothing of which questions it answers.
        if best and best.standing is Progress.ABSENT_IMPORT:
            return Named(absence.imported_only(best.statement.node, names[0], _definition(best)))
        problem = absence.misplaced(bundle, names)
        if problem and not (best and starter and absence.misplaced(starter, names)):
            return Named(problem, self._is_for_this_question(problem, names[0]))
        if best:
            return Named(_unwritten(best), False)
        in_text = (absence.in_a_text_cell(one, names[0]) for one in bundle.documents)
        if noun == ANY_NAME and (words := next(filter(None, in_text), "")):
            return Named(Problem(Verdict.MISSING, words))
        return Named(absence.not_found(bundle, names[0], noun), False)

    def _is_for_this_question(self, problem: Problem, name: str) -> bool:
        at, handout = problem.position, self._handout(name)
        files = (one for one in self.bundle.documents if at and one.file == at.file)
        other_work = (
            one for file in files for one in handout.other_work(self.library.listing(file))
        )
        return not any(at and one.covers(at) for one in other_work)

    def _without_answer(self, named: Named, document: Document | None) -> Extraction:
        assert named.problem
        notes = [one for one in self.bundle.unreadable.values() if one not in named.problem.message]
        return Extraction(named.problem, named.attempted, None, document, notes=tuple(notes[:3]))

    def _notes(self, name: str, chosen: Candidate, found: list[Candidate]) -> tuple[str, ...]:
        notes = []
        file = chosen.document.file
        if rivals := _rivals(chosen, found):
            others = listing(one.document.file for one in rivals[:3])
            why = why_preferred(chosen, rivals[0], name, self._handout(name))
            notes.append(f"{file} was graded rather than {others}: {why}.")
        elif len(found) > 1:
            notes.append(f"{file} was graded: it is the only file with an answer in {chosen.name}.")
        if chosen.name != name:
            notes.append(f"{chosen.name} was accepted in place of {name}.")
        return (*notes, *list(self.bundle.unreadable.values())[:3])


def _sets(statement: Statement, name: str, pattern: re.Pattern[str]) -> bool:
    by_text = statement.words & (_BINDS_BY_NAME - {"global"}) and pattern.search(statement.source)
    return bool(by_text) or name in statement.uses.changes_later


def _from_one_file(found: dict[str, list[Candidate]]) -> dict[str, Candidate]:
    """Each name's definition in one listing: that of the file which answers most comes first.

    Files that answer the other names are put above it.
    """
    real = {
        name: [one for one in its if one.standing > Progress.STUB] for name, its in found.items()
    }
    merit = Counter[str]()
    for its in real.values():
        for rank, one in enumerate(its):
            merit[one.document.file] += 100 * min(one.standing, Progress.BORROWED) - rank
    picked = {}
    for name, its in real.items():
        if its:
            picked[name] = max(
                its, key=lambda one: (one.standing > Progress.HANDED_OUT, merit[one.document.file])
            )
    picked = dict(sorted(picked.items(), key=lambda pair: -merit[pair[1].document.file]))
    listings = list(dict.fromkeys(one.listing for one in picked.values()))
    if len(listings) < 2:
        return picked
    copies = {one: replace(one, section=0) for its in listings[::-1] for one in its.statements}
    joined = Listing(listings[0].path, list(copies.values()))
    return {
        name: one._replace(listing=joined, statement=copies[one.statement])
        for name, one in picked.items()
    }


def _definition(candidate: Candidate) -> Position:
    """The `def` line; for `f = cache(f)`, that of the function which is wrapped."""
    statement, name = candidate.statement, candidate.name
    for earlier in reversed(candidate.listing.bindings(name)):
        wraps = name in statement.uses.now and not isinstance(statement.node, Function)
        if wraps and earlier.node and not earlier.is_stub and earlier.index < statement.index:
            statement = earlier
    if statement.node is None:
        return statement.origin
    return statement.position(binder(statement.node, name).lineno - first_line(statement.node) + 1)


def _unwritten(best: Candidate) -> Problem:
    position = _definition(best)
    state = "as it was handed out" if best.standing is Progress.HANDED_OUT else "an empty stub"
    state = "`...`" if best.statement.source.endswith("= ...") else state
    message = f"{best.name} at {place(position)} is still {state}: no answer was written in it."
    return Problem(Verdict.MISSING, message, position)


def _borrowed(chosen: Candidate, handout: Starter) -> Problem:
    position = _definition(chosen)
    user = handout.other_work(chosen.listing).get(chosen.statement, "another question")
    message = (
        f"{chosen.name} at {place(position)} is a helper of {user}, so it may not be meant as the "
        "answer to this question. The marks wait for a person."
    )
    return Problem(Verdict.PENDING, message, position)


def _flags_if_held(problems: Iterable[Problem]) -> tuple[Flag, ...]:
    return tuple(Flag(DOUBT, one.message) for one in problems if one.verdict.held)


def _rivals(chosen: Candidate, found: list[Candidate]) -> list[Candidate]:
    others = (one for one in found if one.document is not chosen.document)
    return [one for one in others if one.standing >= Progress.BROKEN]


def _doubts(chosen: Candidate, found: list[Candidate], plan: Plan, handout: Starter) -> list[str]:
    doubts = []
    graded = f"{chosen.name} at {place(_definition(chosen))} was graded"
    if later := chosen.passed_over:
        why = "is not valid Python" if later.fault else "takes other arguments"
        if user := handout.other_work(chosen.listing).get(later):
            why = f"is a helper of {user}"
        why = "is under a magic that keeps no definitions" if later.aside else why
        doubts.append(f"{graded}; a later one at {place(later.origin)} {why}.")
    for rival in _rivals(chosen, found)[:_MAX_DOUBTS]:
        ours = {one.gist for one in plan.parts[""].needed if isinstance(one.node, Function)}
        theirs = {one.gist for one in rival.listing.statements}
        if not ours | {chosen.statement.gist} <= theirs and rival.standing is not Progress.IMPORTED:
            doubts.append(f"{graded}; {rival.document.file} has a different one.")
    return doubts
