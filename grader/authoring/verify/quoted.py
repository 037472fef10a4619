"""This module checks that the answers which a handout prints would be marked right.

A call of the question's function on literals is judged as a student's answer would be. Any other
example is judged as doctest would judge it. An example whose own answer is random is not judged.
"""

import ast
import doctest
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from grader.authoring.verify.check import CheckResult, Subject
from grader.channels import Answered, Rules, first_difference
from grader.channels.chance import CHANCE
from grader.channels.checker import CheckerFailed
from grader.channels.printed import PRINTED, screen_of
from grader.common.errors import GraderError
from grader.common.program import Program
from grader.common.text import count, one_line
from grader.extract.bindings import Definition
from grader.extract.solution import parse, source_of
from grader.fixtures.chance import may_draw
from grader.judging.chance import FIRST_SEED, take_runs
from grader.judging.exceptions import describe
from grader.rubric.cases import read_call, read_literal
from grader.rubric.files import read_text
from grader.sandbox.case import Case, Seen, pack_cases
from grader.sandbox.job import MB, Job, JobLimits
from grader.values.show import show, show_both, show_call

# The examples of one docstring, which share their variables.
Session = list[doctest.Example]
Calls = dict[doctest.Example, Answered]
# An example may use a tool of the course that the reference does not have.
_LACKING = {"NameError", "ImportError"}
# How often an example that disagrees is run again: in one process, and in a process each.
_RUNS_TOGETHER, _RUNS_APART = 2000, 20


def check_quoted(subject: Subject) -> CheckResult:
    """Run the `>>>` examples of the rubric's `quoted` file on the reference."""
    question = subject.question
    if question.quoted is None:
        return CheckResult(None, "the rubric names no `quoted` file")
    if subject.task.kind.main_channel is PRINTED:
        return CheckResult(None, "a program has no `>>>` examples; list its examples as `runs`")
    path = subject.rubric.folder / question.quoted
    names = [*question.graded_names, *question.aliases]
    sessions = docstrings(path)
    calls = literal_calls(sessions, names) if question.function else {}
    faults, unread, answers = dict(_wrong_calls(subject, calls)), [], len(calls)
    call_sign = r"\(" if question.function else r"\b"
    is_own = re.compile(rf"\b({'|'.join(names)}){call_sign}" if names else "").search
    for session in sessions:
        if not any(is_own(example.source) for example in session if example not in calls):
            continue
        for example, seen in _replayed(subject, session):
            if example in calls:
                continue
            source = one_line(example.source.strip())
            fault = _unlike_doctest(subject, example, seen)
            if fault and seen and seen.raised and {*seen.raised.types} & _LACKING:
                unread.append(f"not checked from here, since {fault}: {source}")
                break
            answers += bool(example.want)
            faults |= {example: f"{source}: {fault}"} if fault else {}
    by_chance = {
        example
        for session in sessions
        if faults.keys() & set(session)
        for example in _random_examples(subject, session, calls)
    }
    if wrong := tuple(fault for example, fault in faults.items() if example not in by_chance):
        return CheckResult(False, f"the reference disagrees with {path}", wrong)
    if faults:
        return CheckResult(None, f"the examples in {path} that differ have random answers")
    if not answers:
        call = f"{question.function}(3)" if question.function else next(iter(names), "f(3)")
        return CheckResult(
            False, f"{path} has no example such as `>>> {call}`. Add one.", (*unread,)
        )
    return CheckResult(True, f"agrees with {count(answers, 'answer')} in {path}", tuple(unread))


def docstrings(path: Path) -> list[Session]:
    """Return the examples of each docstring in a file. A text file counts as one docstring."""
    if path.suffix in (".py", ".ipynb"):
        nodes = ast.walk(parse(path, source_of(path)))
        documented = (node for node in nodes if isinstance(node, ast.Module | Definition))
        texts = [ast.get_docstring(node) or "" for node in documented]
    else:
        texts = [read_text(path)]
    parser = doctest.DocTestParser()
    try:
        return [parser.get_examples(re.sub(r"(?m)^ *```.*", "", text), path.name) for text in texts]
    except ValueError as error:
        raise GraderError(f"{path}: has a malformed `>>>` example: {error}. Fix it.") from None


def literal_calls(sessions: list[Session], names: Collection[str]) -> Calls:
    """Find the examples that call a function by one of `names`, with literals in and out."""
    calls = {}
    for example in chain.from_iterable(sessions):
        with suppress(ValueError):
            called, arguments = read_call(example.source)
            raises = (example.exc_msg or "").split(":")[0].strip().rpartition(".")[2]
            value = read_literal(example.want) if example.want and not raises else None
            if called in names:
                calls[example] = Answered.of_call(arguments, value, raises)
    return calls


def _job(subject: Subject, program: Program, cases: Iterable[Case]) -> Job:
    recursion = max(
        (group.limits.recursion for group in subject.task.groups.values()), default=1000
    )
    limits = JobLimits(cpu=30, wall=90, result=64 * MB, recursion=recursion)
    return Job(program, pack_cases(cases), limits, watch=(PRINTED,))


