"""This module tells a solved notebook's prompts from its written answers.

Nothing marks which is which, so text is kept only where it reads as a prompt. The instructor is
told which cells were cut, and can put them back.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from grader.authoring.scaffold.moving.imported import Json

PLACEHOLDER = "(write your answer here)"
QUESTION_LABEL = r"(?i:q|question|exercise|problem|task|part)\.? ?\d"

_HEADING = re.compile(r"^(#{1,6}) .*", re.MULTILINE)
# Jupyter does not show these, so they are no prompts.
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_EMPHASIS = r"(?:[*_]|<[^<>\n]*>)*"
_ANSWER_LABEL = re.compile(
    rf"(?:^[#>\s]*|(?<=[.?])\s+){_EMPHASIS}(?:(?:model|sample|my|your) )?"
    rf"(?:answers?|solutions?|ans|proof|a(?=:)){_EMPHASIS} *(?:[:.]|$)|<details\b",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(r"\S.*?(?:[.?!][*_)]*(?=\s)|$)", re.MULTILINE)
_ASKS_FOR_CODE = (
    "Assign|Build|Calculate|Complete|Compute|Count|Create|Define|Draw|Fill|Find|Implement|Load"
    "|Make|Plot|Print|Put|Read|Run|Save|Set|Store|Use|Write|Hint|Your"
)
_ASKS_FOR_WORDS = (
    "Comment|Compare|Describe|Discuss|Explain|Give|Interpret|Justify|Prove|Show|State"
    r"|Answer in [\w -]{1,25} (?:word|sentence|paragraph)s?(?=\.)"
)
_LEAD = rf"[\W\d_]*(?:{QUESTION_LABEL}\S*\s+)?(?:\w\) )?(?:(?:Now|Next|Then|First|Finally),? )?"
_CODE_REQUEST = re.compile(rf"{_LEAD}(?i:{_ASKS_FOR_CODE})\b")
_WORDS_REQUEST = re.compile(rf"{_LEAD}(?i:{_ASKS_FOR_WORDS})\b|.*\?[*_)]*$")
_ANY_REQUEST = re.compile(f"{_CODE_REQUEST.pattern}|{_WORDS_REQUEST.pattern}")
_COMMENT_LABEL = re.compile(rf"#[#\s]*(?:{QUESTION_LABEL}\S*|(?P<todo>TODO\b))")
_DEEPEST_LEVEL = 6


def prompts_of(cells: Sequence[Json]) -> Iterator[str]:
    """Yield, for each cell in turn, the part of its text that is a prompt. Code cells have none."""
    is_introduction, awaits_answer = True, False
    # The level of the question's heading, and whether any reply has followed its request.
    level, is_answered = _DEEPEST_LEVEL, False
    for number, cell in enumerate(cells, 1):
        if cell["cell_type"] != "markdown":
            is_introduction = awaits_answer = False
            yield ""
            continue
        passages, kept = _passages(_HTML_COMMENT.sub("", cell["source"])), ""
        code_follows = any(after["cell_type"] == "code" for after in cells[number : number + 1])
        for passage in passages:
            heading = _HEADING.match(passage)
            if heading and re.search(QUESTION_LABEL, heading[0]):
                is_introduction, awaits_answer, level = False, False, len(heading[1])
            elif heading and (len(heading[1]) <= level or _requests(passage, _ANY_REQUEST)):
                awaits_answer = False
            introduces = is_introduction or (code_follows and passage is passages[-1])
            # What follows a question is its answer, even if it starts as a request does.
            is_reply = awaits_answer and not (
                introduces
                and (is_answered or "`" in passage)
                and _ANY_REQUEST.match(passage.lstrip())
            )
            opening = _before_any_answer(passage, is_in_a_question=not is_introduction)
            prompt = "" if is_reply else _prompt_in(opening, introduces)
            is_answered = prompt != passage
            awaits_answer = bool(_requests(prompt, _WORDS_REQUEST)) or (
                awaits_answer and not prompt
            )
            is_introduction &= not (awaits_answer or _requests(prompt, _CODE_REQUEST))
            kept += prompt if prompt == passage else f"{prompt.rstrip()}\n\n{PLACEHOLDER}\n\n"
        yield kept.strip()


def _passages(text: str) -> list[str]:
    """Split a cell's text before each heading."""
    starts = [0, *(heading.start() for heading in _HEADING.finditer(text))]
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [part for part in parts if part.strip()]


def prompts_in_comments(lines: Sequence[str], is_above_a_definition: bool) -> Iterator[str]:
    """Yield the part of each comment that sets a question. The rest may be its answer.

    The last such comment above a definition is that definition's title.
    """
    labels = list(filter(None, map(_COMMENT_LABEL.match, lines)))
    for label in labels:
        text = _before_any_answer(label.string[label.end() :], is_in_a_question=True)
        is_title = label["todo"] or (is_above_a_definition and label is labels[-1])
        yield (label[0] + (text if is_title else _prompt_in(text, introduces=False))).rstrip()


def _before_any_answer(passage: str, is_in_a_question: bool) -> str:
    """Cut a passage where it announces an answer, or where a statement follows its question."""
    if label := _ANSWER_LABEL.search(passage):
        passage = passage[: label.start()]
    for sentence, following in pairwise(_SENTENCE.finditer(passage) if is_in_a_question else ()):
        if _WORDS_REQUEST.match(sentence[0]) and not _ANY_REQUEST.match(following[0]):
            return passage[: sentence.end()]
    return passage


def _prompt_in(passage: str, introduces: bool) -> str:
    """Return a passage up to its last request, or all of it if it only `introduces` some code."""
    heading = _HEADING.match(passage)
    requests, for_words = _requests(passage, _ANY_REQUEST), _requests(passage, _WORDS_REQUEST)
    asks_for_words = for_words and for_words[-1] == requests[-1]
    if introduces and not asks_for_words and (heading or requests):
        return passage
    end = requests[-1][1] if requests else heading.end() if heading else 0
    return passage[:end] if passage[end:].strip() else passage


def _requests(passage: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Return the start and end of each sentence that asks for something in this way."""
    return [found.span() for found in _SENTENCE.finditer(passage) if pattern.match(found[0])]
