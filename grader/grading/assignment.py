"""All that is the same for every submission, loaded and checked before any of them runs."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Provenance
from grader.common.version import VERSION
from grader.extract import Bundle, extract, read_documents
from grader.fixtures import Fixtures, Group, load_fixtures
from grader.fixtures.inputs import watched
from grader.fixtures.solution import Solution, equipped, setup_of, with_helpers
from grader.grading.limits import ReferenceClock, job_limits, seconds
from grader.grading.suites import reference_for_suites, require_pytest, suite_expectation
from grader.grading.variables import Share, shares
from grader.judging.compare import Comparer
from grader.judging.group import Expectation
from grader.judging.suite import SuiteExpectation
from grader.rubric.files import read_named, read_starters
from grader.rubric.model import Question, Rubric
from grader.rubric.suites import answer_paths
from grader.sandbox import Sandbox
from grader.sandbox.interpreter import find_interpreter
from grader.sandbox.job import Job
from grader.sandbox.layers import level
from grader.sandbox.pair import SuiteSandbox
from grader.sandbox.rlimits import lowered

# These change marks or words, never a finding, so changing them grades nobody again.
_ONLY_SCORING = {
    "title": True,
    "criteria": {"__all__": {"marks", "title", "items", "proportional", "bonus", "hint"}},
}
# Several times what it takes. A process that claims more for its replies is not believed.
_SECONDS_TO_REPORT_A_BYTE = 1e-6


@dataclass(frozen=True)
class Task:
    """One question, ready to be graded. `budgets` are the seconds of each `total_cpu`.

    `companions` are those of one submission's modules that its suites import for themselves.
    `shares` are by group, for those that one run of a notebook serves along with others.
    `reserved` are the stems of the files that the rubric's questions ask for.
    """

    question: Question
    fixtures: Fixtures
    starter: Bundle | None
    groups: dict[str, Expectation]
    budgets: dict[str, float]
    digest: str
    setup: Solution | None = None
    suites: dict[str, SuiteExpectation] = field(default_factory=dict)
    companions: tuple[Program, ...] = ()
    shares: dict[str, Share] = field(default_factory=dict)
    reserved: frozenset[str] = frozenset()

    @property
    def expectations(self) -> dict[str, Expectation | SuiteExpectation]:
        """Of every criterion that runs the code."""
        return {**self.groups, **self.suites}

    @property
    def idle_groups(self) -> list[str]:
        """The groups that code which does nothing would pass."""
        script = bool(self.question.program)
        return [name for name, group in self.groups.items() if group.asks_nothing(script)]

    def equip(self, program: Program) -> Program:
        for other in self.companions:
            modules = {**program.modules, **other.modules, other.name: other.pieces}
            modules.pop(program.name, None)
            imports = tuple(sorted({*program.imports, *other.imports}))
            program = replace(program, modules=modules, imports=imports)
        return equipped(program, self.question, self.setup)


class Assignment:
    """Once closed it holds no process or descriptor, so it can be handed to another process."""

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
        names = list(rubric.questions if questions is None else questions)
        self._starters = read_starters(rubric)
        self._handed_out = read_documents(self._starters) if self._starters else None
        self._data = rubric.data_files
        self._data_digest = digest(*(p for n in self._data for p in (n, read_named(self._data[n]))))
        try:
            self.sandbox.warm_up()
            self.tasks = {name: self._task(name) for name in names}
        except BaseException:
            self.close()
            raise
        groups = {(q, g): one for q, task in self.tasks.items() for g, one in task.groups.items()}
        for (name, group), share in shares(rubric.questions, groups).items():
            self.tasks[name].shares[group] = share

    @cached_property
    def sandbox(self) -> Sandbox:
        if not any(question.suites for question in self.rubric.questions.values()):
            return Sandbox(self.python, data=self._data, private=self._private)
        folder, answers = self.rubric.folder, answer_paths(self.rubric)
        return SuiteSandbox(self.python, folder, answers, data=self._data, private=self._private)

    def close(self) -> None:
        if sandbox := self.__dict__.pop("sandbox", None):
            sandbox.close()

    @cached_property
    def confinement(self) -> str:
        return level(self.sandbox.layers)

    @property
    def surroundings(self) -> str:
        """A hash of all but the job itself that can change what a job does."""
        return digest(build(), self._environment, self.confinement, self._data_digest)

    @cached_property
    def _environment(self) -> str:
        """Python's version, with a hash of where its packages are and of inherited limits."""
        around = digest(self.interpreter.roots, lowered(Job(Program("", ()))))
        return f"{self.interpreter.version}+{around[:8]}"

    def provenance(self, question: str, submission: str) -> Provenance:
        task = self.tasks[question]
        return Provenance(
            submission,
            task.digest,
            task.fixtures.digest,
            build(),
            self._environment,
            self.confinement,
        )

    def reference_program(self, question: Question) -> Program | None:
        """As it would run if a student had handed it in, where that can be told."""
        path = self.rubric.folder / (question.reference or "")
        if not path.is_file():
            return None
        setup = setup_of(self.rubric, question)
        if not question.function:
            return Solution.read(path, question.module).program(question, setup)
        found = extract(read_documents({path.name: read_named(path)}), question.function)
        return None if found.problem else equipped(next(found.readings()).program, question, setup)

    def _task(self, name: str) -> Task:
        rubric, question = self.rubric, self.rubric.questions[name]
        fixtures, setup = load_fixtures(rubric, name), setup_of(rubric, question)

        if question.suites:
            require_pytest(rubric, self.interpreter)
        reference = reference_for_suites(rubric, question, self._handed_out)
        off_limits = _kept_from_students(rubric)
        suites = {
            key: suite_expectation(rubric, name, key, self.interpreter, off_limits, reference)
            for key in question.suites
        }

        def reference_seconds(group: str) -> float:
            program = reference if group in suites else self.reference_program(question)
            if program is None:
                raise GraderError(
                    f"{rubric.path}: a limit of `{name}` is a multiple of the reference's time, "
                    "but the reference is not there to be timed. Give the limit in seconds."
                )
            if group in suites:
                return self.clock.time(self.sandbox, suites[group].job(program))
            return self.clock.time(self.sandbox, Job(program, fixtures.groups[group].inputs))

        def expectation(group: str, cases: Group) -> Expectation:
            criterion = question.criteria[group]
            levels = (rubric.limits, question.limits, criterion)
            limits = job_limits(levels, group, reference_seconds)
            return Expectation(
                cases.cases,
                cases.inputs,
                Comparer(question.compare_of(group), rubric.folder),
                # No limit may be too small for the right answers, as lists where they were arrays.
                replace(limits, result=max(limits.result, 10 * cases.answer_bytes)),
                criterion.hidden,
                off_limits=off_limits,
                uses=_names_used(question, cases),
                show_input=criterion.show_input,
                watch=watched(question, group),
                allowance=round(_SECONDS_TO_REPORT_A_BYTE * cases.answer_bytes, 3),
            )

        groups = {group: expectation(group, cases) for group, cases in fixtures.groups.items()}
        for key, criterion in question.suites.items():
            limits = job_limits((rubric.limits, question.limits, criterion), key, reference_seconds)
            suites[key] = replace(suites[key], limits=limits)
        timed = {*groups, *suites}
        budgets = {
            key: seconds(one.total_cpu, [n for n in one.needs if n in timed], reference_seconds)
            for key, one in question.criteria.items()
            if one.total_cpu is not None
        }
        named = {one.comparer.compare.checker or "" for one in groups.values()} - {""}
        checkers = [rubric.folder / checker.rpartition(":")[0] for checker in sorted(named)]
        made_from = digest(
            question.model_dump_json(exclude=_ONLY_SCORING),  # type: ignore[arg-type]
            [repr(one.limits) for one in groups.values()],
            budgets,
            *(repr((one.options, one.limits, one.proportional)) for one in suites.values()),
            self._data_digest,
            *self._starters.values(),
            *([setup.source] if setup else []),
            *(text for path in checkers for text in with_helpers(path).values()),
        )
        task = Task(question, fixtures, self._handed_out, groups, budgets, made_from, setup, suites)
        return replace(task, reserved=rubric.file_stems)


@cache
def build() -> str:
    """The version, with a hash of the source: installs from git share a version number."""
    package = Path(__file__).parents[1]
    stages = ("extract", "sandbox", "values", "judging", "analysis", "grading")
    sources = sorted(path for stage in stages for path in (package / stage).rglob("*.py"))
    return f"{VERSION}+{digest(*map(Path.read_bytes, sources))[:8]}"


def _names_used(question: Question, group: Group) -> frozenset[str]:
    if not question.names:
        return frozenset(question.graded_names)
    steps = {step for one in group.cases for step in one.case.steps if isinstance(step, str)}
    nodes = (node for step in steps for node in ast.walk(ast.parse(step)))
    return frozenset(question.names) & {node.id for node in nodes if isinstance(node, ast.Name)}


def _kept_from_students(rubric: Rubric) -> frozenset[str]:
    """The names under which a submission might try to import the answers."""
    references = (Path(one.reference) for one in rubric.questions.values() if one.reference)
    return frozenset({"fixtures", *(Path(path.parts[0]).stem for path in references)})
