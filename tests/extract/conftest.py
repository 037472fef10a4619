import pytest

from grader.sandbox import Sandbox
from grader.sandbox.job import Job, JobLimits, pack_inputs
from tests.extract.samples import INPUTS


@pytest.fixture(scope="session")
def run():
    """Run a reading in the real sandbox; give its answers to INPUTS, or else what went wrong."""
    with Sandbox() as box:

        def answers(reading, files=None):
            inputs = pack_inputs([n] for n in INPUTS)
            seen = box.run(Job(reading.program, inputs, JobLimits(cpu=2, wall=20), files or {}))
            raised = seen.load_error or next((o.raised for o in seen.outcomes if o.raised), None)
            if raised:
                return raised.types[0]
            return [outcome.value for outcome in seen.outcomes] or seen.ending.value

        yield answers
