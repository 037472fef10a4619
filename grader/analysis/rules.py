"""This module checks the graded code for forbidden and required imports, calls and constructs."""

import ast
import builtins
from collections.abc import Iterator
from typing import NamedTuple

from grader.analysis.constructs import (
    CONSTRUCTS,
    Requirement,
    find_construct,
    reentries,
    requirement_of,
)
from grader.analysis.source import PieceScope, Source, called_name, last_name
from grader.analysis.watching import Sighting, Watch, WatchPoint
from grader.common.program import Position
from grader.common.record import Finding, Verdict
from grader.common.scopes import imported_name
from grader.rubric.criterion import CodeRules

_IMPORTERS = ("__import__", "import_module")
_GETTERS = ("operator.methodcaller", "operator.attrgetter")
# With these, code can reach a function whose name it does not spell out.
_BUILT_AT_RUN_TIME = (
    *("eval", "exec", "compile", "getattr", "globals", "vars", "__builtins__", "sys.modules"),
    *("inspect.getmembers", "inspect.getattr_static", "pydoc.locate", "pkgutil.resolve_name"),
    *_IMPORTERS,
)
_BACK_DOORS = ("__getattribute__", "__globals__", "__builtins__", "__self__", "__subclasses__")
_BUILT_IN_TYPES = ("list", "dict", "set", "str", "tuple", "int", "float", "bytes", "frozenset")
# Each use of a name is followed for each import of it.
_MOST_MEANINGS = 20


class _Use(NamedTuple):
    """A `_Use` is one place where the code names a function or a module.

    `name` is dotted in full, and a method of an unknown object starts with a dot. `site` is what
    to watch in order to see the use run.
    """

    name: str
    position: Position
    site: WatchPoint
    own: bool = False


class _Demand(NamedTuple):
    """A `_Demand` is something that the rules require, with the words that ask for it."""

    words: str
    is_in_the_code: bool
    requirement: Requirement


class _Ban(NamedTuple):
    """A `_Ban` is a place that may break a rule, with the start of the sentence that says so.

    If reading cannot settle it, running may: seeing the `proof` shows that the rule is broken, and
    seeing only the `excuse` casts doubt on it.
    """

    words: str
    position: Position
    by_reading: Verdict = Verdict.NOT_MET
    proof: WatchPoint | None = None
    excuse: WatchPoint | None = None
    if_proved: Verdict = Verdict.NOT_MET

    def verdict(self, seen: frozenset[WatchPoint]) -> Verdict:
        if self.proof in seen:
            return self.if_proved
        return Verdict.PENDING if self.excuse in seen else self.by_reading


def check_rules(rules: CodeRules, source: Source, watch: Watch | None = None) -> Finding:
    """Judge a `code` criterion. With no way to `watch` the code run, it is only read."""
    names = _Names(source)
    uses = list(names.uses())
    # `import os` reaches `os.path` too.
    imports = names.imports + [use for use in uses if "." in use.name[1:] and not use.own]
    demands = list(_demands(rules, source, imports, uses))
    bans = list(_bans(rules, source, imports, uses, names.lookalikes))
    sighting = _watch_sites(watch, demands, bans)
    seen = sighting.seen if sighting else frozenset()

    broken: dict[str, Position] = {}
    for ban in bans:
        if ban.verdict(seen) is Verdict.NOT_MET:
            broken.setdefault(ban.words, ban.position)
    unmet = [demand for demand in demands if not _is_met(demand, sighting)]
    missing = [f"{demand.words}." for demand in unmet if not demand.is_in_the_code]
    defined = {*source.functions, *(node.name for node, _ in source.all(ast.ClassDef))}
    missing += [f"`{name}` must be defined." for name in rules.within if name not in defined]
    unseen = [demand.words for demand in unmet if demand.is_in_the_code]
    if sighting and sighting.complete:
        missing += [f"{words}. It is in your code, but no case makes it run." for words in unseen]

    doubt = _doubt(source, uses) or names.doubt_of_getters(rules.forbid_calls)
    if broken or (missing and not doubt):
        sentences = [*(f"{words}, but is at {at}." for words, at in broken.items()), *missing]
        first = next(iter(broken.values()), None)
        return Finding(Verdict.NOT_MET, " ".join(sentences), position=first)
    if doubt and (missing or rules.forbid or rules.forbid_calls or rules.forbid_imports):
        return Finding(Verdict.PENDING, f"{doubt}, so a person will check what it uses.")
    if unseen:
        message = f"{unseen[0]}. It was not seen to run, so a person will check it."
        return Finding(Verdict.PENDING, message)
    for ban in bans:
        if ban.verdict(seen) is Verdict.PENDING:
            message = f"{ban.words}, and a person will check whether it is at {ban.position}."
            return Finding(Verdict.PENDING, message, position=ban.position)
    return Finding(Verdict.PASSED)


