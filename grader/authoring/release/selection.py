"""This module chooses what students get, which is only what public groups and starters use."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.given import Given, is_marked_given
from grader.authoring.release.portable import Edition, add_file, portable_edition
from grader.authoring.release.proof import files_of_tests
from grader.authoring.release.trial import reference_behaviour
from grader.authoring.scaffold.moving.imported import Notebook
from grader.authoring.scaffold.outline import assigned, names_in
from grader.common.errors import GraderError
from grader.common.scopes import bound_names
from grader.common.text import decoded
from grader.extract.bindings import Definition, Import, start_line
from grader.extract.solution import Solution, parse
from grader.fixtures.hidden_data import is_named, spare_files
from grader.grading.assignment import Assignment
from grader.rubric.files import read_named, read_text
from grader.rubric.model import Rubric

_CODE = (".py", ".ipynb")
_NOTEBOOK_METADATA = {"kernelspec", "language_info", "colab", "jupytext", "celltoolbar"}


@dataclass(frozen=True)
class Selection:
    """A `Selection` is the public edition, with the unused files and names that it lacks."""

    edition: Edition
    left_out: list[str]


def select_public(assignment: Assignment) -> Selection:
    """Return the part of the assignment that students may have."""
    rubric, given = assignment.rubric, Given.of(assignment.rubric)

    def edition_without(files: Sequence[Path]) -> Edition:
        return portable_edition(assignment, True, files, rewritten)

    questions = [task.question for task in assignment.tasks.values()]
    starters = _paths(rubric, given, [question.starter for question in questions])
    rewritten = {path: _without_outputs(path) for path in starters if path.suffix == ".ipynb"}
    whole = edition_without(())
    setups = _paths(rubric, given, [question.setup for question in questions])
    data = _paths(rubric, given, [name for question in questions for name in question.data])
    texts = _public_texts(assignment, whole, data)

    modules = {path: read_text(path) for path in data if _is_a_module(path)}
    hidden_words = _words_of_hidden_criteria(assignment, [*texts, *modules])
    unused_names: list[str] = []
    for path in dict.fromkeys([*setups, *modules, *_helpers_of_tests(assignment, given, texts)]):
        wanted = {*given.names}
        wanted.update(*(_words(text) for other, text in (texts | modules).items() if other != path))
        if path in setups or path in modules:
            wanted.update(_names_in_references(assignment, path))
        if path not in setups:
            # Students and pytest may use what no text names, so only what hidden criteria use goes.
            wanted |= _names_beyond(path, hidden_words)
        source, names = _cut_down(path, wanted)
        if names:
            rewritten[path] = source.encode()
            (texts if path in texts else modules)[path] = source
            unused_names += [f"`{name}` of {path.name}" for name in names]

    optional = dict.fromkeys(data)
    named_by_rubric = {*starters, *files_of_tests(assignment)}
    # With no reference to run, all that a public suite's source leads to must stay.
    if all(question.reference for question in questions if question.suites):
        others = (path for path in whole.sources.values() if path.suffix not in _CODE)
        optional |= dict.fromkeys(path for path in others if path not in named_by_rubric)
    doubtful = [
        path for path in optional if not (given.has_file(path) or is_named(path, texts.values()))
    ]
    unused: list[Path] = []
    if doubtful:
        usual = reference_behaviour(assignment, edition_without(()))

        def can_spare(files: Sequence[Path]) -> bool:
            return reference_behaviour(assignment, edition_without(files)) == usual

        unused = spare_files(doubtful, can_spare)

    edition = edition_without(unused)
    _add_given_files(edition, rubric, given)
    return Selection(edition, [*map(str, unused), *unused_names])


def _paths(rubric: Rubric, given: Given, names: Sequence[str | None]) -> list[Path]:
    """Return each named file once, apart from those that are given as they are."""
    paths = dict.fromkeys(rubric.folder / name for name in names if name)
    return [path for path in paths if not given.has_file(path)]


def _is_a_module(path: Path) -> bool:
    """Return whether a data file is valid Python. One that students must mend may not be."""
    with suppress(GraderError):
        return path.suffix == ".py" and bool(parse(path, read_text(path)))
    return False


def _public_texts(assignment: Assignment, edition: Edition, data: list[Path]) -> dict[Path, str]:
    """Return the text of the public cases, starters, tests, checkers and `setup` files."""
    texts, tests = {}, files_of_tests(assignment)
    for place, content in edition.files.items():
        source = edition.sources.get(place)
        if source and source.suffix == ".ipynb" and source not in data:
            texts[source] = "\n".join(cell["source"] for cell in Notebook.read(source).cells)
        elif source and (source.suffix == ".py" or source in tests) and source not in data:
            texts[source] = decoded(content).text
    return {**texts, assignment.rubric.path: _text_of_cases(assignment, hidden=False)}


def _text_of_cases(assignment: Assignment, hidden: bool) -> str:
    return "\n".join(
        str(part)
        for task in assignment.tasks.values()
        for name, group in task.fixtures.groups.items()
        if task.question.criteria[name].hidden == hidden
        for answered in group.cases
        for part in (*answered.case.steps, answered.case.stdin, *answered.case.argv)
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _names_in_references(assignment: Assignment, module: Path) -> Iterator[str]:
    """Yield the names that the model answers use outside `module`, as a student's may too."""
    for task in assignment.tasks.values():
        question = task.question
        path = assignment.rubric.folder / (question.reference or "")
        if not path.is_file():
            continue
        sources = (source for group in question.groups.values() for source in group.cases or ())
        generators = {source.generator for source in sources}
        solution = Solution.read(path, question.module)
        for name, text in solution.helpers.items():
            yield from _words(text) if Path(name).name != module.name else ()
        for statement in parse(path, solution.source).body:
            if not (isinstance(statement, Import) or bound_names(statement) & generators):
                yield from _words(ast.unparse(statement))


