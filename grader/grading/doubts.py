"""This module notices failures that may be ours and not the student's, and holds their marks."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.common.feedback import Hold
from grader.common.record import Flag, Verdict
from grader.common.text import clip, listing, one_line
from grader.extract import Extraction
from grader.extract.documents import MAX_DATA_BYTES, MAX_DATA_FILES
from grader.grading.causes import newer_python_hold
from grader.grading.limits import SLOW_MACHINE, slowness
from grader.grading.refusals import WAITS, listed_among, refusal_hold, shell_hold, tampering_hold
from grader.grading.runs import Runs
from grader.grading.trial import Cause, Trial
from grader.judging.outcome import Outcome
from grader.kinds import Kind
from grader.sandbox.job import MB, Ending
from grader.values.show import show

SLOW_CLOCK = "slow_machine"
# Long enough to meet a busy host's other work.
_ROUNDS = 8
_MOST_SLOWNESS = 10
_NOT_PROVIDED = (
    f"it was not there: the code gets at most {MAX_DATA_FILES} files and {MAX_DATA_BYTES // MB} MB "
    "of what was handed in, and no pictures or documents"
)


@dataclass
class Doubts:
    """Doubts are the reasons to think that a failure is ours, and not the student's.

    `provided` names the files in the working folder, and `withheld` those that were left out.
    """

    kind: Kind
    found: Extraction
    runs: Runs
    provided: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    flags: list[Flag] = field(default_factory=list)

    def about(self, trial: Trial, criterion: str) -> Hold | None:
        """Return why a criterion's failure should wait for a person, if it should."""
        outcome, cause = trial.outcomes[criterion], trial.causes.get(criterion, Cause())
        if packages := trial.packages_for(criterion):
            return _missing_package_hold(packages, outcome)
        raised = outcome.raised if outcome.verdict is Verdict.EXCEPTION else None
        return (
            tampering_hold(outcome)
            or cause.hold
            or (raised and newer_python_hold(raised))
            or outcome.hold
            or self._about_the_clock(outcome)
            or refusal_hold(outcome, self.kind.handout.rubric.folder)
            or self._about_files(outcome, cause)
            or shell_hold(outcome, (*outcome.errors, *cause.errors), self.found.document)
            or self._about_a_name_used_again(trial, criterion)
        )

    def about_time(self, cpu: float, limit: float) -> Hold | None:
        """Return why going past a budget should wait for a person, if it should."""
        is_slow = self._slowness >= SLOW_MACHINE
        return self._slow_clock() if is_slow and cpu <= limit * self._slowness else None

    def _about_the_clock(self, outcome: Outcome) -> Hold | None:
        """Hold a time-out on a slow machine, if the code finishes within a limit scaled to it."""
        if outcome.observation.ending is not Ending.CPU or self._slowness < SLOW_MACHINE:
            return None
        limits = replace(outcome.job.limits, cpu=outcome.job.limits.cpu * self._slowness)
        is_in_time = self.runs(replace(outcome.job, limits=limits)).ending is not Ending.CPU
        return self._slow_clock() if is_in_time else None

    @cached_property
    def _slowness(self) -> float:
        """Measure how many times slower than usual this machine is just now.

        Under gVisor, waiting for a busy host counts as CPU time.
        """
        return min(slowness(self.runs, _ROUNDS), _MOST_SLOWNESS)

    def _slow_clock(self) -> Hold:
        """Flag the machine as slow, and return the hold that says so."""
        slow = f"The grading machine ran about {self._slowness:.0f} times slower than a usual one"
        advice = "Grade it again with --fresh when the machine is quiet, or on another."
        self.flags = [Flag(SLOW_CLOCK, f"{slow}. {advice}")]
        words = f"{slow}, and at the usual speed this might have been in time. {WAITS}"
        return Hold("a slow machine", words)

    def _about_files(self, outcome: Outcome, cause: Cause) -> Hold | None:
        """Hold code that wanted a file which was handed in or out, and did not find it."""
        errors = (*outcome.errors, *cause.errors)
        sought = "\n".join(error.message for error in errors if "FileNotFoundError" in error.types)
        # The code may have caught the error, so a file that we left out need only be named.
        source = "\n".join(piece.source for piece in outcome.program.all_pieces)
        reached = [*outcome.observation.noticed("missed"), listed_among(outcome, self.withheld)]
        for names, text, why in (
            (self.withheld, "\n".join([sought, source, *reached]), _NOT_PROVIDED),
            (self.provided, sought, "it looked in a place where that file was not"),
        ):
            if name := next((name for name in names if _is_named(name, text)), None):
                # A name could spell out a hidden input.
                shown = "a file" if outcome.has_secrets else f"`{clip(one_line(name), 100)}`"
                words = f"The code wants {shown}, which was handed in or out, but {why}. {WAITS}"
                return Hold("a file was not there", words)
        return None

    def _about_a_name_used_again(self, trial: Trial, criterion: str) -> Hold | None:
        """Hold a variable that was right under its own heading, and was changed further down."""
        outcome = trial.groups.get(criterion)
        if not (outcome and outcome.differences):
            return None
        group = outcome.expectation
        for program in self.kind.earlier_programs(self.found, outcome.program, group.uses):
            earlier = group.run(program, self.runs.fairly)
            if earlier.passed:
                number, difference = next(iter(outcome.differences.items()))
                then, now = earlier.seen_in(number)[difference.step], difference.seen
                values = f"It was {show(then.value)} there, and is {show(now.value)} at the end."
                words = (
                    "This was right under its own heading, but the name is used again further "
                    f"down. {WAITS}"
                )
                return Hold("a name is used again", words, for_staff=values)
        return None


def _missing_package_hold(packages: list[str], outcome: Outcome) -> Hold:
    """Return the hold for code that imports packages which this machine lacks."""
    # In a hidden group, a name that no import statement spells could carry an input out.
    named = {module.partition(".")[0] for module in outcome.program.imports}
    shown = listing(f"`{name}`" for name in packages if name in named or not outcome.has_secrets)
    return Hold(
        f"{shown or 'a package'} is not installed",
        f"The code imports {shown or 'a package'}, which is not installed here and was not handed "
        "in. The marks wait until it is installed or a person looks.",
    )


def _is_named(path: str, text: str) -> bool:
    name = re.escape(path.rpartition("/")[2])
    return re.search(rf"(?<![\w.-]){name}(?![\w-]|\.\w)", text, re.IGNORECASE) is not None
