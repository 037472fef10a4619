"""This module lists the slips that beginners make within a line, with words to explain each.

These are only guesses. A student is told of one only if undoing it makes the code valid.
"""

import keyword
import re
import unicodedata
from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from grader.common.text import clip
from grader.extract.mending.lines import PARTNERS, CodeLine, Slip
from grader.extract.syntax import character_cause

# From this cost on, an edit may only be getting past the parser, so no student is told of it.
WILD_GUESS = 3.2

_HEADER = r"^\s*(?:async )?(if|elif|else|for|while|def|class|try|except|finally|with)\b"
_LOOKS_ALIKE = {
    **dict.fromkeys("“”„″", '"'),
    **dict.fromkeys("‘’‚′´`", "'"),
    **dict.fromkeys("–—−", "-"),
    "×": "*",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "²": "**2",
    "³": "**3",
}
_FROM_OTHER_LANGUAGES = {
    **dict.fromkeys(["elseif", "elsif"], "elif"),
    **dict.fromkeys(["function", "func", "define"], "def"),
    "foreach": "for",
    "catch": "except",
    "throw": "raise",
    "mod": "%",
    "div": "//",
}
_STATEMENTS = ("return", "print", "break", "continue", "pass", "raise")
_COMPARING = "`=` assigns a value; to compare, use `==`"
_COUNTING = "Python's `for` counts with `in range(start, stop)`, which stops just before `stop`"
_HAS_A_CONDITION = re.compile(r"\b(?:if|elif|while|return|assert|and|or|not)\b")


class _Habit(NamedTuple):
    """A `_Habit` is a common slip: where `pattern` matches, its group `slip` may mean `new`.

    In `new` and `words`, `{0}` is the whole of that group, and `{1}` onwards are numbered groups.
    """

    cost: float
    pattern: str
    new: str
    words: str


def _anywhere(cost: float, pattern: str, new: str, words: str) -> _Habit:
    return _Habit(cost, f"(?P<slip>{pattern})", new, words)


