"""This module draws a new seed for a rubric, and changes nothing else in its file."""

import secrets
from typing import Any

import yaml

from grader.common.errors import GraderError
from grader.common.text import decoded
from grader.rubric.model import Rubric

# Too many to search, and exact in every reader of YAML or JSON.
_SEEDS = range(10**15, 2**53)


def draw_seed() -> int:
    return _SEEDS.start + secrets.randbelow(_SEEDS.stop - _SEEDS.start)


def with_new_seed(rubric: Rubric) -> tuple[Rubric, bytes]:
    """Return the rubric with another seed, and its file's content with the same seed."""
    groups = [group for question in rubric.questions.values() for group in question.groups.values()]
    if not any(group.uses_seed for group in groups):
        raise GraderError(
            f"{rubric.path}: no hidden group has a `sample`, a `generator` or a `like`, so a seed "
            "would change nothing. Add one first."
        )
    saved = decoded(rubric.path.read_bytes())
    text = saved.text
    # Blank out the characters that loading a rubric forgives, so that every position stays put.
    root: Any = yaml.compose(text.replace("\xa0", " ").replace("\x1a", " "), yaml.BaseLoader)
    old = next(value for name, value in root.value if name.value == "seed")
    seed = draw_seed()
    text = f"{text[: old.start_mark.index]}{seed}{text[old.end_mark.index :]}"
    return rubric.model_copy(update={"seed": seed}), saved.encode(text)
