"""This module shows where printed or written lines first differ from the expected ones."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from grader.common.text import clip, count, printable
from grader.values.show import alike_for
from grader.values.text import look_alike

INDENT = "    "
_LINES_BEFORE = 2
_LINES_COMPARED = 30
_LINES_SHOWN = 5
_WIDTH = 120


def text_diff(
    verb: str, given: list[str], expected: list[str], same: int, before: list[str] | None = None
) -> Iterator[str]:
    """Yield a headline that starts with `verb`, and the lines round where two texts first differ.

    The first `same` lines match. `before` is shown in their place, if it is given.
    """
    if not given:
        yield f"{verb} nothing; expected {count(len(expected), 'line')}:"
    elif not expected:
        yield f"{verb} {count(len(given), 'line')}; expected nothing:"
    else:
        yield f"{verb} other text, from line {same + 1} of the text (- expected, + yours):"
    before = given[:same][-_LINES_BEFORE:] if before is None else before
    yield from (f"{INDENT}  {_visible(line)}" for line in before)
    given, expected = (lines[same : same + _LINES_COMPARED] for lines in (given, expected))
    changes = SequenceMatcher(None, expected, given, autojunk=False).get_opcodes()
    _, _, lacking, _, extra = changes[0]
    pair = [*expected[:lacking][:1], *given[:extra][:1]]
    start = max(0, alike_for(*pair) - _WIDTH // 2) if len(pair) == 2 else 0
    spacing = len(pair) == 2 and "".join(pair[0].split()) == "".join(pair[1].split())
    for sign, lines in (("-", expected[:lacking]), ("+", given[:extra])):
        for row, line in enumerate(lines[:_LINES_SHOWN]):
            cut = f"…{line[start:]}" if start and not row else line
            yield f"{INDENT}{sign} {_visible(cut, spacing) or '(an empty line)'}"
        if len(lines) > _LINES_SHOWN:
            yield f"{INDENT}{sign} …"
    if given[extra:] and len(changes) > 1 and changes[1][0] == "equal":
        yield f"{INDENT}  {_visible(given[extra])}"
    if len(pair) == 2 and (letters := look_alike(*pair)):
        yield letters


def _visible(line: str, every_space: bool = False) -> str:
    """Write a line with a dot for each space that the eye would miss."""
    spaces = r" +" if every_space else r"^ +| {2,}"
    line = re.sub(spaces, lambda found: "·" * len(found[0]), line[: 4 * _WIDTH])
    line = re.sub(r"[^\S ]", lambda found: ascii(found[0])[1:-1], line)
    return clip(printable(line), _WIDTH)