_HABITS = (
    _Habit(
        0.5,
        _HEADER + r".*?(?<![:\s])(?P<slip>\s*;|\s+then|\s+do|)$",
        ":",
        "a line that starts with `{1}` must end with a colon",
    ),
    _Habit(0.6, _HEADER + r".*?(?P<slip> *\{)$", ":", "a block starts with a colon, not with `{{`"),
    _Habit(
        0.4,
        r"\bfor(?P<slip> *\( *(?:int +)?(\w+) *= *([^;]+); *\2 *< *([^;=]+); *\2\+\+ *\))",
        " {2} in range({3}, {4})",
        _COUNTING,
    ),
    _Habit(0.4, r"\bfor +\w+ *(?P<slip>= *(.+) to ([^:]+))", "in range({2}, {3} + 1)", _COUNTING),
    _Habit(0.8, r"^\s*(?P<slip>)\w+ *\([\w, =]*\) *:$", "def ", "a definition starts with `def`"),
    _Habit(0.8, r"^\s*def \w+(?P<slip> *):", "()", "a function's name needs brackets after it"),
    _Habit(1.5, r"(?P<slip>:)$", "", "only a line that starts a block ends with a colon"),
    _anywhere(0.4, r"\belse +if\b", "elif", "Python writes `else if` as `elif`"),
    _Habit(
        0.9, r"\b(?P<slip>else)[ (]+[^ :]", "elif", "`else` takes no condition, but `elif` does"
    ),
    _Habit(0.5, r"\b(?P<slip>elif) *:?$", "else", "`elif` needs a condition; `else` takes none"),
    _anywhere(1.0, r"(?<![-+*/%<>=!])=(?![=<>])", "==", _COMPARING),
    _anywhere(2.5, r"==", "=", "`==` compares; to give a value, use `=`"),
    _anywhere(0.5, r"=([<>!])", "{2}=", "Python writes `{0}` as `{2}=`"),
    _anywhere(0.5, r"(//|\*\*|[-+*/%<>=!]) +=", "{2}=", "`{2}=` has no space inside it"),
    _anywhere(0.5, r"<>|!==|=/=|\bnot *==?", "!=", "Python writes `{0}` as `!=`"),
    _anywhere(0.9, r"\*\*\*", "**", "a power is written with two stars"),
    _anywhere(0.9, r"=([-+*])=", "{2}=", "Python writes `{0}` as `{2}=`"),
    _anywhere(0.5, r"===", "==", "Python writes `===` as `==`"),
    _anywhere(0.5, r" *&& *", " and ", "Python writes `&&` as `and`"),
    _anywhere(0.5, r" *\|\| *", " or ", "Python writes `||` as `or`"),
    _anywhere(0.8, r"!(?!=) *", "not ", "Python writes `!` as `not`"),
    _anywhere(0.5, r"\bis +(not +)?in\b", "{2}in", "Python writes `{0}` as `{2}in`"),
    _anywhere(0.5, r" *([-+])\2;?$", " {2}= 1", "Python has no `{2}{2}`; write `{2}= 1`"),
    _Habit(
        1.0,
        r"([\w.\[\]]+) *[<>=!]=? *[\w.'\"~]+ +(?:and|or) +(?P<slip>)[<>=!]",
        "{1} ",
        "each side of `and` or `or` must be a whole comparison",
    ),
    _Habit(0.5, r"\bprint(?P<slip> +([^ (=].*))", "({2})", "what `print` prints goes in brackets"),
    _Habit(
        1.0,
        r"\b(range|len|input|int|str|float)(?P<slip> +(?!in\b)([\w'\"][^:]*))",
        "({3})",
        "what is given to `{1}` goes in brackets",
    ),
    _Habit(
        0.8,
        r"(?:^\s*|[(,] *|for +)(?P<slip>(?:int|float|double|str|String|bool|var|let|const) +)"
        r"\w+(?!\w*$)",
        "",
        "Python does not declare variables, so no type or other word goes before the name",
    ),
    _Habit(0.8, r"(?:^|\s)(?P<slip>//)(?= *[A-Za-z]+ +\w)", "#", "a comment starts with `#`"),
    _Habit(0.5, r"^(?P<slip>>>> ?)", "", "`>>>` is Python's prompt, and is no part of a program"),
    _Habit(0.8, r"(?<![\w.])(?P<slip>0+)[1-9]", "", "a whole number cannot start with 0"),
    _Habit(
        1.0,
        r"^\s*(?:def +)?(?!(?:def|if|elif|else|for|while|return)\b)"
        r"[A-Za-z_]\w*(?P<slip>[ -])[A-Za-z_]\w* *(?:=[^=]|\(.*:$)",
        "_",
        "a name cannot hold a space or a hyphen; use `_`, wherever the name stands",
    ),
    _Habit(
        0.9,
        r"^\s*[\w.]+(?P<slip>\((.+)\)) *[-+*/]?=(?!=)",
        "[{2}]",
        "round brackets call a function; to set an item, use square ones",
    ),
    _Habit(
        0.9,
        r"^\s*(?P<slip>([^=:]*[^=:\s]) *= *([A-Za-z_]\w*))$",
        "{3} = {2}",
        "the name that gets the value goes on the left of `=`",
    ),
    _Habit(
        0.9,
        r"""[{,] *(?:['"]~*['"]|\d+)(?P<slip> *=)(?=[^=].*\})""",
        ":",
        "in a dictionary, a colon stands between a key and its value",
    ),
    _Habit(1.5, r"[=,] *(?P<slip>[(\[](.+:.+)[)\]])", "{{{2}}}", "a dictionary has curly brackets"),
    _Habit(
        2.5,
        r"\w *\((?P<slip>[^\w\s'\"()]+?|[A-Za-z][^'\"()=]*? [^'\"()=]*)(?:, *\w+ *=|\))",
        "'{0}'",
        "text goes between quotes",
    ),
    _Habit(
        3.0,
        r"^\s*(?P<slip>)[A-Za-z]+(?: +[A-Za-z',]+){2,}[.?]?$",
        "# ",
        "this reads as a remark, and a comment starts with `#`",
    ),
    _Habit(1.5, r"\w\[(?P<slip>)\]", "...", "an index is missing between the square brackets"),
    _Habit(
        1.8, r"([-+*/%=<>]+|\band|\bor|\bin)(?P<slip>):?$", " ...", "a value is missing after `{1}`"
    ),
    _Habit(WILD_GUESS + 1, r"^\s*(?P<slip>)\S", "# ", "Python cannot read this line"),
)


def slips_in(line: CodeLine, known: Container[str]) -> Iterator[Slip]:
    """Yield guesses at what is wrong with a line. `known` are the words that can be names."""
    yield from _habit_slips(line)
    yield from _misspelt_keywords(line, known)
    yield from _unpaired_quotes(line)
    yield from _unpaired_brackets(line)
    yield from _unpaired_braces_in_text(line)
    yield from _missing_separators(line, known)
    yield from _stray_tokens(line, known)


