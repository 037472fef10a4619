"""This module checks that code does the same when it is traced as when nothing watches it."""

import ast
from dataclasses import replace

from grader.analysis.source import Source, last_name
from grader.analysis.traces import LIMITS, Trace, Traces
from grader.sandbox.case import Case, Seen, pack_cases
from grader.sandbox.child.probes import ANSWER_BYTES, fingerprint
from grader.sandbox.job import Ending, Job, JobLimits, Observation, Run

_PEEKS = ("gettrace", "settrace", "getprofile", "f_trace", "f_back", "_getframe", "currentframe")
# Far above what a line takes, so that neither the machine nor its load decides.
_SECONDS, _SECONDS_A_STEP = 0.5, 2e-5
_AS_IN_A_GROUP = replace(LIMITS, recursion=JobLimits().recursion, result=ANSWER_BYTES)


def disguise(source: Source, traces: Traces, run: Run) -> str:
    """Say why the traces cannot be trusted, or return "" if they can."""
    for node, scope in source.nodes:
        name = node.name if isinstance(node, ast.alias) else last_name(node)
        if name in _PEEKS and name not in source.functions and not isinstance(node, ast.Name):
            where = source.position(scope.piece, getattr(node, "lineno", 1))
            return f"`{name}` at {where} can tell whether the code is being traced."
    every = [*traces.ladder.values(), *traces.samples.values()]
    finished = [call for call in every if call.finished]
    if not finished:
        return ""

    def untraced(calls: list[Trace]) -> Observation:
        inputs = pack_cases(Case.of_call(call.arguments) for call in calls)
        return run(Job(source.program, inputs, _AS_IN_A_GROUP))

    observation = untraced(finished)
    unlike = [
        call for call, seen in zip(finished, observation.seen, strict=False) if _differs(call, seen)
    ]
    # Each traced call had a fresh start, which an honest mistake may need too.
    if unlike and any(_differs(unlike[-1], seen) for seen in untraced(unlike[-1:]).seen):
        return "The code gives other answers when it is traced than when it is not."
    counted = traces.set_up is not None and traces.set_up.finished
    steps = sum(call.steps for call in finished)
    allowed = _SECONDS + (steps * _SECONDS_A_STEP if counted else 2 * traces.cpu)
    stuck = counted and traces.out_of_time and all(call.end != "budget" for call in every)
    if stuck or observation.cpu > allowed or observation.ending is not Ending.FINISHED:
        return (
            f"The {steps:,} steps that were traced do not account for the time that the code takes."
        )
    return ""


def _differs(traced: Trace, untraced: Seen) -> bool:
    if untraced.raised:
        # Tracing is given a deeper stack.
        return "RecursionError" not in untraced.raised.types
    return traced.answer != fingerprint(untraced.encoded)
