"""This module suggests the cause of an exception, in words that lead a beginner to the fix.

A false hint is worse than none, so each is given only where Python's message and the student's own
code agree on it. A hint repeats names from the code and never from the message, which the code
could make say anything; so it is safe for a hidden case too.
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from grader.common.program import Piece, Program
from grader.common.scopes import all_parameters, name_bound_by, names_visible_at
from grader.extract.syntax import all_nodes, parse
from grader.judging.exceptions import failing_line
from grader.sandbox.case import Raised
from grader.sandbox.child.surroundings import NO_INPUT

_NUMBER = "'(?:int|float)'"
_TEXT_AND_NUMBER = (
    "Text and a number cannot be joined with `+`. To build text, write `str(n)` or an f-string, "
    'such as f"Total: {n}". For arithmetic, make the text a number with `int()` or `float()`.'
)
_TEXT_FOR_A_NUMBER = (
    "One of these values is text, though it may look like a number: `input()` and `split()` always "
    "give text. Turn it into a number first, with `int()` or `float()`."
)
_VALUE_IS_NONE = (
    "A value here is None. A function gives None when it ends without a `return`, and so do "
    "`print()` and methods that change a list, such as `.sort()` and `.append()`."
)
# The first entry whose class and pattern both match Python's own message gives the hint.
_BY_MESSAGE = (
    (
        "RecursionError",
        "",
        "The recursion went deeper than Python's limit. Check that it always reaches a base "
        "case; if it does, work upwards in a loop instead.",
    ),
    ("SystemExit", "", "exit() ends the whole program. Use `return` to give an answer."),
    (
        "PermissionError",
        "",
        "While it is graded, code may use its own folder but no other file, no network and no "
        "other process.",
    ),
    ("FileNotFoundError", "", "Only files that were handed in or handed out are there."),
    ("IndexError", "pop from (an )?empty", "Check that the list has an item before you take one."),
    (
        "IndexError",
        "assignment index",
        "Check the length of the list against its largest index, for small inputs. Assigning "
        "never makes a list longer; `.append()` does.",
    ),
    (
        "IndexError",
        "out of (range|bounds)",
        "Indexes run from 0 to `len(items) - 1`. Check the largest index against the length, and "
        "what happens when it is empty.",
    ),
    (
        "KeyError",
        "",
        "That key is not there yet, or is spelt otherwise. Test for it with `in`, or give it a "
        "starting value first, as `counts.get(key, 0)` does.",
    ),
    ("ZeroDivisionError", "", "The divisor is 0 here. Deal with that case before you divide."),
    (
        "UnboundLocalError",
        "",
        "The name is read before this call has set it. Set it first, on every path, or declare "
        "it `global`.",
    ),
    (
        "OverflowError",
        "float|out of (range|bounds)|range error|too large",
        "The number outgrew a float or a NumPy integer (overflow). Python's own integers, in a "
        "plain list, have no limit.",
    ),
    (
        "RuntimeError",
        "changed size during iteration",
        "A loop cannot add to or remove from what it is going through. Loop over a copy, such as "
        "`list(items)`.",
    ),
    (
        "TypeError",
        rf'concatenate str \(not "(int|float)"|\+=?: {_NUMBER} and .str.',
        _TEXT_AND_NUMBER,
    ),
    (
        "TypeError",
        rf"{_NUMBER} and 'str'|'str' and ({_NUMBER}|'str')|real number, not str|not all arguments"
        r" converted|multiply sequence by non-int of type '(str|float)'|'str' object cannot be int",
        _TEXT_FOR_A_NUMBER,
    ),
    (
        "TypeError",
        "expected str instance",
        "`join` takes only text. Turn each item into text first: `map(str, items)`.",
    ),
    (
        "TypeError",
        "concatenate list",
        "`+` joins a list to a list. To add one item, use `.append(item)`, or `+ [item]`.",
    ),
    ("TypeError", "NoneType", _VALUE_IS_NONE),
    ("AttributeError", "'NoneType' object", _VALUE_IS_NONE),
    (
        "TypeError",
        "'float' object cannot be interpreted|integers or slices, not float|slice indices must",
        "This needs a whole number, but `/` always gives a float. Use `//`, or `int()`.",
    ),
    (
        "TypeError",
        "indices must be integers",
        "An index must be a whole number. `for item in items` gives the items themselves, and not "
        "their places.",
    ),
    (
        "TypeError",
        "'(list|str|tuple)' object cannot be interpreted",
        "`range` takes a number. Write `range(len(items))`, or just `for item in items`.",
    ),
    (
        "TypeError",
        "'int' object is not iterable",
        "A number has no items to go through. To count up to it, write `range(n)`; for its "
        "digits, `str(n)`.",
    ),
    (
        "TypeError",
        f"{_NUMBER} (has no len|object is not subscriptable)",
        "This value is a single number, not a list or text. For its digits, use `str(n)`.",
    ),
    (
        "TypeError",
        "'(function|method|builtin_function_or_method)'",
        "A function is used here without being called. Call it, with round brackets.",
    ),
    (
        "TypeError",
        f"{_NUMBER} object is not callable",
        "A number stands before `(`. To multiply, write `*`. If you meant a function, a variable "
        "has taken its name.",
    ),
    (
        "TypeError",
        "'(list|dict|tuple)' object is not callable",
        "To take an item, use square brackets. If you meant a function, a variable has taken its "
        "name.",
    ),
    (
        "TypeError",
        "'(str|tuple)' object does(n't| not) support item",
        "Text and tuples cannot be changed. Build a new one, or work on `list(value)`.",
    ),
    (
        "TypeError",
        "unhashable type",
        "A key, or an item of a set, cannot be a list, a set or a dictionary. Use a tuple.",
    ),
    ("ValueError", "integer string conversion", "Do not print or `str()` so long a number."),
    (
        "ValueError",
        "invalid literal for int",
        "`int()` takes only the text of one whole number. Use `float()` if it may have a decimal "
        "point, and `.split()` if a line holds several values.",
    ),
    (
        "ValueError",
        "values to unpack",
        "There are more or fewer names on the left than values on the right. To go through a "
        "dictionary's keys and values, use `.items()`.",
    ),
    ("ValueError", r"m(ax|in)\(\) .*empty", "There are no items here. Deal with that case first."),
)
_TYPES = {kind.__name__: kind for kind in (list, str, dict, set, tuple, int, float)}
_FROM_OTHER_LANGUAGES = {
    "list": {"add": "append", "push": "append", "find": "index"},
    "set": {"append": "add"},
}
_MISSPELT_CONSTANTS = {"true": "True", "false": "False", "none": "None", "null": "None"}
_USUAL_MODULES = ("math", "random", "collections", "string")
_WRONG_ARGUMENTS = re.compile(
    r"(?:\w+\.)*(\w+)\(\) (takes .* given|missing \d+ required|got (an unexpected|multiple))"
)
_NO_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")


@dataclass(frozen=True)
class _ErrorInCode:
    """An `_ErrorInCode` is an exception, together with the program that raised it."""

    raised: Raised
    program: Program

    def is_a(self, name: str, pattern: str = "") -> bool:
        """Return whether the exception is of this class, and its message matches `pattern`."""
        return name in self.raised.types and bool(re.search(pattern, self.raised.message))

    @cached_property
    def nodes(self) -> list[tuple[Piece, ast.AST]]:
        pieces = self.program.all_pieces
        return [(piece, node) for piece in pieces for node in all_nodes(piece.source)]

    @cached_property
    def on_the_line(self) -> list[ast.AST]:
        """Return the nodes that start on the student's line that failed."""
        if not self.raised.frames:
            return []
        number, line = self.raised.frames[-1]
        nodes = all_nodes(self.program.all_pieces[number].source)
        return [node for node in nodes if getattr(node, "lineno", 0) == line]

    @cached_property
    def words(self) -> set[str]:
        """Return the words of the failing line, which are the only ones that a hint may repeat."""
        place = failing_line(self.raised, self.program)
        return set(re.findall(r"\w+", place[1])) if place else set()

    def methods(self, owner: str = "") -> Iterator[tuple[Piece, ast.FunctionDef]]:
        """Yield the plain methods of the student's classes, or of the one called `owner`."""
        for piece, node in self.nodes:
            if isinstance(node, ast.ClassDef) and owner in ("", node.name):
                functions = (part for part in node.body if isinstance(part, ast.FunctionDef))
                yield from ((piece, method) for method in functions if not method.decorator_list)

    @cached_property
    def attributes(self) -> set[str]:
        """Return the names that the code sets on `self`, or defines as methods."""
        nodes = (node for _, node in self.nodes if isinstance(node, ast.Attribute))
        stored = {node.attr for node in nodes if isinstance(node.ctx, ast.Store)}
        return stored | {method.name for _, method in self.methods()}


