"""This module defines the small values that a rubric is made of, and how each may be written."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from keyword import iskeyword
from math import inf
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)

from grader.common.results import plain_number

Key = tuple[str | int, ...]

_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"
_MOMENT = r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d"
_LONGEST_SECONDS = 86_400


class Mistyped(ValueError):
    """A rubric's value is wrong. The message is worded to follow the name of its key.

    `key` leads from the section that is being read to the wrong value.
    """

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message)
        self.key: Key = key


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class TimesReference(Section):
    """This is a multiple of the reference's CPU time on the grading machine, written as `20x`."""

    times: float


def key(description: str, default: Any = None, **constraints: Any) -> Any:
    """Declare a key that may be left out."""
    return Field(default=default, description=description, **constraints)


def section(model: type[Section], description: str) -> Any:
    """Declare a section that may be left out. Its default is not validated, which saves time."""
    return Field(default_factory=model.model_construct, description=description)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return the end of a sentence about an unknown `word`: the nearest choice, or all."""
    from difflib import get_close_matches

    known = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), known, n=1):
        return f"did you mean `{known[close[0]]}`?"
    return f"choose from {', '.join(f'`{choice}`' for choice in known.values())}."


def one_or_more(value: Any) -> Any:
    """Put a lone item in a list, so that a key takes either one item or several."""
    return [value] if isinstance(value, (str, dict, BaseModel)) else value


def _read_cpu_time(value: Any) -> float | TimesReference:
    if isinstance(value, TimesReference):
        return value
    text = str(value).strip()
    try:
        number = float(text[:-1] if text.endswith(("x", "×", "s")) else text)
    except ValueError:
        number = inf
    if not 0 < number <= _LONGEST_SECONDS:
        raise Mistyped(
            f"is `{text}`. Write seconds above 0 and up to {_LONGEST_SECONDS}, such as 2 or 0.5, "
            "or a multiple of the reference's time, such as 20x."
        )
    return TimesReference(times=number) if text.endswith(("x", "×")) else number


def _spell_cpu_time(value: float | TimesReference) -> Any:
    return f"{value.times!r}x" if isinstance(value, TimesReference) else value


def _check_name(text: str) -> str:
    if not re.fullmatch(_NAME, text):
        raise Mistyped(
            "cannot be a name, since it names files and columns. Use up to 60 of A-Z, a-z, 0-9, "
            "`_` and `-`, and put other words in `title`."
        )
    return text


def _check_identifier(text: str) -> str:
    if not text.isidentifier() or iskeyword(text):
        raise Mistyped(f"is `{text}`, which is not a Python name. Write the name alone.")
    return unicodedata.normalize("NFKC", text)  # As Python reads names.


def _check_dotted_name(text: str) -> str:
    if not all(part.isidentifier() for part in text.split(".")):
        raise Mistyped(f"is `{text}`. Write a name alone, such as `sorted` or `math.sqrt`.")
    return text


def _check_path(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise Mistyped("is not a path. Name a file, starting from the rubric's folder.")
    return text.replace("\\", "/")


def _check_moment(value: Any) -> Any:
    # A date alone would be read as the start of that day, and a number as seconds since 1970.
    if not isinstance(value, datetime) and not re.match(_MOMENT, str(value)):
        raise Mistyped(f"is `{value}`. Write a date and a time, such as 2030-03-14 23:59.")
    return value


CpuTime = Annotated[
    float | TimesReference,
    PlainValidator(_read_cpu_time),
    PlainSerializer(_spell_cpu_time),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number", "exclusiveMinimum": 0},
                {"type": "string", "pattern": r"^[0-9.]+ ?[xs]$"},
            ]
        }
    ),
]
Marks = Annotated[
    Decimal,
    Field(ge=0, le=1_000_000, decimal_places=6),
    PlainSerializer(plain_number, when_used="json"),
    WithJsonSchema({"type": "number", "minimum": 0}),
]
Name = Annotated[
    str, AfterValidator(_check_name), WithJsonSchema({"type": "string", "pattern": _NAME})
]
Identifier = Annotated[str, AfterValidator(_check_identifier)]
DottedName = Annotated[str, AfterValidator(_check_dotted_name)]
File = Annotated[str, AfterValidator(_check_path)]
Moment = Annotated[
    datetime, BeforeValidator(_check_moment), WithJsonSchema({"type": "string", "pattern": _MOMENT})
]

_ONE_OR_MORE_WORDS = BeforeValidator(one_or_more, json_schema_input_type=str | list[str])
Words = Annotated[list[str], _ONE_OR_MORE_WORDS]
Identifiers = Annotated[list[Identifier], _ONE_OR_MORE_WORDS]
DottedNames = Annotated[list[DottedName], _ONE_OR_MORE_WORDS]
Files = Annotated[list[File], _ONE_OR_MORE_WORDS]
