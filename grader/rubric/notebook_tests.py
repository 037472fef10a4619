"""This module reads a file of one criterion's tests, which run at their place in a notebook."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from grader.common.errors import GraderError
from grader.rubric.files import read_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class NotebookTest(_Strict):
    """A `NotebookTest` is a `cell` of nbgrader's, or a `doctest` or a `function` of Otter's.

    `number` orders the tests of several files that run at one place. `message` is shown on failure.
    """

    cell: str = ""
    doctest: str = ""
    function: str = ""
    points: float = Field(1, ge=0, allow_inf_nan=False)
    number: int = 0
    message: str = ""
    allow_stderr: bool = False

    @property
    def source(self) -> str:
        return self.cell or self.doctest or self.function

    @model_validator(mode="after")
    def _check(self) -> "NotebookTest":
        if sum(map(bool, (self.cell, self.doctest, self.function))) != 1:
            raise ValueError("a test has exactly one of `cell`, `doctest` and `function`")
        return self


class NotebookTests(_Strict):
    """`NotebookTests` is the content of one such file. docs/moving.md explains each key."""

    format: Literal[1]
    in_place_of: str = ""
    after_check: str = ""
    seeded: bool | str = False
    given: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    patches: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    tests: tuple[NotebookTest, ...] = Field(min_length=1)

    @property
    def words(self) -> set[str]:
        """Return every word in the tests and in the code that is given with them."""
        texts = (*self.given, *(test.source for test in self.tests))
        return set(re.findall(r"[^\W\d]\w*", "\n".join(texts)))

    @model_validator(mode="after")
    def _check(self) -> "NotebookTests":
        if self.in_place_of and self.after_check:
            raise ValueError("`in_place_of` cannot go with `after_check`")
        if outside := [name for name in self.files if Path(name).anchor or ".." in name.split("/")]:
            raise ValueError(f"`files` names {outside[0]}, which is outside the rubric's folder")
        return self


def read_notebook_tests(path: Path) -> NotebookTests:
    try:
        return _parse(read_text(path))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise GraderError(f"{path}{line}: is not valid YAML. Correct it.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise GraderError(
            f"{path}: is not a file of a notebook's tests: {f'`{key}`: ' * bool(key)}{cause}. "
            "Correct it; docs/moving.md has an example."
        ) from None


@lru_cache(maxsize=512)  # Every question of a notebook reads the tests of all the others.
def _parse(text: str) -> NotebookTests:
    return NotebookTests.model_validate(yaml.load(text, _LOADER))
