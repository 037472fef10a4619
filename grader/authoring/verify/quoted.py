"""Whether the answers that a handout prints would be marked right."""

import doctest
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from grader.authoring.verify.check import Proof, Subject
from grader.common.text import count, one_line
from grader.fixtures import Answered
from grader.fixtures.examples import docstrings, read_examples
from grader.grading.judge.channels import first_difference
from grader.grading.judge.compare import CheckerFailed, Comparer
from grader.grading.judge.exceptions import describe
from grader.grading.judge.show import show, show_both, show_call
from grader.rubric.cases import read_literal
from grader.sandbox.case import Case, Seen, pack_cases
from grader.sandbox.job import Job, JobLimits, pack_inputs

_LIMITS = JobLimits(cpu=30, wall=90, result=64 * 2**20)
_UNFINISHED = "the reference did not finish"
# An example may use a tool of the course that the reference does not have.
_LACKING = {"NameError", "ImportError"}


def check_quoted(subject: Subject) -> Proof:
    question = subject.question
    if question.quoted is None:
        return Proof(None, "the rubric names no `quoted` file")
    if question.program:
        return Proof(None, "a program has no `>>>` examples; list its examples as `runs`")
    path = subject.rubric.folder / question.quoted
    recursion = max((one.limits.recursion for one in subject.task.groups.values()), default=1000)
    limits = replace(_LIMITS, recursion=recursion)
    names = [*question.graded_names, *question.aliases]
    examples = read_examples(path, names) if question.function else None
    calls = examples.cases if examples else []
    faults, unread, answers = list(_wrong_calls(subject, calls, limits)), [], len(calls)
    for session in docstrings(path):
        sources = [one.source.strip() for one in session]
        own = {one for one in sources if not names or {*names} & {*re.findall(r"\w+", one)}}
        others = own & {*examples.passed_over} if examples else own
        for example, seen in _replayed(subject, session, limits) if others else ():
            source = example.source.strip()
            if source in own - others:
                continue  # A call on literals, which is judged as a student's would be.
            fault = _unlike_doctest(subject, example, seen)
            if fault and seen and seen.raised and {*seen.raised.types} & _LACKING:
                unread.append(f"not checked from here, since {fault}: {one_line(source)}")
                break
            answers += bool(example.want)
            faults += [f"{one_line(source)}: {fault}"] if fault else []
    if faults:
        return Proof(False, f"the reference disagrees with {path}", tuple(faults))
    if not answers:
        call = f"{question.function}(3)" if question.function else next(iter(names), "f(3)")
        return Proof(False, f"{path} has no example such as `>>> {call}`. Add one.", (*unread,))
    return Proof(True, f"agrees with {count(answers, 'answer')} in {path}", tuple(unread))


def _wrong_calls(subject: Subject, calls: list[Answered], limits: JobLimits) -> Iterator[str]:
    inputs = pack_inputs(case.arguments for case in calls)
    all_seen = subject.grader.run(Job(subject.reference.program, inputs, limits)).seen
    for quoted, seen in zip_longest(calls, all_seen[: len(calls)]):
        fault = _disagreement(_comparer(subject, quoted), quoted, seen) if seen else _UNFINISHED
        if fault:
            yield f"{show_call(subject.question.function, quoted.arguments)}: {fault}"
        if not seen:
            return


def _replayed(
    subject: Subject, session: list[doctest.Example], limits: JobLimits
) -> Iterable[tuple[doctest.Example, Seen | None]]:
    """As at Python's prompt, which prints each value, and with all of the reference's names."""
    taken = [one for one in session if not one.options.get(doctest.SKIP)]
    steps = tuple(f"exec(compile({one.source!r}, '<doctest>', 'single'))" for one in taken)
    program = replace(subject.reference.program, function="", names=())
    job = Job(program, pack_cases([Case(steps)]), limits, watch=("printed",))
    return zip(taken, [*subject.grader.run(job).seen, None], strict=False)


def _unlike_doctest(subject: Subject, example: doctest.Example, seen: Seen | None) -> str:
    if seen is None:
        return _UNFINISHED
    if seen.raised:
        shown = seen.raised.types[0] in example.want
        return "" if shown else f"the reference raises {describe(seen.raised)}"
    printed = seen.printed or ""
    loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    if doctest.OutputChecker().check_output(example.want, printed, loosely):
        return ""
    with suppress(ValueError):
        comparer = Comparer(subject.question.compare, subject.rubric.folder)
        if comparer.equal(read_literal(printed), read_literal(example.want)):
            return ""
    theirs, ours = show_both(example.want.strip(), printed.strip())
    return f"the handout shows {theirs}, and the reference shows {ours}"


def _comparer(subject: Subject, quoted: Answered) -> Comparer:
    """That of the group which has the call, or else the question's."""
    for group in subject.task.groups.values():
        if any(case.arguments == quoted.arguments for case in group.cases):
            return group.comparer
    return Comparer(subject.question.compare, subject.rubric.folder)


def _disagreement(comparer: Comparer, quoted: Answered, reference: Seen) -> str:
    if quoted.raises or reference.raised:
        if not first_difference(quoted, [reference], comparer):
            return ""
        theirs = quoted.raises or show(quoted.expected)
        ours = reference.raised.types[0] if reference.raised else show(reference.value)
    else:
        try:
            right = Answered.of_call(quoted.arguments, reference.value)
            if not first_difference(right, quoted.answers, comparer):
                return ""
        except CheckerFailed as error:
            return str(error)
        theirs, ours = show_both(quoted.expected, reference.value)
    return f"the handout has {theirs}, and the reference gives {ours}"
