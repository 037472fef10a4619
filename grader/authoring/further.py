"""This module makes cases beyond the rubric's, to tell right code from code that only passes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from grader.fixtures.answers import Reference
from grader.fixtures.derived import Relatives, following_clues
from grader.fixtures.inputs import sample
from grader.fixtures.ventures import ventures
from grader.grading.task import Task
from grader.judging.group import GroupExpectation
from grader.sandbox.case import Case, pack_cases
from grader.sandbox.job import MB

_SEEDS = range(5)
_MOST_CASES, _REACH = 300, 60
_SECONDS = 1.0


def further_groups(
    task: Task, reference: Reference, most_others: int = _MOST_CASES // 5
) -> dict[str, GroupExpectation]:
    """Make new cases like those of each group, smallest first, to be compared in its way.

    Only those that the reference answers in time are kept. An unlisted exception rules one out.
    Up to `most_others` are derived from the cases that are not calls, which are dearer to run.
    """
    tried = {pack_cases([known.case]) for group in task.groups.values() for known in group.cases}
    groups = {}
    for name, group in task.groups.items():
        found = {
            pack_cases([case]): case for case in _candidates(task, reference, name, most_others)
        }
        new = sorted(found.keys() - tried, key=lambda text: (len(text), text))[:_MOST_CASES]
        tried.update(new)
        limits = replace(group.limits, cpu=_SECONDS, wall=10 * _SECONDS, result=16 * MB)
        if cases := reference.try_answering(name, [found[text] for text in new], limits):
            groups[name] = group.with_cases(cases)
    return groups


def _candidates(task: Task, reference: Reference, name: str, most_others: int) -> Iterator[Case]:
    cases = [known.case for known in task.groups[name].cases if not known.raises]
    yield from islice(following_clues(cases, reference.clues), most_others)
    yield from islice(ventures(cases, reference.clues), most_others)
    calls = [case for case in cases if case.arguments]
    yield from islice(Relatives(calls, reach=_REACH).draws(0), _MOST_CASES)
    others = [case for case in cases if case.arguments is None]
    yield from islice(Relatives(others).draws(0), most_others)
    yield from (Case.of_call(size.arguments) for size in task.fixtures.sizes)
    for source in task.question.criteria[name].cases or ():
        for seed in _SEEDS:
            if source.generator:
                yield from reference.generated(source.generator, seed)
            elif source.sample and source.range:
                yield from (Case.of_call([n]) for n in sample(source, seed, ()))
