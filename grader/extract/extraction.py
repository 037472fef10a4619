"""This module finds a question's answer, and gives the ways to run it or why there is none."""

import gc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from grader.common.program import Piece, Position, Program
from grader.common.record import Flag, Verdict
from grader.extract import absence, checks
from grader.extract.absence import ANY_NAME, FUNCTION, Problem
from grader.extract.answers import (
    MAX_DOUBTS,
    Finder,
    NameFound,
    borrowed,
    named_like,
    takes_input,
    unwritten,
)
from grader.extract.cells import Document, TooComplexError
from grader.extract.definitions import Progress, best_in, is_as_likely
from grader.extract.documents import Bundle
from grader.extract.joining import join, pick
from grader.extract.listing import Library, Listing
from grader.extract.readings import Plan, Reading
from grader.extract.starter import plain_name
from grader.extract.syntax import compile_fault, parse

DOUBT = "doubtful_reading"


@dataclass(frozen=True)
class Extraction:
    """An `Extraction` is what was found for one question: ways to run it, or else a `problem`.

    `attempted` is False if nothing shows that the student tried. `long_shot` runs a file that seems
    to have no answer, but may make one as it runs. `rivals` are other files that the student is
    just as likely to have meant.
    """

    problem: Problem | None = None
    attempted: bool = True
    definition: Position | None = None
    document: Document | None = None
    flags: tuple[Flag, ...] = ()
    notes: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    names: dict[str, NameFound] = field(default_factory=dict, repr=False, compare=False)
    long_shot: "Extraction | None" = field(default=None, repr=False, compare=False)
    _readings: Callable[[], Iterable[Reading]] = field(default=tuple, repr=False, compare=False)

    def readings(self) -> Iterator[Reading]:
        """Yield the ways to run it, in the order to try them. Each is worked out when asked for."""
        return iter(self._readings())


def extract(
    bundle: Bundle,
    function: str,
    aliases: Iterable[str] = (),
    starter: Bundle | None = None,
    reserved: Iterable[str] = (),
) -> Extraction:
    """Find `function`, or failing that one of `aliases`.

    `starter` is what students were handed, and `reserved` are the stems of the files that the
    rubric's questions ask for.
    """
    finder = Finder(bundle, starter, reserved)
    return within_limits(partial(_find_function, finder, (function, *aliases)))


def extract_names(
    bundle: Bundle,
    names: list[str],
    variables: set[str],
    starter: Bundle | None,
    reserved: Iterable[str],
) -> Extraction:
    """Find several definitions or variables, which may lie in several files."""
    return within_limits(partial(_find_names, Finder(bundle, starter, reserved), names, variables))


def extract_module(
    bundle: Bundle,
    module: str,
    until: str = "",
    starter: Bundle | None = None,
    reserved: Iterable[str] = (),
) -> Extraction:
    """Find the file that is imported as `module`. A notebook ends at the test called `until`."""
    return within_limits(partial(_find_module, Finder(bundle, starter, reserved), module, until))


def extract_program(
    bundle: Bundle, file: str, starter: Bundle | None, reserved: Iterable[str], asked_for: set[str]
) -> Extraction:
    """Find the program called `file`. `asked_for` are the names that other questions grade."""
    return within_limits(partial(_find_program, Finder(bundle, starter, reserved), file, asked_for))


def within_limits(find: Callable[[], Extraction]) -> Extraction:
    """Call `find`, and report code that is too large to read as a problem, not an error."""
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