def hint_for(raised: Raised, program: Program, is_typed: bool = False) -> str:
    """Return a hint, or nothing. `is_typed` says that the case has input for `input()` to read."""
    failure = _ErrorInCode(raised, program)
    if failure.is_a("NotImplementedError"):
        return "Remove the `raise` line once the function is written."
    if any(isinstance(node, ast.Raise) for node in failure.on_the_line):
        return "Your own code raises this. Check the condition that leads to this line."
    if raised.message == NO_INPUT:
        if is_typed:
            return "It asked for more input than this case types in. Check when it should stop."
        return "Take the input from the function's arguments, not from input()."
    from_the_code = (recognise(failure) for recognise in _BY_CODE)
    from_the_message = (
        words for name, pattern, words in _BY_MESSAGE if failure.is_a(name, pattern)
    )
    return next(filter(None, from_the_code), "") or next(from_the_message, "")


def _wrong_arguments(failure: _ErrorInCode) -> str:
    called = _WRONG_ARGUMENTS.match(failure.raised.message) if failure.is_a("TypeError") else None
    if not called:
        return ""
    for piece, method in failure.methods():
        first = [parameter.arg for parameter in all_parameters(method.args)][:1]
        if method.name == called[1] and first != ["self"] and "missing" not in called[2]:
            return (
                f"The method `{method.name}`, at {piece.position(method.lineno)}, needs `self` as "
                f"its first parameter: `def {method.name}(self{', …' if first else ''}):`."
            )
    if failure.raised.message.endswith("argument: 'self'"):
        return "A method is called on the class itself. Make an object first, or pass `self`."
    for piece, node in failure.nodes:
        if isinstance(node, ast.FunctionDef) and node.name == called[1]:
            place = piece.position(node.lineno)
            if failure.raised.frames:
                return (
                    f"The call on this line and the `def` differ in their arguments; see {place}."
                )
            return f"Give `{node.name}`, at {place}, the parameters that the assignment asks for."
    return ""


