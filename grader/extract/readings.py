"""This module turns the graded definitions into programs that the sandbox can run.

The needed reading has what the definitions plainly use, and the whole reading has every statement.
Which of them counts is decided by running both, in `grading/readings.py`.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from grader.common.program import LeftOut, Piece, Program
from grader.common.text import clip
from grader.extract.absence import place
from grader.extract.bindings import Function, Import, holds_state
from grader.extract.cells import TooComplexError
from grader.extract.listing import Library, Listing, absolute_module
from grader.extract.needs import SETTINGS, Cut, Slice, as_written
from grader.extract.statements import Statement

NEEDED, WHOLE = "needed", "whole"
_SUPPLIED = frozenset({"grader", "__future__", "__main__"})
# Through these, one statement can affect another with no name in common.
_INDIRECT = SETTINGS | {"globals", "vars", "locals", "eval", "exec", "setattr", "patch", "builtins"}
_INDIRECT |= {"__builtins__", "__dict__", "__globals__", "__import__", "f_globals", "f_locals"}
_STATELESS_MODULES = frozenset(
    {"math", "cmath", "itertools", "functools", "operator", "collections", "heapq", "bisect"}
    | {"typing", "string", "re", "copy", "fractions", "__future__"}
)
# For each module, and the file itself under "": its listing, and whether each statement is guarded.
Chosen = dict[str, tuple[Listing, dict[Statement, bool]]]


@dataclass(frozen=True)
class Reading:
    """A `Reading` is one way to run a submission.

    Unless it `may_differ`, it gives the needed reading's answers wherever that one loads.
    `doubt` is what a marker should be told if it is the one that counts.
    """

    name: str
    program: Program
    left_out: tuple[LeftOut, ...]
    may_differ: bool = True
    doubt: str = ""


@dataclass(frozen=True)
class Plan:
    """A `Plan` reads one file for its `graded` definitions, into programs like `template`.

    `together` says that an error in one definition must not keep the others from loading.
    """

    library: Library
    listing: Listing
    graded: dict[str, Statement]
    template: Program
    together: bool = False
    is_history: bool = False
    cut: Cut | None = None

    @cached_property
    def parts(self) -> dict[str, Slice]:
        """Return what is needed of each of the student's modules, and of the file, under ""."""
        is_module = self.template.name != "__main__"
        spare = [name for name in self.listing.names if is_module and name not in self.graded]
        parts = {"": Slice(self.listing, self.graded, self.cut, spare=spare)}
        wanted: dict[str, set[str]] = {}
        waiting = [""]
        while waiting:
            importer = waiting.pop()
            part = parts[importer]
            for module, names, listing in self._imported(importer, part.listing, part.needed):
                if listing is None:
                    continue
                if names is None:
                    names = wanted.get(importer, set()).union(
                        *(statement.words for statement in part.needed)
                    )
                if module not in wanted or not names <= wanted[module]:
                    names = wanted[module] = wanted.get(module, set()) | names
                    found = {
                        name: last for name in sorted(names) if (last := listing.last_real(name))
                    }
                    parts[module] = Slice(listing, found, unresolved=names - found.keys())
                    waiting.append(module)
        return parts

    def readings(self) -> Iterator[Reading]:
        """Yield the readings in the order to try them, working each out only when it is asked for.

        First comes only what the answer needs, and then the whole file. Last come those two again,
        with the earlier values of any helper or constant that was changed further down.
        """
        needed = self.needed()
        yield needed
        seen = [needed.program]
        try:
            for reading in self._further_readings():
                if reading.program not in seen:
                    seen.append(reading.program)
                    yield reading
        except TooComplexError:
            return

    def needed(self) -> Reading:
        """Return the reading that runs only what the answer needs."""
        chosen = {
            name: (
                part.listing,
                {
                    statement: part.needed[statement] or self.together
                    for statement in part.in_order()
                },
            )
            for name, part in self.parts.items()
        }
        return self._make_reading(NEEDED, chosen, self._imports(chosen))

    def whole(self, shielded: bool = False) -> Reading:
        """Return the reading that runs the whole file.

        With `shielded`, nothing runs that would replace a value of the needed reading.
        """
        main = self.parts[""]

        def runs(statement: Statement) -> bool:
            if statement in main.needed:
                return True
            return not self._displaces(statement) and not (
                shielded and main.is_disturbed_by(statement)
            )

        chosen = self._choose_all(runs)
        if shielded:
            chosen[""] = self.listing, dict.fromkeys(main.in_order(chosen[""][1]), True)
        if not self.together:  # Or an earlier definition would take the place of one that fails.
            chosen[""][1].update(
                {statement: main.needed.get(statement, True) for statement in self.graded.values()}
            )
        needed = {name: (part.listing, part.needed) for name, part in self.parts.items()}
        reading = self._make_reading(WHOLE, chosen, self._imports(needed))
        return replace(reading, may_differ=self._may_differ(chosen))

    def alone(self) -> Reading:
        """Return the whole reading where there is no other: for variables, and for a script."""
        script = self.template.script
        chosen = self._choose_all(
            lambda statement: script or not self._hides_an_answer(statement), not script
        )
        return self._make_reading(WHOLE, chosen, self._imports(chosen))

    def modules(self) -> dict[str, Listing]:
        """Return the student's own modules that the file may import, however indirectly."""
        return {name: its for name, (its, _) in self._choose_all(lambda _: True).items() if name}

    def _choose_all(self, runs: Callable[[Statement], bool], guarded: bool = True) -> Chosen:
        """Choose each statement that can run, of the file and of the modules that it may import."""
        chosen: Chosen = {}
        waiting = [("", self.listing)]
        while waiting:
            name, listing = waiting.pop()
            if name in chosen:
                continue
            graded = self.graded.values()
            sound = (
                statement
                for statement in listing.statements
                if statement.can_run and (name or runs(statement))
            )
            kept = (
                statement
                for statement in sound
                if not (statement.aside or _is_remark(statement)) or statement in graded
            )
            statements = as_written(kept)
            chosen[name] = listing, dict.fromkeys(statements, guarded)
            imported = self._imported(name, listing, statements)
            waiting += [(module, its) for module, _, its in imported if its]
        return chosen

    def _further_readings(self) -> Iterator[Reading]:
        """Yield the readings that come after the needed one. Some may be the same program."""
        yield self.whole()
        if self.is_history or not self.graded:
            return
        end, below = (
            self.parts[""].cut.changes,
            max(statement.index for statement in self.graded.values()) + 1,
        )
        trials = (statement for name in self.graded for statement in self.listing.mentions(name))
        tried = min(
            (statement.index for statement in trials if statement.index >= below), default=end
        )
        first = replace(self, cut=Cut(below, below, below))
        second_values = [
            statement.index
            for statement in first._disturbing_statements()
            if below <= statement.index < end
        ]
        last = max(second_values, default=below)
        # The values at the definition; with revised helpers; at its first use; the last but one.
        cuts = [Cut(below, end, end), Cut(tried, tried, tried), Cut(last, last, last)]
        plans = [first, *(replace(self, cut=cut) for cut in dict.fromkeys(cuts))]
        for plan in plans:
            if doubt := plan._describe_second_value():
                yield replace(plan.needed(), doubt=doubt)
        if doubt := first._describe_second_value():
            yield replace(first.whole(shielded=True), doubt=doubt)

    def _disturbing_statements(self) -> Iterator[Statement]:
        """Yield the statements that were left out, and would change a needed value."""
        part = self.parts[""]
        others = (
            statement
            for statement in self.listing.statements
            if statement not in part.needed and statement.can_run
        )
        return (
            statement
            for statement in others
            if not self._displaces(statement) and part.is_disturbed_by(statement)
        )

    def _describe_second_value(self) -> str:
        """Tell a marker of the first statement that changes a needed value, or return ""."""
        for statement in self._disturbing_statements():
            return (
                f"`{first_line(statement.source)}`, at {place(statement.origin)}, changes what the "
                "answer uses, and makes it fail. It was graded with the earlier value."
            )
        return ""

    def _displaces(self, statement: Statement) -> bool:
        """Return whether a statement would replace a graded definition."""
        names = statement.words if isinstance(statement.node, ast.Delete) else statement.binds
        return any(
            statement is not self.graded[name]
            and (statement.index > self.graded[name].index or self.together)
            for name in names & self.graded.keys()
        )

    def _hides_an_answer(self, statement: Statement) -> bool:
        """Return whether a statement would replace an answer, judged alike for all variables."""
        if isinstance(statement.node, ast.Assign) and self.listing.is_late_stub(statement):
            return True
        return any(
            self.graded[name].index < statement.index
            for name in statement.binds & self.graded.keys()
        )

    def _may_differ(self, chosen: Chosen) -> bool:
        """Return whether anything that the needed reading lacks has some way to reach it."""
        main = self.parts[""]
        others = [other for other in chosen[""][1] if other not in main.needed]
        read = set[str]().union(*(other.uses.now | other.uses.later for other in main.needed))
        reaches_out = main.unresolved or read & {*_INDIRECT, "open", "__doc__"}
        remembers = any(map(_has_state, main.needed))
        return len(chosen) > 1 or any(
            reaches_out
            or other.uses.patches
            or other.words & _INDIRECT
            or ("del" in other.words and other.words & read)
            or ((other.binds | other.uses.stores) & {*read, "*"} and not self._is_draft(other))
            or (remembers and _has_state(other) and not _only_defines(other))
            for other in others
        )

    def _is_draft(self, statement: Statement) -> bool:
        return _only_defines(statement) and statement.binds <= self.graded.keys()

    def _imported(
        self, importer: str, listing: Listing, statements: Iterable[Statement]
    ) -> Iterator[tuple[str, set[str] | None, Listing | None]]:
        """Yield each module that `statements` may load, the names taken, and its listing if any."""
        home = self.template.name.rpartition(".")[0]
        is_package = listing.path.endswith("__init__.py")
        package = importer if is_package else importer.rpartition(".")[0] if importer else home
        for statement in sorted(statements, key=lambda unsorted: unsorted.index):
            for node in statement.uses.imports if "import" in statement.source else ():
                for order, (module, names) in enumerate(_requests(node, package)):
                    own = self.library.module(module, self.listing)
                    if home and not own:  # A package may be handed in without its folder.
                        own = self.library.module(module.removeprefix(f"{home}."), self.listing)
                    if module != self.template.name and (
                        own or not order or isinstance(node, ast.Import)
                    ):
                        yield module, names, own

    def _imports(self, chosen: Chosen) -> tuple[str, ...]:
        """Return the modules that the chosen statements import, apart from the student's own."""
        ours = {name.partition(".")[0] for name in (*chosen, self.template.name)} | _SUPPLIED
        modules = {
            module
            for name, (listing, statements) in chosen.items()
            for module, _, _ in self._imported(name, listing, statements)
        }
        return tuple(sorted(name for name in modules if name.partition(".")[0] not in ours))

    def _make_reading(self, name: str, chosen: Chosen, imports: tuple[str, ...]) -> Reading:
        pieces, left_out = {}, []
        for module, (listing, statements) in sorted(chosen.items()):
            is_top = not module and "." not in self.template.name
            pieces[module] = tuple(
                Piece(_source_to_run(statement, is_top), statement.origin, guarded)
                for statement, guarded in statements.items()
            )
            left_out += [
                LeftOut(
                    statement.origin,
                    first_line(statement.source),
                    self._why_left_out(statement, name),
                )
                for statement in listing.statements
                if statement not in statements
            ]
        program = replace(self.template, pieces=pieces.pop(""), modules=pieces, imports=imports)
        return Reading(name, program, tuple(left_out))

    def _why_left_out(self, statement: Statement, reading: str) -> str:
        """Say why a statement is left out of a reading."""
        if statement.why_not_run:
            return statement.why_not_run
        if statement.conflict:
            return "part of a Git merge conflict"
        if statement.parse_fault:
            return "not valid Python"
        if names := sorted(statement.binds & self.graded.keys()):
            return f"another definition of {names[0]}"
        if reading == NEEDED or statement.aside or _is_remark(statement):
            return "the answer does not need it"
        return "it would undo the answer" if statement.can_run else "not valid Python"


