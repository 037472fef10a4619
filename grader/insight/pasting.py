"""This module writes the cases that an audit found as criteria, ready to paste into the rubric."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

import yaml

from grader.rubric.model import Rubric

_USUAL_MARGIN, _USUAL_STEP = 6, 2


class Counterexample(TypedDict):
    """A `Counterexample` is a case that an answer fails.

    `input` gives it in words, and `source` as a rubric would have it.
    """

    group: str
    input: str
    source: dict[str, list[Any]]
    is_bold: bool
    fault: str


def rubric_lines(rubric: Rubric, question: str, proofs: Sequence[Counterexample]) -> Iterator[str]:
    """Yield criteria with the cases of `proofs`, to go first under the question's `criteria`."""
    criteria = rubric.questions[question].criteria
    margin, step, is_in_braces = _layout(rubric, question)
    for group in dict.fromkeys(proof["group"] for proof in proofs):
        name = f"{group}_audit"
        while name in criteria:
            name += "_more"
        settings = ["marks: 1", "hidden: true"]
        if compare := criteria[group].compare:
            settings.append(f"compare: {compare.model_dump_json(exclude_defaults=True)}")
        sources = (proof["source"].items() for proof in proofs if proof["group"] == group)
        cases = dict.fromkeys(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for ((key, value),) in sources
        )
        if is_in_braces:
            listed = ", ".join(f"{{{case}}}" for case in cases)
            yield f"{' ' * margin}{name}: {{{', '.join(settings)}, cases: [{listed}]}},"
        else:
            yield f"{' ' * margin}{name}:"
            yield from (" " * (margin + step) + line for line in (*settings, "cases:"))
            yield from (f"{' ' * (margin + 2 * step)}- {case}" for case in cases)


def _layout(rubric: Rubric, question: str) -> tuple[int, int, bool]:
    """Return how far the file indents the criteria, its step, and whether they are in braces."""
    try:
        node: Any = yaml.compose(rubric.path.read_bytes(), yaml.BaseLoader)
        for name in ("questions", question, "criteria"):
            key, node = next(entry for entry in node.value if entry[0].value == name)
        margin = node.value[0][0].start_mark.column
    except (OSError, yaml.YAMLError, StopIteration, AttributeError, IndexError):
        # The file has been moved or edited since the class was graded.
        return _USUAL_MARGIN, _USUAL_STEP, False
    if node.flow_style:
        return _USUAL_MARGIN, _USUAL_STEP, True
    return margin, max(margin - key.start_mark.column, 1), False
