"""This module loads and checks what is the same for every submission, before any of them runs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from grader.channels.variables import is_variable_step
from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Provenance
from grader.common.version import VERSION
from grader.extract.solution import with_helpers
from grader.fixtures import Group, load_fixtures
from grader.fixtures.hidden_data import HiddenData
from grader.grading.limits import ReferenceClock, job_limits, seconds, states_cpu
from grader.grading.runs import Runs
from grader.grading.shared_run import plan_shares
from grader.grading.task import Task
from grader.judging.group import GroupExpectation
from grader.judging.outcome import Expectation
from grader.kinds import Handout, Kind, kind_of
from grader.rubric.files import read_named
from grader.rubric.model import Criterion, Limits, Rubric
from grader.rubric.suites import Suite, answer_paths
from grader.sandbox import Sandbox
from grader.sandbox.interpreter import find_interpreter
from grader.sandbox.job import Conditions, Job
from grader.sandbox.layers import level
from grader.sandbox.rlimits import lowered

# These change marks or words, never a finding, so changing them grades nobody again.
_ONLY_SCORING = {
    "title": True,
    "criteria": {"__all__": {"marks", "title", "items", "bonus", "hint"}},
}
# Several times what it takes. A process that claims more for its replies is not believed.
_SECONDS_TO_REPORT_A_BYTE = 1e-6
_FEW_ANSWERS = 3
# The packages whose code can change a finding.
_STAGES = ("extract", "sandbox", "values", "channels", "judging", "kinds", "analysis", "grading")


class Assignment:
    """An `Assignment` holds a rubric's questions as tasks, with a sandbox to run them in.

    Once closed it holds no process or descriptor, so it can be handed to another process.
    """

    def __init__(
        self,
        rubric: Rubric,
        questions: Sequence[str] | None,
        python: str | None,
        private: Iterable[Path],
        reference_cpu: Mapping[str, float] | None,
    ) -> None:
        self.rubric = rubric
        self.python = python or rubric.interpreter
        self.interpreter = find_interpreter(self.python)
        self.clock = ReferenceClock(reference_cpu)
        self._private = (rubric.folder, *private)
        self._handout = Handout(rubric)
        names = rubric.questions if questions is None else questions
        files = {
            item: None for q in rubric.questions.values() for item in rubric.data_of(q).items()
        }
        self._data_digest = digest(*(p for name, path in files for p in (name, read_named(path))))
        self._kinds = {name: kind_of(rubric.questions[name], self._handout) for name in names}
        self._fixtures = {name: load_fixtures(rubric, name) for name in names}
        hidden_data = HiddenData(rubric, self._kinds, self._fixtures)
        # The sandbox lets every job read the files that it links, so it is told of no hidden one.
        hidden = hidden_data.possibly_hidden
        own = (item for name in names for item in rubric.data_of(rubric.questions[name]).items())
        self._data = {name: path for name, path in own if str(path.resolve()) not in hidden}
        try:
            self.sandbox.warm_up()
            tasks = {name: self._prepare(name) for name in names}
            references = {name: task.criteria_on_the_reference for name, task in tasks.items()}
            hidden_data.watch(references, Runs(self.sandbox))
        except BaseException:
            self.close()
            raise
        tasks = {
            name: task.withholding(hidden_data.withheld_from(name)) for name, task in tasks.items()
        }
        shares = plan_shares({name: (task.kind, task.groups) for name, task in tasks.items()})
        self.tasks = {
            name: replace(task, shares=shares[name], digest=self._digest_of(task))
            for name, task in tasks.items()
        }

    @cached_property
    def sandbox(self) -> Sandbox:
        """Return the sandbox, which is made on first use and again after `close`."""
        if not self.rubric.needs_pytest:
            return Sandbox(self.python, data=self._data, private=self._private)
        from grader.sandbox.versions import FullSandbox

        folder, answers = self.rubric.folder, answer_paths(self.rubric)
        return FullSandbox(self.python, folder, answers, data=self._data, private=self._private)

    def close(self) -> None:
        if sandbox := self.__dict__.pop("sandbox", None):
            sandbox.close()

    @cached_property
    def confinement(self) -> str:
        return level(self.sandbox.layers)

    @cached_property
    def surroundings(self) -> str:
        """Return a hash of all but the job itself that can change what a job does."""
        machine = self._environment, self.interpreter.installed, self.confinement
        return digest(build(), machine, self._data_digest)

    @cached_property
    def _environment(self) -> str:
        """Return Python's version, with a hash of its packages' places and inherited limits."""
        around = digest(self.interpreter.roots, lowered(Job(Program("", ()))))
        return f"{self.interpreter.version}+{around[:8]}"

    @cached_property
    def withheld_suites(self) -> dict[tuple[str, str], Suite]:
        """Return the suites that have a hidden test, by question and criterion."""
        withheld = {}
        for name, question in self.rubric.questions.items():
            for key, criterion in question.suites.items():
                suite = Suite.read(self.rubric, name, key)
                if criterion.hidden or (suite.may_hide_tests and self._hides_a_test(name, key)):
                    withheld[name, key] = suite
        return withheld

    def _hides_a_test(self, question: str, criterion: str) -> bool:
        """Import a suite, and return whether it has a hidden test or cannot be listed."""
        suite = self.tasks[question].suites.get(criterion) if question in self.tasks else None
        tests = suite.list_tests(self.sandbox.run) if suite else []
        return not tests or any(test.hidden for test in tests)

    def provenance(self, question: str, submission: str) -> Provenance:
        """Return what a question's result depends on, given the hash of a submission's files."""
        task = self.tasks[question]
        return Provenance(
            submission,
            task.digest,
            task.fixtures.digest,
            build(),
            self._environment,
            self.confinement,
        )

    def _prepare(self, name: str) -> Task:
        """Load one question's fixtures and tests, and work out each criterion's limits."""
        question = self.rubric.questions[name]
        kind, fixtures = self._kinds[name], self._fixtures[name]
        groups = {key: self._group(kind, key, group) for key, group in fixtures.groups.items()}
        tests = kind.tests(name, self.interpreter)
        tests |= kind.catchers(fixtures.versions, self.interpreter) if fixtures.versions else {}
        expectations: dict[str, Expectation] = {**groups, **tests}

        def time_reference(key: str, enough: float = 0) -> float:
            if kind.reference_program is None:
                raise GraderError(
                    f"{self.rubric.path}: a limit of `{name}` is a multiple of the reference's "
                    "time, but the reference is not there to be timed. Give the limit in seconds."
                )
            job = expectations[key].job(kind.reference_program)
            return self.clock.time(self.sandbox, job, enough)

        for key, group in groups.items():
            stored, levels = fixtures.groups[key], self._levels(kind, key)
            limits = job_limits(levels, key, time_reference, stored.decided.seconds)
            # No limit may be too small for the right answers, as lists where they were arrays.
            limits = replace(limits, result=max(limits.result, 10 * stored.answer_bytes))
            groups[key] = replace(group, limits=limits)
        for key, test in tests.items():
            levels = self._levels(kind, key)
            is_timed = kind.reference_program and not states_cpu(levels)
            usual = math.ceil(time_reference(key, enough=1)) if is_timed else 0
            limits = job_limits(levels, key, time_reference, usual)
            tests[key] = replace(test, limits=limits)
        budgets = {
            key: seconds(c.total_cpu, [n for n in c.needs if n in expectations], time_reference)
            for key, c in question.criteria.items()
            if c.total_cpu is not None
        }
        return Task(kind, fixtures, groups, tests, budgets)

    def _levels(self, kind: Kind, criterion: str) -> tuple[Limits, ...]:
        """Return the limits that the rubric, the question and the criterion set, in that order."""
        return self.rubric.limits, kind.question.limits, kind.question.criteria[criterion]

    def _group(self, kind: Kind, name: str, stored: Group) -> GroupExpectation:
        criterion = kind.question.criteria[name]
        group = kind.group(
            kind.question.compare_of(name),
            stored.cases,
            stored.inputs,
            hidden=criterion.hidden,
            proportional=criterion.proportional,
            show_input=_shows_input(criterion, stored),
            off_limits=self._handout.off_limits,
            conditions=Conditions(clock=stored.decided.clock),
            allowance=round(_SECONDS_TO_REPORT_A_BYTE * stored.answer_bytes, 3),
        )
        _ = group.rules.checker  # One that cannot be loaded is refused before anyone is graded.
        return group

    def _digest_of(self, task: Task) -> str:
        """Hash all that can change a question's findings, apart from its fixtures."""
        named = {group.rules.compare.checker or "" for group in task.groups.values()} - {""}
        checkers = [self.rubric.folder / checker.rpartition(":")[0] for checker in sorted(named)]
        return digest(
            task.question.model_dump_json(exclude=_ONLY_SCORING, exclude_defaults=True),  # type: ignore[arg-type]
            [repr(expectation.settings) for expectation in task.expectations.values()],
            task.budgets,
            self._data_digest,
            *self._handout.starter_files.values(),
            *([task.kind.setup.source] if task.kind.setup else []),
            *(text for path in checkers for text in with_helpers(path).values()),
        )


def _shows_input(criterion: Criterion, group: Group) -> bool:
    """Return whether feedback may name a failing hidden input.

    Where there are only a few answers, such as True and False, that would give its answer away.
    """
    if "show_input" in criterion.model_fields_set or not criterion.hidden:
        return criterion.show_input
    if all(is_variable_step(step) for answered in group.cases for step in answered.case.steps):
        return True
    answers = {repr(answer.stored) for answered in group.cases for answer in answered.answers}
    return len(answers - {repr({"value": None})}) > _FEW_ANSWERS


@cache
def build() -> str:
    """Return the version, with a hash of the source: installs from git share a version number."""
    package = Path(__file__).parents[1]
    sources = sorted(path for stage in _STAGES for path in (package / stage).rglob("*.py"))
    return f"{VERSION}+{digest(*map(Path.read_bytes, sources))[:8]}"
