"""Whether the cases catch every mutant of the reference that can be told from it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from grader.authoring.verify.check import Proof, Subject
from grader.authoring.verify.mutants import SPARED, Mutant, mutants
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import count
from grader.fixtures import Case
from grader.fixtures.answers import Answers, first_object
from grader.fixtures.inputs import Arguments, sample
from grader.fixtures.variations import unlike, variations
from grader.grading.judge.compare import CheckerFailed
from grader.grading.judge.group import Comparison, Expectation
from grader.grading.judge.show import show, show_call
from grader.sandbox.job import MB, Job, Seen, pack_inputs

_MOST_MUTANTS = 300
# A mutant that is this much slower than the reference is taken to loop for ever.
_PATIENCE = 20
_LEAST_PATIENCE_SECONDS = 0.25
_SEEDS = range(5)
_MOST_CALLS = 300
_SECONDS = 1.0


def check_mutants(subject: Subject) -> Proof:
    function, reference = subject.question.function, subject.reference
    every = mutants(reference.source, function)
    if not every or not subject.task.groups:
        return Proof(None, "there is nothing to mutate, or no group to catch it")
    groups = _impatient_groups(subject, reference.program(function))
    if groups is None:
        return Proof(
            False, "the reference itself fails a group, so catching a mutant proves nothing"
        )
    how_many = min(len(every), _MOST_MUTANTS)
    tried = [every[len(every) * k // how_many] for k in range(how_many)]

    search = Search(subject)
    exposed: list[str] = []
    alike: list[str] = []
    for mutant in tried:
        program = reference.rewritten(mutant.source).program(function)
        if not all(_passes(subject, program, group) for group in groups):
            continue
        if difference := search.expose(program):
            exposed.append(_describe(subject, mutant, _exposure(function, *difference)))
        else:
            advice = f"No difference in {count(search.size, 'more call')}; it may be harmless."
            alike.append(_describe(subject, mutant, advice))

    summary = f"{how_many - len(exposed) - len(alike)} of {how_many} caught"
    if how_many < len(every):
        summary += f" (a sample of {len(every)})"
    if alike:
        summary += f"; {len(alike)} cannot be told from the reference"
    if not exposed:
        return Proof(True, summary, tuple(alike))
    remedy = f"Add such inputs to a group. If one is out of bounds, end the line with `# {SPARED}`."
    return Proof(False, f"{summary}; {len(exposed)} wrong but passing", (*exposed, remedy, *alike))


def _impatient_groups(subject: Subject, reference: Program) -> list[Expectation] | None:
    """The groups, with time limits cut to suit the reference; None unless it passes them."""
    groups = []
    for group in subject.task.groups.values():
        seen = subject.grader.run(Job(reference, group.inputs, group.limits))
        if not _is_right(Comparison(group, reference, seen)):
            return None
        cpu = min(group.limits.cpu, max(_LEAST_PATIENCE_SECONDS, _PATIENCE * seen.cpu))
        groups.append(replace(group, limits=replace(group.limits, cpu=cpu)))
    return groups


def _passes(subject: Subject, program: Program, group: Expectation) -> bool:
    seen = subject.grader.run(Job(program, group.inputs, group.limits))
    return _is_right(Comparison(group, program, seen))


def _is_right(run: Comparison) -> bool:
    try:
        return run.verdict is Verdict.PASSED
    except CheckerFailed:
        return False


def _exposure(function: str, case: Case, outcome: Seen) -> str:
    got = f"raises {outcome.raised.types[0]}" if outcome.raised else f"gives {show(outcome.value)}"
    wanted = f"raises {case.raises}" if case.raises else f"gives {show(case.expected)}"
    return f"Exposed by {show_call(function, case.arguments)}: it {got}; the reference {wanted}."


def _describe(subject: Subject, mutant: Mutant, finding: str) -> str:
    return "\n".join([f"{subject.reference.path}, line {mutant.line}:", *mutant.diff, finding])


class Search:
    """Tries calls like each group's own, compared in that group's way."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def size(self) -> int:
        return sum(len(batch.cases) for batch in self._batches)

    def expose(self, mutant: Program) -> tuple[Case, Seen] | None:
        """A wrong answer or an exception. Running out of time proves no difference."""
        for batch in self._batches:
            limits = replace(batch.limits, cpu=3 * _SECONDS)
            seen = self._subject.grader.run(Job(mutant, batch.inputs, limits))
            for case, outcome in zip(batch.cases, seen.outcomes, strict=False):
                too_deep = outcome.raised and "RecursionError" in outcome.raised.types
                with suppress(CheckerFailed):
                    if not too_deep and not batch.comparer.matches(case, outcome):
                        return case, outcome
        return None

    @cached_property
    def _batches(self) -> list[Expectation]:
        groups = self._subject.task.groups
        tried = [case.arguments for group in groups.values() for case in group.cases]
        batches = []
        for name, group in groups.items():
            calls = unlike(tried, self._candidates(name))[:_MOST_CALLS]
            tried += calls
            if cases := self._answered(group, calls):
                inputs = pack_inputs(case.arguments for case in cases)
                batches.append(replace(group, cases=cases, inputs=inputs))
        return batches

    def _candidates(self, name: str) -> Iterator[Arguments]:
        subject = self._subject
        cases = subject.task.groups[name].cases
        yield from variations([case.arguments for case in cases if not case.raises])
        yield from (size.arguments for size in subject.task.fixtures.sizes)
        answers = Answers(subject.rubric, subject.name, subject.grader.run)
        for source in subject.question.criteria[name].cases or ():
            for seed in _SEEDS:
                if source.generator:
                    yield from answers.generated(source.generator, seed)
                elif source.sample:
                    yield from ((n,) for n in sample(source, seed, ()))

    def _answered(self, group: Expectation, calls: list[Arguments]) -> tuple[Case, ...]:
        """Those that the reference answers in time. An unlisted exception rules a call out."""
        question = self._subject.question
        program = self._subject.reference.program(question.function)
        limits = replace(group.limits, cpu=_SECONDS, wall=10 * _SECONDS, result=16 * MB)
        seen = self._subject.grader.run(Job(program, pack_inputs(calls), limits))
        cases = []
        for call, outcome in zip(calls, seen.outcomes, strict=False):
            if outcome.raised:
                listed = [name for name in outcome.raised.types if name in question.raises]
                cases += [Case(call, raises=name) for name in listed[:1]]
            elif not first_object(outcome.value):
                cases.append(Case(call, outcome.value))
        return tuple(cases)