def _helpers_of_tests(assignment: Assignment, given: Given, public: Collection[Path]) -> list[Path]:
    """Return each `public` module that hidden tests import too."""
    names = [file for suite in assignment.withheld_suites.values() for file in sorted(suite.files)]
    paths = _paths(assignment.rubric, given, [name for name in names if name.endswith(".py")])
    tests = files_of_tests(assignment)
    return [path for path in paths if path in public and path not in tests]


def _words_of_hidden_criteria(assignment: Assignment, public: Collection[Path]) -> set[str]:
    """Return the words of hidden cases, hidden tests, and their helpers that are not `public`."""
    words = _words(_text_of_cases(assignment, hidden=True))
    for suite in assignment.withheld_suites.values():
        code = (file for file in suite.files if file.endswith(".py") or file == suite.file)
        paths = (assignment.rubric.folder / file for file in code)
        words.update(*(_words(read_text(path)) for path in paths if path not in public))
    return words


def _names_beyond(path: Path, words: set[str]) -> set[str]:
    """Return the names that a module defines, and that these words need in no way."""
    statements, reached = parse(path, read_text(path)).body, set(words)
    for _ in statements:
        reached.update(*(_names_used(node) for node in statements if bound_names(node) & reached))
    return set(bound_names(*statements)) - reached


def _cut_down(path: Path, wanted: set[str]) -> tuple[str, list[str]]:
    """Return a module with only what the `wanted` names need, and the names that it lost."""
    source = read_text(path)
    lines, statements = source.split("\n"), parse(path, source).body
    defined = {
        node: bound_names(node)
        for node in statements
        if not (isinstance(node, Import) or is_marked_given(lines, start_line(node)))
        and not is_marked_given(lines, node.lineno)
    }
    names = frozenset().union(*defined.values())
    # A statement that binds nothing, such as `TABLE.append(1)`, goes with the names that it uses.
    owners = {
        node: bound | _names_changed(node) & names if bound else _words(ast.unparse(node)) & names
        for node, bound in defined.items()
    }
    cut = [node for node in defined if owners[node]]
    while True:
        needed = wanted.union(*(_names_used(node) for node in statements if node not in cut))
        if not any(owners[node] & needed for node in cut):
            break
        cut = [node for node in cut if not owners[node] & needed]
    kept = (node for node in statements if node not in cut)
    # The lines keep their numbers, so that a refusal can name one.
    numbers = {n for node in kept for n in range(start_line(node), (node.end_lineno or 0) + 1)}
    text = "\n".join(line if n in numbers else "" for n, line in enumerate(lines, 1))
    return text.rstrip() + "\n", sorted({name for node in cut for name in defined[node]})


def _names_changed(statement: ast.stmt) -> set[str]:
    """Return the names whose values a statement may change, as a loop that fills a table does."""
    nodes = () if isinstance(statement, Definition) else ast.walk(statement)
    calls = (node.value for node in nodes if isinstance(node, ast.Expr))
    return assigned(statement).union(*map(names_in, calls))


def _names_used(statement: ast.stmt) -> set[str]:
    """Return the names in a statement. Parameters count, since they may ask for fixtures."""
    parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return names_in(statement) | parameters


def _without_outputs(path: Path) -> bytes:
    """Return a notebook without what running it left behind, which may be the answers."""
    content, notebook = read_named(path), Notebook.read(path)
    # Cells of an old format are read without the key, and may have had outputs.
    code = (cell for cell in notebook.cells if cell["cell_type"] == "code")
    is_plain = notebook.metadata.keys() <= _NOTEBOOK_METADATA
    if is_plain and all(cell.get("outputs") == [] for cell in code):
        return content
    return notebook.with_cells(notebook.cells).encode()


def _add_given_files(edition: Edition, rubric: Rubric, given: Given) -> None:
    """Add the files that are given although no question names them, such as a handout."""
    folder = rubric.folder.resolve()
    for path in sorted(given.files - {source.resolve() for source in edition.sources.values()}):
        place = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        add_file(edition.files, place, read_named(path))
        edition.sources[place] = path
