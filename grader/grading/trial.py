"""This module records how one reading of a submission did on the criteria that run code."""

from dataclasses import dataclass, field
from fractions import Fraction

from grader.common.feedback import Hold, Remark
from grader.common.program import Piece, Position
from grader.common.record import Flag, Verdict
from grader.extract import Reading
from grader.grading.runs import Stop
from grader.judging.exceptions import missing_package, newer_library
from grader.judging.group import GroupOutcome
from grader.judging.outcome import Outcome
from grader.sandbox.case import Raised


@dataclass(frozen=True)
class Cause:
    """A `Cause` is something that went wrong before a criterion's cases ran.

    If it has a `verdict`, that becomes the criterion's. In feedback, `above` goes before what the
    cases showed, and `below` after it. If it `says_all`, the cases only found a name undefined as a
    result. If it `is_final`, no other reading can mend it. `package` is one that this machine
    lacks, and `errors` are what the dropped statements raised.
    """

    above: tuple[Remark, ...] = ()
    verdict: Verdict | None = None
    position: Position | None = None
    below: tuple[Remark, ...] = ()
    says_all: bool = False
    is_final: bool = False
    hold: Hold | None = None
    package: str = ""
    errors: tuple[Raised, ...] = ()


@dataclass(frozen=True)
class Trial:
    """A `Trial` is one reading of a submission, with its outcome on every criterion.

    `stops` are the statements that were dropped for ending the process, and `unseen` are those
    that were given up on after too many had.
    """

    reading: Reading
    outcomes: dict[str, Outcome]
    stops: dict[Piece, Stop] = field(default_factory=dict)
    unseen: tuple[Piece, ...] = ()
    causes: dict[str, Cause] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()

    @property
    def progress(self) -> tuple[int, Fraction]:
        """Count the criteria that passed, and then the cases. What they are worth plays no part."""
        outcomes = self.outcomes.values()
        right = sum((outcome.progress for outcome in outcomes), Fraction(0))
        return sum(outcome.passed for outcome in outcomes), right

    @property
    def groups(self) -> dict[str, GroupOutcome]:
        """Return the outcomes of the groups of cases, which alone can be tried case by case."""
        outcomes = self.outcomes.items()
        return {name: outcome for name, outcome in outcomes if isinstance(outcome, GroupOutcome)}

    def packages_for(self, criterion: str) -> list[str]:
        """Name the packages that this machine lacks, if that is why the criterion failed."""
        outcome, cause = self.outcomes[criterion], self.causes.get(criterion, Cause())
        absent = outcome.observation.missing_modules
        found = (missing_package(error, absent) for error in outcome.errors)
        names = dict.fromkeys((*found, cause.package))
        return [name for name in names if name and name not in outcome.expectation.off_limits]

    @property
    def missing_packages(self) -> tuple[str, ...]:
        packages = (package for name in self.outcomes for package in self.packages_for(name))
        return tuple(dict.fromkeys(packages))

    @property
    def is_held(self) -> bool:
        """Return whether a failure may be this machine's, so that a person must look."""
        errors = filter(None, (outcome.raised for outcome in self.outcomes.values()))
        causes = (cause for cause in self.causes.values() if not cause.is_final)
        return (
            bool(self.missing_packages)
            or any(map(newer_library, errors))
            or any(cause.verdict is Verdict.PENDING for cause in causes)
        )
