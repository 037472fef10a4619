"""Where a group's inputs come from."""

import builtins
import re
from math import isfinite
from typing import Annotated, Any

from pydantic import WithJsonSchema, model_validator

from grader.rubric.literals import read_call
from grader.rubric.values import Identifier, Mistyped, Section, key

MAX_CASES = 100_000
SOURCES = ("values", "calls", "range", "generator")
_PLAIN_TEXT = re.compile(r"(?!(None|none|inf|nan)$)([A-Za-z].*)?", re.DOTALL)

Call = Annotated[Any, WithJsonSchema({"type": ["array", "string"]})]
Ends = Annotated[
    list[int],
    WithJsonSchema({"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}),
]


class Cases(Section):
    """One source of inputs."""

    values: list[Any] | None = key("Inputs of a function of one argument: one call for each.")
    calls: list[Call] | None = key(
        "Calls with any number of arguments: each a list of them, or Python such as `f((1, 2), 3)`."
    )
    range: Ends | None = key("Every whole number from the first to the last, both included.")
    step: int = key("The distance between the numbers of `range`.", 1, ge=1)
    sample: int | None = key(
        "Draw this many numbers, one from each equal stretch of `range`, in ascending order.",
        ge=1,
        le=MAX_CASES,
    )
    generator: Identifier | None = key(
        "A function in the reference file. Given a seeded `random.Random`, it yields a tuple of "
        "arguments for each call."
    )

    @property
    def numbers(self) -> builtins.range:
        first, last = self.range or (0, -1)
        return range(first, last + 1, self.step)

    @property
    def how_many_numbers(self) -> int:
        """`len` fails on a range of more than 2**63."""
        return -((self.numbers.start - self.numbers.stop) // self.step)

    @property
    def is_drawn(self) -> bool:
        return self.sample is not None or self.generator is not None

    def listed(self) -> list[tuple[Any, ...]]:
        """The arguments of each call, where the rubric alone decides them."""
        if self.calls is not None:
            return [read_call(one)[1] if isinstance(one, str) else tuple(one) for one in self.calls]
        return [] if self.is_drawn else [(value,) for value in self.values or self.numbers]

    @model_validator(mode="before")
    @classmethod
    def _spell_as_python(cls, data: Any) -> Any:
        """Arguments that a trip through JSON or YAML could alter are kept as Python text."""
        if not isinstance(data, dict):
            return data
        data = dict(data)
        values = data.get("values")
        if isinstance(values, list) and "calls" not in data and not _travels_well(values):
            data["calls"] = [[value] for value in data.pop("values")]
        if isinstance(data.get("calls"), list):
            data["calls"] = [
                f"({', '.join(map(repr, call))})"
                if isinstance(call, (list, tuple)) and not _travels_well(call)
                else call
                for call in data["calls"]
            ]
        return data

    @model_validator(mode="after")
    def _check(self) -> "Cases":
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise Mistyped(
                "needs exactly one of `values`, `calls`, `range` and `generator`. "
                "For several, write a list: [{values: [0]}, {range: [5, 9]}]."
            )
        for name in ("values", "calls"):
            if getattr(self, name) == []:
                raise Mistyped("is empty. List at least one input.", name)
        for name in ("sample", "step"):
            if name in self.model_fields_set and self.range is None:
                raise Mistyped("goes with `range`. Add one, or remove this.", name)
        if self.range is not None:
            self._check_range(self.range)
        for index, call in enumerate(self.calls or ()):
            if not _is_call(call):
                raise Mistyped(
                    f"has `{call}`, which is not a call. Write a list of arguments, [1, 2], or "
                    'Python in quotes with literals by position, "f((1, 2), 3)".',
                    "calls",
                    index,
                )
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


def _is_call(call: Any) -> bool:
    if not isinstance(call, str):
        return isinstance(call, list)
    try:
        read_call(call)
    except ValueError:
        return False
    return True


def _travels_well(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_travels_well, value))
    if isinstance(value, str):
        return bool(_PLAIN_TEXT.fullmatch(value))
    if isinstance(value, float):
        return isfinite(value)
    # Not a dict: writers of YAML sort its keys, and JSON turns them into text.
    return value is None or isinstance(value, int)