def _bans(
    rules: CodeRules, source: Source, imports: list[_Use], uses: list[_Use], lookalikes: list[_Use]
) -> Iterator[_Ban]:
    """Yield each place that breaks a `forbid` rule, or may."""
    for module in rules.forbid_imports:
        for use in _uses_of_module(imports, module):
            yield _Ban(f"`{module}` may not be imported", use.position)
    for function in rules.forbid_calls:
        words, (owner, _, last) = f"`{function}` may not be used", function.rpartition(".")
        owner = owner if owner in _BUILT_IN_TYPES else ""
        for use in _uses_of_function([use for use in uses if not use.own], function):
            if owner and use.name == f".{last}" and last_name(use.site.node) == last:
                # Under a ban on `list.pop`, `x.pop` may turn out to be a dictionary's.
                proof = use.site._replace(event="built_in", owner=owner)
                yield _Ban(words, use.position, proof=proof, excuse=use.site)
            else:
                yield _Ban(words, use.position)
        for use in _uses_of_function(lookalikes, function):
            proof = use.site._replace(event="built_in", owner=owner)
            yield _Ban(words, use.position, Verdict.PASSED, proof)
    for construct in rules.forbid:
        words = f"{CONSTRUCTS[construct][0]} may not be used"
        if found := find_construct(construct, source):
            yield _Ban(words, found.position, Verdict.NOT_MET if found.sure else Verdict.PENDING)
        elif construct == "recursion":
            # This is not sure, since a decorator's wrapper is reentered by any function it wraps.
            for site in reentries(source):
                position = source.position(site.piece, getattr(site.node, "lineno", 1))
                yield _Ban(words, position, Verdict.PASSED, site, if_proved=Verdict.PENDING)


def _demands(
    rules: CodeRules, source: Source, imports: list[_Use], uses: list[_Use]
) -> Iterator[_Demand]:
    """Yield what each of the `require` rules asks for."""
    for module in rules.require_imports:
        found = _uses_of_module(imports, module)
        sites = [
            use.site._replace(event="reached") for use in _uses_of_module(uses, module) or found
        ]
        words = f"`{module}` must be imported and used"
        yield _Demand(words, bool(found), Requirement.any_of(sites))
    for function in rules.require_calls:
        sites = [use.site for use in _uses_of_function(uses, function)]
        yield _Demand(f"`{function}` must be called", bool(sites), Requirement.any_of(sites))
    for construct in rules.require:
        words = f"{CONSTRUCTS[construct][0]} must be used"
        is_in_the_code = find_construct(construct, source) is not None
        yield _Demand(words, is_in_the_code, requirement_of(construct, source))


def _watch_sites(watch: Watch | None, demands: list[_Demand], bans: list[_Ban]) -> Sighting | None:
    """Run the code until all that is required has been seen, if there is anything to watch."""
    required = [demand.requirement for demand in demands if demand.requirement.sites]
    sites = [site for requirement in required for site in requirement.sites]
    suspects = [site for ban in bans for site in (ban.proof, ban.excuse) if site]
    sites += suspects
    if not (watch and sites):
        return None

    def is_enough(seen: frozenset[WatchPoint]) -> bool:
        return not suspects and all(requirement.is_met_by(seen) for requirement in required)

    return watch(list(dict.fromkeys(sites)), is_enough)


def _is_met(demand: _Demand, sighting: Sighting | None) -> bool:
    return demand.requirement.is_met_by(sighting.seen) if sighting else demand.is_in_the_code