def slips_throughout(lines: list[CodeLine], faulty: CodeLine) -> Iterator[Slip]:
    """Yield guesses at a slip in the `faulty` line that other lines are likely to repeat."""
    # A curly quote that should have ended a string is masked as part of it.
    in_strings = faulty.open_quote is not None
    pairs = enumerate(zip(faulty.text, _retyped(faulty, in_strings) + "\n", strict=False))
    if pasted := next(((column, old) for column, (old, new) in pairs if old != new), None):
        edit = {line.row: _retyped(line, line.open_quote is not None) for line in lines}
        yield Slip(0.3, character_cause(pasted[1]), faulty.row, pasted[0], edit)
    for found in re.finditer(r"(?<![\w.])(\d+[A-Za-z_]\w+|[a-z]+(?= *=[^=]))", faulty.code):
        name = found[0]
        if keyword.iskeyword(name):
            new, words = f"{name}_", f"`{name}` is one of Python's own words, and cannot be a name"
        elif name[0].isdigit():
            new, words = f"_{name}", "a name cannot start with a digit"
        else:
            continue
        uses = _Habit(1.2, rf"(?<![\w.])(?P<slip>{name})\b", new, words)
        edit = {line.row: _with_habit_undone(line, uses, _matches(uses, line)) for line in lines}
        yield Slip(uses.cost, words, faulty.row, found.start(), edit)


def _as_typed(character: str) -> str:
    """Return what a keyboard would give for a character that was pasted in."""
    if character in _LOOKS_ALIKE:
        return _LOOKS_ALIKE[character]
    if character.isalnum() or character == "\t":
        return character
    is_invisible = unicodedata.category(character) in ("Cf", "Cc")
    return "" if is_invisible else unicodedata.normalize("NFKC", character)


def _retyped(line: CodeLine, in_strings: bool) -> str:
    """Return the line as a keyboard would give it. Strings change only with `in_strings`."""
    spaces, sign, comment = line.text[len(line.code) :].partition("#")
    typed = (
        character if mask == "~" and not in_strings else _as_typed(character)
        for character, mask in zip(line.text, line.code + spaces, strict=False)
    )
    return "".join(typed) + sign + comment


def _matches(habit: _Habit, line: CodeLine) -> list[re.Match[str]]:
    return list(re.finditer(habit.pattern, line.code))


def _fill_template(template: str, line: CodeLine, found: re.Match[str]) -> str:
    """Fill in a habit's template with what the student typed."""
    groups = (line.spelling(found, number) for number in range(1, found.re.groups + 1))
    return template.format(line.spelling(found, found.re.groupindex["slip"]), *groups)


def _with_habit_undone(line: CodeLine, habit: _Habit, matches: list[re.Match[str]]) -> str:
    text = line.text
    for found in reversed(matches):
        start, end = found.span("slip")
        text = text[:start] + _fill_template(habit.new, line, found) + text[end:]
    return text


def _habit_slips(line: CodeLine) -> Iterator[Slip]:
    for habit in _HABITS:
        matches = _matches(habit, line)
        for chosen in [[found] for found in matches] + [matches] * (len(matches) > 1):
            edit = {line.row: _with_habit_undone(line, habit, chosen)}
            words, slip = _fill_template(habit.words, line, chosen[0]), chosen[0]["slip"]
            column = chosen[0].start("slip") + len(slip) - len(slip.lstrip())
            is_unlikely = words == _COMPARING and not _HAS_A_CONDITION.search(line.code)
            yield Slip(WILD_GUESS if is_unlikely else habit.cost, words, line.row, column, edit)


def _misspelt_keywords(line: CodeLine, known: Container[str]) -> Iterator[Slip]:
    for token in line.tokens:
        word = token[0]
        if not word.isalpha() or keyword.iskeyword(word):
            continue
        if right := _FROM_OTHER_LANGUAGES.get(word):
            yield line.slip(0.4, f"Python writes `{word}` as `{right}`", *token.span(), right)
        for right in keyword.kwlist:
            if word.lower() == right:
                words = f"`{right}` is written in small letters"
                yield line.slip(0.4, words, *token.span(), right)
            elif (word not in known or token.start() == line.start) and _is_typo(word, right):
                words = f"`{word}` looks like a misspelling of `{right}`"
                cost = 1.7 - SequenceMatcher(None, word, right).ratio()
                yield line.slip(cost, words, *token.span(), right)


