"""This module writes a drafted rubric as YAML that a person can edit, and loads it for trials."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.rubric import load_rubric
from grader.rubric.files import RUBRIC
from grader.rubric.model import Rubric

Files = dict[str, bytes]

_HEADING = """\
# yaml-language-server: $schema=rubric.schema.json
#
# A draft: check the cases and marks. After changing cases, run `grader fixtures`.
"""


class _Writer(yaml.SafeDumper):
    """This dumper writes steps as blocks of code, and puts only short lists on one line."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, data: str) -> yaml.ScalarNode:
        style = '"' if data.endswith("\n") else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def items(self, data: list[Any]) -> yaml.SequenceNode:
        short = all(isinstance(item, int) or str(item).isidentifier() for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=short)


_Writer.add_representer(str, _Writer.text)
_Writer.add_representer(list, _Writer.items)


def rubric_text(rubric: dict[str, Any]) -> str:
    for question in rubric["questions"].values():
        question["criteria"] = question.pop("criteria")  # They read best after the other keys.
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 100}
    return _HEADING + str(yaml.dump({"format": 1, **rubric}, Dumper=_Writer, **options))


@contextmanager
def in_scratch(files: Mapping[str, bytes]) -> Iterator[Rubric]:
    """Load the assignment of `files` in a folder of its own, so that a failure leaves nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            write_file(Path(scratch, name), content)
        try:
            yield load_rubric(Path(scratch, RUBRIC))
        except GraderError as error:
            raise GraderError(str(error).replace(scratch + os.sep, "")) from None
