"""Running snippets that draw, as the cases of one job."""

from grader.channels.figures import FIGURES, drawn_in
from grader.common.program import Piece, Position, Program
from grader.sandbox import Sandbox
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Job, JobLimits


def drawings(preamble, library, snippets):
    """Return what each snippet draws, by its text."""
    snippets = list(dict.fromkeys(snippets))
    source = f"def draw(code):\n    exec({preamble!r} + code, {{}})"
    program = Program("draw", (Piece(source, Position("a.py", None, 1)),), imports=(library,))
    inputs = pack_inputs([code] for code in snippets)
    with Sandbox() as sandbox:
        job = Job(program, inputs, JobLimits(cpu=120, wall=170), watch=(FIGURES,))
        all_seen = sandbox.run(job).seen
    assert [seen.raised for seen in all_seen] == [None] * len(snippets)
    return {code: drawn_in(seen).drawing for code, seen in zip(snippets, all_seen, strict=True)}