def _misspelt_initialiser(failure: _ErrorInCode) -> str:
    if failure.is_a("TypeError", r"\(\) takes no arguments") or failure.is_a("AttributeError"):
        for piece, method in failure.methods():
            if method.name != "__init__" and method.name.strip("_") in ("init", "int", "innit"):
                return (
                    f"`{method.name}`, at {piece.position(method.lineno)}, must be spelt "
                    "`__init__`, with two underscores on each side."
                )
    return ""


def _hidden_builtin(failure: _ErrorInCode) -> str:
    if not failure.is_a("TypeError", "object is not callable"):
        return ""
    calls = (node.func for node in failure.on_the_line if isinstance(node, ast.Call))
    called = {function.id for function in calls if isinstance(function, ast.Name)}
    for piece, node in failure.nodes:
        name = name_bound_by(node) if isinstance(node, ast.Name | ast.arg) else None
        if name in called and hasattr(builtins, name):
            place = piece.position(getattr(node, "lineno", 1))
            return (
                f"The variable `{name}`, at {place}, hides Python's built-in `{name}`. Give the "
                "variable another name."
            )
    return ""


def _absent_attribute(failure: _ErrorInCode) -> str:
    absent = _NO_ATTRIBUTE.match(failure.raised.message) if failure.is_a("AttributeError") else None
    if not absent or absent[1] == "NoneType":
        return ""
    owner, name = absent.groups()
    if owner in ("builtin_function_or_method", "method", "function"):
        uses = (node for node in failure.on_the_line if isinstance(node, ast.Attribute))
        for function in (use.value for use in uses if use.attr == name):
            if isinstance(function, ast.Attribute | ast.Name):
                word = function.attr if isinstance(function, ast.Attribute) else function.id
                return f"`{word}` is not called here. Put brackets after it: `{word}()`."
    if owner in _TYPES and name in failure.words:
        if name in ("length", "len", "size"):
            return "Python gives a length with a function: `len(items)`."
        known = _FROM_OTHER_LANGUAGES.get(owner, {}).get(name) or _nearest(name, dir(_TYPES[owner]))
        return f"Did you mean `.{known}`?" if known else "Check what type the value has here."
    for piece, method in failure.methods(owner):
        for node in ast.walk(method) if method.name == "__init__" else ():
            if isinstance(node, ast.Name) and name_bound_by(node) == name:
                return (
                    f"`{name} = …`, at {piece.position(node.lineno)}, makes a variable that ends "
                    f"with `__init__`. Write `self.{name} = …` to keep it in the object."
                )
    if any(failure.methods(owner)):
        near = _nearest(name, failure.attributes)
        if near and name not in failure.words:
            return f"The class has `{near}`, which is spelt nearly the same. Names must match."
        return (
            f"Did you mean `.{near}`?"
            if near
            else "Define it in the class, or set it in `__init__`."
        )
    return ""