def _find_function(finder: Finder, names: tuple[str, ...]) -> Extraction:
    """Find the answer to a question that asks for one function, under any of its names."""
    found = finder.candidates(*names)
    answers = (
        candidate for candidate in found if Progress.STUB < candidate.standing >= found[0].standing
    )
    named = next(filter(finder.shows_work, map(finder.named, answers)), None)
    named = named or finder.absent(names, found, FUNCTION)
    chosen, plan = named.chosen, named.plan
    if chosen is None or plan is None:
        absent = _without_answer(finder, named, found[0].document if found else None)
        if odd := finder.made_at_run_time(names[0]):
            return replace(absent, long_shot=Extraction(_readings=lambda: [odd.alone()]))
        return absent
    notes = finder.notes(names[0], chosen, found)
    result = Extraction(None, True, named.definition, chosen.document, notes=notes)
    if chosen.standing is Progress.BORROWED:
        return replace(result, problem=borrowed(chosen, finder.handout(names[0])), attempted=False)
    if problem := named.unsound:
        return replace(result, problem=problem, flags=_flags_if_held([problem]))
    rivals = tuple(
        other.document.file
        for other in found
        if other.document is not chosen.document
        and is_as_likely(chosen, other, names[0], finder.handout(names[0]))
    )
    result = replace(result, rivals=rivals, names={names[0]: named}, _readings=plan.readings)
    return _with_doubts(result, finder.doubts(names[0], named, found))


def _find_names(finder: Finder, names: list[str], values: set[str]) -> Extraction:
    """Find the answers to a question that asks for several names, and make one program of them."""
    listings = [finder.library.listing(document) for document in finder.bundle.documents]
    variables = {
        name for name in names if not any(listing.defines(name) for listing in listings)
    } | values
    found = {name: finder.candidates(name, variable=name in variables) for name in names}
    picked = pick(found)
    own, picked = join(picked, finder.library) if picked else (None, picked)
    answers = {}
    for name in names:
        if name in picked:
            answers[name] = finder.named(picked[name], is_variable=name in variables)
        elif not found[name] and (plan := finder.made_at_run_time(name)):
            answers[name] = NameFound(plan=plan, is_variable=True)
        else:
            answers[name] = finder.absent((name,), found[name], ANY_NAME, names)
    plans = [answer.plan for answer in answers.values() if answer.plan]
    if not plans:
        first = next((answer for answer in answers.values() if answer.attempted), answers[names[0]])
        return _without_answer(
            finder,
            first,
            next((options[0].document for options in found.values() if options), None),
        )
    main = next(iter(picked.values()), None)
    own = own or plans[0].listing
    result = _combine_answers(finder, answers, own, Program("", ()), main and main.document)
    notes = finder.notes(main.name, main, found[main.name]) if main else ()
    doubts = (doubt for name in names for doubt in finder.doubts(name, answers[name], found[name]))
    return _with_doubts(replace(result, notes=notes), doubts)


def _find_module(finder: Finder, name: str, until: str) -> Extraction:
    """Find the file that a question asks for as a module, and what it defines."""
    located = finder.file(name.replace(".", "/") + ".py")
    if isinstance(located, Problem):
        return Extraction(located, attempted=False)
    document, whole = located
    if until and document.is_notebook:
        given = named_like(name, finder.starter.documents)
        document = checks.until(document, until, next(iter(given), None))
        others = (other for other in finder.bundle.documents if other.file != document.file)
        finder.library = Library((document, *others))
        whole = finder.library.listing(document)
    imported = [
        replace(statement) for statement in whole.statements if until or not statement.main_only
    ]
    own = Listing(whole.path, imported)
    answers = {}
    for defined in own.names:
        variable = not own.defines(defined)
        best = best_in(document, own, finder.library, defined, finder.handout(defined), variable)
        if best and not (variable and best.statement.can_run):
            answers[defined] = finder.named(best)
            if best.standing is Progress.STUB:
                answers[defined] = replace(answers[defined], problem=unwritten(best))
    template = Program("", (), name=name)
    result = _combine_answers(finder, answers, own, template, document)
    if until and not result.problem:
        # Its tests were written for a notebook that has run from the top.
        plan = Plan(finder.library, own, {}, template)
        result = replace(result, _readings=lambda: [plan.alone()])
    return replace(result, attempted=True) if not result.problem else result


def _likely_programs(finder: Finder, asked_for: set[str], files: list[Document]) -> list[Document]:
    """Choose the files that may be a program under another name, and not another answer."""
    listings = {document.file: finder.library.listing(document) for document in files}
    starters = {plain_name(document) for document in finder.starter.documents}
    others = {file for file, listing in listings.items() if any(map(listing.defines, asked_for))}
    running = {
        file
        for file, listing in listings.items()
        for statement in listing.statements
        if statement.fault or (statement.uses.makes_calls and not statement.uses.functions)
    }
    # Another question's file is the program only if it does more than try out its functions.
    doubling = {
        document.file
        for document in files
        if takes_input(document) or plain_name(document) not in starters
    }
    chosen = running - others or listings.keys() - others or running & doubling
    return [document for document in files if document.file in chosen]