def _wrong_calls(subject: Subject, calls: Calls) -> Iterator[tuple[doctest.Example, str]]:
    job = _job(subject, subject.reference.program, (quoted.case for quoted in calls.values()))
    all_seen = [*subject.run_job(job).seen, None]
    for (example, quoted), seen in zip(calls.items(), all_seen, strict=False):
        only_prints = seen and screen_of(seen).output and seen.value is None and not seen.raised
        if seen is None or (only_prints and example.want):
            fault = _unlike_doctest(subject, example, seen)
        else:
            fault = _disagreement(
                _of_values(_rules_for(subject, quoted)), quoted, seen, _stored(subject, quoted)
            )
        if fault:
            yield example, f"{show_call(subject.question.function, quoted.arguments)}: {fault}"


def _replayed(subject: Subject, session: Session) -> Iterable[tuple[doctest.Example, Seen | None]]:
    """Run examples as at Python's prompt, where they see all of the reference's names."""
    taken = _unskipped(session)
    job = _job(subject, _as_at_the_prompt(subject), [_case_of(taken)])
    return zip(taken, [*subject.run_job(job).seen, None], strict=False)


def _unskipped(session: Session) -> Session:
    return [example for example in session if not example.options.get(doctest.SKIP)]


def _case_of(session: Session) -> Case:
    return Case(tuple(f"exec(compile({e.source!r}, '<doctest>', 'single'))" for e in session))


def _as_at_the_prompt(subject: Subject) -> Program:
    return replace(subject.reference.program, function="", names=())


def _random_examples(subject: Subject, session: Session, calls: Calls) -> Iterator[doctest.Example]:
    """Yield the examples of one docstring whose own answers change with the random seed."""
    taken = _unskipped(session)
    for step in _random_steps(subject, _as_at_the_prompt(subject), _case_of(taken)):
        yield taken[step]
    # A call may go by a name that the reference lacks.
    for example in filter(calls.__contains__, session):
        if _random_steps(subject, subject.reference.program, calls[example].case):
            yield example


def _random_steps(subject: Subject, program: Program, case: Case) -> set[int]:
    """Return the steps of a case that do not do the same under every random seed.

    Many runs in one process show rare answers, and fresh ones show what was drawn while loading.
    """
    job = _job(subject, program, [case])
    first = subject.run_job(replace(job, watch=(PRINTED, CHANCE)))
    plans = [(_RUNS_TOGETHER, False)] if any(CHANCE.name in s.effects for s in first.seen) else []
    plans += [(_RUNS_APART, True)] if may_draw(program) else []
    varying = set()
    for how_many, is_fresh in plans:
        (runs,) = take_runs(job, [case], how_many, is_fresh, FIRST_SEED, subject.run_job)
        for step, all_seen in enumerate(zip(*runs, strict=True)):
            shown = {repr((s.encoded, s.raised, screen_of(s).output)) for s in all_seen}
            varying |= {step} if len(shown) > 1 else set()
    return varying


def _unlike_doctest(subject: Subject, example: doctest.Example, seen: Seen | None) -> str:
    if seen is None:
        return "the reference did not finish"
    if seen.raised:
        shown = seen.raised.types[0] in example.want
        return "" if shown else f"the reference raises {describe(seen.raised)}"
    printed = screen_of(seen).output
    loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    if doctest.OutputChecker().check_output(example.want, printed, loosely):
        return ""
    with suppress(ValueError):
        reference = Answered.of_call((), read_literal(printed))
        rules = subject.task.kind.rules(
            subject.question.compare.model_copy(update={"checker": None})
        )
        if not first_difference(reference, [Seen(read_literal(example.want))], _of_values(rules)):
            return ""
    theirs, ours = show_both(example.want.strip(), printed.strip())
    return f"the handout shows {theirs}, and the reference shows {ours}"


def _stored(subject: Subject, quoted: Answered) -> Answered | None:
    cases = (case for group in subject.task.groups.values() for case in group.cases)
    return next((case for case in cases if case.case == quoted.case), None)


def _of_values(rules: Rules) -> Rules:
    """Compare only values and exceptions, since a handout's example shows nothing else."""
    return replace(rules, channels=tuple(c for c in rules.channels if not c.is_effect))


def _rules_for(subject: Subject, quoted: Answered) -> Rules:
    """Return the rules of the group which has the call, or else the question's."""
    for group in subject.task.groups.values():
        if any(case.arguments == quoted.arguments for case in group.cases):
            return group.rules
    return subject.task.kind.rules(subject.question.compare)


def _disagreement(rules: Rules, quoted: Answered, reference: Seen, stored: Answered | None) -> str:
    """Say how the handout's answer differs from the reference's, if it does.

    `stored` is the same call in the fixtures, which know what order is free.
    """
    if quoted.raises or reference.raised:
        if not first_difference(quoted, [reference], rules):
            return ""
        theirs = quoted.raises or show(quoted.expected)
        ours = reference.raised.types[0] if reference.raised else show(reference.value)
    else:
        try:
            right = stored or Answered.of_call(quoted.arguments, reference.value)
            if not first_difference(right, [Seen(quoted.expected)], rules):
                return ""
        except CheckerFailed as error:
            return str(error)
        theirs, ours = show_both(quoted.expected, reference.value)
    return f"the handout has {theirs}, and the reference gives {ours}"
