"""From a graded definition to programs that the sandbox can run."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from grader.common.program import LeftOut, Piece, Program
from grader.common.text import clip
from grader.extract.bindings import Assignment, Definition, Import, is_data
from grader.extract.cells import TooComplexError
from grader.extract.changes import Role
from grader.extract.focus import BUILTINS
from grader.extract.library import Library, absolute_module
from grader.extract.listing import Listing, last_real
from grader.extract.rebinding import Ruling
from grader.extract.slicing import Slice, package_of
from grader.extract.statements import Statement

_SUPPLIED = frozenset({"grader", "__future__", "__main__"})


class Reach(Enum):
    NEEDS = "what the function needs"
    DEFINITIONS = "with every definition, import and assignment"
    EVERYTHING = "everything"


@dataclass(frozen=True)
class Reading:
    name: str
    program: Program
    left_out: tuple[LeftOut, ...]


class Plan:
    """The slices of the graded file and of each of the student's modules that it draws on."""

    def __init__(self, library: Library, listing: Listing, name: str, graded: Statement) -> None:
        self._library, self._listing, self._name = library, listing, name
        self.main = Slice(listing, {name: graded}, self._is_own)
        self.modules: dict[str, Slice] = {}
        self._imports: set[str] = set()
        self._wanted: dict[str, set[str]] = {}
        waiting = [("", self.main)]
        while waiting:
            for module in self._follow_imports(*waiting.pop()):
                waiting.append((module, self.modules[module]))

    @property
    def slices(self) -> list[Slice]:
        return [self.main, *self.modules.values()]

    def _is_own(self, statement: Statement) -> bool:
        return any(
            self._library.module(module, self._listing)
            for node in statement.effects.imports
            for module, _ in _requests(node, "")
        )

    def _follow_imports(self, importer: str, part: Slice) -> list[str]:
        """Slice the modules that `part` imports; give those whose slices have grown."""
        is_package = part.listing.path.endswith("__init__.py")
        package = importer if is_package else importer.rpartition(".")[0]
        attributes = {name for one in part.needed for name in one.effects.attributes}
        loose = attributes | part.unresolved | self._wanted.get(importer, set())
        grown = []
        for statement in sorted(part.needed, key=lambda one: one.index):
            for node in statement.effects.imports:
                for place, (module, names) in enumerate(_requests(node, package)):
                    listing = self._library.module(module, self._listing)
                    if listing is None:
                        if not place or isinstance(node, ast.Import):
                            self._imports.add(module)
                        continue
                    wanted = self._wanted.get(module, set()) | (loose if names is None else names)
                    if wanted != self._wanted.get(module):
                        self._wanted[module] = wanted
                        found = {name: last_real(listing, name) for name in sorted(wanted)}
                        graded = {name: one for name, one in found.items() if one}
                        self.modules[module] = Slice(
                            listing, graded, self._is_own, wanted - graded.keys()
                        )
                        grown.append(module)
        return grown

    def readings(self) -> Iterator[Reading]:
        earlier: list[Program] = []
        for reach in Reach:
            try:
                reading = self._reading(reach)
            except TooComplexError:  # Only a wider reading has any analysis left to do.
                return
            if reading.program not in earlier:
                earlier.append(reading.program)
                yield reading

    def _reading(self, reach: Reach) -> Reading:
        left_out: list[LeftOut] = []
        pieces = _pieces(self.main, reach, left_out, is_main=True)
        modules = {
            name: _pieces(self.modules[name], reach, left_out) for name in sorted(self.modules)
        }
        own = {name.partition(".")[0] for name in modules} | _SUPPLIED
        imports = sorted(
            name for name in self._imports if name and name.partition(".")[0] not in own
        )
        program = Program(self._name, pieces, modules, tuple(imports))
        return Reading(reach.value, program, tuple(left_out))


def _requests(node: Import, package: str) -> Iterator[tuple[str, set[str] | None]]:
    """The modules that an import may load, and the names taken from each (None for any)."""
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


def _pieces(
    part: Slice, reach: Reach, left_out: list[LeftOut], is_main: bool = False
) -> tuple[Piece, ...]:
    others = []
    for one in part.listing.statements:
        if one in part.needed:
            continue
        if _is_within(part, one, reach):
            others.append(one)
        else:
            head = clip(one.source.partition("\n")[0].strip(), 100)
            left_out.append(LeftOut(one.origin, head, _reason(part, one)))
    return tuple(
        Piece(_source(one, is_main), one.origin, part.needed.get(one, True))
        for one in part.in_order(others)
    )


def _source(statement: Statement, is_main: bool) -> str:
    node = statement.node
    if is_main and isinstance(node, ast.ImportFrom) and node.level:
        # The graded file runs as a script, which has no package to be relative to.
        absolute = (
            ast.ImportFrom(node.module, node.names, 0) if node.module else ast.Import(node.names)
        )
        return (
            ast.unparse(absolute) if node.module or "*" not in statement.binds else statement.source
        )
    return statement.source


def _is_within(part: Slice, statement: Statement, reach: Reach) -> bool:
    node = statement.node
    if reach is Reach.NEEDS or node is None or statement.fault or statement.aside:
        return False
    if statement in part.held_back:
        ruling = part.held_back[statement][1]
        return ruling is Role.WARM_UP or (reach is Reach.EVERYTHING and ruling is not Ruling.REFUSE)
    if "*" in statement.binds:  # It can hide any name, so only the last resort has it.
        above = all(statement.index < one.index for one in part.focus.graded.values())
        return above and reach is Reach.EVERYTHING
    if _would_do_harm(part, statement, node):
        return False
    if reach is Reach.EVERYTHING:
        return True
    if statement.stops or (statement.effects.now.invokes and part.focus.tries_it_out(statement)):
        return _warms_up(statement) or isinstance(node, Definition)
    return isinstance(node, Definition | Import | Assignment | ast.Try | ast.If) and bool(
        statement.binds
    )


def _warms_up(statement: Statement) -> bool:
    """Whether this is a loop of calls whose results are thrown away, as when filling a cache."""
    node = statement.node
    return (
        isinstance(node, ast.For)
        and all(isinstance(one, ast.Expr) for one in node.body)
        and not statement.effects.now.calls & {"print", "display", "input"}
    )


def _would_do_harm(part: Slice, statement: Statement, node: ast.stmt) -> bool:
    """Whether it could take away a name that is looked up only at run time, or lower a limit."""
    if isinstance(node, ast.Delete | ast.Raise):
        return True
    if isinstance(node, ast.Expr) and statement.source.startswith("sys.setrecursionlimit"):
        return True
    if package_of(statement) == "grader":
        return True
    if statement.binds & part.focus.graded.keys():
        return True
    last = max((one.index for one in part.focus.graded.values()), default=statement.index)
    for name in statement.binds:
        if name in BUILTINS and is_data(node, name):
            return True
        defined_above = part.listing.bindings(name)[0].index <= last
        if isinstance(node, Definition) and statement.index > last and defined_above:
            return True
    return False


def _reason(part: Slice, statement: Statement) -> str:
    if statement.why_not_run:
        return statement.why_not_run
    if statement.parse_fault:
        return "not valid Python, and the function does not need it"
    if name := next((name for name in part.focus.graded if name in statement.binds), None):
        return f"another definition of {name}"
    if statement in part.held_back:
        name, ruling = part.held_back[statement]
        if ruling is Role.WARM_UP:
            return "a trial run, which is added only if the function raises without it"
        verb = "replace" if name in statement.binds else "change"
        return f"it could {verb} {name}, which the function uses"
    return "the function does not need it"
