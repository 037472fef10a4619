"""What the checks take and give."""

from dataclasses import dataclass
from decimal import Decimal

from grader.common.program import Program
from grader.common.record import QuestionRecord
from grader.fixtures.answers import Reference
from grader.grading import Grader
from grader.grading.task import Task
from grader.judging.outcome import Expectation, Outcome
from grader.results.score import automatic_score
from grader.rubric.model import Criterion, Question, Rubric


@dataclass(frozen=True)
class Proof:
    """`passed` is None where the rubric gives nothing to check."""

    passed: bool | None
    summary: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subject:
    """The question that is being proved."""

    rubric: Rubric
    name: str
    reference: Reference
    grader: Grader

    @property
    def task(self) -> Task:
        return self.grader.assignment.tasks[self.name]

    @property
    def question(self) -> Question:
        return self.rubric.questions[self.name]

    @property
    def automatic(self) -> dict[str, Criterion]:
        criteria = self.question.criteria.items()
        return {name: one for name, one in criteria if not one.by_a_person}

    def assess(self, files: dict[str, bytes]) -> QuestionRecord:
        return self.grader.assess(files, [self.name])[self.name]

    def run(self, expectation: Expectation, program: Program) -> Outcome:
        return expectation.run(program, self.grader.run)

    def scores(self, question_record: QuestionRecord) -> dict[str, Decimal]:
        return {
            name: automatic_score(criterion, question_record.findings[name])
            for name, criterion in self.automatic.items()
        }
