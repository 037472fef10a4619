"""This module defines the rubric's keys that say where a group's inputs come from."""

import ast
import builtins
import re
import textwrap
from math import isfinite
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema, model_validator

from grader.rubric.values import (
    File,
    Files,
    Identifier,
    Mistyped,
    Section,
    Words,
    key,
    one_or_more,
)

MAX_CASES = 100_000
MAX_ALIKE = 1_000
MAX_TEXT = 2**22
SOURCES = ("values", "calls", "range", "generator", "steps", "runs", "like")
_PLAIN_TEXT = re.compile(r"(?!(None|none|inf|nan)$)([A-Za-z].*)?", re.DOTALL)

Call = Annotated[Any, WithJsonSchema({"type": ["array", "string"]})]
Ends = Annotated[
    list[int],
    WithJsonSchema({"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}),
]
_SPECIAL_FLOATS = ("inf", "nan")


class ProgramRun(Section):
    """This describes one run of a program, or of steps that read input or files."""

    steps: str = key("For a question with no `program`: the Python to run.", "")
    stdin: str = key("What is typed in, a line for each `input()`.", "", max_length=MAX_TEXT)
    argv: Words = key("The arguments on its command line.", [])
    files: dict[File, str] = key("Files that it finds in its folder, each with its text.", {})
    writes: Files = key("Files that it must write as the reference does.", [])

    @model_validator(mode="after")
    def _check(self) -> "ProgramRun":
        if self.steps:
            _check_steps(self.steps, "steps")
        for part in ("files", "writes"):
            for name in getattr(self, part):
                if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                    raise Mistyped(
                        f"names {name}, outside the program's folder. Use a name in it.", part
                    )
        return self


Runs = Annotated[
    list[ProgramRun],
    BeforeValidator(one_or_more, json_schema_input_type=ProgramRun | list[ProgramRun]),
]


class Cases(Section):
    """This gives one source of inputs for a group of cases."""

    values: list[Any] | None = key("Inputs of a function of one argument: one call for each.")
    calls: list[Call] | None = key(
        "Calls with any number of arguments: each a list of them, or Python such as `f(2, by=3)`."
    )
    steps: Words | None = key("Cases in Python: each is lines whose results are compared.")
    runs: Runs | None = key("Runs of a program: each with its stdin, arguments and files.")
    like: Words | None = key(
        "Groups of this question. New cases are derived from theirs: 20, or `sample`."
    )
    range: Ends | None = key("Every whole number from the first to the last, both included.")
    step: int = key("The distance between the numbers of `range`.", 1, ge=1)
    sample: int | None = key(
        "Draw this many numbers, one from each equal stretch of `range`, in ascending order; or "
        "this many cases `like` others.",
        ge=1,
        le=MAX_CASES,
    )
    generator: Identifier | None = key(
        "A function in the reference file. Given a seeded `random.Random`, it yields a tuple of "
        "arguments for each call; without `function`, the text of each case's steps."
    )

    @property
    def numbers(self) -> builtins.range:
        first, last = self.range or (0, -1)
        return range(first, last + 1, self.step)

    @property
    def how_many_numbers(self) -> int:
        """Count the numbers in the range. `len` would fail on more than 2**63."""
        return -((self.numbers.start - self.numbers.stop) // self.step)

    @property
    def is_drawn(self) -> bool:
        """Return whether these inputs are drawn at random, and so depend on a seed."""
        return any(source is not None for source in (self.sample, self.generator, self.like))

    @model_validator(mode="before")
    @classmethod
    def _spell_as_python(cls, data: Any) -> Any:
        """Keep as Python text the arguments that a trip through JSON or YAML could alter."""
        if not isinstance(data, dict):
            return data
        data = dict(data)
        values = data.get("values")
        if isinstance(values, list) and "calls" not in data and not _survives_saving(values):
            data["calls"] = [[value] for value in data.pop("values")]
        if isinstance(data.get("calls"), list):
            data["calls"] = [
                f"({', '.join(map(repr, call))})"
                if isinstance(call, (list, tuple)) and not _survives_saving(call)
                else call
                for call in data["calls"]
            ]
        return data

    @model_validator(mode="after")
    def _check(self) -> "Cases":
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise Mistyped(
                "needs exactly one of `values`, `calls`, `range`, `generator`, `steps`, `runs` and "
                "`like`. For several, write a list: [{values: [0]}, {range: [5, 9]}]."
            )
        for name in ("values", "calls", "steps", "runs"):
            if getattr(self, name) == []:
                raise Mistyped("is empty. List at least one input.", name)
        if self.like == []:
            raise Mistyped("is empty. Name a group, such as `like: examples`.", "like")
        if self.like and (self.sample or 0) > MAX_ALIKE:
            raise Mistyped(
                f"is over {MAX_ALIKE:,}, the most that `like` gives. Lower it.", "sample"
            )
        for name in ("step",) if self.like else ("sample", "step"):
            if name in self.model_fields_set and self.range is None:
                raise Mistyped("goes with `range`. Add one, or remove this.", name)
        if self.range is not None:
            self._check_range(self.range)
        for index, call in enumerate(self.calls or ()):
            if not _is_call(call):
                raise Mistyped(
                    f"has `{call}`, which is not a call. Write a list of arguments, [1, 2], or "
                    'Python in quotes, "f((1, 2), by=3)".',
                    "calls",
                    index,
                )
        for index, text in enumerate(self.steps or ()):
            _check_steps(text, "steps", index)
        return self

    def _check_range(self, ends: list[int]) -> None:
        if len(ends) != 2 or ends[0] > ends[1]:
            raise Mistyped(
                f"is {ends}. Write the first number, then the last, such as [1, 20].", "range"
            )
        size = self.how_many_numbers
        if self.sample is None and size > MAX_CASES:
            raise Mistyped(
                f"has {size:,} numbers, and a group holds up to {MAX_CASES:,}. "
                "Add `sample` or `step`.",
                "range",
            )
        if self.sample is not None and self.sample > size:
            raise Mistyped(
                f"is {self.sample}, but the range has only {size}. Lower it, or widen the range.",
                "sample",
            )


def _check_steps(text: str, *at: str | int) -> None:
    try:
        split_steps(text)
    except ValueError as error:
        raise Mistyped(f"has a case that {error}. Correct it.", *at) from None


def _is_call(call: Any) -> bool:
    if not isinstance(call, str):
        return isinstance(call, list)
    try:
        parse_call(call)
    except ValueError:
        return False
    return True


def _survives_saving(value: Any) -> bool:
    """Return whether a value stays the same when it is written as JSON or YAML and read back."""
    if isinstance(value, list):
        return all(map(_survives_saving, value))
    if isinstance(value, str):
        return bool(_PLAIN_TEXT.fullmatch(value))
    if isinstance(value, float):
        return isfinite(value)
    # Not a dict: writers of YAML sort its keys, and JSON turns them into text.
    return value is None or isinstance(value, int)


class _SpecialFloats(ast.NodeTransformer):
    """This transformer lets `inf` and `nan` be read as `repr` writes them."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in _SPECIAL_FLOATS else node


def _literal_value(node: ast.AST) -> Any:
    try:
        return ast.literal_eval(_SpecialFloats().visit(node))
    except (TypeError, RecursionError) as error:
        raise ValueError("not a literal") from error


def _parse_expression(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("not Python") from error


def read_literal(text: str) -> Any:
    """Return the value of a Python literal, or raise ValueError."""
    return _literal_value(_parse_expression(text))


def parse_call(text: str) -> tuple[str, ast.Call]:
    """Return the name and syntax of a call such as `name(1, [2])`, or raise ValueError.

    The name may be left out.
    """
    nameless = text.lstrip().startswith("(")
    call = _parse_expression(f"_{text.lstrip()}" if nameless else text)
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError("not a call")
    return "" if nameless else call.func.id, call


def read_call(text: str) -> tuple[str, tuple[Any, ...]]:
    """Return a call's name and arguments. Raise ValueError unless all are positional literals."""
    name, call = parse_call(text)
    if call.keywords:
        raise ValueError("not a plain call")
    return name, tuple(_literal_value(argument) for argument in call.args)


def split_steps(text: str) -> list[str]:
    """Return the statements of one case as written, or raise a ValueError that says why not."""
    text = textwrap.dedent(text)
    try:
        compile(text, "steps", "exec", dont_inherit=True)
        statements = ast.parse(text).body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"is not valid Python: {error}") from None
    if not statements:
        raise ValueError("has no step")
    return [
        ast.unparse(statement)
        if getattr(statement, "decorator_list", None)
        else ast.get_source_segment(text, statement) or ""
        for statement in statements
    ]
