"""This module judges a student's own tests by the wrong versions of the code that they catch."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

from grader.common.feedback import Feedback, Hold, Remark, hint
from grader.common.program import Position, Program
from grader.common.record import Verdict
from grader.common.text import clip, count, listing, one_line
from grader.extract.syntax import parse
from grader.judging.outcome import VERDICT_OF, Expectation, Outcome
from grader.judging.stops import quoted_remarks
from grader.judging.test_runs import LOADING, TestFailure, TestRun
from grader.judging.versions import Role, Version, Versions
from grader.sandbox.case import Raised
from grader.sandbox.job import Ending, Job, Observation, Run
from grader.sandbox.versions import STUDENT_TESTS

# With more tests than this set aside, the marks wait: trying every answer catches every bug.
MOST_SET_ASIDE = 2
# Each test that hangs costs a whole time limit, so only this many are left out in turn.
_MOST_RESTARTS = 3
# A wrong version that takes this many times as long as the reference is taken never to end.
_PATIENCE, _LEAST_SECONDS = 10, 1.0
_MOST_NAMED, _MOST_LINES = 3, 8
_WAITS = "so the marks that the tests earn wait for a person."
_IS_MAIN = re.compile(r"""__name__ *== *(["'])__main__\1""")
_STOPS = {
    Ending.MEMORY: "It used too much memory.",
    Ending.CPU: "It ran out of time.",
    Ending.WALL: "It waited too long.",
    Ending.OUTPUT: "It printed or wrote too much.",
    Ending.CRASHED: "It ended the process.",
}


@dataclass(frozen=True)
class Exclusions:
    """`Exclusions` are the parts of a student's test file that cannot run on the reference.

    `tests` are those that stop the process, by number. `statements` stand outside any test, and are
    given by their first and last lines.
    """

    tests: dict[int, TestFailure] = field(default_factory=dict)
    statements: dict[tuple[int, int], TestFailure] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.tests) + len(self.statements)


_NO_EXCLUSIONS = Exclusions()


@dataclass(frozen=True, kw_only=True)
class CatchExpectation(Expectation):
    """A `CatchExpectation` asks a student's tests to catch the wrong versions of one `role`.

    `file` is the name of the student's test file. If a question has several such criteria, only the
    one that `is_first` gives the details of the tests that were set aside.
    """

    file: str
    versions: Versions
    role: Role
    is_first: bool = True

    @property
    def targets(self) -> list[Version]:
        """Return the wrong versions that the tests must catch for this criterion."""
        return [version for version in self.versions.wrong if version.role == self.role]

    @property
    def settings(self) -> object:
        return self.limits, self.is_first

    @property
    def needs_every_name(self) -> bool:
        return False

    def job(self, program: Program) -> Job:
        return self.job_on(self.versions.reference, program)

    def job_on(
        self,
        version: Version,
        tests: Program,
        excluded: Exclusions = _NO_EXCLUSIONS,
        purpose: str = "",
    ) -> Job:
        """Return the job that runs `tests` on a version. `purpose` sets a repeated run apart."""
        module, path = self.versions.module, PurePosixPath(self.file)
        text = _without_excluded(source_of(tests), excluded)
        others = (piece.source for pieces in tests.modules.values() for piece in pieces)
        words = re.findall(r"[^\W\d]\w*", "\n".join([text, *others]))
        is_python = path.suffix == ".py"
        suite = {
            "file": path.name,
            "text": _importing_plainly(text, module) if is_python else text,
            "is_python": is_python,
            # A file with the module's own name is the student's answer, with tests in docstrings.
            "is_imported": is_python and path.stem != module,
            "left_out": sorted(excluded.tests),
            "module": module,
            "defined": self.versions.defined,
            "imports": [name for name in tests.imports if name.partition(".")[0] != module],
            "words": sorted({*words, *self.versions.defined}),
            "shared_modules": [],
            "other_modules": [],
            "expected_names": self.versions.defined,
        }
        about = {**self.versions.about(version), "traced": purpose == "traced", "purpose": purpose}
        return Job(
            replace(self.versions.program(version), setup=tests.setup, data=tests.data),
            limits=self.limits,
            probe=STUDENT_TESTS,
            options={"suite": suite, "version": about, "tests_cpu": 2 * self.limits.cpu},
            withheld_data=self.withheld_data,
        )

    def run(self, program: Program, run_job: Run) -> "CatchOutcome":
        """Run the tests on the reference, and those that pass there on each wrong version."""
        excluded = _NO_EXCLUSIONS
        while True:
            job = self.job_on(self.versions.reference, program, excluded)
            baseline = TestRun.read(run_job(job))
            if not (baseline.names or baseline.failures) and _IS_MAIN.search(source_of(program)):
                return self.run(_as_if_started(program), run_job)
            more = _exclude_one_more(excluded, baseline, source_of(program))
            if more is None or len(excluded) == _MOST_RESTARTS:
                return CatchOutcome(self, program, baseline, excluded, run_job)
            excluded = more


