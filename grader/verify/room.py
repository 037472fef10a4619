"""Whether the reference would still pass with half of every limit."""

from dataclasses import replace

from grader.judge.group import Expectation, GroupRun
from grader.model.program import Program
from grader.model.record import Verdict
from grader.sandbox.job import Ending, Job, JobLimits
from grader.verify.check import Check, Subject

_TRIES = 3
_LIMIT_OF = {
    Ending.CPU: "`cpu`",
    Ending.WALL: "`wall`",
    Ending.MEMORY: "`memory_mb`",
    Ending.OUTPUT: "`result_mb`, `scratch_mb` or `scratch_files`",
}


def check_room(subject: Subject) -> Check:
    task = subject.task
    if not task.groups:
        return Check(None, "there is no group of cases")
    program = subject.reference.program(subject.question.function)
    runs = {name: _best_run(subject, program, group) for name, group in task.groups.items()}
    faults = [
        f"`{name}` fails with half of each limit. Raise {_tight_limit(run)}, or ease the cases."
        for name, run in runs.items()
        if run.verdict is not Verdict.PASSED
    ]
    times = {
        name: (run.observation.cpu, task.groups[name].limits.cpu) for name, run in runs.items()
    }
    for name, budget in task.budgets.items():
        needs = subject.question.criteria[name].needs
        total = sum(runs[group].observation.cpu for group in needs if group in runs)
        times[name] = total, budget
        if total > budget / 2:
            faults.append(f"`{name}` takes {total:.2f} s of {budget:g} s. Raise `total_cpu`.")
    if faults:
        return Check(False, "the reference needs over half of a limit", tuple(faults))
    name, (cpu, limit) = max(times.items(), key=lambda item: item[1][0] / item[1][1])
    return Check(
        True, f"under half of every limit; nearest on CPU: `{name}`, {cpu:.2f} of {limit:g} s"
    )


def _best_run(subject: Subject, program: Program, group: Expectation) -> GroupRun:
    """A busy machine can only add time, so a time-out is tried again."""
    halved = replace(group, limits=_halved(group.limits))
    for _ in range(_TRIES):
        seen = subject.grader.run(Job(program, group.inputs, halved.limits))
        if seen.ending not in (Ending.CPU, Ending.WALL):
            break
    return GroupRun(halved, program, seen)


def _halved(limits: JobLimits) -> JobLimits:
    return JobLimits(
        cpu=limits.cpu / 2,
        wall=limits.wall / 2,
        memory=limits.memory // 2,
        result=limits.result // 2,
        scratch=limits.scratch // 2,
        scratch_files=(limits.scratch_files + 1) // 2,
        recursion=limits.recursion // 2,
    )


def _tight_limit(run: GroupRun) -> str:
    raised = {name for one in run.exceptions.values() for name in one.types}
    if "RecursionError" in raised:
        return "`recursion`"
    return _LIMIT_OF.get(run.observation.ending, "the limit that it meets")
