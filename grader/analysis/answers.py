"""This module finds a written answer, between its heading and the next question."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple

from grader.analysis.prose import ProseLine, is_code, lines_of, text_lines
from grader.common.program import Position
from grader.common.text import clip
from grader.extract import Bundle, Cell, Document
from grader.extract.headings import MARKUP, QUESTION_WORD, heading_label, heading_pattern

LONGEST_ANSWER = 20_000
_LONGEST_EXCERPT, _MOST_EXCERPTS = 2000, 20
_MARKS = r"(?i)[(\[] ?\d+(?:\.\d+)? ?(?:marks?|points?|pts?) ?[)\]]"
_PLACEHOLDER = (
    r"(?i)[(\[<*_]{0,4}(?:(?:write|type|put|enter) )?your (?:\w+ )?(?:answer|solution|proof)"
    r" (?:goes )?here(?:, replacing this text)?[.)\]>*_]*"
)
_INSTRUCTION = (
    r"(?i)\W*(?:state|prove|give|explain|analy[sz]e|describe|justify|determine|derive|discuss"
    r"|what is|what's)\b(?!.*\b[O0Θ] ?\()(?![ -]space|:| \w\b)"
)
_MATHS_FENCES = ("$$", "\\[", "\\]", "```")
_EMPTY_WORDS = ("", "answer", "your answer", "my answer", "solution", "todo")


class Excerpt(NamedTuple):
    """An `Excerpt` is something outside the heading that may be the answer.

    `kind` is "image", "attachment" or "text".
    """

    kind: str
    where: str
    text: str = ""


class WrittenAnswer(NamedTuple):
    """A `WrittenAnswer` holds what was found of an answer in prose.

    `position` is that of the answer, or failing that of its heading.

    `code` is kept apart from `text`, by whose hash stored marks know their answer. `cells` are the
    numbers of the notebook's cells that the answer spans.
    """

    status: str
    text: str | None
    position: Position | None
    elsewhere: list[Excerpt]
    code: str = ""
    cells: tuple[int, ...] = ()


class _AnswerSection(NamedTuple):
    """This holds a heading and the lines under it, and any line that ends them."""

    lines: list[ProseLine]
    end: ProseLine | None


def _words(text: str) -> str:
    """Return a text's words in lower case, without punctuation or markup."""
    return " ".join(re.findall(r"\w+", text.lower().replace("_", " ")))


class _Handout:
    """A `_Handout` holds the starter's own words, which are nobody's answer."""

    def __init__(
        self,
        documents: tuple[Document, ...],
        prose: tuple[tuple[str, str], ...],
        files: tuple[str, ...],
    ) -> None:
        self.texts = [*map(lines_of, documents), *(text_lines(*item) for item in prose)]
        self.files = files
        self.cells = {cell.source.strip() for document in documents for cell in document.cells}
        self.lines = {_words(line.text) for lines in self.texts for line in lines}
        self.words = " ".join(
            ["", *(_words(line.text) for lines in self.texts for line in lines if line.text), ""]
        )
        self.images = sum(line.kind == "image" for lines in self.texts for line in lines)

    def has(self, text: str) -> bool:
        """Return whether the text was handed out.

        It may have been wrapped again, so a long run of its words counts.
        """
        words = _words(text)
        return words in self.lines or (words.count(" ") >= 4 and f" {words} " in self.words)


def find_answer(
    heading: str,
    others: Sequence[str],
    bundle: Bundle,
    starter: Bundle | None,
    graded: Document | None,
    names: Sequence[str] = (),
) -> WrittenAnswer:
    """Find what the student wrote under a heading, looking first in the file that is graded.

    `others` are the headings of the question's other written answers.

    A cell that defines one of `names` answers the question in code, wherever it stands.
    """
    starter = starter or Bundle()
    handout = _handout(starter.documents, tuple(starter.prose.items()), starter.attachments)
    documents = sorted(bundle.documents, key=lambda document: document is not graded)
    texts = [*map(lines_of, documents), *(text_lines(*item) for item in bundle.prose.items())]
    finder = _finder(heading, tuple(others), handout)
    position, code = None, ""
    spanned: tuple[int, ...] = ()
    defines = re.compile(rf"(?m)^(?:def|class) +({'|'.join(map(re.escape, names))}) *[(:]")
    for lines, document in zip_longest(texts, documents):
        sections = finder.sections(lines)
        cells = finder.code(document, sections) if document else []
        own = (cell.source.rstrip() for cell in cells if not defines.search(cell.source))
        code = code or clip("\n\n".join(own), LONGEST_ANSWER)
        if found := [line for section in sections for line in finder.answer(section.lines)]:
            text = clip(_join_lines(found), LONGEST_ANSWER)
            spanned = _cells_spanned(document, sections)
            return WrittenAnswer("found", text, found[0].position, [], code, spanned)
        if code and position is None:
            spanned = _cells_spanned(document, sections)
        position = position or next((section.lines[0].position for section in sections), None)
    elsewhere = _find_elsewhere(texts, bundle, finder)
    status = "found" if code else "not_found" if elsewhere else "blank"
    return WrittenAnswer(status, None, position, elsewhere, code, spanned)