@lru_cache(maxsize=4096)
def _is_typo(word: str, right: str) -> bool:
    if len(word) < 2 or abs(len(word) - len(right)) > 1:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, word, right).get_matching_blocks())
    return shared >= max(len(word), len(right)) - 1


def _unpaired_quotes(line: CodeLine) -> Iterator[Slip]:
    opening = line.open_quote
    if opening is None:
        return
    text, quote = line.text.rstrip(), line.text[opening]
    other = "'" if quote == '"' else '"'
    unclosed = f"the text that starts with {quote} needs a {quote} at its end too"
    if (column := text.find(other, opening)) > 0:
        words = f"this text starts with {quote}, so it must end with {quote} too"
        yield line.slip(0.9, words, column, column + 1, quote)
    if (column := text.find("\\" + quote, opening)) > 0:
        words = "a backslash keeps the quote after it from ending the text; write `\\\\` for one"
        yield line.slip(0.9, words, column, column, "\\")
    for found in re.finditer(rf"(?<=[A-Za-z]){quote}(?=[a-z])", text):
        words = "this apostrophe ends the text early; put a backslash before it"
        yield line.slip(0.8, words, found.start(), found.start(), "\\")
    yield line.slip(1.5, unclosed, len(text), len(text), quote)
    # Every later quote has changed sides, so the missing one may belong to any string.
    for found in re.finditer(r" *[)\]},:+]", text):
        cost = 1.0 if found.start() > opening and not text[found.start() :].strip(")]}:") else 2.0
        yield line.slip(cost, unclosed, found.start(), found.start(), quote)
    for found in re.finditer(r"[(\[,=+] *|\breturn +", text[:opening]):
        if text[found.end()] != quote:
            words = f"the text that ends with {quote} needs a {quote} at its start too"
            yield line.slip(1.8, words, found.end(), found.end(), quote)


def _unpaired_brackets(line: CodeLine) -> Iterator[Slip]:
    code = line.code
    for token in line.tokens:
        if token[0] not in PARTNERS.values():
            continue
        if still_open := line.open_brackets(token.start()):
            opener = code[still_open[-1]]
            if (closer := PARTNERS[opener]) != token[0]:
                words = f"`{opener}` must be closed by `{closer}`"
                is_short = len(line.open_brackets(len(code))) > 0
                yield line.slip(1.0, words, *token.span(), closer + token[0] * is_short)
        else:
            yield line.slip(1.0, f"this `{token[0]}` closes no bracket", *token.span(), "")
            opener = next(left for left, right in PARTNERS.items() if right == token[0])
            for earlier in line.tokens:
                words = f"a `{token[0]}` has no `{opener}` before it"
                yield line.slip(3.0, words, earlier.start(), earlier.start(), opener)
    if still_open := line.open_brackets(len(code)):
        closers = "".join(PARTNERS[code[column]] for column in reversed(still_open))
        words = f"a `{code[still_open[-1]]}` is never closed"
        end = len(code.removesuffix(":").rstrip())
        # A line that ends in a comma or a bracket was meant to go on.
        yield line.slip(2.5 if code[-1] in ",([{" else 0.9, words, end, end, closers)
        for token in line.tokens:
            if token.end() > still_open[0]:
                yield line.slip(2.2, words, token.end(), token.end(), closers[0])
        yield line.slip(2.4, words, still_open[0], still_open[0] + 1, "")


def unclosed_above(lines: list[CodeLine], place: int) -> Iterator[Slip]:
    """Yield the guess that the line at `place` should close a bracket from an earlier line."""
    line = lines[place]
    if line.start and not (re.match(_HEADER, line.code) or line.open_brackets(len(line.code))):
        code = "".join(earlier.code for earlier in lines[: place + 1])
        for opener, closer in PARTNERS.items():
            if code.count(opener) > code.count(closer):
                words = f"a bracket from an earlier line is never closed by `{closer}`"
                yield line.slip(2.0, words, len(line.code), len(line.code), closer)


def _unpaired_braces_in_text(line: CodeLine) -> Iterator[Slip]:
    for token in line.tokens:
        if token[0][0] in "fF" and _is_text(token[0]):
            for found in re.finditer(r"(?<!\{)\{[\w.]+(?![^{]*\})", line.spelling(token)):
                end = token.start() + found.end()
                yield line.slip(1.0, "a `{` in this f-string is never closed", end, end, "}")


def _is_operand(token: str, brackets: str) -> bool:
    if keyword.iskeyword(token):
        return token in ("True", "False", "None")
    return token[0].isalnum() or token[0] in "_'\"" or token in brackets


def _is_text(token: str) -> bool:
    return token[-1] in "'\""


