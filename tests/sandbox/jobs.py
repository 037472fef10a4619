"""Small jobs, written as the body of a function."""

from textwrap import indent

from grader.common.program import Piece, Position, Program
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Job, JobLimits


def program(source, imports=(), function="f"):
    return Program(function, (Piece(source, Position("answer.py", None, 1)),), imports=imports)


def job(body, *arguments, imports=(), files=None, **limits):
    source = f"import os, sys, time\ndef f(*arguments):\n{indent(body, '    ')}\n"
    limits = JobLimits(**{"cpu": 20, "wall": 20, **limits})
    return Job(program(source, imports), pack_inputs([arguments]), limits, files or {})


def value(sandbox, *arguments, **options):
    observation = sandbox.run(job(*arguments, **options))
    assert observation.seen, observation
    assert observation.seen[0].raised is None, observation.seen[0].raised
    return observation.seen[0].value


def refused(sandbox, *arguments, **options):
    (outcome,) = sandbox.run(job(*arguments, **options)).seen
    assert outcome.raised is None or {"OSError", "ValueError"} & set(outcome.raised.types), outcome
    return outcome.raised is not None
