"""This module runs a notebook once for all the groups that only look at its variables.

A group that does more than name its variables gets its own copies of them. If one fails where
another's steps could still have reached it, it is run again alone.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.common.program import Program
from grader.judging.group import GroupExpectation, GroupOutcome
from grader.kinds import Kind
from grader.sandbox.job import Ending, Job, Run


@dataclass(frozen=True)
class Share:
    """A `Share` is one group's part in a job that serves many: the steps from `start` on.

    It `is_undisturbed` if every step up to its last only names a variable.
    """

    group: GroupExpectation
    job: Job
    start: int
    is_undisturbed: bool

    def outcome(self, program: Program, run_job: Run) -> GroupOutcome | None:
        """Return the group's outcome, or None if it must be run alone to be judged."""
        whole = run_job(replace(self.job, program=replace(program, names=())))
        if whole.loaded and whole.ending is not Ending.FINISHED:
            return None
        seen = whole.seen[self.start : self.start + self.group.starts[-1]]
        outcome = GroupOutcome(self.group, program, replace(whole, seen=seen))
        return outcome if outcome.passed or self.is_undisturbed or not whole.loaded else None


def plan_shares(
    questions: Mapping[str, tuple[Kind, Mapping[str, GroupExpectation]]],
) -> dict[str, dict[str, Share]]:
    """Find, by question and group, the groups that can be taken in one process with others."""
    pools: dict[object, list[tuple[str, str, GroupExpectation]]] = defaultdict(list)
    for question, (kind, groups) in questions.items():
        for name, group in groups.items():
            if kind.can_share_a_run(group):
                # What one group shows a student must not carry out another's hidden steps.
                limits, secret = replace(group.limits, result=0), group.has_secret_inputs
                key = limits, group.rules.watched, group.conditions, kind.question.setup, secret
                data = tuple(kind.question.data), group.withheld_data
                pools[key, data].append((question, name, group))
    shares: dict[str, dict[str, Share]] = defaultdict(dict)
    for pool in (pool for pool in pools.values() if len(pool) > 1):
        # Groups that cannot disturb go first, so that none of them is disturbed.
        pool.sort(key=lambda member: not member[2].only_names_variables)
        job = _joint_job([(questions[question][0], group) for question, _, group in pool])
        start = 0
        for question, name, group in pool:
            shares[question][name] = Share(group, job, start, group.only_names_variables)
            start += group.starts[-1]
    return shares


def _joint_job(members: list[tuple[Kind, GroupExpectation]]) -> Job:
    """Join several groups into one job.

    Each group's first case says which names the group sees, and which it needs copies of.
    """
    jobs = [group.job(Program("", ())) for _, group in members]
    cases = []
    for kind, group in members:
        first, *rest = json.loads(group.inputs)
        copied = [] if group.only_names_variables else sorted(group.uses)
        cases += [{**first, "names": kind.question.graded_names, "copied": copied}, *rest]
    return replace(
        jobs[0],
        inputs=json.dumps(cases),
        limits=replace(jobs[0].limits, result=sum(job.limits.result for job in jobs)),
        fields={name: fields for job in jobs for name, fields in job.fields.items()},
        allowance=sum(job.allowance for job in jobs),
    )
