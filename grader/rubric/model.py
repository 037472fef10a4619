"""This module defines the shape of `grading.yaml`, whose paths start from its own folder."""

from collections.abc import Sequence
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from grader.common.errors import GraderError
from grader.common.text import listing
from grader.rubric.cases import Cases, parse_call
from grader.rubric.criterion import (
    KINDS,
    CodeRules,
    Compare,
    Criterion,
    CriterionKind,
    Limits,
    Method,
    Written,
)
from grader.rubric.values import (
    DottedName,
    File,
    Files,
    Identifier,
    Identifiers,
    Marks,
    Mistyped,
    Moment,
    Name,
    Section,
    TimesReference,
    key,
    section,
    suggestion,
)

__all__ = [
    "KINDS",
    "RUBRIC_FORMAT",
    "Cases",
    "CodeRules",
    "Compare",
    "Criterion",
    "CriterionKind",
    "Deadline",
    "Limits",
    "Method",
    "Question",
    "Rubric",
    "Size",
    "TimesReference",
    "Written",
]

RUBRIC_FORMAT = 1
_HANDED_IN = ("function", "names", "program", "module", "student_tests")
_TEST_FILES = (".py", ".txt", ".md", ".rst")


class Size(Section):
    """This says how to build an input of size n. With no generator, the input is n itself."""

    generator: Identifier | None = key(
        "A function in the reference file. Given n, it returns a tuple of arguments."
    )
    largest: int | None = key("The largest n that is tried; 400 if left out.", ge=4, le=10**6)


def _read_size(value: Any) -> Any:
    if isinstance(value, str) and value != "n":
        raise Mistyped(f"is `{value}`. Write `n`, or {{generator: NAME}} for another input.")
    return {} if value == "n" else value


SizeOrN = Annotated[
    Size,
    BeforeValidator(_read_size, json_schema_input_type=Size | Annotated[str, Field(pattern="^n$")]),
]


