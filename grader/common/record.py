"""This module describes what grading finds out about a submission, before marks are attached."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum
from typing import Any, Literal

from grader.common.feedback import Feedback, Hold, Remark, as_text, remarks_of
from grader.common.program import LeftOut, Piece, Position

RECORD_FORMAT = 1
CASES_KEPT = 20
MOST_IN_FULL = 30
MOST_LONE_FAILURES = 3

WrittenStatus = Literal["found", "blank", "not_found"]


class Verdict(str, Enum):
    """A `Verdict` says in one word how a criterion went."""

    PASSED = "passed"
    WRONG_ANSWER = "wrong_answer"
    EXCEPTION = "exception"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    CRASHED = "crashed"
    SYNTAX_ERROR = "syntax_error"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    NOT_MET = "not_met"
    SKIPPED = "skipped"
    PENDING = "pending"
    MARKED = "marked"
    GRADER_ERROR = "grader_error"

    def __str__(self) -> str:
        return self.value

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")

    @property
    def held(self) -> bool:
        """Return whether the marks wait for a person."""
        return self in (Verdict.PENDING, Verdict.GRADER_ERROR)


CODE_DID_NOT_RUN = (Verdict.SYNTAX_ERROR, Verdict.MISSING, Verdict.UNREADABLE)

# The kinds of flag that one part of grader raises and another acts on.
EARLIER_ATTEMPT = "earlier_attempt"
IDENTITY = "identity"
LATE = "late"
NOT_ON_ROSTER = "not_on_roster"
SIMILAR_CODE = "similar_code"
STALE = "stale"


@dataclass(frozen=True)
class Flag:
    """A `Flag` asks a person to look at a submission. It never changes marks."""

    kind: str
    message: str
    question: str | None = None


@dataclass(frozen=True)
class AttemptRecord:
    """An `AttemptRecord` describes one of several times that a student handed in.

    `score` is known only if all of the attempts were graded.
    """

    submitted_at: datetime | None
    site_files: tuple[str, ...]
    counts: bool
    score: float | None = None


@dataclass(frozen=True)
class Student:
    """A `Student` is whoever handed in, as far as file names, the course site and the roster tell.

    `identifiers` has any of: `canvas_id`, `moodle_participant`, `brightspace_id`, `username`,
    `email`, `student_number`, and what else a site's download gives. `site_files` are the names
    of the graded attempt's entries in that download. `partners` are the others in a team, who
    share the result. `extension_minutes` is the roster's standing one, if it has that column.
    """

    id: str
    name: str = ""
    site: str | None = None
    identifiers: dict[str, str] = field(default_factory=dict)
    site_files: tuple[str, ...] = ()
    submitted_at: datetime | None = None
    late_on_site: bool = False
    handed_in: bool = True
    partners: tuple["Student", ...] = ()
    extension_minutes: int | None = None
    attempts: tuple[AttemptRecord, ...] = ()


@dataclass(frozen=True)
class FigurePair:
    """A `FigurePair` shows what a student and the reference drew at one `step`.

    Each is an SVG document, or "" if nothing was drawn.

    In a hidden criterion, only staff may see the expected figure, or one that shows a hidden input.
    """

    drawn: str
    expected: str
    step: str
    hides_expected: bool = False
    hides_drawn: bool = False


@dataclass(frozen=True)
class Finding:
    """A `Finding` is the verdict on one criterion, with its feedback and evidence.

    `share` is (right, all) for a group of cases that ran. `position` is the line that failed,
    or else the graded definition. `revealed` tells a hidden group's failing case with its
    expected value: for markers, and for a student only if the instructor says so. `otherwise` is
    what it would be if its prerequisites had passed, where that is known.

    `remarks` are the lines of `message` as data, if it is more than plain text. `held_for` is the
    cause of a hold, which is the same for all who wait for the same reason.

    The rest is for markers only. `in_full` tells each failing case whole, where the message leaves
    some out. `signature` is equal for those who gave the same wrong answers, and `raised` is the
    type of the student's exception. If only a few cases fail, `lone_failures` tells each in words
    that do not depend on the student's lines.
    """

    verdict: Verdict
    message: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    share: tuple[int, int] | None = None
    position: Position | None = None
    revealed: str = ""
    otherwise: "Finding | None" = None
    remarks: tuple[Remark, ...] = ()
    held_for: str = ""
    figures: FigurePair | None = None
    in_full: tuple[str, ...] = ()
    signature: str = ""
    raised: str = ""
    lone_failures: tuple[str, ...] = ()

    def saying(self, feedback: Feedback) -> "Finding":
        """Return this finding with `feedback` in place of all that it said."""
        return replace(
            self,
            message=as_text(feedback.remarks),
            remarks=feedback.remarks,
            revealed=as_text(feedback.for_staff),
            position=feedback.position,
        )

    def reworded(self, message: str) -> "Finding":
        """Return this finding with plain text in place of what it told the student."""
        return replace(self, message=message, remarks=())

    def adding(self, more: tuple[Remark, ...]) -> "Finding":
        """Return this finding with more remarks at the end."""
        remarks = self.all_remarks + more
        return replace(self, message=as_text(remarks), remarks=remarks)

    def held_by(self, hold: Hold) -> "Finding":
        """Return this finding, waiting for a person."""
        revealed = "\n".join(filter(None, (self.revealed, hold.for_staff)))
        held = self.adding(remarks_of(hold.words))
        return replace(held, verdict=Verdict.PENDING, held_for=hold.cause, revealed=revealed)

    @property
    def all_remarks(self) -> tuple[Remark, ...]:
        """Return the message as remarks, even if it was stored as plain text."""
        return self.remarks or remarks_of(self.message)

    @property
    def written(self) -> WrittenStatus | None:
        """Return whether there was a written answer, for a criterion that asks for one."""
        return self.evidence.get("status")

    @property
    def answer(self) -> str:
        """Return the text of a written answer."""
        return self.evidence.get("answer") or ""

    @property
    def answer_code(self) -> str:
        """Return the code cells under a written answer's heading."""
        return self.evidence.get("code") or ""