def source_of(tests: Program) -> str:
    """Return the student's tests as one text."""
    return "\n".join(piece.source for piece in tests.pieces)


def _as_if_started(tests: Program) -> Program:
    """Make the `__main__` block run, for a file that has no test but what that block checks."""
    pieces = (replace(piece, source=_IS_MAIN.sub("True", piece.source)) for piece in tests.pieces)
    return replace(tests, pieces=tuple(pieces))


def _importing_plainly(text: str, module: str) -> str:
    """Take the student's own packages out of imports, such as `from src.years import leap`."""
    text = re.sub(rf"(?m)^(\s*from +)[\w.]*\.(?={module} +import\b)", r"\1", text)
    return re.sub(rf"(?m)^(\s*)from +\.+ *(?=import +{module}\b)", r"\1", text)


def _without_excluded(text: str, excluded: Exclusions) -> str:
    """Blank the excluded statements, so that the other lines keep their numbers."""
    lines = text.split("\n")
    for first, last in excluded.statements:
        lines[first - 1 : last] = [""] * (last - first + 1)
    return "\n".join(lines)


def _exclude_one_more(excluded: Exclusions, run: TestRun, text: str) -> Exclusions | None:
    """Add the test or the statement that kept the others from running, if there is one."""
    if run.stopped_in is not None and run.stopped_in != LOADING:
        stopping = {run.stopped_in: run.failures[run.stopped_in]}
        return replace(excluded, tests={**excluded.tests, **stopping})
    failure, statements = run.failures.get(LOADING), parse(text)
    if not (failure and failure.lines and isinstance(statements, list)):
        return None
    for statement in statements:
        decorators = getattr(statement, "decorator_list", ())
        span = min(node.lineno for node in (statement, *decorators)), statement.end_lineno or 0
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if span[0] <= failure.lines[0] <= span[1] and not is_import:
            return replace(excluded, statements={**excluded.statements, span: failure})
    return None


