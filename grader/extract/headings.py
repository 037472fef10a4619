"""This module recognises headings, and finds the code that stands under one."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.extract.cells import Document

MARKUP = r"(?:[\s#*_>\[(=-]|<\w+>|\\(?:sub)*section\*?\{)*"
QUESTION_WORD = r"(?:q(?:uestion|n)?|ex(?:ercise)?|problem|task|part)"
_BETWEEN = r"[\W_]{1,3}(?:part ?)?"
_INTRODUCTION = r"(?:(?:my )?(?:answer|solution)(?: to| for)?:? )?"
_NUMBERED = re.compile(rf"(?i){MARKUP}({QUESTION_WORD})[ .]*(\d+(?:\.\d+)*[a-z]?)\b")
_TITLE = re.compile(r" {0,3}(?:(#{1,6})\s|<h([1-6])\b|\*\*|__|<b>|<strong>)")
# The levels below Markdown's six: a bold line, a plain line of prose, and a comment in code.
_BOLD, _PLAIN, _COMMENT = 7, 8, 9
_LONGEST_HEADING = 200

# A cell's number, which is 0 throughout a script, and a line's.
Spot = tuple[int, int]
_END: Spot = (10**9, 0)


def heading_label(heading: str) -> tuple[str, str]:
    """Return the heading's words, and the same without a leading word such as `Question`."""
    label = heading.strip("#*: ").lower()
    return label, re.sub(rf"^{QUESTION_WORD}[ .]*(?=\d)", "", label)


def heading_pattern(heading: str) -> str:
    """Return a pattern for a heading.

    `Q3.2` is also `Question 3.2`, `Q3 part 2` and `3.2`, but not `Q3.21` or `Q3.2.1`.
    """
    label, rest = heading_label(heading)
    body = r"[\W_]{0,3}".join(map(re.escape, re.findall(r"\d+|[^\W\d_]+", rest) or [rest]))
    if rest[:1].isdigit():
        parts = re.findall(r"\d+|[a-z]+", rest)
        body = _BETWEEN.join(parts) if all(map(str.isdigit, parts)) else body
        body = rf"(?:{QUESTION_WORD}[ .]*){'?' if len(parts) > 1 or rest == label else ''}{body}"
    return rf"(?i){MARKUP}{_INTRODUCTION}{body}(?![^\W_]|\.\d)"


@dataclass(frozen=True)
class TextLine:
    """A `TextLine` is a line of prose or a comment, which may be a heading.

    The lower its `level`, the larger the heading.
    """

    text: str
    spot: Spot
    level: int

    @property
    def is_title(self) -> bool:
        return self.level < _BOLD or (self.level == _BOLD and self.number is not None)

    @property
    def number(self) -> tuple[str, list[str]] | None:
        """Return ("q", ["2", "1"]) for "Question 2.1", or None if the line numbers nothing."""
        found = _NUMBERED.match(self.text)
        if not found:
            return None
        word = found[1].lower()
        return "part" if word == "part" else word[0], re.findall(r"\d+|[a-z]", found[2].lower())

    @property
    def name(self) -> str:
        """Return what a rubric would call this heading."""
        if found := _NUMBERED.match(self.text):
            return self.text[found.start(1) : found.end(2)]
        return re.sub(r"<[^<>]*>", "", self.text).strip("#*_: \t")


def text_lines(document: Document) -> Iterator[TextLine]:
    for cell in document.cells:
        in_a_fence = False
        for number, line in enumerate(cell.source.split("\n"), cell.first_line):
            text, spot = line[:_LONGEST_HEADING], (cell.number or 0, number)
            in_a_fence ^= line.startswith("```")
            if cell.kind == "code":
                if line.startswith("#"):
                    yield TextLine(text, spot, _COMMENT)
            elif line.strip() and not in_a_fence:
                yield TextLine(text, spot, _level_of(text))


def _level_of(text: str) -> int:
    title = _TITLE.match(text)
    return _PLAIN if not title else len(title[1] or "") or int(title[2] or _BOLD)


def headings_over(document: Document, code: Collection[Spot]) -> list[str]:
    """Name the heading of each statement: the nearest numbered one over it, or else any title."""
    lines = [line for line in text_lines(document) if line.is_title or line.number]
    names = dict.fromkeys(line.name for line in lines if line.name)
    numbered = {line.name for line in lines if line.number}
    spans = [(name, *span) for name in names for span in spans_under(name, document, (), code)]
    found = []
    for spot in code:
        over = [(name in numbered, start, name) for name, start, end in spans if start < spot < end]
        if over:
            found.append(max(over)[-1])
    return list(dict.fromkeys(found))


def spans_under(
    heading: str, document: Document, others: Collection[str], code: Collection[Spot]
) -> list[tuple[Spot, Spot]]:
    """Return where each section under this heading starts and ends.

    `others` are the other headings that are asked for, and `code` is where the statements start.
    """
    lines, pattern = list(text_lines(document)), re.compile(heading_pattern(heading))
    matching = [index for index, line in enumerate(lines) if pattern.match(line.text)]
    # A table of contents or a comment may name the heading too, so only the most marked count.
    rank = min((max(lines[index].level, _BOLD) for index in matching), default=0)
    rivals = [re.compile(heading_pattern(other)) for other in others if other != heading]
    spans = []
    for index in (index for index in matching if lines[index].level <= rank):
        start = lines[index]
        first_code = min((spot for spot in code if spot > start.spot), default=_END)
        ends = (
            line.spot
            for line in lines[index + 1 :]
            if line.level <= rank and _ends_section(start, line, rivals, first_code < line.spot)
        )
        spans.append((start.spot, next(ends, _END)))
    return spans


def _ends_section(
    start: TextLine, line: TextLine, rivals: list[re.Pattern[str]], has_code: bool
) -> bool:
    """Return whether `line` ends the section that begins at `start`."""
    ours, theirs = start.number, line.number
    if ours and theirs and ours[0] == theirs[0]:
        return theirs[1][: len(ours[1])] != ours[1]
    if line.level > start.level:
        return False
    if any(rival.match(line.text) for rival in rivals):
        return True
    # Before any code, a title of the same level is the student's own, such as "My answer".
    return line.is_title and (line.level < start.level or has_code or theirs is not None)
