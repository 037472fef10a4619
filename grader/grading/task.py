"""This module defines a task, which is one question made ready to be graded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar, cast

from grader.common.program import Program
from grader.common.record import Verdict
from grader.extract import Bundle, Reading
from grader.extract.extraction import extract_module
from grader.extract.readings import WHOLE
from grader.fixtures import Fixtures
from grader.grading.runs import Runs
from grader.grading.shared_run import Share
from grader.judging.group import GroupExpectation
from grader.judging.outcome import Expectation, Outcome
from grader.kinds import Kind
from grader.rubric import in_dependency_order
from grader.rubric.model import Question

if TYPE_CHECKING:
    from grader.judging.suite import SuiteExpectation

AnyExpectation = TypeVar("AnyExpectation", bound=Expectation)


@dataclass(frozen=True)
class Task:
    """A `Task` is a question with all that is needed to grade it.

    `groups` and `tests` are the criteria that run code: groups of cases, and all others. `budgets`
    are the seconds of each `total_cpu`. `digest` changes with anything that can change a finding.
    `shares` are by group, for those that one run of a notebook serves along with others.
    """

    kind: Kind
    fixtures: Fixtures
    groups: dict[str, GroupExpectation]
    tests: dict[str, Expectation]
    budgets: dict[str, float]
    digest: str = ""
    shares: Mapping[str, Share] = field(default_factory=dict)

    @property
    def question(self) -> Question:
        return self.kind.question

    @property
    def starter(self) -> Bundle | None:
        return self.kind.handout.starter

    @property
    def expectations(self) -> dict[str, Expectation]:
        return {**self.groups, **self.tests}

    @property
    def suites(self) -> dict[str, "SuiteExpectation"]:
        """Return the tests that are the instructor's own pytest suites."""
        names = () if self.question.has_tests_in_a_notebook else self.question.suites
        return {name: cast("SuiteExpectation", self.tests[name]) for name in names}

    @property
    def idle_groups(self) -> list[str]:
        """Name the groups that code which does nothing would pass."""
        return [name for name, group in self.groups.items() if group.asks_nothing]

    @property
    def criteria_on_the_reference(self) -> list[tuple[Expectation, Program]]:
        """Pair each criterion that runs code with the reference, if the reference is at hand."""
        reference = self.kind.reference_program if self.tests else None
        return [(each, reference) for each in self.expectations.values()] if reference else []

    def withholding(self, hidden_data: tuple[str, ...]) -> "Task":
        """Return this task with these data files withheld from its public criteria."""

        def withhold(criteria: dict[str, AnyExpectation]) -> dict[str, AnyExpectation]:
            return {
                name: replace(expectation, withheld_data=() if expectation.hidden else hidden_data)
                for name, expectation in criteria.items()
            }

        return replace(self, groups=withhold(self.groups), tests=withhold(self.tests))

    def equip(self, program: Program, bundle: Bundle) -> Program:
        """Give a student's program its question's setting, and the modules that tests import."""
        files = {f"/{document.file}" for document in bundle.documents}
        for name in sorted({name for test in self.tests.values() for name in test.modules_wanted}):
            if any(file.endswith(f"/{name.replace('.', '/')}.py") for file in files):
                for whole in list(extract_module(bundle, name).readings())[-1:]:
                    program = _with_module(program, whole.program)
        if self.suites:
            own = {piece.origin.file for piece in program.pieces}
            texts = (document.text for document in bundle.documents if document.file in own)
            program = replace(program, text=next(texts, ""), handed_in=bundle.file_names)
        return self.kind.equip(program)

    def run_criteria(self, reading: Reading, runs: Runs) -> Iterator[tuple[str, Outcome]]:
        """Run each criterion after those that it needs, and not at all if one of those failed."""
        expectations, failed = self.expectations, set[str]()
        for name in in_dependency_order(self.question):
            if failed.intersection(self.question.criteria[name].needs):
                failed.add(name)
            elif name in expectations:
                runs.announce(f"`{name}` on {self.question.handed_in}")
                share = self.shares.get(name) if reading.name == WHOLE else None
                shared = share.outcome(reading.program, runs.fairly) if share else None
                outcome = shared or expectations[name].run(reading.program, runs.fairly)
                yield name, outcome
                if outcome.verdict is Verdict.TIME_LIMIT and self.kind.gives_up_when_slow:
                    return
                if not outcome.passed:
                    failed.add(name)


def _with_module(program: Program, module: Program) -> Program:
    modules = {**program.modules, **module.modules, module.name: module.pieces}
    modules.pop(program.name, None)
    imports = tuple(sorted({*program.imports, *module.imports}))
    return replace(program, modules=modules, imports=imports)
