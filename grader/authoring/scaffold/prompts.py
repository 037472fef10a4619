"""Telling a solved notebook's prompts from its written answers.

Nothing marks which is which, so text is kept only where it reads as a prompt. The instructor is
told which cells were cut, and can put them back.
"""

import re
from collections.abc import Iterator, Sequence

from grader.authoring.scaffold.moving.imported import Json

PLACEHOLDER = "(write your answer here)"
QUESTION_LABEL = r"(?i:q|question|exercise|problem|task|part)\.? ?\d"

_HEADING = re.compile(r"^#{1,6} .*", re.MULTILINE)
_ANSWER_LABEL = re.compile(
    r"(?:^[#>\s]*|(?<=[.?])\s+)[*_]*(?:(?:model|sample|my|your) )?"
    r"(?:answers?|solutions?|ans|proof|a(?=:))[*_]* *(?:[:.]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(r"\S.*?(?:[.?!][*_)]*(?=\s)|$)", re.MULTILINE)
_ASKS_FOR_CODE = (
    "Assign|Build|Calculate|Complete|Compute|Count|Create|Define|Draw|Fill|Find|Implement|Load"
    "|Make|Plot|Print|Put|Read|Run|Save|Set|Store|Use|Write|Hint|Your"
)
_ASKS_FOR_WORDS = "Comment|Compare|Describe|Discuss|Explain|Give|Interpret|Justify|Prove|Show|State"
_LEAD = rf"[\W\d_]*(?:{QUESTION_LABEL}\S*\s+)?(?:\w\) )?(?:(?:Now|Next|Then|First|Finally),? )?"
_CODE_REQUEST = re.compile(rf"{_LEAD}(?i:{_ASKS_FOR_CODE})\b")
_WORDS_REQUEST = re.compile(rf"{_LEAD}(?i:{_ASKS_FOR_WORDS})\b|.*\?[*_)]*$")


def prompts_of(cells: Sequence[Json]) -> Iterator[str]:
    """Yield, for each cell in turn, the part of its text that is a prompt. Code cells have none."""
    is_introduction, awaits_answer = True, False
    for number, cell in enumerate(cells, 1):
        if cell["cell_type"] != "markdown":
            is_introduction = awaits_answer = False
            yield ""
            continue
        passages, kept = _passages(cell["source"]), ""
        code_follows = any(after["cell_type"] == "code" for after in cells[number : number + 1])
        for passage in passages:
            heading = _HEADING.match(passage)
            if re.search(QUESTION_LABEL, heading[0] if heading else ""):
                is_introduction = False
            introduces = is_introduction or (code_follows and passage is passages[-1])
            prompt = _prompt_in(passage, introduces, awaits_answer and not heading)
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


def _prompt_in(passage: str, introduces: bool, follows_a_question: bool) -> str:
    """Return the start of a passage, up to where an answer could begin."""
    if label := _ANSWER_LABEL.search(passage):
        passage = passage[: label.start()]
    heading = _HEADING.match(passage)
    for_code, for_words = _requests(passage, _CODE_REQUEST), _requests(passage, _WORDS_REQUEST)
    requests = sorted({*for_code, *for_words})
    opens_with_request = requests and not passage[: requests[0][0]].strip()
    if follows_a_question and not (opens_with_request and introduces):
        return ""
    asks_for_words = for_words and for_words[-1] == requests[-1]
    if introduces and not asks_for_words and (heading or requests):
        return passage
    end = requests[-1][1] if requests else heading.end() if heading else 0
    return passage[:end] if passage[end:].strip() else passage


def _requests(passage: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Return the start and end of each sentence that asks for something in this way."""
    return [found.span() for found in _SENTENCE.finditer(passage) if pattern.match(found[0])]
