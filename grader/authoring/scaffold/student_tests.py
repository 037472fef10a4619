"""This module drafts an assignment in which students write tests, from a solution and its tests."""

import ast
import re
from pathlib import Path

from grader.authoring.scaffold.moving.imported import Imported, Json, files_in, unused_name
from grader.authoring.scaffold.moving.roles import solution_and_starter
from grader.authoring.scaffold.moving.suites import is_a_test_file
from grader.authoring.scaffold.writing import rubric_text
from grader.common.errors import GraderError
from grader.common.text import count, listing
from grader.extract.bindings import Definition
from grader.extract.solution import Solution, parse
from grader.rubric.files import RUBRIC, read_named, read_text

_WRONG = re.compile(
    r"(?<![a-z])(bugs?|buggy|mistakes?|wrong|mutants?|broken|faulty|incorrect)(?![a-z])", re.I
)
_IMPORTED = re.compile(r"(?m)^\s*(?:>>> )?(?:from|import) +(\w+)")
_MARKS_FOR_MUTANTS = 10


def has_wrong_versions(source: Path) -> bool:
    """Return whether a folder has tests, their solution, and several wrong versions of it.

    A single wrong version is more likely one that students are asked to mend.
    """
    try:
        folder = _TestedCode(source)
        wrong = {name for test in folder.solutions for name in folder.wrong_versions(test)}
    except GraderError:  # Another tool's folder may hold files that are not valid Python.
        return False
    return len(wrong) > 1


def draft_student_tests(source: Path) -> tuple[dict[str, bytes], list[str]]:
    """Return the files of an assignment that has a question for each file of tests, and notes."""
    folder, drafted = _TestedCode(source), Imported(source.resolve().stem)
    if not folder.solutions:
        raise GraderError(
            f"{source.name}: has no file of tests, such as test_years.py, along with the code that "
            "it imports. Give both: `--from years.py --from test_years.py`."
        )
    for test in folder.solutions:
        name = unused_name(re.sub(r"^tests?_|_tests?$", "", Path(test).stem), drafted.questions)
        drafted.questions[name] = folder.question(test, name, drafted)
    asked_for = listing(question["student_tests"] for question in drafted.questions.values())
    notes = [
        f"Students write {asked_for}, and your tests are the model answer. To grade their code "
        "with your tests instead, give only the tests and the solution, with no other option.",
        *drafted.lost,
    ]
    rubric = rubric_text({"title": drafted.title, "questions": drafted.questions})
    return {**drafted.files, RUBRIC: rubric.encode()}, notes


class _TestedCode:
    """A `_TestedCode` is an instructor's folder of tests, solutions and wrong versions.

    `solutions` has the module and the file that each file of tests tries.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = [path.relative_to(folder).as_posix() for path in files_in(folder)]
        tests = [name for name in self._names if is_a_test_file(folder / name)]
        self._code = [name for name in self._names if name.endswith(".py") and name not in tests]
        found = {test: self._solution_for(test) for test in tests}
        self.solutions = {test: solution for test, solution in found.items() if solution}

    def _solution_for(self, test: str) -> tuple[str, str] | None:
        imported = _IMPORTED.findall(read_text(self._folder / test))
        for module in sorted(imported, key=lambda module: module not in test):
            right = [name for name in self._code if not _WRONG.search(name.replace(module, ""))]
            files = solution_and_starter(module, right, is_alone=module in test)
            if "reference" in files:
                return module, files["reference"]
        return None

    def wrong_versions(self, test: str) -> dict[str, list[str]]:
        """Return the wrong versions for a file of tests, each with the definitions that it changes.

        Where several files test one solution, a version goes to those that use what it changes.
        """
        module, solution = self.solutions[test]
        text = read_text(self._folder / test)
        is_shared = list(self.solutions.values()).count((module, solution)) > 1
        versions = {}
        for name in self._code:
            is_imported = Path(name).stem in set(_IMPORTED.findall(text)) - {module}
            if _WRONG.search(name.replace(module, "")) and not is_imported:
                right, own = self._definitions(solution), self._definitions(name)
                changed = [key for key in right if own.get(key, right[key]) != right[key]]
                is_tested = any(re.search(rf"\b{key}\b", text) for key in changed)
                if is_tested or (own.keys() & right.keys() and not is_shared):
                    versions[name] = changed
        return versions

    def question(self, test: str, name: str, drafted: Imported) -> Json:
        """Return the rubric's question for a file of tests, and add its files to `drafted`."""
        module, solution = self.solutions[test]
        file, reference = Path(test).name, Solution.read(self._folder / solution)
        model = self._folder / test
        for helper, source in reference.helpers.items():
            drafted.add_file(f"reference/{helper}", source)
        question: Json = {
            "student_tests": file,
            "reference": drafted.add_file(f"reference/{module}.py", reference.source),
            "model_tests": drafted.add_file(f"model/{file}", read_named(model)),
        }
        if model.suffix == ".py":
            question["starter"] = drafted.add_file(f"starter/{file}", f"import {module}\n")
            for helper, source in Solution.read(model).helpers.items():
                if helper not in (f"{module}.py", *reference.helpers):
                    drafted.add_file(f"model/{helper}", source)
        if model.with_name("conftest.py").is_file():
            drafted.add_file("model/conftest.py", read_named(model.with_name("conftest.py")))
        code = reference.source + read_text(model)
        others = (other for other in self._names if not other.endswith(".py") and other != test)
        if data := [self._folder / other for other in others if Path(other).name in code]:
            question["data"] = drafted.add_data(self._folder, data)
        if marks := self._add_mistakes(test, f"mistakes/{name}", drafted):
            question["mistakes"] = f"mistakes/{name}"
        catches = "mistakes" if marks else "mutants"
        criterion = {"marks": marks or _MARKS_FOR_MUTANTS, "catches": catches, "proportional": True}
        return {**question, "criteria": {"bugs": criterion}}

    def _add_mistakes(self, test: str, place: str, drafted: Imported) -> int:
        """Copy the wrong versions into `place`, each with a hint, and return how many there are."""
        module, solution = self.solutions[test]
        usual = ast.get_docstring(self._tree(solution))
        stems: list[str] = []
        for name, changed in self.wrong_versions(test).items():
            path, tree = Path(name), self._tree(name)
            stems.append(unused_name(path.parent.name if path.stem == module else path.stem, stems))
            source, docstring = read_text(self._folder / name), ast.get_docstring(tree)
            if docstring in (None, usual):
                tested = listing(f"`{key}`" for key in changed) or "the code"
                lines = source.splitlines(keepends=True)
                rest = lines[tree.body[0].end_lineno :] if docstring else lines
                source = "".join([f'"""Test {tested} on more kinds of input."""\n\n', *rest])
            drafted.add_file(f"{place}/{stems[-1]}.py", source)
        if stems:
            drafted.lost.append(
                f"{place}/ has {count(len(stems), 'wrong version')}. Read their docstrings, "
                "since students are shown those as hints."
            )
        return len(stems)

    def _tree(self, name: str) -> ast.Module:
        return parse(self._folder / name, read_text(self._folder / name))

    def _definitions(self, name: str) -> dict[str, str]:
        """Return a file's functions and classes, apart from `main`, which any program has."""
        nodes = (node for node in self._tree(name).body if isinstance(node, Definition))
        return {node.name: ast.dump(node) for node in nodes if node.name != "main"}