def answer_in_cell(
    label: str, heading: str, bundle: Bundle, starter: Bundle | None, graded: Document | None
) -> WrittenAnswer:
    """Return what nbgrader's cell of this id holds, with any cells added just below it."""
    starts = [at for at, cell in enumerate(graded.cells if graded else ()) if cell.label == label]
    if not graded or not starts:
        own = replace(bundle, documents=(graded,) if graded else ())
        return find_answer(heading, [], own, starter, graded)
    given = {cell.source.strip() for file in (starter or Bundle()).documents for cell in file.cells}
    first, *below = graded.cells[starts[-1] :]
    added = takewhile(
        lambda cell: not cell.label and cell.source.strip() not in given - {""}, below
    )
    cells = [cell for cell in (first, *added) if cell.source.strip() not in {"", *given}]
    text, code = (
        clip(
            "\n\n".join(cell.source.strip() for cell in cells if is_code(cell) == wanted),
            LONGEST_ANSWER,
        )
        for wanted in (False, True)
    )
    position = Position(graded.file, first.number, 1)
    spanned = tuple(cell.number for cell in (first, *cells) if cell.number)
    return WrittenAnswer("found" if cells else "blank", text or None, position, [], code, spanned)


def _cells_spanned(document: Document | None, sections: list[_AnswerSection]) -> tuple[int, ...]:
    """Return the numbers of the cells from each heading to the next question's."""
    last = (document.cells[-1].number or 0) if document and document.cells else 0
    numbers: set[int] = set()
    for lines, end in sections:
        # The answer's last lines may share a cell with the next question's heading.
        numbers.update(line.position.cell for line in lines if line.text and line.position.cell)
        if first := lines[0].position.cell:
            numbers.update(range(first, (end and end.position.cell) or last + 1))
    return tuple(sorted(numbers))


class _AnswerFinder:
    """This class finds what a student wrote under one heading, apart from the starter's words."""

    def __init__(self, heading: str, others: Sequence[str], handout: _Handout) -> None:
        self.handout = handout
        self._heading = re.compile(heading_pattern(heading))
        self._others = [re.compile(heading_pattern(other)) for other in others]
        self._has_parts = "part" in heading_label(heading)[1]
        self._number = re.findall(r"\d+", heading)
        # What the starter has under the heading, and the headings that it has after that.
        self._own: list[str] = []
        self._later: set[str] = set()
        for lines in handout.texts:
            for start in self._headings(lines)[:1]:
                rest = [line for line in lines[start + 1 :] if line.text]
                titles = [i for i, line in enumerate(rest) if self._is_title(line, lines[start])]
                self._own = [line.text for line in rest[: titles[0] if titles else None]]
                self._later = {_words(rest[i].text) for i in titles}

    def _is_title(self, line: ProseLine, heading: ProseLine) -> bool:
        def level(text: str) -> int:
            return len(text) - len(text.lstrip("#"))

        return self._is_question(line) or 0 < level(line.text) <= (level(heading.text) or 6)

    def is_heading(self, line: ProseLine) -> bool:
        return bool(self._heading.match(line.text[:200]))

    def _headings(self, lines: list[ProseLine]) -> list[int]:
        return [i for i, line in enumerate(lines) if self.is_heading(line)]

    def sections(self, lines: list[ProseLine]) -> list[_AnswerSection]:
        """Return the sections under the heading.

        If it was deleted, look for the starter's words that were under it.
        """
        starts = self._headings(lines)
        if not starts and (own := {words for words in map(_words, self._own) if len(words) > 30}):
            starts = [i for i, line in enumerate(lines) if _words(line.text) in own][:1]
        sections = []
        for start in starts:
            end = start + 1
            while end < len(lines) and not self._ends_it(lines[end]):
                end += 1
            sections.append(
                _AnswerSection(lines[start:end], lines[end] if end < len(lines) else None)
            )
        return sections

    def _is_question(self, line: ProseLine) -> bool:
        """Return whether this begins another question, as a step of a proof ("Part 1") does not."""
        text = line.text[:200]
        if self.is_heading(line):
            return False
        if any(other.match(text) for other in self._others):
            return True
        found = re.match(
            rf"(?i)({MARKUP})({QUESTION_WORD}[ .]*)?(\d{{1,3}}(?:\.\d{{1,3}})*)\b(.*)", text
        )
        if not found:
            return False
        markup, word, number, rest = found.groups()
        if re.search(_MARKS, rest):
            return True
        titled = bool(re.search(r"#|\*\*|<h|<b|section", markup)) or len(rest.split()) <= 1
        numbers = [*map(int, number.split("."))]
        later = numbers[: len(self._number)] > [*map(int, self._number)]
        if not word:
            return titled and later and len(numbers) == len(self._number) > 1 and "#" in markup
        if word.lower().startswith("part"):
            return titled and later and self._has_parts
        return titled or (later and rest[:1] in ":.)")

    def _ends_it(self, line: ProseLine) -> bool:
        if self.is_heading(line) or self._is_question(line):
            return True
        return bool(line.text and self._later) and _words(line.text) in self._later

    def code(self, document: Document, sections: list[_AnswerSection]) -> list[Cell]:
        """Return the student's own code cells, from each heading to the next title."""
        numbers: set[int] = set()
        for (first, *rest), end in sections:
            titles = (line for line in rest if line.kind == "text" and self._is_title(line, first))
            title = next(titles, end)
            if first.position.cell is not None:
                stop = (title and title.position.cell) or (document.cells[-1].number or 0) + 1
                numbers.update(range(first.position.cell, stop))
        return [
            cell
            for cell in document.cells
            if cell.number in numbers
            and is_code(cell)
            and cell.source.strip() not in self.handout.cells
        ]

    def answer(self, lines: list[ProseLine]) -> list[ProseLine]:
        """Return what the student wrote in a section."""
        first, *rest = lines
        section = [first._replace(text=self._after_heading(first.text))]
        for line in rest:
            beside = (line.position.cell, line.kind) == (first.position.cell, first.kind)
            asks = (
                beside
                and not any(earlier.text for earlier in section)
                and re.match(_INSTRUCTION, line.text)
            )
            section.append(line._replace(text="" if asks else self.new_text(line.text)))
        # Comments on code are the answer only if the heading is among them.
        section = [line for line in section if line.kind != "inner" or first.kind == "inner"]
        if all(_words(line.text) in _EMPTY_WORDS for line in section):
            return []
        written = [
            i
            for i, line in enumerate(section)
            if _words(line.text) not in _EMPTY_WORDS or line.text.strip() in _MATHS_FENCES
        ]
        return section[written[0] : written[-1] + 1]

    def _after_heading(self, text: str) -> str:
        """Return any answer on the heading's own line. A mere title is not one."""
        found = self._heading.match(text)
        if not found or self.handout.has(text):
            return ""
        rest = re.sub(_MARKS, "", text[found.end() :]).lstrip(" :.)*_-–—")
        rest = self.new_text(re.sub(r"</\w+>|^\}", "", rest))
        is_answer = (
            re.search(r"(?i)[OΘ0]\}? ?\(|theta|linear|quadratic", rest) or len(rest.split()) > 5
        )
        plain_line = not re.match(r"\s*(?:#|\*\*|<h|\\)", text) and ":" in text[found.end() :][:2]
        return rest if (is_answer or plain_line) and not re.match(_INSTRUCTION, rest) else ""

    def new_text(self, text: str) -> str:
        """Return what is left of a line without the starter's words."""
        if not text or self.handout.has(text):
            return text if not _words(text) else ""
        for given in self._own:
            if len(given) > 12 and given.strip() in text:
                text = text.replace(given.strip(), "").strip()
            elif len(given) > 30 and _is_retouched(given, text):
                return ""
        if "here" in text.lower():
            text = re.sub(_PLACEHOLDER, "", text).strip()
        return text


