"""This module reads YAML as plain data with line numbers, and without YAML's guesses at types.

A setting stays text until the model, which knows its type, reads it: so `heading: 3.10` is not
3.1, and `tolerance: 1e-9` is a number. Only a case's arguments have no known type. They follow
JSON and Python, and a spelling with two meanings is refused.
"""

import re
from typing import Any

import yaml

from grader.rubric.values import Key

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 40
_MAX_NODES = 200_000
_NULLS = ("", "~", "null", "Null", "NULL")
_CONSTANTS = {
    **dict.fromkeys(_NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(\d+(_\d+)*|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+)")
_FLOAT = re.compile(r"[-+]?((\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?|\.(?i:inf|nan))")
_CURLY_QUOTED = re.compile("[“‘„](.*)[”’“]")
_TWO_MEANINGS = (
    ("(?i:yes|no|on|off)", "true or false"),
    (r"[-+]?0[\d_]+", "the number with no leading zero"),
    (r"[-+]?\d+(:[0-5]?\d)+", "a plain number"),
    ("None|none", "null"),
    ("[-+]?(inf|nan)", ".inf or .nan"),
    (r"\(.*", 'a tuple inside a Python call, as in `calls: ["f((1, 2))"]`'),
    ("[“‘„].*", "straight quotes"),
    ("[−–].*", "a plain minus sign"),
)


class Unreadable(Exception):
    """The rubric's text cannot be read, because of what stands on `line`."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class RubricText:
    """This is a rubric as it was read, before it is checked.

    `data` is the file's content, and `lines` says where each key or list item starts.
    """

    def __init__(self, text: str) -> None:
        self.lines: dict[Key, int] = {}
        self._nodes = 0
        # Text that was pasted from a web page is often indented with no-break spaces.
        text = re.sub(r"(?m)^[ \xa0]+|[:,-]\xa0", lambda gap: gap[0].replace("\xa0", " "), text)
        try:
            _check_events(text)
            root = yaml.compose(text, _LOADER)
        except yaml.YAMLError as error:
            raise _explain(error, text) from None
        self.data = None if root is None else self._build(root, ())

    def _build(self, node: yaml.Node, at: Key) -> Any:
        self._nodes += 1
        self.lines.setdefault(at, _line_number(node))
        if self._nodes > _MAX_NODES or len(at) > _MAX_DEPTH:
            raise Unreadable(_line_number(node), "expands to too much. Use a `generator` instead.")
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._build_mapping(node, at)
        return _read_scalar(node, at)

    def _build_mapping(self, node: yaml.MappingNode, at: Key) -> dict[Any, Any]:
        built: dict[Any, Any] = {}
        lines: dict[Any, int] = {}
        for name_node, value in node.value:
            if not isinstance(name_node, yaml.ScalarNode):
                raise Unreadable(_line_number(name_node), "has a key that is not a word. Quote it.")
            name = _read_scalar(name_node, at) if _is_argument(at) else name_node.value
            if name in lines:
                raise Unreadable(
                    _line_number(name_node),
                    f"`{name}` is given twice, here and on line {lines[name]}. Keep one.",
                )
            lines[name] = self.lines[(*at, name)] = _line_number(name_node)
            built[name] = self._build(value, (*at, name))
        if "<<" not in built:
            return built
        bases = built.pop("<<")
        merged: dict[Any, Any] = {}
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise Unreadable(lines["<<"], "`<<` merges keys. Point it at a section.")
            merged |= {name: value for name, value in base.items() if name not in merged}
        return merged | built


def _line_number(part: Any) -> int:
    return int(part.start_mark.line) + 1


def _is_argument(at: Key) -> bool:
    """Return whether a key is inside a criterion's `cases`, in `values` or in one of `calls`."""
    inner = [part for part in at[4:] if part != "<<"]
    if inner[:1] != ["cases"]:
        return False
    source = inner[2:] if inner[1:] and isinstance(inner[1], int) else inner[1:]
    return (source[:1] == ["values"] and len(source) > 1) or (
        source[:1] == ["calls"] and len(source) > 2
    )


def _read_scalar(node: Any, at: Key) -> Any:
    """Return a single value: a setting as text, or a case's argument as the type that it spells."""
    text = node.value
    if node.style:
        return text
    if not _is_argument(at):
        quoted = _CURLY_QUOTED.fullmatch(text)
        return None if text in _NULLS else (quoted[1] if quoted else text).replace("\xa0", " ")
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if not re.fullmatch(r"-?[1-9]\d*|0", text):
        for pattern, other in _TWO_MEANINGS:
            if re.fullmatch(pattern, text):
                raise Unreadable(
                    _line_number(node),
                    f"the input `{text}` can be read in two ways. Write {other}, or put it in "
                    "quotes if it is text.",
                )
    if _INTEGER.fullmatch(text):
        if len(text) > 4000:
            raise Unreadable(
                _line_number(node), "has a number too long to list. Use a `generator`."
            )
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return float(text.replace(".", "") if text[-1].isalpha() else text)
    return text


def _check_events(text: str) -> None:
    """Refuse tags and deep nesting before composing, which recurses in C and would crash."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise Unreadable(
                _line_number(event), f"is nested more than {_MAX_DEPTH} deep. Flatten it."
            )
        if getattr(event, "tag", None):
            raise Unreadable(
                _line_number(event), "has a `!` tag. Remove it, or put the text in quotes."
            )


def _explain(error: yaml.YAMLError, text: str) -> Unreadable:
    """Turn the YAML parser's error into one that names the line and a remedy."""
    if isinstance(error, yaml.reader.ReaderError):
        line = text[: text.find(chr(error.character))].count("\n") + 1
        return Unreadable(line, "has a control character. Remove it, or save the file as UTF-8.")
    mark = getattr(error, "problem_mark", None)
    lines = text.split("\n")
    line = min(mark.line + 1, len(lines)) if mark else 1
    if re.match(r" *\t", lines[line - 1]):
        return Unreadable(line, "is indented with a tab, which YAML forbids. Use spaces.")
    if lines[line - 1].startswith("```"):
        return Unreadable(line, "is a Markdown fence, not YAML. Remove the lines of backticks.")
    opened = getattr(error, "context_mark", None)
    since = f" (in what starts on line {opened.line + 1})" if opened else ""
    return Unreadable(
        line,
        f"is not valid YAML: {getattr(error, 'problem', error)}{since}. Check the indentation "
        "and brackets, and put quotes round text that holds `: `.",
    )
