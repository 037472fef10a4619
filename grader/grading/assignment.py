"""All that is the same for every submission, loaded and checked before any of them runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Provenance
from grader.common.version import VERSION
from grader.extract import Bundle, extract, read_documents
from grader.fixtures import Fixtures, load_fixtures
from grader.grading.judge.compare import Comparer
from grader.grading.judge.group import Expectation
from grader.grading.limits import ReferenceClock, job_limits, seconds
from grader.rubric.files import read_named, read_starters
from grader.rubric.model import Question, Rubric
from grader.sandbox import Sandbox
from grader.sandbox.interpreter import find_interpreter
from grader.sandbox.layers import available_layers, level

# These change marks or words, never a finding, so changing them grades nobody again.
_ONLY_SCORING = {
    "title": True,
    "criteria": {"__all__": {"marks", "title", "items", "proportional", "bonus", "hint"}},
}


@dataclass(frozen=True)
class Task:
    """One question, ready to be graded. `budgets` are the seconds of each `total_cpu`."""

    question: Question
    fixtures: Fixtures
    starter: Bundle | None
    groups: dict[str, Expectation]
    budgets: dict[str, float]
    digest: str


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

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(self.python, data=self._data, private=self._private)

    def close(self) -> None:
        if sandbox := self.__dict__.pop("sandbox", None):
            sandbox.close()

    @cached_property
    def confinement(self) -> str:
        return level(available_layers())

    @property
    def surroundings(self) -> str:
        """A hash of all but the job itself that can change what a job does."""
        return digest(build(), self._environment, self.confinement, self._data_digest)

    @cached_property
    def _environment(self) -> str:
        """Python's version, with a hash of where it and its packages are."""
        return f"{self.interpreter.version}+{digest(self.interpreter.roots)[:8]}"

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
        path = self.rubric.folder / (question.reference or "")
        if not path.is_file():
            return None
        found = extract(read_documents({path.name: read_named(path)}), question.function)
        return None if found.problem else next(found.readings()).program

    def _task(self, name: str) -> Task:
        rubric, question = self.rubric, self.rubric.questions[name]
        fixtures = load_fixtures(rubric, name)

        def reference_seconds(group: str) -> float:
            program = self.reference_program(question)
            if program is None:
                raise GraderError(
                    f"{rubric.path}: a limit of `{name}` is a multiple of the reference's time, "
                    "but the reference is not there to be timed. Give the limit in seconds."
                )
            return self.clock.time(self.sandbox, program, fixtures.groups[group].inputs)

        groups = {
            group: Expectation(
                cases.cases,
                cases.inputs,
                Comparer(criterion.compare or question.compare, rubric.folder),
                job_limits((rubric.limits, question.limits, criterion), group, reference_seconds),
                criterion.hidden,
                _kept_from_students(rubric),
            )
            for group, criterion in question.groups.items()
            if (cases := fixtures.groups.get(group))
        }
        budgets = {
            key: seconds(one.total_cpu, [n for n in one.needs if n in groups], reference_seconds)
            for key, one in question.criteria.items()
            if one.total_cpu is not None
        }
        checkers = sorted({one.comparer.compare.checker or "" for one in groups.values()} - {""})
        made_from = digest(
            question.model_dump_json(exclude=_ONLY_SCORING),  # type: ignore[arg-type]
            [repr(one.limits) for one in groups.values()],
            budgets,
            self._data_digest,
            *self._starters.values(),
            *(read_named(rubric.folder / checker.rpartition(":")[0]) for checker in checkers),
        )
        return Task(question, fixtures, self._handed_out, groups, budgets, made_from)


@cache
def build() -> str:
    """The version, with a hash of the source: installs from git share a version number."""
    package = Path(__file__).parents[1]
    stages = ("extract", "sandbox", "grading")
    sources = sorted(path for stage in stages for path in (package / stage).rglob("*.py"))
    return f"{VERSION}+{digest(*map(Path.read_bytes, sources))[:8]}"


def _kept_from_students(rubric: Rubric) -> frozenset[str]:
    """The names under which a submission might try to import the answers."""
    references = (Path(one.reference) for one in rubric.questions.values() if one.reference)
    return frozenset({"fixtures", *(Path(path.parts[0]).stem for path in references)})