def _uses_of_module(uses: list[_Use], module: str) -> list[_Use]:
    return [use for use in uses if f"{use.name}.".startswith(f"{module}.")]


def _uses_of_function(uses: list[_Use], rule: str) -> list[_Use]:
    """Return the uses that a rule means: `sort` is anything of that name, `list.sort` a method."""
    owner, _, last = rule.removeprefix("builtins.").rpartition(".")
    if not owner and not hasattr(builtins, last):
        return [use for use in uses if use.name.rpartition(".")[2] == last]
    spellings = [rule if owner else last, *([f".{last}"] if owner in _BUILT_IN_TYPES else [])]
    return [use for use in uses if use.name in spellings]


def _imported_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and called_name(node) in _IMPORTERS and node.args:
        module = getattr(node.args[0], "value", None)
        return module if isinstance(module, str) else None
    return None


def _attribute(node: ast.AST) -> tuple[ast.expr, str] | None:
    """Return the object and the name in `x.a` or `getattr(x, "a")`."""
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        return node.value, node.attr
    if isinstance(node, ast.Call) and called_name(node) == "getattr" and len(node.args) > 1:
        name = getattr(node.args[1], "value", None)
        return (node.args[0], name) if isinstance(name, str) else None
    return None


class _Names:
    """This class works out what the code's names stand for. Naming a function counts as a call.

    `imports` are those that are used. `uses` fills `lookalikes` with the methods that have the name
    of one of the student's own, as `self.items.sort` has in a class with a `sort`.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._aliases: dict[str, list[str]] = {}
        self.lookalikes: list[_Use] = []
        self._getter_calls: list[tuple[list[str] | None, Position]] = []
        self._called = {call.func: call for call, _ in source.all(ast.Call)}
        # A function that is handed to a call, or is a decorator, is taken to be called.
        self._handed_on = {
            getattr(part, "value", part) if isinstance(part, ast.keyword) else part
            for node, _ in source.nodes
            for part in (
                (*node.args, *node.keywords)
                if isinstance(node, ast.Call)
                else getattr(node, "decorator_list", ())
            )
        }
        self.imports = list(self._read_imports())
        self._fields = {
            node.attr for node, _ in source.all(ast.Attribute) if isinstance(node.ctx, ast.Store)
        }
        self._first_set = {
            scope.place(name.id): (scope.piece, name.lineno)
            for name, scope in reversed(source.all(ast.Name))
            if isinstance(name.ctx, ast.Store) and not scope.is_class
        }
        self._functions = {
            scope.place(source.scopes[node].name)
            for node, scope in source.all(ast.FunctionDef, ast.AsyncFunctionDef)
            if not scope.is_class
        }
        imported = {place.rpartition(":")[2] for place in self._aliases}
        for node, scope in source.all(ast.Assign):
            if isinstance(target := node.targets[0], ast.Name):
                meanings = self._meanings(node.value, scope)
                if meanings and (_imported_by(node.value) or last_name(node.value) in imported):
                    self._aliases[scope.place(target.id)] = meanings

    def _read_imports(self) -> Iterator[_Use]:
        """Note what each imported name stands for, and yield the imports that are used."""
        source = self._source
        used = {"*", *(scope.place(name.id) for name, scope in source.all(ast.Name))}
        for node, scope in source.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{module}." if (module := getattr(node, "module", None)) else ""
                for alias in node.names:
                    place = scope.place(imported_name(alias))
                    meaning = alias.name if alias.asname else imported_name(alias)
                    earlier = self._aliases.get(place, [])[-_MOST_MEANINGS:]
                    self._aliases[place] = [*earlier, package + meaning]
                    if place in used:
                        yield self._use(package + alias.name, node, scope)
            elif isinstance(node, ast.Call) and (module := _imported_by(node)):
                yield self._use(module, node, scope)

    def _is_own(self, name: ast.Name, scope: PieceScope) -> bool:
        """Return whether the student defined this name, which then hides any built-in."""
        if scope.place(name.id) != name.id or name.id in self._functions:
            return True
        if scope.is_class and name.id in scope.bound:
            return True
        if name.id not in self._first_set:
            return False
        # At the top level, `max = max(xs)` calls the built-in.
        is_early = (scope.piece, name.lineno) <= self._first_set[name.id]
        return not (is_early and name in self._called and not scope.parent)

    def _meanings(self, node: ast.AST, scope: PieceScope) -> list[str]:
        """Return the dotted names that an expression may stand for. The student's have none."""
        if isinstance(node, ast.Name):
            if imported := self._aliases.get(scope.place(node.id)):
                return imported
            if self._is_own(node, scope):
                return []
            return [node.id, *(star[:-1] + node.id for star in self._aliases.get("*", ()))]
        if attribute := _attribute(node):
            return [f"{owner}.{attribute[1]}" for owner in self._meanings(attribute[0], scope)]
        return [module] if (module := _imported_by(node)) else []

    def uses(self) -> Iterator[_Use]:
        """Yield each place where the code names a function or a module."""
        source = self._source
        spelt_out = {
            call.func for call, _ in source.all(ast.Call) if _imported_by(call) or _attribute(call)
        }
        for node, scope in source.nodes:
            attribute = _attribute(node)
            is_name = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
            if not isinstance(node, ast.expr) or not (attribute or is_name) or node in spelt_out:
                continue
            if meanings := self._meanings(node, scope):
                for meaning in meanings:
                    yield self._use(meaning.removeprefix("builtins."), node, scope)
                    if meaning in _GETTERS:
                        yield from self._named_by_getter(node, scope)
                continue
            last = attribute[1] if attribute else last_name(node)
            own = source.functions.get(last)
            use = self._use(f".{last}", node, scope)
            if own and (is_name or own.parameters[:1] == ["self"]):
                yield use._replace(name=last, own=True)
            elif attribute and last not in self._fields:
                yield use
                continue
            if attribute:
                self.lookalikes.append(use)

    def _use(self, name: str, node: ast.expr | ast.stmt, scope: PieceScope) -> _Use:
        is_called_here = node in self._called or node in self._handed_on
        site = WatchPoint(scope.piece, node, "reached" if is_called_here else "called")
        return _Use(name, self._source.position(scope.piece, node.lineno), site)

    def _named_by_getter(self, getter: ast.expr, scope: PieceScope) -> Iterator[_Use]:
        """Yield `.sort` for `methodcaller("sort")` or `attrgetter("items.sort")`."""
        call = self._called.get(getter)
        given = call.args if call else []
        if "operator.methodcaller" in self._meanings(getter, scope):
            given = given[:1]  # The rest are the method's arguments.
        texts = [vars(text)["value"] for text in given] if all(map(_is_text, given)) else []
        names = [name for text in texts for name in text.split(".")]
        self._getter_calls.append(
            (names or None, self._source.position(scope.piece, getter.lineno))
        )
        yield from (self._use(f".{name}", getter, scope) for name in names)

    def doubt_of_getters(self, forbidden: list[str]) -> str:
        """Say where a getter takes a computed name, or one that may be a forbidden function's."""
        last_names = {rule.rpartition(".")[2] for rule in forbidden}
        for names, position in self._getter_calls:
            if forbidden and (names is None or last_names.intersection(names)):
                return f"The code picks what to run by its name at {position}"
        return ""


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _doubt(source: Source, uses: list[_Use]) -> str:
    """Say why reading the code cannot tell all that it uses, or return "" if it can."""
    if not source.complete:
        return "Some of the code could not be read by the grader's own Python"
    for use in uses:
        name = use.name.removeprefix("importlib.")
        if not use.own and (name in _BUILT_AT_RUN_TIME or _is_back_door(use)):
            return f"The code picks what to run with `{name.lstrip('.')}` at {use.position}"
    return ""


def _is_back_door(use: _Use) -> bool:
    """Return whether an attribute leads to functions by name, as a module's `__dict__` does."""
    owner, _, last = use.name.rpartition(".")
    if last != "__dict__":
        return last in _BACK_DOORS
    holder = getattr(use.site.node, "value", None)
    return bool(owner) or isinstance(holder, ast.Call) or getattr(holder, "attr", "") == "__class__"
