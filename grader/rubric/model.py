"""The shape of `grading.yaml`. Paths are relative to the rubric's own folder."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

RUBRIC_FORMAT = 1

Kind = Literal["cases", "total_cpu", "method", "growth", "code", "written", "manual"]
KINDS: tuple[Kind, ...] = ("cases", "total_cpu", "method", "growth", "code", "written", "manual")
Method = Literal["bottom_up", "memoised", "plain_recursion", "closed_form"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class TimesReference(Section):
    """Written `20x`: a multiple of the reference's CPU time on the grading machine."""

    times: float


class Limits(Section):
    """What one process may use. A key that is left out comes from the level above."""

    cpu: float | TimesReference | None = None
    wall: float | None = None
    memory_mb: int | None = None
    result_mb: float | None = None
    scratch_mb: float | None = None
    scratch_files: int | None = None
    recursion: int | None = None


class Cases(Section):
    """One source of inputs."""

    values: list[Any] | None = None
    calls: list[Any] | None = None
    range: Any = None
    step: int = 1
    sample: int | None = None
    generator: str | None = None


class Compare(Section):
    """How a returned value is compared; with nothing set, by `==`.

    `checker` is "file.py:function", called as `function(arguments, expected, returned)`. It
    returns True, False, or a string that says why the value is wrong.
    """

    tolerance: float | None = None
    ignore_order: bool = False
    checker: str | None = None


class Size(Section):
    """How to build an input of size n: n itself, or `generator(n)` from the reference file."""

    generator: str | None = None
    largest: int | None = None


class CodeRules(Section):
    forbid_imports: list[str] = []
    require_imports: list[str] = []
    forbid_calls: list[str] = []
    require_calls: list[str] = []


class Written(Section):
    """Prose under `heading`; with `bound`, the running time that it claims is read from it."""

    heading: str
    bound: bool = False


class Criterion(Limits):
    """Exactly one of the keys in `KINDS` says what earns the marks."""

    marks: Decimal
    title: str = ""
    needs: list[str] = []

    cases: list[Cases] | None = None
    hidden: bool = False
    proportional: bool = False
    compare: Compare | None = None

    total_cpu: float | TimesReference | None = None
    method: list[Method] | None = None
    growth: str | None = None
    code: CodeRules | None = None
    written: Written | None = None
    manual: bool | None = None
    items: dict[str, Decimal] = {}

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)


class Question(Section):
    """`raises` lists the exceptions of the reference that are answers, such as ValueError."""

    function: str
    title: str = ""
    aliases: list[str] = []
    reference: str | None = None
    starter: str | None = None
    mistakes: str | None = None
    quoted: str | None = None
    data: list[str] = []
    raises: list[str] = []
    compare: Compare = Field(default_factory=Compare)
    limits: Limits = Field(default_factory=Limits)
    size: Size | None = None
    criteria: dict[str, Criterion]

    @property
    def groups(self) -> dict[str, Criterion]:
        return {name: one for name, one in self.criteria.items() if one.kind == "cases"}

    @property
    def max_score(self) -> Decimal:
        return sum((one.marks for one in self.criteria.values()), Decimal(0))


class Deadline(Section):
    """Penalties are percentages of the maximum. Times with no offset are in `timezone`."""

    due: datetime
    timezone: str | None = None
    grace_minutes: int = 0
    penalty_per_day: Decimal = Decimal(0)
    max_penalty: Decimal = Decimal(100)
    extensions: dict[str, datetime] = {}


class Rubric(Section):
    format: int = RUBRIC_FORMAT
    title: str = ""
    seed: int | None = None
    python: str | None = None
    limits: Limits = Field(default_factory=Limits)
    deadline: Deadline | None = None
    questions: dict[str, Question]

    _path: Path = Path("grading.yaml")

    @property
    def path(self) -> Path:
        return self._path

    @property
    def folder(self) -> Path:
        return self._path.parent

    def at(self, path: Path) -> "Rubric":
        """This rubric, with its files looked for beside `path`."""
        placed = self.model_copy()
        placed._path = path
        return placed
