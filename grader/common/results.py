"""This module describes marks in the form in which `results.json` holds them."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer

from grader.common.feedback import Remark, remarks_of
from grader.common.program import Position
from grader.common.record import Flag, Mistake, Provenance, Student, Verdict

RESULTS_FORMAT = 1

FixShown = Literal["nothing", "line", "diff"]


def plain_number(marks: Decimal) -> int | float:
    """Return marks as a number that JSON can hold, with no decimal point if they are whole."""
    return int(marks) if marks == int(marks) else float(marks)


Marks = Annotated[Decimal, PlainSerializer(plain_number, when_used="json")]


@dataclass(frozen=True)
class Item:
    """An `Item` is one thing that a marker may tick, and says whether they did."""

    text: str
    worth: Marks
    given: bool


@dataclass(frozen=True)
class Marking:
    """A `Marking` is a person's decision on a criterion, which replaces the `automatic` verdict."""

    score: Marks
    by: str
    automatic: Verdict
    items: tuple[Item, ...] = ()
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class CriterionResult:
    """A `CriterionResult` holds one criterion's verdict, marks and feedback.

    `remarks` are the lines of `message`, each with what it is about.
    """

    verdict: Verdict
    score: Marks
    max_score: Marks
    message: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    hidden: bool = False
    position: Position | None = None
    marking: Marking | None = None
    bonus: bool = False
    remarks: tuple[Remark, ...] = ()

    @property
    def all_remarks(self) -> tuple[Remark, ...]:
        """Return the message as remarks, even if it was stored as plain text."""
        return self.remarks or remarks_of(self.message)


@dataclass(frozen=True)
class Correction:
    """A `Correction` records that a marker had a corrected copy graded, for a deduction."""

    reason: str
    diff: str
    deduction: Marks
    by: str


@dataclass(frozen=True)
class Fix:
    """A `Fix` is a small change that makes a failing answer right. It changes no mark.

    `position` is the first line that it touches, and `code` a script's whole text with it made.
    `shown` is how much of it the student's feedback has.
    """

    diff: str
    position: Position
    code: str | None = None
    shown: FixShown = "nothing"


@dataclass(frozen=True)
class QuestionResult:
    """A `QuestionResult` holds one student's marks for one question.

    `score` is the sum over its criteria, less any correction's deduction.
    """

    score: Marks
    max_score: Marks
    pending: Marks
    criteria: dict[str, CriterionResult]
    title: str = ""
    attempted: bool = True
    definition: Position | None = None
    notes: tuple[str, ...] = ()
    mistake: Mistake | None = None
    missing_packages: tuple[str, ...] = ()
    correction: Correction | None = None
    provenance: Provenance | None = None
    fix: Fix | None = None


@dataclass(frozen=True)
class SubmissionResult:
    """A `SubmissionResult` holds one student's marks for the whole assignment.

    `score` is the raw score, and `final_score` is that less `late_penalty`.
    """

    id: str
    name: str
    score: Marks
    max_score: Marks
    pending: Marks
    late_penalty: Marks
    final_score: Marks
    flags: tuple[Flag, ...]
    questions: dict[str, QuestionResult]
    student: Student

    @property
    def bonus(self) -> Decimal:
        """Return how much of `score` came from bonus criteria."""
        criteria = (
            criterion
            for question in self.questions.values()
            for criterion in question.criteria.values()
        )
        return sum((criterion.score for criterion in criteria if criterion.bonus), Decimal(0))


@dataclass(frozen=True)
class Results:
    """`Results` holds the marks of a whole class.

    `unassigned` lists the files of a download that belong to no student.
    """

    format: int
    title: str
    questions: tuple[str, ...]
    notices: tuple[str, ...]
    unassigned: tuple[str, ...]
    submissions: tuple[SubmissionResult, ...]
