"""This module lists the edits that may mend a piece of code. A likelier edit costs less."""

import ast
import builtins
import textwrap
import types
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from grader.common.scopes import Scope, name_bound_by, walk
from grader.insight.fixes.phrases import FunctionOrModule, Phrasebook, own_nodes, variables
from grader.insight.fixes.sources import Mend
from grader.insight.fixes.wording import new_prints, reworded
from grader.mutation.edits import EditableSource, Located, is_remark, slips, spelt, tokens

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_MIRRORED: dict[type[ast.cmpop], str] = {ast.Lt: ">", ast.LtE: ">=", ast.Gt: "<", ast.GtE: "<="}
_ADVANCES = ("{0} += 1", "{0} -= 1", "{0} //= 10", "{0} = {0}[1:]")
_AROUND = {
    "{} + 1": 2.5,
    "{} - 1": 2.5,
    "[{}]": 3.0,
    "({},)": 3.0,
    "list({})": 3.0,
    "len({})": 3.5,
    "tuple({})": 4.5,
    "{}[0]": 4.0,
    "{}[1]": 4.0,
    "int({})": 5.0,
    "str({})": 5.0,
}
_JOINED = {"{new} or {own}": 2.5, "{new} and {own}": 4, "{own} or {new}": 4, "{own} and {new}": 4}
_AROUND_A_LOOP = ("range({})", "range(len({}))", "enumerate({})", "{}[:]", "{}[1:]", "{}[::-1]")
_CONSTANTS = ("0", "1", "[]", "()", "True", "False")
_CONVERTERS = ("int", "float", "str")
_METHODS = sorted({name for kind in (list, str, dict, set) for name in dir(kind) if name[0] != "_"})
_ALTERNATIVES = (
    ("append", "extend", "add", "remove"),
    ("pop", "remove", "index", "count"),
    ("list", "tuple", "set", "sorted"),
    ("lower", "upper"),
    ("keys", "values", "items"),
)
_KEYWORDS: dict[type[ast.stmt], dict[str, tuple[str, ...]]] = {
    ast.If: {"if": ("elif", "while"), "elif": ("if",)},
    ast.While: {"while": ("if",)},
    ast.Break: {"break": ("continue",)},
    ast.Continue: {"continue": ("break",)},
    ast.Pass: {"pass": ("continue", "break")},
}
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
_BUILT_IN = frozenset(vars(builtins))


class _Site(NamedTuple):
    """A `_Site` is a place for a statement: below `line`, in `block`, reached by way of `lines`."""

    line: int
    indent: str
    block: list[ast.stmt]
    place: int
    lines: tuple[int, ...]


def mends(
    source: EditableSource,
    book: Phrasebook,
    others: frozenset[str],
    lines: Container[int],
    most: float,
) -> Iterator[Mend]:
    """Yield edits to some lines of a piece. Those that cost over `most` may be left out.

    `others` are the names that the whole program defines.
    """
    for scope in (source.tree, *source.parents):
        if isinstance(scope, FunctionOrModule):
            yield from _ScopeEditor(source, scope, book, others, most).mends(lines)
    yield from _undefined_names(source, book, others)


def _undefined_names(
    source: EditableSource, book: Phrasebook, others: frozenset[str]
) -> Iterator[Mend]:
    """Yield edits for each name that nothing defines, which change all its uses at once."""
    uses: dict[tuple[str, Scope], list[ast.Name]] = defaultdict(list)
    for node, scope in list(walk(source.tree, Scope())):
        if not isinstance(node, ast.Name) or node.id in scope.bound:
            continue
        if scope.is_global(node.id) and node.id not in others and node.id not in _BUILT_IN:
            uses[node.id, scope].append(node)
    for (name, scope), nodes in uses.items() if "*" not in others else ():
        lines = tuple(node.lineno for node in nodes)
        visible = set(scope.bound) | set(scope.parent.bound if scope.parent else ())
        close = get_close_matches(name, sorted(visible | others | _BUILT_IN))
        for new in dict.fromkeys([*close, *sorted(visible)]):
            likeness = SequenceMatcher(None, name.lower(), new.lower()).ratio()
            cost = -likeness if new in close else 0.5 - likeness / 2
            yield Mend(cost, lines, (name, new), partial(_rename, source, nodes, new), True)
        # It may be the definition that is misnamed, if nothing uses that.
        names = [node for node in ast.walk(source.tree) if isinstance(node, ast.Name | ast.arg)]
        read = {
            source.of(node) for node in names if isinstance(getattr(node, "ctx", None), ast.Load)
        }
        for node in names:
            if (bound := name_bound_by(node)) in visible and bound not in read:
                make = partial(_rename, source, [node], name)
                yield Mend(-1 if isinstance(node, ast.arg) else 0, lines, (bound, name), make, True)
        if line := book.imports.get(name):
            yield Mend(-1, lines, ("", line), partial("{}\n{}".format, line, source.text), True)


