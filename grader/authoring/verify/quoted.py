"""Whether the answers that a handout prints would be marked right."""

from dataclasses import replace

from grader.authoring.verify.check import Proof, Subject
from grader.common.text import count
from grader.fixtures import Answered
from grader.fixtures.examples import read_examples
from grader.grading.judge.channels import first_difference
from grader.grading.judge.compare import CheckerFailed, Comparer
from grader.grading.judge.show import show, show_both, show_call
from grader.sandbox.job import Job, JobLimits, Seen, pack_inputs

_LIMITS = JobLimits(cpu=30, wall=90, result=64 * 2**20)


def check_quoted(subject: Subject) -> Proof:
    question = subject.question
    if question.quoted is None:
        return Proof(None, "the rubric names no `quoted` file")
    if not question.function:
        return Proof(None, "only a `function`'s examples are checked; list others as `steps`")
    path = subject.rubric.folder / question.quoted
    examples = read_examples(path, [question.function, *question.aliases])
    if not examples.cases:
        return Proof(False, f"{path} has no example such as `>>> {question.function}(3)`. Add one.")

    recursion = max((one.limits.recursion for one in subject.task.groups.values()), default=1000)
    inputs = pack_inputs(case.arguments for case in examples.cases)
    program = subject.reference.program
    seen = subject.grader.run(Job(program, inputs, replace(_LIMITS, recursion=recursion)))
    faults = [
        f"{show_call(question.function, quoted.arguments)}: {fault}"
        for quoted, outcome in zip(examples.cases, seen.outcomes, strict=False)
        if (fault := _disagreement(_comparer(subject, quoted), quoted, outcome))
    ]
    if unanswered := examples.cases[len(seen.outcomes) :]:
        call = show_call(question.function, unanswered[0].arguments)
        faults.append(f"{call}: the reference did not finish")
    if faults:
        return Proof(False, f"the reference disagrees with {path}", tuple(faults))
    unread = tuple(f"not checked, since it is not literals: {one}" for one in examples.passed_over)
    return Proof(True, f"agrees with {count(len(examples.cases), 'answer')} in {path}", unread)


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
