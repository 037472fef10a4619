"""Finding the bounds that a text mentions, in plain text, LaTeX or words."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from grader.analysis.bounds import Bound, parse_bound

_SUPERSCRIPTS = "[⁰¹²³⁴-⁹ⁿ]+"
_LATEX = (
    (r"\\(?:math[a-z]+|text[a-z]*|operatorname|boxed|bm)\s*\{([^{}]*)\}", r" \1"),
    (r"\\d?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r"(\1)/(\2)"),
    (r"_\{(\d+)\}", r"_\1"),
    (r"\\(?:cdot|times|ast)(?![a-z])|\\\*", "*"),
    (r"\\(?:left|right|[bB]igg?[lr]?|math[a-z]+|cal|displaystyle|quad)(?![a-zA-Z])", " "),
    (r"\\[,;:! ()\[\]]|\\", " "),
)
_MARKUP = (
    (r"<sup>(.{1,10}?)</sup>", r"^(\1)"),
    (r"</?[a-z]{1,6}/?>|&nbsp;", " "),
    # Emphasis, but not the power in n**2 or the product in n * n.
    (r"(?<![\w)*])(\*{1,3})(?=[^\s*])(.{1,200}?)(?<=[^\s*])\1(?![\w*])", r"\2"),
    (r"(?<!\w)_{1,3}|_{1,3}(?!\w)", ""),
)
_SIGNS = str.maketrans(
    {
        "×": "*",
        "·": "*",
        "⋅": "*",
        "∗": "*",
        "−": "-",
        "√": " sqrt ",
        "’": "'",
        "$": None,
        "`": None,
    }
)
_OPENING = (
    r"(?i)(?:(?<![a-z\d_])(?<!\d\.)|(?-i:(?<=[a-z])(?=O)))"
    r"(?:big[- ]?)?(?:(?P<lower>omega|ω)|oh?|ο|о|ø|0|θ|theta|order(?: of)?)"
    r"(?: ?(?:of|=|is))? {0,3}[(\[{]"
)
_TERM = (
    r"(?:n ?\*? ?log ?\(?n\)?|log ?\(?n\)?|\d ?\^ ?n|n(?: ?\^ ?\d| squared| cubed"
    r"| ?\* ?n)?)(?![\w(^])"
)
_WORDS = (
    r"(?i)\b(?:(?P<word>linearithmic|log-?linear|(?<!non-)(?<!sub-)linear|quadratic|cubic"
    r"|logarithmic|exponential|constant(?=[- ]time|[.,]|$))(?:ly|ally)?\b"
    r"(?! (?:recurrence|algebra|search|combination|equation|formula|program))"
    rf"|(?:proportional to|order(?: of)?|big[- ]?oh?(?: of| is)?|o of|theta of"
    rf"|(?:complexity|run(?:ning)?[- ]?time)(?: is|:| of)) (?P<term>{_TERM})(?! ?[*+/]| times))"
)
_MEANINGS = {
    "constant": "1",
    "logarithmic": "log n",
    "linear": "n",
    "linearithmic": "n log n",
    "loglinear": "n log n",
    "quadratic": "n^2",
    "cubic": "n^3",
    "exponential": "2^n",
}


class Mention(NamedTuple):
    """`bound` is None for a formula that cannot be read, and `formula` empty for a word."""

    start: int
    end: int
    bound: Bound | None
    formula: str


def plain(text: str) -> str:
    """`text` without the markup that could stand inside or around a formula."""
    if not text.isascii():
        text = re.sub(_SUPERSCRIPTS, lambda found: f"^({found[0]})", text)
        text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _LATEX if "\\" in text else ():
        text = re.sub(pattern, replacement, text)
    text = text.translate(_SIGNS)
    for pattern, replacement in _MARKUP if "<" in text or "*" in text or "_" in text else ():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"[ \t]+", " ", text)


def mentions(text: str) -> list[Mention]:
    """In order, from text that is already `plain`."""
    found: list[Mention] = []
    for mention in sorted([*_formulas(text), *_words(text)], key=lambda one: (one.start, -one.end)):
        if (
            found
            and not found[-1].formula
            and mention.formula
            and text[found[-1].end : mention.start] == " "
        ):
            # "exponential O(2^n)" is one mention.
            found[-1] = mention._replace(start=found[-1].start)
        elif not found or mention.start >= found[-1].end:
            found.append(mention)
    return found


def _formulas(text: str) -> Iterator[Mention]:
    for opening in re.finditer(_OPENING, text):
        start, depth = opening.end(), 1
        for end in range(start, min(len(text), start + 80)):
            depth += (text[end] in "([{") - (text[end] in ")]}")
            if not depth:
                formula = text[start:end].strip()
                # "n = 0 (the base case)" and "in order (1, 2, 4)" are no bounds.
                if not opening["lower"] and (
                    opening[0][-2] != " " or _is_formula(opening[0], formula)
                ):
                    yield Mention(opening.start(), end + 1, parse_bound(formula), formula)
                break
        else:
            if unclosed := re.match(_TERM, text[start : start + 20].lower()):
                yield Mention(
                    opening.start(), start + unclosed.end(), parse_bound(unclosed[0]), unclosed[0]
                )


def _is_formula(opening: str, formula: str) -> bool:
    if opening[0] != "0" and not opening.lower().startswith("order"):
        return True
    return bool(re.fullmatch(_TERM, formula.lower()))


def _words(text: str) -> Iterator[Mention]:
    for found in re.finditer(_WORDS, text):
        if found["term"]:
            yield Mention(*found.span("term"), parse_bound(found["term"]), found["term"])
        else:
            meaning = _MEANINGS.get(found["word"].lower().replace("-", ""), "")
            yield Mention(*found.span(), parse_bound(meaning), "")
