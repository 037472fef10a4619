"""This module gathers phrases from right answers, with holes for another student's variables."""

import ast
import builtins
import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from grader.insight.fixes.wording import templates_of
from grader.mutation.edits import is_remark, spelt, tokens

_MOST_OF_A_KIND = 40
_MOST_TOKENS, _LONGEST_WORD = 16, 40
_MOST_FILLINGS = 4
NAME = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<![\w.])[^\W\d]\w*(?![\w=])""")
_SIMPLE = (ast.Return, ast.Assign, ast.AugAssign, ast.Expr, ast.Break, ast.Continue, ast.Raise)
# What a class of one can still draw on. `{0}` is any parameter.
_USUAL = {
    "test": ("not {0}", "len({0}) == 0", "{0} == 0"),
    "return": ("0", "True", "False", "[]", "len({0})"),
    "guard": tuple(
        f"if {test}:\n    return {value}"
        for test in ("not {0}", "{0} == 0", "{0} <= 1")
        for value in ("0", "1", "{0}", "[]", "False", "True")
    ),
}
_WRAPPERS = ("int", "float", "str", "round", "abs", "sorted", "sum", "set")
_COST_IF_ONLY_USUAL = 3.0

FunctionOrModule = ast.FunctionDef | ast.AsyncFunctionDef | ast.Module


@dataclass(frozen=True)
class Variable:
    """A variable's `role` is its place among the parameters, or how it got its first value."""

    role: str
    line: int


@dataclass(frozen=True)
class Phrase:
    """A `Phrase` is code to lend, with a hole for each of `roles`. It `needs` some globals."""

    text: str
    roles: tuple[str, ...]
    needs: frozenset[str] = frozenset()


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield a scope's nodes in order, leaving out the functions and classes that it defines."""
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, FunctionOrModule | ast.ClassDef):
            yield child
            yield from own_nodes(child)


def variables(scope: FunctionOrModule) -> dict[str, Variable]:
    """Return a scope's variables by name, in the order in which they first get a value."""
    found: dict[str, Variable] = {}
    for node in own_nodes(scope):
        if isinstance(node, ast.arguments) and node is getattr(scope, "args", None):
            found = {parameter.arg: Variable(str(k), 0) for k, parameter in enumerate(node.args)}
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            found.setdefault(node.target.id, Variable("number", node.lineno))
        elif isinstance(node, ast.Assign | ast.For | ast.comprehension):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            for place, name in enumerate(getattr(target, "elts", [target])):
                if isinstance(name, ast.Name):
                    found.setdefault(name.id, Variable(_role(node, place), name.lineno))
    return found


def _role(binding: ast.Assign | ast.For | ast.comprehension, place: int) -> str:
    value = binding.value if isinstance(binding, ast.Assign) else binding.iter
    called = getattr(getattr(value, "func", None), "id", "")
    if not isinstance(binding, ast.Assign):
        return "number" if called == "range" or (called, place) == ("enumerate", 0) else "item"
    if isinstance(value, ast.List | ast.Tuple | ast.ListComp) or called in ("list", "tuple"):
        return "collection"
    if isinstance(value, ast.Constant) or called == "len":
        return "number"
    return "item" if isinstance(value, ast.Subscript) else "other"


def _parts(scope: FunctionOrModule) -> Iterator[tuple[str, ast.AST]]:
    """Yield the parts of a scope that could be lent, each after the kind of phrase that it is."""
    for node in own_nodes(scope):
        if isinstance(node, ast.If | ast.While | ast.IfExp):
            yield from (("test", part) for part in (node.test, *getattr(node.test, "values", ())))
        if isinstance(node, ast.If) and len(node.body) == 1 and isinstance(node.body[0], _SIMPLE):
            yield "guard", ast.If(node.test, node.body, [])
        elif isinstance(node, ast.For):
            yield "loop", node.iter
        elif isinstance(node, ast.Return | ast.Assign) and node.value:
            yield "return" if isinstance(node, ast.Return) else "value", node.value
        is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Raise)
        if is_simple and not is_remark(node):
            yield "statement", node


def _word(node: ast.AST) -> tuple[str, str] | None:
    """Return the sort and text of a word that no slip leads to, such as a method or a label."""
    match node:
        case ast.Call(ast.Attribute(attr=name)) if not hasattr(list, name):
            return "method", name
        case ast.Call(ast.Name(name), [_, *rest], []) if name in _WRAPPERS and all(
            isinstance(getattr(argument, "value", None), int) for argument in rest
        ):
            return "wrapper", f"{name}({', '.join(['{}', *map(spelt, rest)])})"
        case ast.keyword(str(), ast.Constant()):
            return "option", spelt(node)
        case ast.Constant(str() | float() as value) if len(repr(value)) <= _LONGEST_WORD:
            return type(value).__name__, repr(value)
    return None


