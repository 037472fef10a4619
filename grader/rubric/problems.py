"""This module words each fault that pydantic finds in a rubric, with its cause and a remedy."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from grader.common.text import clip
from grader.rubric.model import Rubric
from grader.rubric.values import Key, Mistyped, suggestion

_WANTED = {
    "bool": "true or false",
    "int": "a whole number, in digits",
    "float": "a number, such as 2 or 0.5",
    "finite": "a number, such as 2 or 0.5",
    "decimal": "a number, such as 2 or 0.5, with up to 6 decimal places",
    "string": "text, in quotes if it holds punctuation",
    "list": "a list, such as [1, 20]",
    "dict": "keys with values, as `key: value`",
    "model": "keys with values, as `key: value`",
    "datetime": "a date and a time, such as 2030-03-14 23:59",
}
_BOUNDS = {"gt": "above {}", "ge": "of {} or more", "le": "of at most {}"}


def problems(error: ValidationError) -> Iterator[tuple[Key, str]]:
    """Yield each key that is wrong, with words to follow its name."""
    found = error.errors(include_url=False)
    misspelt_in = {fault["loc"][:-1] for fault in found if fault["type"] == "extra_forbidden"}
    for fault in found:
        at: Key = tuple(part for part in fault["loc"] if part != "[key]")
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, Mistyped):
            yield (*at, *cause.key), str(cause)
        elif fault["type"] != "missing" or at[:-1] not in misspelt_in:
            yield at, _describe_fault(at, fault)


def _describe_fault(at: Key, error: Mapping[str, Any]) -> str:
    kind, given = error["type"], error["input"]
    if kind == "extra_forbidden":
        return _describe_unknown_key(at, given)
    if kind == "missing":
        fields = _section_at(at[:-1]).model_fields
        return f"is missing. Add it. {fields[str(at[-1])].description}"
    if given is None:
        return "has no value. Give it one, or remove it. (A `#` starts a comment.)"
    if kind in ("too_short", "string_too_short"):
        return "is empty. Fill it in."
    shown = f"is `{clip(str(given), 60)}`"
    if kind == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        return f"{shown}; {suggestion(str(given), choices)}"
    for name, bound in _BOUNDS.items():
        if name in error.get("ctx", {}):
            return f"{shown}. Write a number {bound.format(error['ctx'][name])}."
    wanted = _WANTED.get(kind.partition("_")[0])
    return f"{shown}. Write {wanted}." if wanted else f"{shown}. {error['msg']}."


def _describe_unknown_key(at: Key, given: Any) -> str:
    name = str(at[-1])
    if given is None and not name.isidentifier():
        return (
            "is not a key. Inside braces, put a space after each colon, and quotes round text "
            "that holds a comma; write fractions with a point."
        )
    return f"is unknown; {suggestion(name, _section_at(at[:-1]).model_fields)}"


def _section_at(at: Key) -> type[BaseModel]:
    """Return the model that reads the keys under `at`."""
    model: type[BaseModel] = Rubric
    parts = iter(at)
    for part in parts:
        if isinstance(part, str):
            model = next(_models_in(model.model_fields[part].annotation))
            if part in ("questions", "criteria"):
                next(parts)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if not get_args(annotation) and isinstance(annotation, type):
        if issubclass(annotation, BaseModel):
            yield annotation
        return
    for inner in get_args(annotation):
        yield from _models_in(inner)