def _undefined_name(failure: _ErrorInCode) -> str:
    if not failure.is_a("NameError") or failure.is_a("UnboundLocalError"):
        return ""
    name = failure.raised.undefined_name
    if name in failure.words and (advice := _about_name(failure, name)):
        return advice
    place = failing_line(failure.raised, failure.program)
    if place and place[0].cell is not None:
        return (
            "Check its spelling, and that the code which defines it is still in the file: a "
            "notebook remembers cells that have been deleted."
        )
    return "Check its spelling, and that it is defined or imported before this line runs."


def _about_name(failure: _ErrorInCode, name: str) -> str:
    """Say why a name may be undefined, or return nothing if the code does not show why."""
    if name == "self":
        return "Make `self` the first parameter of the method. It exists only inside one."
    if name in _MISSPELT_CONSTANTS:
        return f"Python writes this as `{_MISSPELT_CONSTANTS[name]}`."
    if name in failure.attributes:
        return f"`{name}` belongs to the object. Inside a method, write `self.{name}`."
    uses = (node.value for node in failure.on_the_line if isinstance(node, ast.Attribute))
    if name in sys.stdlib_module_names and any(getattr(use, "id", "") == name for use in uses):
        return f"Add `import {name}` at the top of the file."
    number, line = failure.raised.frames[-1]
    known = set(dir(builtins))
    for index, piece in enumerate(failure.program.all_pieces):
        if isinstance(statements := parse(piece.source), list):
            known |= names_visible_at(statements, line if index == number else None)
    if near := _nearest(name, known):
        return f"Did you mean `{near}`?"
    calls = (node.func for node in failure.on_the_line if isinstance(node, ast.Call))
    is_called = any(getattr(function, "id", "") == name for function in calls)
    for module in _USUAL_MODULES if is_called or name == "pi" else ():
        if hasattr(__import__(module), name):
            return f"It comes from a module. Add `from {module} import {name}` at the top."
    return ""


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(get_close_matches(name, sorted({*known} - {name}), 1, 0.7))


_BY_CODE: tuple[Callable[[_ErrorInCode], str], ...] = (
    _wrong_arguments,
    _misspelt_initialiser,
    _hidden_builtin,
    _absent_attribute,
    _undefined_name,
)