def _missing_separators(line: CodeLine, known: Container[str]) -> Iterator[Slip]:
    """Suggest what to put between two values, or two statements, that stand side by side."""
    gaps = [
        (left, right)
        for left, right in pairwise(line.tokens)
        if _is_operand(left[0], ")]}") and _is_operand(right[0], "{")
        if not (_is_text(left[0]) and _is_text(right[0]))
    ]
    for left, right in gaps:
        first, second = (clip(line.spelling(token), 30) for token in (left, right))
        for separator, cost in _separators(line, left, right, known).items():
            sign = "a comma" if separator == ", " else f"`{separator.strip()}`"
            words = f"something is missing between `{first}` and `{second}`, such as {sign}"
            for chosen in [[(left, right)]] + [gaps] * (left is gaps[0][0]):
                text = line.text
                for before, after in reversed(chosen):
                    text = text[: before.end()] + separator + text[after.start() :]
                yield Slip(cost, words, line.row, right.start(), {line.row: text})
        if left[0] == ")" and right[0].isidentifier() and not line.open_brackets(right.start()):
            words, indent = "each statement needs a line of its own", line.text[: line.start]
            yield line.slip(1.3, words, left.end(), right.start(), f"\n{indent}")


def _separators(
    line: CodeLine, left: re.Match[str], right: re.Match[str], known: Container[str]
) -> dict[str, float]:
    """Return what could stand between two values, with costs that go by where they stand."""
    openers = line.open_brackets(right.start())
    opening = line.code[: openers[-1] + 1] if openers else ""
    takes_several = bool(re.search(r"(?:\w(?<!input)(?<!str)(?<!len) *\(|[\[{])$", opening))
    has_text = _is_text(left[0]) or _is_text(right[0])
    joins_text = has_text and bool(re.search(r"""['"] *\+|\+ *['"]""", line.code))
    has_number = not has_text and (left[0][0].isdigit() or right[0][0].isdigit())
    is_assigned = left.start() == line.start or left[0] in ("end", "sep", "key", "reverse")
    words = [token[0] for token in line.tokens]
    costs = {
        ", ": 1.4 if takes_several else 3.1,
        " + ": 1.3 if joins_text else 1.5 if has_text else 2.6,
        " * ": 1.3 if has_number and left.end() == right.start() else 2.7,
        "=" if openers else " = ": 1.2 if is_assigned else 3.6,
        " == ": 2.0 if words[0] in ("if", "elif", "while") else 4.5,
        " in ": 1.2 if "for" in words and "in" not in words else 4.6,
        ": ": 1.3 if opening.endswith("{") and ":" in words else 4.0,
        ".": 3.3,
    }
    unknown = sum(word.isidentifier() and word not in known for word in (left[0], right[0]))
    doubt = 0 if is_assigned else 1.5 * unknown
    return {separator: cost + doubt for separator, cost in costs.items()}


def _stray_tokens(line: CodeLine, known: Container[str]) -> Iterator[Slip]:
    """Suggest dropping or changing a token, or adding a colon, where no habit explains a fault."""
    words = ["", *(token[0] for token in line.tokens), ""]
    for previous, token, following in zip(words, line.tokens, words[2:], strict=False):
        word, (start, end) = token[0], token.span()
        unexpected = f"Python does not expect `{clip(line.spelling(token), 30)}` here"
        if _is_operand(word, "") or word.isalpha():
            is_noise = word.isalpha() and word not in known and not keyword.iskeyword(word)
            spaces = len(line.code[end:]) - len(line.code[end:].lstrip())
            cost = 2.8 if is_noise or word == previous else WILD_GUESS + 1
            yield line.slip(cost, unexpected, start, end + spaces, "")
        elif word not in "()[]{}":
            dangles = following in (",", ")", "]", "") or previous in (",", "(", "[")
            is_between_words = (line.code[start - 1 : start] + line.code[end : end + 1]).isalnum()
            cost = 1.5 if word == previous else 2.6 if dangles else WILD_GUESS + is_between_words
            yield line.slip(cost, unexpected, start, end, "")
            for other in ",+":
                yield line.slip(WILD_GUESS + 0.3, unexpected, start, end, other)
        header = re.match(_HEADER, line.code)
        if header and ":" not in words and not line.open_brackets(end):
            needs = f"`{header[1]}` needs a colon before what it runs"
            yield line.slip(
                2.3 if word in ("else", ")") or following in _STATEMENTS else 3.5,
                needs,
                end,
                end,
                ":",
            )
