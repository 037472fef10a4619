"""Running a notebook once for all the groups that only look at its variables."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from grader.common.program import Program
from grader.grading.runs import Runs
from grader.judging.group import Expectation
from grader.rubric.model import Question
from grader.sandbox.job import Ending, Job, Observation


@dataclass(frozen=True)
class Share:
    """A group's part in a job that serves many: its steps, from `start` up to `end`."""

    job: Job
    start: int
    end: int

    def observe(self, program: Program, runs: Runs) -> Observation | None:
        """None if some step stopped the job, since it may have been another group's."""
        whole = runs.fairly(replace(self.job, program=replace(program, names=())))
        if whole.loaded and whole.ending is not Ending.FINISHED:
            return None
        return replace(whole, seen=whole.seen[self.start : self.end])


def shares(
    questions: Mapping[str, Question], groups: Mapping[tuple[str, str], Expectation]
) -> dict[tuple[str, str], Share]:
    """By question and group, for those that can be taken in one process with others."""
    alike: dict[object, list[tuple[str, str]]] = defaultdict(list)
    for key, group in groups.items():
        question = questions[key[0]]
        if question.names and _only_looks(group):
            # What one group shows a student must not be able to carry out another's hidden steps.
            limits = replace(group.limits, result=0)
            alike[limits, group.watch, question.setup, group.has_secret_inputs].append(key)
    found = {}
    for keys in (keys for keys in alike.values() if len(keys) > 1):
        members = [groups[key] for key in keys]
        cases = [one for key in keys for one in _cases(groups[key], questions[key[0]].names)]
        job = replace(
            members[0].job(Program("", ())),
            inputs=json.dumps(cases),
            limits=replace(members[0].limits, result=sum(one.limits.result for one in members)),
            allowance=sum(one.allowance for one in members),
        )
        start = 0
        for key, group in zip(keys, members, strict=True):
            found[key] = Share(job, start, start := start + group.starts[-1])
    return found


def _nodes(group: Expectation) -> Iterable[ast.AST]:
    steps = (str(step) for one in group.cases for step in one.case.steps)
    return (node for step in steps for node in ast.walk(ast.parse(step)))


def _only_looks(group: Expectation) -> bool:
    """A student's function could change what a later group sees, and so could a file."""
    has_files = any(one.case.files or one.case.writes for one in group.cases)
    called = (node.func for node in _nodes(group) if isinstance(node, ast.Call))
    return not has_files and not any(getattr(one, "id", "") in group.uses for one in called)


def _cases(group: Expectation, names: list[str]) -> list[object]:
    """The first says which names the group sees, and whether it could change their values."""
    first, *rest = json.loads(group.inputs)
    changes = (ast.Call, ast.Assign, ast.AugAssign, ast.Delete, ast.For, ast.comprehension)
    copied = sorted(group.uses) if any(isinstance(one, changes) for one in _nodes(group)) else []
    return [{**first, "names": names, "copied": copied}, *rest]