# A whole class shares one starter.
_handout = lru_cache(maxsize=8)(_Handout)
_finder = lru_cache(maxsize=64)(_AnswerFinder)


def _is_retouched(given: str, text: str) -> bool:
    """Return whether `text` is `given` with a slip or two, as against with a blank filled in."""
    if abs(len(given) - len(text)) > 3 or re.search(r"__|\.\.\.|\?\)|…", given):
        return False
    return SequenceMatcher(None, given[:300], text[:300]).ratio() > 0.95


def _join_lines(lines: Iterable[ProseLine]) -> str:
    cells = groupby(lines, key=lambda line: line.position.cell)
    text = "\n\n".join("\n".join(line.text for line in group) for _, group in cells)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _find_elsewhere(
    texts: list[list[ProseLine]], bundle: Bundle, finder: _AnswerFinder
) -> list[Excerpt]:
    """Return the attachments, pictures and passages that may hold a mislaid answer."""
    handout = finder.handout
    found = [
        Excerpt("attachment", name) for name in bundle.attachments if name not in handout.files
    ]
    images = [line.position for lines in texts for line in lines if line.kind == "image"]
    if len(images) > handout.images:
        found += [
            Excerpt("image", f"{image.file}, cell {image.cell}" if image.cell else image.file)
            for image in images
        ]
    passages = []
    for lines in texts:
        new = [
            line._replace(text=text)
            for line in lines
            if not finder.is_heading(line)
            and _words(text := finder.new_text(line.text)) not in _EMPTY_WORDS
            and (line.kind == "text" or len(text.split()) > 2 or "(" in text)
        ]
        for _, group in groupby(new, key=lambda line: line.position.cell):
            first, *rest = group
            text = clip(_join_lines([first, *rest]), _LONGEST_EXCERPT)
            passages.append(Excerpt("text", f"{first.position.file}, {first.position}", text))
    # An answer is likelier to be late in a file than early.
    return found[:_MOST_EXCERPTS] + passages[-_MOST_EXCERPTS:]