def _phrase(node: ast.AST, known: dict[str, Variable]) -> Phrase:
    holes: dict[str, str] = {}

    def hole(found: re.Match[str]) -> str:
        return holes.setdefault(found[0], f"{{{len(holes)}}}") if found[0] in known else found[0]

    text = NAME.sub(hole, spelt(node).replace("{", "{{").replace("}", "}}"))
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    needs = names - known.keys() - vars(builtins).keys()
    return Phrase(text, tuple(known[name].role for name in holes), frozenset(needs))


class Phrasebook:
    """A phrasebook has the commonest phrases of some programs, by function and by kind."""

    def __init__(
        self,
        programs: Iterable[tuple[Iterable[str], int]],
        reference: Sequence[ast.AST] = (),
        printed: Iterable[str] = (),
    ) -> None:
        """Gather phrases from `programs`, each a pair of its sources and its weight.

        `words` are the reference's alone, since a classmate's strings may hold their name.
        """
        nodes = (node for statement in reference for node in ast.walk(statement))
        self.words = list(dict.fromkeys(filter(None, map(_word, nodes))))
        self.templates = templates_of(printed, reference)
        counts: dict[tuple[str, str], Counter[Phrase]] = defaultdict(Counter)
        self.imports: dict[str, str] = {}
        for sources, weight in programs:
            found = dict.fromkeys(entry for source in sources for entry in self._read(source))
            for function, kind, phrase in found:
                counts[function, kind][phrase] += weight
                counts["*", kind][phrase] += weight
        self._costs = {
            key: {
                phrase: 0.5 * math.log(max(counted.values()) / times)
                for phrase, times in counted.most_common(_MOST_OF_A_KIND)
            }
            for key, counted in counts.items()
        }

    def _read(self, source: str) -> Iterator[tuple[str, str, Phrase]]:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError):
            return
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (alias.asname or alias.name for alias in node.names)
                self.imports = dict.fromkeys(names, spelt(node)) | self.imports
            if isinstance(node, FunctionOrModule):
                known = variables(node)
                lines = [part for part in own_nodes(node) if isinstance(part, ast.stmt)]
                # A function of one line has nothing to lend but its whole answer.
                if sum(not isinstance(line, ast.Expr | ast.Pass) for line in lines) > 1:
                    for kind, part in _parts(node):
                        if len(tokens(spelt(part))) <= _MOST_TOKENS:
                            yield getattr(node, "name", ""), kind, _phrase(part, known)

    def adapted(
        self, function: str, kind: str, known: dict[str, Variable], others: Container[str]
    ) -> dict[str, float]:
        """Return phrases in a student's own `known` variables, with costs, cheapest first."""
        costs = self._costs.get((function, kind)) or self._costs.get(("*", kind), {})
        parameters = [variable.role for variable in known.values() if variable.role.isdigit()]
        usual = (Phrase(text, (role,)) for text in _USUAL.get(kind, ()) for role in parameters)
        roles = tuple((name, variable.role) for name, variable in known.items())
        texts: dict[str, float] = {}
        for phrase, cost in (dict.fromkeys(usual, _COST_IF_ONLY_USUAL) | costs).items():
            if all(name in others for name in phrase.needs):
                for extra, names in _fillings(phrase.roles, roles):
                    text = phrase.text.format(*names)
                    texts[text] = min(cost + extra, texts.get(text, math.inf))
        return dict(sorted(texts.items(), key=lambda pair: pair[1]))


@lru_cache(maxsize=1024)
def _fillings(
    roles: tuple[str, ...], known: tuple[tuple[str, str], ...]
) -> list[tuple[float, tuple[str, ...]]]:
    """Return the few cheapest ways to give each of `roles` a different one of the `known` names."""

    def choices(role: str) -> list[tuple[float, str]]:
        fitting = (pair for pair in known if pair[1] == role or (role + pair[1]).isalpha())
        return sorted((0 if its == role else 1.5, name) for name, its in fitting)

    ways = (
        (sum(cost for cost, _ in way), tuple(name for _, name in way))
        for way in islice(product(*map(choices, roles)), 200)
    )
    return sorted(way for way in ways if len(set(way[1])) == len(roles))[:_MOST_FILLINGS]