@dataclass(frozen=True)
class CatchOutcome(Outcome):
    """A `CatchOutcome` says which wrong versions a student's tests caught.

    `baseline` is the run of those tests on the reference. The other runs are made when they are
    first needed. Nothing that the tests said in a run on a wrong version is ever shown.
    """

    expectation: CatchExpectation
    program: Program
    baseline: TestRun
    excluded: Exclusions
    run_job: Run = field(compare=False, repr=False)

    @cached_property
    def observation(self) -> Observation:  # type: ignore[override]
        """Return only what is about the student's tests, and nothing of the reference."""
        seen = self.baseline.observation
        return Observation(seen.ending, seen.cpu, loaded=True)

    # The runs

    def run_on(self, version: Version, purpose: str = "") -> TestRun:
        """Run the tests on a version, with a time limit based on their time on the reference."""
        limits = self.expectation.limits
        job = self.expectation.job_on(version, self.program, self.excluded, purpose)
        # Doubling keeps the limit, and so the job, the same from one grading to the next.
        cpu = _LEAST_SECONDS
        while cpu < _PATIENCE * self.baseline.observation.cpu:
            cpu *= 2
        hurried = replace(limits, cpu=min(cpu, 2 * limits.cpu))
        return TestRun.read(self.run_job(replace(job, limits=hurried)))

    def catcher_in(self, run: TestRun) -> int | None:
        """Return the first test that fails in this run, and does not on the reference."""
        return min(run.failures.keys() & {LOADING, *self.baseline.passed}, default=None)

    def catches(self, version: Version) -> bool:
        return self.catcher_in(self.run_on(version)) is not None

    @cached_property
    def _can_catch(self) -> bool:
        """Return whether the tests loaded, finished, and have a way to fail on a wrong version.

        A file with no test may still check the code while it is imported.
        """
        is_whole = self.baseline.has_ended and LOADING not in self.baseline.failures
        may_check = self.baseline.passed or re.search("assert|raise", source_of(self.program))
        return is_whole and bool(may_check)

    @cached_property
    def _runs(self) -> list[tuple[Version, TestRun]]:
        targets = self.expectation.targets if self._can_catch else []
        return [(version, self.run_on(version)) for version in targets]

    @cached_property
    def _caught(self) -> list[tuple[Version, TestRun]]:
        return [pair for pair in self._runs if self.catcher_in(pair[1]) is not None]

    @cached_property
    def escaped(self) -> list[Version]:
        """Return the wrong versions that no test caught."""
        caught = [version for version, _ in self._caught]
        return [version for version in self.expectation.targets if version not in caught]

    @cached_property
    def traced(self) -> TestRun:
        """Run the tests on the reference again, and see which of its lines they reach."""
        return self.run_on(self.expectation.versions.reference, "traced")

    # The verdict

    @cached_property
    def set_aside(self) -> dict[int, TestFailure]:
        """Return the tests that fail on the reference, and so count for nothing."""
        return dict(sorted({**self.excluded.tests, **self.baseline.failures}.items()))

    @property
    def verdict(self) -> Verdict:
        if not self.baseline.has_ended:
            ending = self.baseline.observation.ending
            return VERDICT_OF.get(ending, Verdict.CRASHED)
        if LOADING in self.baseline.failures:
            return Verdict.EXCEPTION
        if self.escaped:
            return Verdict.NOT_MET
        return Verdict.PENDING if self.hold else Verdict.PASSED

    @property
    def share(self) -> tuple[int, int]:
        return len(self._caught), len(self.expectation.targets)

    @property
    def errors(self) -> Iterator[Raised]:
        """Yield the failed imports, which may be for want of a package on this machine."""
        failures = (*self.excluded.statements.values(), *self.set_aside.values())
        raised = (failure.raised for failure in failures if failure.raised)
        return (error for error in raised if "ModuleNotFoundError" in error.types)

    @cached_property
    def hold(self) -> Hold | None:
        failures = (*self.excluded.statements.values(), *self.set_aside.values())
        if self.escaped and any(failure.was_refused for failure in failures):
            words = "A test starts another program, which cannot be done here, so the marks wait."
            return Hold("a test starts a program", words)
        if not self.baseline.has_ended and self.baseline.passed:
            return Hold("many tests do not finish", f"Several tests do not finish, {_WAITS}")
        if not self._caught or (self.escaped and not self.expectation.proportional):
            return None
        advice = "Give the marks if these are slips, and not tests that try every answer."
        if len(failures) > MOST_SET_ASIDE or self._leans_on_wrong_tests:
            words = f"Tests that fail on right code can catch bugs by guessing, {_WAITS}"
            return Hold("several tests fail on the reference", words, f"{self._tally} {advice}")
        if self._is_unsteady:
            words = f"A test passes in one run and fails in another of the same code, {_WAITS}"
            return Hold("a test is unsteady", words, self._tally)
        return None

    @property
    def _leans_on_wrong_tests(self) -> bool:
        """Return whether a test that was set aside passes on nearly all that were caught.

        One test can fail for each possible set of answers. Only one of them is then set aside.
        """
        swapped = sum(not run.passed.isdisjoint(self.set_aside) for _, run in self._caught)
        return swapped > max(MOST_SET_ASIDE, 0.75 * len(self._caught))

    @property
    def _is_unsteady(self) -> bool:
        """Return whether a test changes its result when it is run again on the same code.

        A test that fails by chance would catch anything. So the reference is run again, and so is
        each test's first catch.
        """
        if self.traced.has_ended and self.traced.passed != self.baseline.passed:
            return True
        firsts = {self.catcher_in(run): version for version, run in reversed(self._caught)}
        return any(
            catcher != self.catcher_in(self.run_on(version, "again"))
            for catcher, version in firsts.items()
        )

    # The feedback

    @property
    def remarks_on_a_pass(self) -> tuple[Remark, ...]:
        return (Remark(self._tally), *self.about_set_aside(self.expectation.hidden))

    def explain(self, known_mistake: str = "") -> Feedback:
        secret = self.expectation.hidden
        if failure := self.baseline.failures.get(LOADING):
            headline = Remark("The file of tests could not be loaded, so no test was run.")
            remarks = (headline, *self._details(failure, secret=False))
            return Feedback(remarks, position=self._position(failure))
        if not self.baseline.has_ended:
            return Feedback((Remark("The tests did not finish."), *self.about_set_aside(secret)))
        remarks = (Remark(self._tally), *self.about_set_aside(secret))
        if not (self.baseline.names or self._caught or self.excluded):
            naming = "Start each test's name with `test`, as in `def test_empty():`."
            return Feedback((*remarks, Remark("No test was found in the file."), *hint(naming)))
        if self.escaped and self._can_catch:
            remarks += tuple(self._about_lines())
        advice = hint(self.escaped[0].hint) if self.escaped else ()
        escaped = [Remark(f"Escaped: {one_line(version.name)}") for version in self.escaped]
        revealed = (*(self.about_set_aside(secret=False) if secret else ()), *escaped)
        position = next(map(self._position, self.set_aside.values()), None)
        return Feedback((*remarks, *advice), revealed, position)

    @property
    def _tally(self) -> str:
        caught, targets = self.share
        return f"The tests caught {caught} of {count(targets, 'wrong version')} of the code."

    def about_set_aside(self, secret: bool) -> Iterator[Remark]:
        """Tell the student which tests and statements were set aside, and why."""
        named = [
            (f"The statement at {self._place(first)}", failure)
            for (first, _), failure in self.excluded.statements.items()
        ]
        named += [
            (f"`{clip(one_line(self.baseline.names[number]), 120)}`", failure)
            for number, failure in self.set_aside.items()
            if 0 <= number < len(self.baseline.names)
        ]
        for name, failure in named[:_MOST_NAMED]:
            yield Remark(f"{name} fails on code that is right, so it was set aside.")
            yield from self._details(failure, secret) if self.expectation.is_first else ()
        if rest := named[_MOST_NAMED:]:
            yield Remark(f"The same goes for {count(len(rest), 'other test')}.")

    def _details(self, failure: TestFailure, secret: bool) -> Iterator[Remark]:
        """Say at which line a test failed and, unless it is `secret`, what it said."""
        lines = source_of(self.program).split("\n")
        if position := self._position(failure):
            line = clip(one_line(lines[failure.lines[-1] - 1].strip()), 160)
            yield Remark(f"At {position}: {line}", "position")
        text = _STOPS[failure.ending] if failure.ending else "" if secret else failure.text
        yield from quoted_remarks(text.strip().splitlines(), most=1)

    def _about_lines(self) -> Iterator[Remark]:
        """Tell the student which lines of the reference no test ran."""
        versions = self.expectation.versions
        if not (self.traced.has_ended and self.traced.observation.ending is Ending.FINISHED):
            return
        if not self.traced.lines:
            names = listing((f"`{name}`" for name in versions.defined), "or")
            yield Remark(f"No test calls {names or 'anything'} of the module `{versions.module}`.")
            return
        missed = sorted(set(versions.reference.lines) - self.traced.lines)
        places: dict[str, list[str]] = {}
        for line in missed[:_MOST_LINES]:
            places.setdefault(versions.place_of(line), []).append(str(line))
        parts = [
            f"line{'s' * (len(lines) > 1)} {listing(lines)} (in `{place}`)"
            for place, lines in places.items()
        ]
        more = [f"{len(missed) - _MOST_LINES} more"] if missed[_MOST_LINES:] else []
        if parts:
            yield Remark(
                f"No test ran {'; '.join(parts + more)} of the right `{versions.module}.py`."
            )

    def _position(self, failure: TestFailure) -> Position | None:
        return self._place(failure.lines[-1]) if failure.lines else None

    def _place(self, line: int) -> Position | None:
        """Return where a line of the joined pieces stands in what was handed in."""
        for piece in self.program.pieces:
            length = piece.source.count("\n") + 1
            if 0 < line <= length:
                return piece.position(line)
            line -= length
        return None
