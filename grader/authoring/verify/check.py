"""This module defines what each check of `grader verify` is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from grader.common.program import Program
from grader.common.record import QuestionRecord
from grader.fixtures.answers import Reference
from grader.grading import Grader
from grader.grading.task import Task
from grader.judging.chance import ChanceExpectation
from grader.judging.outcome import Expectation, Outcome
from grader.results.score import automatic_score
from grader.rubric.model import Criterion, Question, Rubric
from grader.sandbox.job import Job, Observation, Run


@dataclass(frozen=True)
class CheckResult:
    """A `CheckResult` is what one check found.

    `passed` is None where the rubric gives it nothing to check. A report may show only the first
    few `details`, but it always shows the `remedy`.
    """

    passed: bool | None
    summary: str
    details: tuple[str, ...] = ()
    remedy: str = ""


NO_INPUTS = CheckResult(None, "the code is given no inputs, so no case could be added")


@dataclass(frozen=True)
class Subject:
    """A `Subject` is the question that is being checked, with the means to run code on it.

    `announce` is told what a long check is about to run.
    """

    rubric: Rubric
    name: str
    reference: Reference
    grader: Grader
    announce: Callable[[str], None]

    @property
    def task(self) -> Task:
        return self.grader.assignment.tasks[self.name]

    @property
    def question(self) -> Question:
        return self.rubric.questions[self.name]

    @property
    def automatic(self) -> dict[str, Criterion]:
        """Return the criteria that no person has to mark."""
        criteria = self.question.criteria.items()
        return {name: criterion for name, criterion in criteria if not criterion.by_a_person}

    def assess(self, files: dict[str, bytes]) -> QuestionRecord:
        """Grade files as if a student had handed them in."""
        return self.grader.assess(files, [self.name])[self.name]

    def run(
        self, expectation: Expectation, program: Program, run_job: Run | None = None
    ) -> Outcome:
        """Run the reference, or a mutant of it, on one group of cases or one suite of tests."""
        if isinstance(expectation, ChanceExpectation):
            expectation = replace(expectation, trusts_the_code=True)
        return expectation.run(program, run_job or self.run_job)

    def run_job(self, job: Job) -> Observation:
        return self.grader.run(job)

    def scores(self, question_record: QuestionRecord) -> dict[str, Decimal]:
        """Return the marks that each automatic criterion gives."""
        return {
            name: automatic_score(criterion, question_record.findings[name])
            for name, criterion in self.automatic.items()
        }
