"""Mending code that cannot be run at all: a slip of syntax, or a misspelt definition."""

import ast
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from grader.insight.fixes.search import MOST_EDITS

_LINES_ABOVE, _MOST_TRIED, _MOST_FOLLOWED = 2, 600, 3
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.M)
_DEFINITION = re.compile(r"^[ \t]*(?:def|class) +(\w+)", re.M)
_RESPELLINGS = (
    (r"\belse +if\b|\belseif\b|\belsif\b|\belse(?= +\w.*:)", "elif"),
    (r"\belif *:", "else:"),
    (r"(?<![-+*/%<>=!])=(?![=<>])", "=="),
    (r"=([<>!])", r"\1="),
    (r"([-+*<>=!]) +=", r"\1="),
    (r"<>", "!="),
    (r"===", "=="),
    (r" *&& *", " and "),
    (r" *\|\| *", " or "),
    (r"!(?!=)", "not "),
    (r" *([-+])\1;? *$", r" \1= 1"),
    (r"\bprint +(.+)", r"print(\1)"),
    (r"\b(Def|If|Elif|Else|For|While|Return)\b", lambda found: found[0].lower()),
    (r"; *$", ":"),
    (r"[“”]", '"'),
    (r"[‘’]", "'"),
)


def repairs(text: str, line: int, edits: int = 1) -> Iterator[tuple[str, int]]:
    """Texts in which the error near `line` is gone, each with the number of edits that it took."""
    lines = text.split("\n")
    above = [k for k in range(min(line, len(lines)) - 1) if lines[k].strip()][::-1][:_LINES_ABOVE]
    near = [min(line, len(lines)) - 1, *above]
    ways = [(k, new) for slips in (_likely, _possible) for k in near for new in slips(lines, k)]
    further = []
    for k, new in list(dict.fromkeys(ways))[:_MOST_TRIED]:
        changed = "\n".join([*lines[:k], new, *lines[k + 1 :]])
        error = first_error(changed)
        if error is None:
            yield changed, edits
        elif error > line:
            further.append((changed, error))
    for changed, error in further[:_MOST_FOLLOWED] if edits < MOST_EDITS else ():
        yield from repairs(changed, error, edits + 1)


def first_error(text: str) -> int | None:
    try:
        plain = _MAGIC.sub(r"\1pass", text)
        compile(plain, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return getattr(error, "lineno", None) or 1
    return None


def _likely(lines: list[str], k: int) -> Iterator[str]:
    line = lines[k]
    code = re.sub(r"""\s*(#[^'"]*)?$""", "", line)
    stem = code.removesuffix(":")
    for ending in (":", ")", "]", "}", "))", "):", '"', "'", '")', "')"):
        yield code + ending + line[len(code) :]
        yield stem + ending + line[len(stem) :]
    for pattern, right in _RESPELLINGS:
        yield re.sub(pattern, right, line)
        yield re.sub(pattern, right, line, count=1)
    indents = {one[: len(one) - len(one.lstrip())] for one in lines[: k + 2] if one.strip()}
    indents |= {one + ("\t" if "\t" in one else "    ") for one in indents}
    own = len(line.expandtabs(4)) - len(line.lstrip().expandtabs(4))
    for indent in sorted(indents, key=lambda one: (abs(len(one.expandtabs(4)) - own), one)):
        yield indent + line.lstrip()


def _possible(lines: list[str], k: int) -> Iterator[str]:
    """One mark too many, or one too few."""
    line = lines[k]
    for found in re.finditer(r"[^\w\s]", line):
        yield line[: found.start()] + line[found.end() :]
    for found in re.finditer(r"""\w\b|[])'"]""", line):
        yield from (line[: found.end()] + mark + line[found.end() :] for mark in ",)]")


def renamings(text: str, names: Sequence[str]) -> Iterator[tuple[str, int]]:
    """With a definition, and each use of it, given the name that it resembles."""
    defined = _DEFINITION.findall(text)
    for name in names:
        for close in get_close_matches(name, defined) if name not in defined else ():
            if close not in names:
                yield re.sub(rf"\b{close}\b", name, text), 1
