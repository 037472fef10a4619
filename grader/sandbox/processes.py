"""This module spreads a job's cases over processes: one for each run of a script, else just one."""

import json
from dataclasses import replace

from grader.sandbox.case import count_steps, split_cases
from grader.sandbox.job import Ending, Job, Observation, Run
from grader.sandbox.watch import OVERRUN


def run_to_the_end(job: Job, run_process: Run) -> Observation:
    """Run all of a job's cases, and join what its processes did into one observation.

    Each run of a program gets a fresh process, as it would from Python. Other cases share one,
    until a case has to end it. The CPU limit is for all of them together.
    """
    if job.probe or job.options.get("in_one_process"):
        return run_process(job)
    cases = split_cases(job.inputs) if job.program.script else []
    if len(cases) > 1:
        # What is forgiven for reporting is shared out too.
        alone = replace(job, allowance=job.allowance / len(cases))
        waiting = [replace(alone, inputs=inputs) for inputs in reversed(cases)]
    else:
        waiting = [job]
    parts: list[Observation] = []
    cpu = 0.0
    while waiting and cpu <= OVERRUN * job.limits.cpu:
        current = waiting.pop()
        parts.append(part := run_process(current))
        cpu += part.cpu
        if part.ending is not Ending.FINISHED or part.load_error:
            break
        if len(part.seen) < current.steps:
            waiting.append(replace(current, inputs=_cases_after(current.inputs, len(part.seen))))
    if len(parts) == 1:
        return parts[0]
    seen = tuple(step for part in parts for step in part.seen)
    notices = tuple(notice for part in parts for notice in part.notices)
    whole = replace(parts[-1], seen=seen, cpu=cpu, printed=parts[0].printed, notices=notices)
    if cpu > job.limits.cpu and whole.ending is not Ending.MEMORY:
        return replace(whole, ending=Ending.CPU, detail="")
    return whole


def _cases_after(inputs: str, steps_taken: int) -> str:
    left = []
    for case in split_cases(inputs):
        if steps_taken <= 0:
            left += json.loads(case)
        steps_taken -= count_steps(case)
    return json.dumps(left, separators=(",", ":"))