@dataclass(frozen=True)
class Mistake:
    """A `Mistake` is a set of wrong answers, shared by all submissions with its `signature`.

    `cases` has the smallest that fail, `CASES_KEPT` at most: the step, and what is wrong with it.
    """

    signature: str
    example: str
    name: str | None = None
    hint: str = ""
    cases: dict[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Provenance:
    """`Provenance` says what a question's record was made from.

    The record is made again when any of this changes.
    """

    submission: str
    rubric: str
    fixtures: str
    grader: str
    python: str
    confinement: str

    def has_same_tests(self, other: "Provenance") -> bool:
        return (self.rubric, self.fixtures) == (other.rubric, other.fixtures)


@dataclass(frozen=True)
class QuestionRecord:
    """A `QuestionRecord` holds what grading found in one submission's answer to one question.

    `code` is what ran, and `notes` say why. `first_read_as` is the hash by which marks know the
    code, if the same files were once read differently.
    """

    provenance: Provenance
    findings: dict[str, Finding]
    attempted: bool = True
    definition: Position | None = None
    code: tuple[Piece, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    mistake: Mistake | None = None
    missing_packages: tuple[str, ...] = ()
    first_read_as: str = ""

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(piece.source for piece in self.code)


@dataclass(frozen=True)
class Record:
    """A `Record` is all that is kept of one submission.

    `flags` are those that were raised when it was collected. `hand_ins` has a hash of each set of
    files that was graded for the student, oldest first.
    """

    student: Student
    assessments: dict[str, QuestionRecord]
    flags: tuple[Flag, ...] = ()
    hand_ins: tuple[str, ...] = ()
    format: int = RECORD_FORMAT