class Question(Section):
    """A question says what students hand in, and the criteria that it is marked on."""

    function: Identifier = key("The one function that students write.", "")
    names: Identifiers = key("The functions, classes or variables that students write.", [])
    program: File = key("The script that students write, which is run as a whole.", "")
    module: DottedName = key("The file that students write, by its name in imports.", "")
    student_tests: File = key("The file of tests that students write, for the `reference`.", "")
    model_tests: File | None = key("Your own answer to `student_tests`, which `verify` proves.")
    imported_as: DottedName = key(
        "The module from which `tests` import the `function` or `names`, if it cannot be told.", ""
    )
    until: str = key(
        "Where a `module` that is a notebook ends: at nbgrader's cell of this id, or at Otter's "
        "check of this name.",
        "",
    )
    title: str = key("Words that students see beside the question's name.", "")
    aliases: Identifiers = key("Other names that the function may have.", [])
    reference: File | None = key("The model solution, a script or notebook. It decides answers.")
    setup: File | None = key("Your own code, whose names cases and solutions may use.")
    starter: File | None = key("The script or notebook that students are handed.")
    mistakes: File | None = key("A folder of wrong solutions, each with its hint as its docstring.")
    quoted: File | None = key("A file of `>>>` examples from the handout, for `grader verify`.")
    data: Files = key("Files that are put in the working folder of the code that runs.", [])
    raises: Identifiers = key("Exceptions of the reference that are answers: ValueError, say.", [])
    compare: Compare = section(Compare, "How values are compared.")
    limits: Limits = section(Limits, "Limits for this question's groups.")
    size: SizeOrN | None = key("The input of size n, for method and growth: `n`, or {generator}.")
    criteria: dict[Name, Criterion] = Field(description="What earns marks, in order.", min_length=1)

    @property
    def has_code(self) -> bool:
        return any(getattr(self, name) for name in _HANDED_IN) or self.is_drawn

    @property
    def is_drawn(self) -> bool:
        """Return whether the question grades the figures under a notebook's headings."""
        return any(criterion.kind == "drawn" for criterion in self.criteria.values())

    @property
    def drawn_headings(self) -> list[str]:
        return [criterion.drawn for criterion in self.criteria.values() if criterion.drawn]

    @property
    def graded_names(self) -> list[str]:
        return [self.function] if self.function else self.names

    @property
    def handed_in(self) -> str:
        """Name what students write, in words for a message."""
        names = filter(None, [*self.graded_names, self.program, self.module, self.student_tests])
        return listing(f"`{name}`" for name in names) or (
            "the figures" if self.is_drawn else "the written parts"
        )

    @property
    def groups(self) -> dict[str, Criterion]:
        """Return the criteria that are compared with the reference's stored answers."""
        return {
            name: criterion
            for name, criterion in self.criteria.items()
            if criterion.kind in ("cases", "drawn")
        }

    @property
    def suites(self) -> dict[str, Criterion]:
        """Return the criteria that run the instructor's tests."""
        return {
            name: criterion
            for name, criterion in self.criteria.items()
            if criterion.kind == "tests"
        }

    @property
    def catching(self) -> dict[str, Criterion]:
        """Return the criteria that run students' own tests on wrong versions."""
        return {name: criterion for name, criterion in self.criteria.items() if criterion.catches}

    @property
    def has_tests_in_a_notebook(self) -> bool:
        return any(criterion.has_notebook_tests for criterion in self.suites.values())

    def compare_of(self, group: str) -> Compare:
        """Return a group's own `compare`, or else the question's."""
        return self.criteria[group].compare or self.compare

    @property
    def max_score(self) -> Decimal:
        return sum(
            (criterion.marks for criterion in self.criteria.values() if not criterion.bonus),
            Decimal(0),
        )

    @field_validator("module", "imported_as")
    @classmethod
    def _without_suffix(cls, name: str) -> str:
        """Take `shapes.py` for the module `shapes`, and not for `py` in a package."""
        return name.removesuffix(".py")

    @model_validator(mode="after")
    def _check(self) -> "Question":
        given = [name for name in _HANDED_IN if getattr(self, name)]
        if len(given) > 1:
            raise Mistyped(
                f"cannot go with `{given[0]}`. Keep one, or make two questions.", given[1]
            )
        for name in ("aliases", "size"):
            if getattr(self, name) and not self.function:
                raise Mistyped("goes with `function`. Add that, or remove this.", name)
        if self.imported_as and not (self.graded_names and self.suites):
            raise Mistyped(
                "goes with `tests` of a `function` or `names`. Remove it.", "imported_as"
            )
        if self.until and not self.module:
            raise Mistyped("goes with `module`. Add that, or remove this.", "until")
        if self.student_tests or self.model_tests:
            self._check_student_tests()
        for name, criterion in self.criteria.items():
            at = ("criteria", name)
            if criterion.catches:
                self._check_catches(criterion, *at, "catches")
            if self.has_tests_in_a_notebook:
                self._check_beside_notebook_tests(criterion, *at)
            if criterion.kind == "drawn":
                self._check_drawn(criterion, given, *at, "drawn")
            elif not given and not criterion.by_a_person:
                raise Mistyped(
                    "needs code to judge. Say what students hand in: give the question `function`, "
                    "`names`, `program` or `module`.",
                    *at,
                )
            if criterion.method and not self.function:
                raise Mistyped("judges one function. Give the question `function`.", *at, "method")
            if criterion.withheld and (self.reference or not criterion.hidden):
                raise Mistyped("is empty. Give it inputs, such as {range: [1, 9]}.", *at, "cases")
            if criterion.growth and self.size is None:
                raise Mistyped("needs inputs to measure. Give the question `size`.", *at, "growth")
            self._check_needs(criterion, *at, "needs")
            self._check_cases(criterion, *at, "cases")
        try:
            TopologicalSorter(
                {name: other.needs for name, other in self.criteria.items()}
            ).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = f"makes a cycle: {' needs '.join(cycle)}. Remove one of these links."
            raise Mistyped(message, "criteria", cycle[0], "needs") from None
        return self

    def _check_student_tests(self) -> None:
        if not self.student_tests:
            raise Mistyped("goes with `student_tests`. Add that, or remove this.", "model_tests")
        if not self.student_tests.endswith(_TEST_FILES):
            endings = listing(_TEST_FILES, "or")
            raise Mistyped(f"must end in {endings}, as test_years.py does.", "student_tests")
        if self.reference and not Path(self.reference).stem.isidentifier():
            raise Mistyped("cannot be imported by that name. Rename it.", "reference")
        for name, criterion in self.criteria.items():
            if criterion.kind in ("cases", "tests") and not criterion.withheld:
                raise Mistyped(
                    "cannot judge students' tests. Write `catches: mistakes`, or give the code "
                    "that they write a question of its own.",
                    *("criteria", name, criterion.kind),
                )

    def _check_catches(self, criterion: Criterion, *at: str) -> None:
        if not self.student_tests:
            raise Mistyped("judges tests. Name their file in the question's `student_tests`.", *at)
        if criterion.catches == "mistakes" and self.reference and not self.mistakes:
            raise Mistyped("needs wrong versions. Name their folder in `mistakes`.", *at)
        if criterion.catches == "mutants" and self.reference and not self.model_tests:
            raise Mistyped("asks for those that your own tests catch. Add `model_tests`.", *at)

    def _check_beside_notebook_tests(self, criterion: Criterion, *at: str) -> None:
        if not self.module or self.until:
            raise Mistyped("has a notebook's tests, so it needs `module`, and no `until`.", at[0])
        if criterion.cases or (criterion.tests and not criterion.has_notebook_tests):
            raise Mistyped("cannot go with a notebook's tests. Give it a question of its own.", *at)

    def _check_drawn(self, criterion: Criterion, given: list[str], *at: str) -> None:
        if given:
            raise Mistyped(
                f"cannot go with `{given[0]}`. Give it a question of its own. What the reference "
                "draws in `cases` is compared without it.",
                *at,
            )
        if criterion.withheld and (self.reference or not criterion.hidden):
            raise Mistyped("is empty. Name a heading of the reference, such as Q2.", *at)
        if (criterion.compare or self.compare).figures == "ignore":
            raise Mistyped("would compare nothing, given `figures: ignore`. Remove that.", *at)

    def _check_needs(self, criterion: Criterion, *at: str) -> None:
        for needed in criterion.needs:
            if needed not in self.criteria:
                advice = suggestion(needed, self.criteria)
                raise Mistyped(f"names `{needed}`, which is no criterion here; {advice}", *at)
            if criterion.needs.count(needed) > 1:
                raise Mistyped(f"names `{needed}` twice. Remove one.", *at)
            if self.criteria[needed].by_a_person:
                raise Mistyped(f"cannot wait on `{needed}`, which a person marks. Remove it.", *at)
        if criterion.kind == "total_cpu" and not {*self.groups, *self.suites} & {*criterion.needs}:
            raise Mistyped("names no group for `total_cpu` to add up. Add one.", *at)

    def _check_cases(self, criterion: Criterion, *at: str) -> None:
        for name in criterion.models:
            if name not in self.groups:
                advice = suggestion(name, self.groups)
                raise Mistyped(f"is like `{name}`, which is no group of cases here; {advice}", *at)
            if self.groups[name].models:
                raise Mistyped(f"is like `{name}`, which has a `like` too. Name another.", *at)
            if self.groups[name].hidden and not criterion.hidden:
                raise Mistyped(f"would give the hidden `{name}` away. Hide this group too.", *at)
        for source in (given for given in criterion.cases or () if not given.like):
            if self.program and not source.runs:
                raise Mistyped('must be `runs` for a program, such as {runs: [{stdin: "1"}]}.', *at)
            if any(bool(run.steps) == bool(self.program) for run in source.runs or ()):
                raise Mistyped("must either start the question's `program` or have `steps`.", *at)
            called = [
                parse_call(call)[0] if isinstance(call, str) else "" for call in source.calls or ()
            ]
            if self.function:
                if other := set(called) - {"", self.function, *self.aliases}:
                    raise Mistyped(f"calls `{min(other)}`. Call `{self.function}` instead.", *at)
            elif not (source.runs or source.steps or source.generator or (called and all(called))):
                raise Mistyped('does not say what to call. Write `steps`, such as ["f(1)"].', *at)


