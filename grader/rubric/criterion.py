"""This module defines a criterion, which is the part of a rubric that says what earns marks."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from grader.rubric.cases import Cases
from grader.rubric.values import (
    CpuTime,
    DottedNames,
    File,
    Identifiers,
    Marks,
    Mistyped,
    Section,
    Words,
    key,
    one_or_more,
)

CriterionKind = Literal[
    "cases", "tests", "drawn", "catches", "total_cpu", "method", "growth", "code", "written",
    "manual",
]  # fmt: skip
KINDS: tuple[CriterionKind, ...] = get_args(CriterionKind)
Method = Literal["bottom_up", "memoised", "plain_recursion", "closed_form"]
Printed = Literal["lines", "contains", "words", "numbers", "last_line", "ignore"]
Construct = Literal[
    "for", "while", "comprehension", "loop", "recursion", "lambda", "nested_function", "class",
    "if", "match", "break", "continue", "try", "raise", "assert", "with", "yield", "global",
    "nonlocal", "import", "assignment", "slice", "f_string",
]  # fmt: skip
Constructs = Annotated[
    list[Construct],
    BeforeValidator(one_or_more, json_schema_input_type=Construct | list[Construct]),
]

# The ending of a `tests` file whose tests run at their place within a notebook.
NOTEBOOK_TESTS = ".yaml"
_BOUND = r"^O\((1|log n|sqrt n|n|n log n|n\^[2-9]|[2-9]\^n)\)$"


class Limits(Section):
    """These keys limit what one process may use. Any that is left out comes from a level above."""

    cpu: CpuTime | None = key(
        "Seconds of CPU for a whole group, or a multiple of the reference's time, such as `20x`."
    )
    wall: float | None = key("Seconds that a group may spend asleep or blocked.", gt=0, le=86_400)
    memory_mb: int | None = key("Memory, in MiB.", gt=0, le=2**20)
    result_mb: float | None = key("The size of a group's returned values, in MiB.", gt=0, le=1024)
    scratch_mb: float | None = key("Files written to the working folder, in MiB.", gt=0, le=2**20)
    scratch_files: int | None = key("How many files the working folder may hold.", gt=0, le=10**6)
    recursion: int | None = key("Python's recursion limit at the start.", ge=50, le=10**6)


class Compare(Section):
    """These keys say what is compared, and how. By default, students must match the reference."""

    tolerance: float | None = key(
        "How far a number may be from the expected one. Left out, floats go by nine digits.", ge=0
    )
    ignore_order: bool = key("Whether the returned items may come in any order.", False)
    checker: File | None = key(
        "`file.py:function`, called as `function(arguments, expected, returned)`. It returns "
        "True, False, or a string that says why the value is wrong."
    )
    printed: Printed | None = key(
        "How printed text is compared. Left out, its lines are, wherever the reference prints."
    )
    arguments: bool | None = key(
        "Whether the arguments after a call must match too. Left out, those that the reference "
        "changes must, where it returns nothing."
    )
    figures: Literal["labels", "data", "wording", "ignore"] = key(
        "What a figure needs beside its data: the reference's `labels` in any words, their "
        "`wording` too, or only the `data`. With `ignore`, figures are not compared.",
        "labels",
    )
    message: bool = key("Whether an exception's message must match too.", False)
    types: bool = key("Whether `1` differs from `True`, and `2.0` from `2`.", False)

    @model_validator(mode="after")
    def _check(self) -> "Compare":
        if self.checker is None:
            return self
        file, _, function = self.checker.rpartition(":")
        if not file.endswith(".py") or not function.isidentifier():
            raise Mistyped(f"is `{self.checker}`. Write file.py:function.", "checker")
        if self.tolerance is not None or self.ignore_order:
            raise Mistyped("decides alone. Remove `tolerance` and `ignore_order`.", "checker")
        return self


class CodeRules(Section):
    """These rules say what the graded code must and must not use."""

    forbid_imports: DottedNames = key("Modules that may not be imported.", [])
    require_imports: DottedNames = key("Modules that must be imported.", [])
    forbid_calls: DottedNames = key("Functions that may not be called.", [])
    require_calls: DottedNames = key("Functions that must be called.", [])
    forbid: Constructs = key("Constructs that may not be used, such as `for`.", [])
    require: Constructs = key("Constructs that must be used, such as `recursion`.", [])
    within: Identifiers = key("Only these functions or classes, and what they use.", [])

    @model_validator(mode="after")
    def _check(self) -> "CodeRules":
        if not any(getattr(self, name) for name in CodeRules.model_fields if name != "within"):
            raise Mistyped("has no rule. Add one, such as `forbid_calls: [sorted]`.")
        if both := [construct for construct in self.forbid if construct in self.require]:
            raise Mistyped(f"has `{both[0]}`, which `forbid` has too. Remove one.", "require")
        return self


class Written(Section):
    """This describes an answer in prose, which a person marks."""

    heading: str = Field(description="The heading above the answer, such as `Q2`.", min_length=1)
    cell: str = key("The id of nbgrader's cell for the answer, in the `module`.", "")
    bound: bool = key("Read the running time that it claims, and set it beside ours.", False)


def _read_sources(value: Any) -> Any:
    if isinstance(value, list) and not all(isinstance(source, (dict, Cases)) for source in value):
        raise Mistyped("must say what kind of inputs these are, such as {values: [1, 2, 3]}.")
    return one_or_more(value)


def _read_heading(value: Any) -> Any:
    return {"heading": value} if isinstance(value, str) else value


Sources = Annotated[
    list[Cases], BeforeValidator(_read_sources, json_schema_input_type=Cases | list[Cases])
]
Methods = Annotated[
    list[Method], BeforeValidator(one_or_more, json_schema_input_type=Method | list[Method])
]
WrittenOrHeading = Annotated[
    Written, BeforeValidator(_read_heading, json_schema_input_type=Written | str)
]

_GOES_WITH: dict[str, tuple[CriterionKind, ...]] = {
    "proportional": ("cases", "tests", "catches"),
    "compare": ("cases", "drawn"),
    "show_input": ("cases",),
    **dict.fromkeys(("hidden", *Limits.model_fields), ("cases", "tests", "drawn", "catches")),
    "isolated": ("tests",),
    "items": ("written", "manual"),
}


class Criterion(Limits):
    """A criterion has marks, and exactly one key that says what earns them."""

    marks: Marks = Field(description="What the criterion is worth: 0 or more, fractions allowed.")
    title: str = key("Words that students see beside the criterion's name.", "")
    needs: Words = key("Criteria that must pass first; otherwise this one is skipped.", [])
    bonus: bool = key("Whether the marks count in the score but not in the maximum.", False)
    hint: str = key("Words that students see when the criterion fails.", "")

    cases: Sources | None = key("A group of inputs: one source, or a list of them, in order.")
    hidden: bool = key("Keep the group's answers from students, and out of their kit.", False)
    show_input: bool = key(
        "Whether feedback names the hidden input that failed. Left out, it does unless the group "
        "has at most three different answers.",
        True,
    )
    proportional: bool = key("Give a share of the marks for each right case or test.", False)
    compare: Compare | None = key("How this group compares values, in place of the question's way.")

    tests: File | None = key("A pytest, unittest or doctest file, or `FILE::SELECTOR`.")
    isolated: bool = key(
        "`false` runs the tests beside students' code, which can cheat them.", True
    )

    drawn: str | None = key("The heading of a notebook under which the right figures are drawn.")

    catches: Literal["mistakes", "mutants"] | None = key(
        "The wrong versions that students' own tests must catch: the question's `mistakes`, or the "
        "`mutants` of the reference that its `model_tests` catch."
    )

    total_cpu: CpuTime | None = key("The CPU time that the groups in `needs` may take together.")
    method: Methods | None = key("The methods that earn the marks.")
    growth: str | None = key(
        "The fastest growth of work that earns the marks, such as `O(n log n)`.",
        json_schema_extra={"pattern": _BOUND},
    )
    code: CodeRules | None = key("Imports, calls and constructs that are forbidden or required.")
    written: WrittenOrHeading | None = key("An answer in prose: its heading, or {heading, bound}.")
    manual: bool | None = key("`true` for anything else that a person marks.")
    items: dict[str, Marks] = key("What a marker ticks, each with its share of the marks.", {})

    @property
    def kind(self) -> CriterionKind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def has_notebook_tests(self) -> bool:
        return (self.tests or "").endswith(NOTEBOOK_TESTS)

    @property
    def by_a_person(self) -> bool:
        return self.kind in ("written", "manual")

    @property
    def withheld(self) -> bool:
        """Return whether this is a hidden group as a student's kit has it, with no cases."""
        return self.cases == [] or self.drawn == ""

    @property
    def models(self) -> list[str]:
        """Return the names of the groups that some of its cases are derived from."""
        return [name for source in self.cases or () for name in source.like or ()]

    @property
    def uses_seed(self) -> bool:
        """Return whether the rubric's secret seed decides any of its inputs."""
        return self.hidden and any(source.is_drawn for source in self.cases or ())

    @field_validator("growth")
    @classmethod
    def _check_growth(cls, bound: str | None) -> str | None:
        if bound is not None and not re.fullmatch(_BOUND, bound):
            raise Mistyped(
                f"is `{bound}`. Write O(1), O(log n), O(sqrt n), O(n), O(n log n), a power such "
                "as O(n^2), or an exponential such as O(2^n)."
            )
        return bound

    @model_validator(mode="after")
    def _check(self) -> "Criterion":
        kinds = [kind for kind in KINDS if getattr(self, kind) is not None]
        if not kinds:
            raise Mistyped(f"does not say what earns its marks. Add one of: {', '.join(KINDS)}.")
        if len(kinds) > 1:
            raise Mistyped(f"cannot go with `{kinds[0]}`. Make two criteria.", kinds[1])
        for name, allowed in _GOES_WITH.items():
            if (
                getattr(self, name) != Criterion.model_fields[name].default
                and self.kind not in allowed
            ):
                wanted = " or ".join(f"`{kind}`" for kind in allowed)
                raise Mistyped(f"has no effect without {wanted}. Remove it.", name)
        if self.manual is False:
            raise Mistyped("can only be `true`. Remove the criterion instead.", "manual")
        if self.method == []:
            raise Mistyped("is empty. List the methods that earn the marks.", "method")
        if self.kind == "total_cpu" and not self.needs:
            raise Mistyped("adds up the groups in `needs`. List them there.", "total_cpu")
        total = sum(self.items.values(), Decimal(0))
        if self.items and total != self.marks:
            raise Mistyped(
                f"add up to {total}, but `marks` is {self.marks}. Make them agree.", "items"
            )
        return self
