"""Looking for an input on which a mutant and the reference differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from grader.fixtures import Case
from grader.fixtures.answers import Answers, first_object
from grader.fixtures.inputs import Arguments, sample
from grader.fixtures.variations import unlike, variations
from grader.judge.compare import CheckerFailed
from grader.judge.group import Expectation
from grader.model.program import Program
from grader.sandbox.job import MB, Job, Outcome, pack_inputs
from grader.verify.check import Subject

_SEEDS = range(5)
_MOST_CALLS = 300
_SECONDS = 1.0


class Search:
    """Tries calls like each group's own, compared in that group's way."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def size(self) -> int:
        return sum(len(batch.cases) for batch in self._batches)

    def expose(self, mutant: Program) -> tuple[Case, Outcome] | None:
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