class Deadline(Section):
    """This says when work is due, and what lateness costs."""

    due: Moment = Field(description="The date and time, such as 2030-03-14 23:59.")
    timezone: str | None = key("The zone of times that have no offset, such as Europe/London.")
    grace_minutes: int = key("Minutes after the deadline that are not late.", 0, ge=0, le=10**6)
    penalty_per_day: Marks = key("Percent of the maximum lost for each day begun.", Decimal(0))
    max_penalty: Marks = key("The most that lateness costs, in percent.", Decimal(100))
    extensions: dict[str, Moment] = key("Other deadlines, by student.", {})

    @field_validator("penalty_per_day", "max_penalty")
    @classmethod
    def _check_percentage(cls, percent: Decimal) -> Decimal:
        if percent > 100:
            raise Mistyped(f"is {percent}. Write a percentage from 0 to 100.")
        return percent

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str | None) -> str | None:
        from zoneinfo import ZoneInfo

        try:
            return name if name is None else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise Mistyped(
                f"is `{name}`, which is not a known zone. Write one such as Europe/London."
            ) from None


class Rubric(Section):
    """A rubric lists an assignment's questions, and says how each is marked."""

    format: int = key("The version of this file's format.", RUBRIC_FORMAT, ge=1, le=RUBRIC_FORMAT)
    title: str = key("The assignment's name, shown in reports.", "")
    seed: int | None = key("Decides the hidden groups' drawn inputs. Keep it from students.")
    python: str | None = key("The interpreter or environment that runs students' code.")
    limits: Limits = section(Limits, "Limits for every question.")
    deadline: Deadline | None = key("The deadline, with any extensions and penalties.")
    attempts: Literal["latest", "best"] = key(
        "Which attempt counts, where the course site gives them all.", "latest"
    )
    show_fixes: Literal["nothing", "line", "diff"] = key(
        "What students' feedback shows of a fix that `grader fixes` found.", "nothing"
    )
    given: Files = key("Files, and names in the solution, that the kit hands out on purpose.", [])
    questions: dict[Name, Question] = Field(description="The questions, by name.", min_length=1)

    _path: Path = Path("grading.yaml")

    @property
    def path(self) -> Path:
        return self._path

    @property
    def folder(self) -> Path:
        return self._path.parent

    @property
    def interpreter(self) -> str | None:
        """Return `python`, as a path from the rubric's folder if there is such a file."""
        beside = self.folder / Path(self.python).expanduser() if self.python else None
        return str(beside.absolute()) if beside and beside.exists() else self.python

    @property
    def file_stems(self) -> frozenset[str]:
        """Return the stems of the files that questions ask for by name."""
        questions = self.questions.values()
        stems = (
            PurePosixPath(question.program or question.student_tests).stem
            or question.module.rpartition(".")[2]
            for question in questions
        )
        return frozenset(stem.lower() for stem in stems if stem)

    @property
    def needs_pytest(self) -> bool:
        """Return whether a criterion runs tests, the instructor's or the students' own."""
        return any(question.suites or question.catching for question in self.questions.values())

    @property
    def data_files(self) -> dict[str, Path]:
        """Return every question's `data` together."""
        questions = self.questions.values()
        return {
            name: path for question in questions for name, path in self.data_of(question).items()
        }

    def data_of(self, question: Question) -> dict[str, Path]:
        """Return a question's `data`, each file under its bare name and its path as written."""
        files = {}
        for written in map(PurePosixPath, question.data):
            files[written.name] = self.folder / written
            if not written.is_absolute() and ".." not in written.parts:
                files[str(written)] = self.folder / written
        return files

    def at(self, path: Path) -> "Rubric":
        """Return this rubric, with its files looked for beside `path`."""
        placed = self.model_copy()
        placed._path = path
        return placed


def select_questions(rubric: Rubric, only: Sequence[str]) -> list[str]:
    """Return the questions in `only`, in the rubric's order, or all of them when it is empty."""
    for name in only:
        if name not in rubric.questions:
            raise GraderError(
                f"{rubric.path}: has no question `{name}`; {_suggest_question(rubric, name)}"
            )
    return [name for name in rubric.questions if not only or name in only]


def _suggest_question(rubric: Rubric, unknown: str) -> str:
    """Suggest the question that was meant, such as the one whose function has that name."""
    for name, question in rubric.questions.items():
        if unknown in (*question.graded_names, *question.aliases):
            return f"did you mean `{name}`?"
    return suggestion(unknown, rubric.questions)


def in_dependency_order(question: Question) -> list[str]:
    """List the criteria in the rubric's order, but each after those that it needs."""
    ordered: list[str] = []

    def place(name: str) -> None:
        if name not in ordered:
            for needed in question.criteria:
                if needed in question.criteria[name].needs:
                    place(needed)
            ordered.append(name)

    for name in question.criteria:
        place(name)
    return ordered