def _rename(source: EditableSource, nodes: Sequence[ast.Name | ast.arg], new: str) -> str:
    text = source.text
    for node in sorted(nodes, key=source.span, reverse=True):
        old, (start, _) = node.id if isinstance(node, ast.Name) else node.arg, source.span(node)
        if text.startswith(old, start):  # Before Python 3.12, a place in an f-string may be wrong.
            text = text[:start] + new + text[start + len(old) :]
    return text


@dataclass
class _ScopeEditor:
    """An editor lists the edits to one function, or to the top level."""

    source: EditableSource
    scope: FunctionOrModule
    book: Phrasebook
    others: frozenset[str]
    most: float

    def __post_init__(self) -> None:
        self.known = variables(self.scope)
        self.nodes = list(own_nodes(self.scope))
        self._phrases: dict[tuple[str, int], dict[str, float]] = {}

    def mends(self, lines: Container[int]) -> Iterator[Mend]:
        sites = [site for node in (self.scope, *self.nodes) for site in self._sites(node)]
        for node in self.nodes:
            if isinstance(node, ast.stmt):
                yield from self._moves(node, sites)
                yield from self._shifted_runs(node)
                if node.lineno in lines:
                    yield from self._replacing(node, self._statements(node))
            elif isinstance(node, ast.expr) and node.lineno in lines and self._is_behaviour(node):
                yield from self._replacing(node, self._expressions(node))
        for site in sites:
            for cost, text in self._additions(site) if any(k in lines for k in site.lines) else ():
                make = partial(self._rearranged, range(0), site, text)
                yield Mend(cost, site.lines, (self.source.lines[site.line - 1], text), make)

    def _is_behaviour(self, node: ast.expr) -> bool:
        parent = self.source.parents[node]
        is_part = isinstance(parent, ast.JoinedStr | ast.FormattedValue | ast.arg | ast.pattern)
        return not (is_remark(parent) or is_part or isinstance(node, ast.Slice | ast.Starred))

    def _replacing(self, node: Located, offers: Iterator[tuple[float, str]]) -> Iterator[Mend]:
        """Yield an edit that replaces `node`, for each offer that is cheap enough."""
        old = f"{self.source.lines[node.lineno - 1].strip()} {node.col_offset}"
        for cost, text in offers:
            if cost <= self.most:
                yield Mend(cost, (node.lineno,), (old, text), partial(self.source.put, node, text))

    def _borrow(self, start: float, kind: str, line: int) -> Iterator[tuple[float, str]]:
        """Offer right answers' phrases in the variables known by `line`, each `start` dearer."""
        known = {name: variable for name, variable in self.known.items() if variable.line <= line}
        key = kind, len(known)
        if key not in self._phrases and start <= self.most:
            name = getattr(self.scope, "name", "")
            self._phrases[key] = self.book.adapted(name, kind, known, self.others)
        offers = ((start + cost, text) for text, cost in self._phrases.get(key, {}).items())
        return takewhile(lambda offer: offer[0] <= self.most, offers)

    def _borrow_instead_of(
        self, start: float, kind: str, node: Located
    ) -> Iterator[tuple[float, str]]:
        """Offer phrases in the place of `node`. Those that share more with it are cheaper."""
        own = set(tokens(self.source.of(node)))
        for cost, text in self._borrow(start, kind, node.lineno):
            new = set(tokens(text))
            yield cost + 2 * len(new - own) / len(new), text

    def _expressions(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        """Yield what could stand in the place of an expression, with each one's cost."""
        of, parent = self.source.of, self.source.parents[node]
        text = of(node)
        is_called = isinstance(parent, ast.Call) and parent.func is node
        yield from ((1.0, spelt(changed)) for changed in slips(node))
        if isinstance(node, ast.Name):
            yield from self._names(node, is_called)
        elif isinstance(node, ast.Attribute):
            close = [] if node.attr in _METHODS else get_close_matches(node.attr.lower(), _METHODS)
            for other in (*close, *_alternatives(node.attr)):
                yield 2.0, text.removesuffix(node.attr) + other
            if not is_called:
                yield 1.5, f"{text}()"
        if is_called or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return
        yield from self._reshaped(node)
        yield from self._reworded(node)
        if getattr(parent, "iter", None) is node:
            yield from ((2.5, form.format(text)) for form in _AROUND_A_LOOP)
            yield from self._borrow_instead_of(1.5, "loop", node)
        elif getattr(parent, "test", None) is node or isinstance(parent, ast.BoolOp):
            yield 3.0, f"not {text}"
            yield from self._borrow_instead_of(1.5, "test", node)
            for form, start in _JOINED.items():
                for cost, test in self._borrow(start, "test", node.lineno):
                    yield cost, form.format(own=text, new=test)
        elif not isinstance(parent, ast.Expr):
            if isinstance(parent, ast.Return | ast.Assign | ast.AugAssign):
                yield from self._borrow_instead_of(
                    1.5, "return" if type(parent) is ast.Return else "value", node
                )
                yield from ((3.0, other) for other in _CONSTANTS)
                yield from ((4.5, other) for other in self.known)
            elif not isinstance(node, ast.Name):
                yield from ((4.5, other) for other in self.known)
            if not isinstance(node, ast.Constant | ast.Compare | ast.Lambda):
                yield from ((cost, form.format(text)) for form, cost in _AROUND.items())

    def _names(self, node: ast.Name, is_called: bool) -> Iterator[tuple[float, str]]:
        """Yield the other names that could stand in the place of this one, with their costs."""
        if is_called:
            yield from ((1.5, name) for name in _CONVERTERS if node.id in _CONVERTERS)
            yield from ((3.0, name) for name in _alternatives(node.id))
            yield from ((2.5, name) for name in sorted(self.others) if node.id in self.others)
        else:
            yield from ((2.5, name) for name in self.known)
            if node.id in self.known and self.known[node.id].role == "number":
                yield from ((3.5, f"{name}[{node.id}]") for name in self.known if name != node.id)

    def _reshaped(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        """Yield the expression's own operands, put together in other ways."""
        of = self.source.of
        match node:
            case ast.Compare(left, [operator], [right]):
                if mirrored := _MIRRORED.get(type(operator)):
                    yield 0.9, f"{of(left)} {mirrored} {of(right)}"
                yield from ((1.5, f"{of(left)} {sign} {of(right)}") for sign in _COMPARISONS)
            case ast.Compare(left, operators, others):
                yield 2.0, spelt(ast.Compare(left, operators[:-1], others[:-1]))
                yield 2.0, spelt(ast.Compare(others[0], operators[1:], others[1:]))
            case ast.BinOp(left, arithmetic, right):
                yield from ((1.5, of(side)) for side in (left, right))
                yield 3.0, spelt(ast.BinOp(right, arithmetic, left))
            case ast.Subscript(value, index):
                yield 3.0, of(value)
                yield 3.5, f"{of(value)}({of(index)})"
                yield 3.5, of(index)
            case ast.Call(ast.Attribute(owner), []):
                # Cheaper than another method, which might only happen to do nothing.
                yield 1.4, of(owner)
            case ast.Call(function, [only]):
                yield 2.5, of(only)
                yield 3.0, f"{of(function)}[{of(only)}]"
            case ast.Call(function, [first, second]):
                yield 3.0, f"{of(function)}({of(second)}, {of(first)})"
            case ast.List([only]) | ast.Tuple([only]):
                yield from ((2.5, form.format(of(only))) for form in ("{}", "[{}]", "({},)"))
            case (
                ast.List([])
                | ast.Tuple([])
                | ast.Dict([])
                | ast.Constant(None | types.EllipsisType())
            ):
                yield from ((2.5, other) for other in _CONSTANTS)
            case ast.Constant(str(word)) if word in ("True", "False") or word.isdigit():
                yield 1.0, word

    def _reworded(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        """Yield the expression with a constant, option or method from the reference put in.

        Each comes with its cost, which is lower if the student has not used that word anywhere.
        """
        text = self.source.of(node)
        for kind, word in self.book.words:
            cost = 3.5 if word.strip("'") in self.source.text else 1.5
            match kind, node:
                case _, ast.Constant(value) if type(value).__name__ == kind:
                    yield cost, word
                case "option", ast.Call(_, arguments, options):
                    yield cost, f"{text[:-1]}{', ' * bool(arguments or options)}{word})"
                case "method", ast.Call(ast.Attribute(owner), arguments, options):
                    yield cost, spelt(ast.Call(ast.Attribute(owner, word), arguments, options))
                case "method", ast.Compare(left, [operator], [right]):
                    # Neither side alone would help.
                    first, second = (
                        ast.Call(ast.Attribute(side, word), [], []) for side in (left, right)
                    )
                    yield cost, spelt(ast.Compare(first, [operator], [second]))
            if kind == "method" and isinstance(node, ast.Name | ast.Call | ast.Subscript):
                yield cost + 0.5, f"{text}.{word}()"
            if kind == "wrapper" and isinstance(node, ast.Name | ast.Call | ast.BinOp):
                is_used = f"{word.partition('(')[0]}(" in self.source.text
                yield 3.0 if is_used else 1.5, word.format(text)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print":
            yield from reworded(node, self.book.templates, list(self.known))

    def _statements(self, node: ast.stmt) -> Iterator[tuple[float, str]]:
        """Yield what could stand in the place of a statement, with each one's cost."""
        of = self.source.of
        text = of(node)
        for word, others in _KEYWORDS.get(type(node), {}).items():
            if text.startswith(word):
                yield from ((3.0, other + text.removeprefix(word)) for other in others)
        match node:
            case ast.Expr(ast.Constant()):
                return
            case ast.Expr(ast.Call(ast.Name("print"), [shown])):
                yield 0.5, f"return {of(shown)}"
            case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
                yield 0.0, f"{of(left)} = {of(right)}"
            case ast.Expr(value):
                yield 1.5, f"return {text}"
                named = (part.id for part in ast.walk(value) if isinstance(part, ast.Name))
                yield from ((2.0, f"{name} = {text}") for name in named if name in self.known)
            case ast.Assign([target], value):
                yield 2.5, f"{of(target)} += {of(value)}"
                yield 2.5, of(value)
                yield 3.0, f"return {of(value)}"
            case ast.AugAssign(target, _, value):
                yield from ((1.5, spelt(changed)) for changed in slips(node))
                yield 2.5, f"{of(target)} = {of(value)}"
                yield 1.5, f"{of(target)}.append({of(value)})"
            case ast.Return(value):
                yield from ((3.5, other) for other in ("break", "continue"))
                if value:
                    yield 3.0, f"print({of(value)})"
                    yield from [(2.0, of(value))] if isinstance(value, ast.Call) else ()
                else:
                    yield from ((2.0, f"return {name}") for name in self.known)
            case ast.If(test) if text.startswith("elif") and not node.orelse:
                yield 2.0, "else" + text.partition(of(test))[2]
        if not hasattr(node, "body"):
            yield from self._borrow_instead_of(2.5, "statement", node)

    def _indent(self, node: ast.stmt) -> str | None:
        """Return a statement's indentation, or None if it does not have its lines to itself."""
        before = self.source.lines[node.lineno - 1].encode()[: node.col_offset].decode()
        return None if before.strip() or self.source.of(node).startswith("elif") else before

    def _sites(self, owner: ast.AST) -> Iterator[_Site]:
        """Yield each place in a node's blocks where a new statement would be reached."""
        for block in (getattr(owner, "body", None), getattr(owner, "orelse", None)):
            if isinstance(block, list) and block and (indent := self._indent(block[0])) is not None:
                if not isinstance(getattr(block[0], "value", None), ast.Constant):
                    yield _Site(block[0].lineno - 1, indent, block, 0, (block[0].lineno,))
                for k, node in enumerate(block, 1):
                    if not isinstance(node, _JUMPS):
                        lines = (node.lineno, *(below.lineno for below in block[k : k + 1]))
                        yield _Site(node.end_lineno or node.lineno, indent, block, k, lines)

    def _additions(self, site: _Site) -> Iterator[tuple[float, str]]:
        """Yield the statements that could be missing at a place, with each one's cost."""
        before, after = site.block[: site.place], site.block[site.place :]
        is_last = all(map(_is_idle, after))
        is_outermost = site.block is self.scope.body
        if is_last and not isinstance(self.scope, ast.Module):
            start = 1.0 if is_outermost else 3.5
            yield from ((start + 2, f"return {name}") for name in self.known)
            for cost, text in self._borrow(start, "return", site.line):
                yield cost, f"return {text}"
        if is_last and not is_outermost:
            yield 2.0, "break"
        loop = self.source.parents[site.block[0]]
        if is_last and isinstance(loop, ast.While):
            watched = (name for name in tokens(self.source.of(loop.test)) if name in self.known)
            yield from ((2.0, form.format(name)) for name in watched for form in _ADVANCES)
        is_first = is_outermost and all(map(_is_idle, before))
        if is_first:
            started = {node.lineno for node in site.block if isinstance(node, ast.Assign | ast.For)}
            for name in (
                name for name, known in self.known.items() if known.line not in {0, *started}
            ):
                yield from ((2.0, f"{name} = {value}") for value in _CONSTANTS)
        start = 1.5 if is_first else 4.0 if is_outermost or not before or is_last else 5.0
        yield from self._borrow(start, "guard", site.line)
        yield from self._borrow(4.0, "statement", site.line)
        if is_last and is_outermost:
            lacks_else = bool(before) and isinstance(before[-1], ast.If) and not before[-1].orelse
            for cost, text in new_prints(self.book.templates, list(self.known)):
                yield 1.5 + cost, f"else:\n    {text}" if lacks_else else text

    def _moves(self, node: ast.stmt, sites: list[_Site]) -> Iterator[Mend]:
        """Yield edits that take a statement out, move it, or put it under a condition."""
        indent, parent = self._indent(node), self.source.parents[node]
        if indent is None or _is_idle(node):
            return
        lines = range(node.lineno - 1, node.end_lineno or node.lineno)
        text = textwrap.dedent("\n".join(self.source.lines[k] for k in lines))
        taken = lines
        if getattr(parent, "orelse", None) == [node]:
            above = (k for k in reversed(range(lines[0])) if "else" in self.source.lines[k])
            taken = range(next(above, lines[0]), lines.stop)
        nowhere = _Site(lines.stop, indent, [], 0, ())
        yield Mend(2.5, (node.lineno,), (text, ""), partial(self._rearranged, taken, nowhere, ""))
        for site in sites:
            if not lines.start < site.line < lines.stop:
                between = self.source.lines[
                    min(site.line, lines.stop) : max(site.line, taken.start)
                ]
                is_still = site.line in (taken.start, lines.stop) or not "".join(between).strip()
                if is_still and site.indent == indent and taken is lines:
                    continue
                is_outer = len(site.indent) < len(indent)
                cost = 1.0 if is_still else 3.5 if is_outer or site.indent == indent else 5.0
                make = partial(self._rearranged, taken, site, text)
                change = text, self.source.lines[site.line - 1] + site.indent
                yield Mend(cost, (node.lineno, *site.lines), change, make)
        if len(lines) == 1:
            for cost, test in self._borrow(4.5, "test", node.lineno):
                guarded = f"if {test}:\n    {text}"
                make = partial(self._rearranged, lines, nowhere, guarded)
                yield Mend(cost, (node.lineno,), (text, guarded), make)

    def _shifted_runs(self, node: ast.stmt) -> Iterator[Mend]:
        """Yield edits that move several statements out of the end of a block, or into it."""
        if not isinstance(node, ast.For | ast.While | ast.If):
            return
        body = node.orelse or node.body
        outer, inner = self._indent(node), self._indent(body[0])
        if outer is None or inner is None:
            return
        blocks = (getattr(self.source.parents[node], name, []) for name in ("body", "orelse"))
        after = next((block[block.index(node) + 1 :] for block in blocks if node in block), [])
        runs = [(body[start:], outer) for start in range(1, len(body) - 1)]
        runs += [(after[:end], inner) for end in range(2, len(after) + 1)]
        for run, indent in runs:
            lines = range(run[0].lineno - 1, run[-1].end_lineno or 0)
            text = textwrap.dedent("\n".join(self.source.lines[k] for k in lines))
            make = partial(self._rearranged, lines, _Site(lines.stop, indent, [], 0, ()), text)
            yield Mend(1.5, (node.lineno, run[0].lineno), (text, indent), make)

    def _rearranged(self, taken: range, site: _Site, text: str) -> str:
        """Return the source without the lines in `taken`, and with `text` at `site`."""
        if "\t" in site.indent:
            text = text.replace("\n    ", "\n\t")
        lines = [[line] * (k not in taken) for k, line in enumerate(self.source.lines)]
        lines.insert(site.line, textwrap.indent(text, site.indent).split("\n") if text else [])
        return "\n".join(line for some in lines for line in some)


def _is_idle(node: ast.stmt) -> bool:
    return is_remark(node) or isinstance(node, ast.Pass)


def _alternatives(name: str) -> list[str]:
    return [other for alike in _ALTERNATIVES if name in alike for other in alike if other != name]