def first_line(source: str) -> str:
    return clip(source.strip().partition("\n")[0].strip(), 100)


def _is_remark(statement: Statement) -> bool:
    """Return whether a statement is a lone string that is not the file's docstring.

    Run as a piece of its own, it would become the docstring.
    """
    node = statement.node
    return (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and statement.index > 0
    )


def _has_state(statement: Statement) -> bool:
    modules = (module for node in statement.uses.imports for module, _ in _requests(node, ""))
    impure = any(module.partition(".")[0] not in _STATELESS_MODULES for module in modules)
    return impure or statement.node is None or holds_state(statement.node, statement.source)


def _only_defines(statement: Statement) -> bool:
    return isinstance(statement.node, Function) and not statement.uses.makes_calls


def _requests(node: Import, package: str) -> Iterator[tuple[str, set[str] | None]]:
    """Yield the modules that an import may load, and the names taken from each (None for any)."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.name, None
        modules = [alias.name for alias in node.names]
    else:
        module, names = absolute_module(node, package), {alias.name for alias in node.names}
        yield module, None if "*" in names else names
        for name in sorted(names - {"*"}):
            yield f"{module}.{name}".lstrip("."), None
        modules = [module]
    for module in modules:
        while module := module.rpartition(".")[0]:
            yield module, None


def _source_to_run(statement: Statement, is_top: bool) -> str:
    """Return the source to run for a statement, with a relative import made absolute at the top."""
    node = statement.node
    if not (is_top and isinstance(node, ast.ImportFrom) and node.level):
        return statement.source
    # The graded file runs with no package to be relative to.
    if node.module:
        return ast.unparse(ast.ImportFrom(node.module, node.names, 0))
    return statement.source if "*" in statement.binds else ast.unparse(ast.Import(node.names))
