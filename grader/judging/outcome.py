"""This module defines what a criterion expects of a program, and the outcome of running it.

A group of cases and a suite of tests are both an `Expectation`, and both give an `Outcome`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from grader.common.feedback import Feedback, Hold, Remark
from grader.common.program import Program
from grader.common.record import Verdict
from grader.sandbox.case import Raised
from grader.sandbox.job import Ending, Job, JobLimits, Observation, Run

# The order of `Ending` is the precedence; an exception, then a wrong answer, come after it.
VERDICT_OF = {
    Ending.MEMORY: Verdict.MEMORY_LIMIT,
    Ending.CPU: Verdict.TIME_LIMIT,
    Ending.WALL: Verdict.TIME_LIMIT,
    Ending.OUTPUT: Verdict.OUTPUT_LIMIT,
    Ending.CRASHED: Verdict.CRASHED,
}
# Of the verdicts on a criterion's tests, the one that stands first here is the criterion's.
PRECEDENCE = (
    *VERDICT_OF.values(),
    *(Verdict.EXCEPTION, Verdict.MISSING, Verdict.WRONG_ANSWER, Verdict.PENDING, Verdict.PASSED),
)
# The keys are the words in which a test's process reports how the test went.
VERDICT_OF_REPORT = {
    "passed": Verdict.PASSED,
    "skipped": Verdict.SKIPPED,
    "wrong": Verdict.WRONG_ANSWER,
    "raised": Verdict.EXCEPTION,
    "lacking": Verdict.MISSING,
    "fault": Verdict.PENDING,
}


@dataclass(frozen=True, kw_only=True)
class Expectation(ABC):
    """An `Expectation` is what one criterion asks of a program.

    `uses` are the question's names that it is known to use. `off_limits` are modules that are
    absent on purpose, so that failing to import one is the student's fault. `withheld_data` are the
    real paths of the data files that only hidden criteria may read.
    """

    limits: JobLimits = field(default_factory=JobLimits)
    hidden: bool = False
    proportional: bool = False
    uses: frozenset[str] = frozenset()
    off_limits: frozenset[str] = frozenset()
    withheld_data: tuple[str, ...] = ()

    @abstractmethod
    def job(self, program: Program) -> Job:
        """Return the job that runs a program for this criterion. The job holds no answer."""

    @abstractmethod
    def run(self, program: Program, run_job: Run) -> "Outcome":
        """Run a program, a student's or the instructor's, and judge what it did."""

    @property
    def settings(self) -> object:
        """Return all that decides outcomes beyond the rubric and the fixtures, to be hashed."""
        return self.limits

    @property
    def has_secret_inputs(self) -> bool:
        """Return whether the student's process holds hidden inputs from its start."""
        return False

    @property
    def needs_every_name(self) -> bool:
        """Return whether code that lacks one of `uses` fails all of the criterion."""
        return True

    @property
    def modules_wanted(self) -> frozenset[str]:
        """Name the submission's other modules that the criterion imports for itself."""
        return frozenset()


class Outcome(ABC):
    """An `Outcome` is what a program did with one criterion.

    `observation` is that of its first job.
    """

    expectation: Expectation
    program: Program
    observation: Observation

    @property
    @abstractmethod
    def verdict(self) -> Verdict: ...

    @property
    @abstractmethod
    def share(self) -> tuple[int, int] | None:
        """Return how many cases or tests are right, and how many there are."""

    @property
    @abstractmethod
    def errors(self) -> Iterator[Raised]:
        """Yield each exception of the student's that is not an expected answer."""

    @property
    @abstractmethod
    def hold(self) -> Hold | None:
        """Return why the comparison itself cannot settle a failure, if it cannot."""

    @abstractmethod
    def explain(self, known_mistake: str = "") -> Feedback:
        """Explain a failure. `known_mistake` is a hint that takes the place of the general ones."""

    def failures_in_full(self) -> Iterator[tuple[Remark, ...]]:
        """Describe each failing case or test for markers, with nothing kept back."""
        return iter(())

    @property
    def signature(self) -> str:
        """Return a hash that is equal for the same wrong answers, or nothing if there are none."""
        return ""

    @property
    def notes(self) -> tuple[str, ...]:
        """Return what should be said of the criterion whether it passed or not."""
        return ()

    @property
    def remarks_on_a_pass(self) -> tuple[Remark, ...]:
        """Return the feedback for a criterion that passed, if there is anything to say."""
        return ()

    @property
    def has_secrets(self) -> bool:
        """Return whether text of the student's could carry something hidden out."""
        return self.expectation.hidden

    @property
    def job(self) -> Job:
        return self.expectation.job(self.program)

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASSED

    @property
    def raised(self) -> Raised | None:
        """Return the first of the student's exceptions, if there is one."""
        return next(self.errors, None)

    @property
    def progress(self) -> Fraction:
        """Return the share that is right, or 0 where that would depend on the machine's speed."""
        if self.observation.ending in (Ending.CPU, Ending.WALL, Ending.MEMORY) or not self.share:
            return Fraction(0)
        return Fraction(*self.share)