def _find_program(finder: Finder, file: str, asked_for: set[str]) -> Extraction:
    """Find the file that a question asks for as a program."""
    located = finder.file(file, partial(_likely_programs, finder, asked_for))
    if isinstance(located, Problem):
        return Extraction(located, attempted=located.verdict.held)
    document, own = located
    broken = [statement for statement in own.statements if statement.fault or statement.conflict]
    broken = [statement for statement in broken if not statement.aside or statement.conflict]
    if broken:
        culprit = min(broken, key=lambda statement: (not statement.conflict, statement.is_valid))
        problem = absence.unsound(culprit, "the program", is_own=True)
        return Extraction(problem, document=document, flags=_flags_if_held([problem]))
    if blank := finder.untouched(own):
        return Extraction(blank, attempted=False, document=document)
    reading = Plan(finder.library, own, {}, Program("", (), script=True)).alone()
    text = document.cells[0].source if len(document.cells) == 1 else ""
    is_plain = not (document.is_notebook or reading.left_out or "get_ipython" in text)
    if text and is_plain and isinstance(parse(text), list) and not compile_fault(text):
        pieces = (Piece(text, Position(document.file, None, 1)),)
        reading = replace(reading, program=replace(reading.program, pieces=pieces))
    notes: tuple[str, ...] = ()
    if not named_like(PurePosixPath(file.lower()).stem, [document]) and not document.is_notebook:
        notes = (f"{document.file} was taken for {file}, which is the name that was asked for.",)
    return Extraction(document=document, notes=notes, _readings=lambda: [reading])


def _combine_answers(
    finder: Finder,
    answers: dict[str, NameFound],
    own: Listing,
    template: Program,
    document: Document | None,
) -> Extraction:
    """Make one program for several names, in which a name that cannot run fails only its cases."""
    for name, answer in answers.items():
        its_own = answer.chosen is not None and not answer.chosen.statement.can_run
        if not answer.problem and (its_own or not answer.is_variable) and answer.unsound:
            answers[name] = replace(answer, problem=answer.unsound)
    graded = {
        # What another file answers is imported at the top.
        name: answer.chosen.statement if answer.chosen.listing is own else own.bindings(name)[0]
        for name, answer in answers.items()
        if answer.chosen and answer.chosen.statement.can_run and not answer.is_variable
    }
    if problem := finder.untouched(own):
        return Extraction(problem, attempted=False, document=document)
    plan = Plan(finder.library, own, graded, template, True, bool(document and document.is_history))
    attempted = any(map(finder.shows_work, answers.values()))
    flags = _flags_if_held(answer.problem for answer in answers.values() if answer.problem)
    result = Extraction(None, attempted, None, document, flags, names=answers)
    if any(answer.is_variable for answer in answers.values()):
        return replace(result, _readings=lambda: [plan.alone()])
    plan.needed()  # A limit is met here, and not while the cases run.
    return replace(result, _readings=plan.readings)


def _without_answer(finder: Finder, named: NameFound, document: Document | None) -> Extraction:
    """Return the extraction for a missing answer, with a note on each unreadable file."""
    assert named.problem
    notes = [
        message
        for message in finder.bundle.unreadable.values()
        if message not in named.problem.message
    ]
    return Extraction(named.problem, named.attempted, None, document, notes=tuple(notes[:3]))


def _with_doubts(found: Extraction, doubts: Iterable[str]) -> Extraction:
    first = list(islice(doubts, MAX_DOUBTS))
    flags = (*found.flags, *(Flag(DOUBT, doubt) for doubt in first))
    return replace(found, flags=flags, notes=(*found.notes, *first))


def _flags_if_held(problems: Iterable[Problem]) -> tuple[Flag, ...]:
    return tuple(Flag(DOUBT, problem.message) for problem in problems if problem.verdict.held)
