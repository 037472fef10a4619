"""This module imports a folder of test files, such as the source of a Gradescope autograder."""

import re
from collections.abc import Iterable
from pathlib import Path

from grader.authoring.scaffold.moving.imported import Imported, Json, files_in, unused_name
from grader.authoring.scaffold.moving.roles import (
    copies_of,
    is_solved,
    is_unsolved,
    solution_and_starter,
    without_role,
)
from grader.authoring.scaffold.moving.survey import FileUse, survey
from grader.authoring.scaffold.outline import modules_used_by_each_test
from grader.common.errors import GraderError
from grader.common.text import listing
from grader.rubric.files import read_named, read_text

_TEST_FILE = re.compile(r"(test.*|.*_tests?)\.py|.*test.*\.(txt|rst|md)|.*\.doctest")
_A_TEST = re.compile(r"^\s*(async )?def test|^\s*>>> |\bTestCase\b|\bmetaclass=", re.M)
_HELPER = re.compile(r"(\w+_)?(helpers?|fixtures?)|utils?|support|conftest|__init__|test\w*")
_HIDDEN = re.compile(r"hidden|private|secret")
# A script's line that copies a file in, under its own name or another, or a test's list of them.
_HANDED_IN = re.compile(
    r"submission/\S+ +\S*?(\w+\.py)\b|submission/([\w/]+\.py)|check_submitted_files\(\[(.*?)\]",
    re.S,
)
_PACKAGES = "requirements.txt"
_UNUSED = re.compile(r"run_autograder|Pipfile.*|Makefile|[A-Z]+\.md|[^/]*\.(sh|zip)")
_SCRIPTS = {
    "setup.sh": "is not run: give `--python` an environment that has what it installs",
    "run_autograder": "is not run, so nothing that it does but run the tests is done",
}


def is_a_test_file(path: Path) -> bool:
    return bool(_TEST_FILE.fullmatch(path.name) and _A_TEST.search(read_text(path)))


def read_suites(folder: Path, title: str, python: str | None) -> Imported:
    """Make a question for each module, and a criterion for each file of tests, with no marks."""
    source = _Folder(folder, python)
    if not source.tests:
        raise GraderError(
            f"{title}: has no file of tests, such as test_a.py, and no notebook of nbgrader's or "
            "Otter's. Give such a folder, or the solution's own file."
        )
    source.find_modules()
    if not source.modules:
        raise GraderError(
            f"{title}: its tests import or start no Python file that students write, and only "
            "those can be carried over. Without tests, start from `grader init --from SOLUTION.py`."
        )
    imported = Imported(title)
    for module in source.modules:
        source.add_solution(module, imported)
    for module in source.modules:
        if tests := [name for name in source.tests if source.module_tested_by(name) == module]:
            question = source.question(module, tests, imported)
            imported.questions[unused_name(module, imported.questions)] = question
    imported.add_data(folder, (folder / name for name in source.for_the_tests()))
    imported.lost += [f"{name} {_SCRIPTS[name]}." for name in _SCRIPTS if name in source.texts]
    if ranked := [name for name in source.tests if "@leaderboard" in source.texts[name]]:
        imported.lost.append(f"{listing(ranked)}: there is no leaderboard.")
    if "post_processor" in source.seen("runner"):
        imported.lost.append("The runner's `post_processor` is not run, so it changes no mark.")
    return imported


class _Folder:
    """A `_Folder` sorts an instructor's files by their role. They go by their paths within it.

    Which files the tests use is seen by running them. Only which is a solution goes by name.
    """

    def __init__(self, folder: Path, python: str | None) -> None:
        self._folder, self._python = folder, python
        paths = [*files_in(folder), *sorted(folder.glob(".meta/*.py"))]
        self.names = [path.relative_to(folder).as_posix() for path in paths]
        self.tests = [name for name in self.names if is_a_test_file(folder / name)]
        wanted = (*_SCRIPTS, *self.tests, _PACKAGES)
        read = (name for name in self.names if name.endswith(".py") or name in wanted)
        self.texts = {name: read_text(folder / name) for name in read}
        self._code = [
            n for n in self.names if n.endswith((".py", ".ipynb")) and n not in self.tests
        ]
        self._sightings: list[FileUse] = []
        # The modules that students write, and whether the folder itself says that they are all.
        self.modules: list[str] = []
        self._are_stated = False
        self._keys: dict[str, Json] = {}

    def find_modules(self) -> None:
        """Run the tests with each solution in its module's place, and see what they reach for."""
        stems = dict.fromkeys(without_role(Path(name).stem) for name in self._code)
        placed = self._survey(filter(None, stems))
        self._choose_modules()
        if not self._placements(self.modules).items() <= placed.items():
            # A file called just `solution.py` has a place only now that its module is known.
            self._survey(self.modules)

    def seen(self, kind: str, by: Iterable[str] | None = None, test_file: str = "") -> list[str]:
        """Return what the tests were seen to use in this way, from one of the files `by` or any."""
        doers = None if by is None else set(by)
        found = (
            sighting.what
            for sighting in self._sightings
            if sighting.kind == kind
            and (doers is None or sighting.by in doers)
            and test_file in ("", sighting.test_file)
        )
        return list(dict.fromkeys(found))

    def add_solution(self, module: str, imported: Imported) -> None:
        keys = self._keys[module] = {}
        for key, name in self._solution_and_starter(module).items():
            place = f"{key}/{module.replace('.', '/')}{Path(name).suffix}"
            keys[key] = imported.add_file(place, read_named(self._folder / name))
        if "reference" not in keys:
            imported.lost.append(f"`{module}`: no solution was found, so its tests were not tried.")
        for name in self._parts_of_the_solution(module):
            place = f"reference/{self._beside_the_module(name, module)}"
            if place not in imported.files:
                imported.add_file(place, read_named(self._folder / name))
                imported.lost.append(
                    f"{name}: is taken for part of the solution. If it is given, list it in `data`."
                )

    def question(self, module: str, tests: list[str], imported: Imported) -> Json:
        file = self._file_of(module)
        is_a_program = file in self.seen("started") and file not in self._imported_by_tests()
        question: Json = {"program": file} if is_a_program else {"module": module}
        question |= self._keys[module]
        if data := self._given(tests):
            question["data"] = imported.add_data(self._folder, (self._folder / n for n in data))
        criteria: Json = {}
        for name in tests:
            key = unused_name(re.sub(r"^tests?_|_tests?$", "", Path(name).stem), criteria)
            criteria[key] = {"marks": None, "tests": name, "proportional": True}
            # Students would get the solution along with a public file that imports it.
            is_secret = _HIDDEN.search(name.lower()) or self._oracles(name)
            if is_secret or "visibility" in self.seen("runner"):
                criteria[key]["hidden"] = True
        return {**question, "criteria": criteria}

    def module_tested_by(self, test_file: str) -> str:
        """Choose, of the modules that a file's tests use, the one that builds on most others."""
        used = self._modules_used(test_file)

        def rank(module: str) -> tuple[bool, bool, int, int]:
            builds_on = self._run_by([self._file_of(module)])
            mentions = self.texts[test_file].count(module)
            return module in used, module in test_file, len(builds_on), mentions

        return max(self.modules, key=rank)

    def for_the_tests(self) -> list[str]:
        """Return the files of tests, the code that they may import, and all their likely data."""
        private = {name for module in self.modules for name in self._copies(module)}
        private.update(name for m in self.modules for name in self._parts_of_the_solution(m))
        private.update(name for name in self._code if self._has_a_role(name))
        private.difference_update(self._oracles())
        kept = [name for name in self.names if name not in private and not _UNUSED.fullmatch(name)]
        words = set(re.findall(r"\w+", " ".join(self.texts.get(name, "") for name in kept)))
        words |= {"conftest", "__init__"}
        return [name for name in kept if name not in self._code or Path(name).stem in words]

    # What was seen.

    def _survey(self, modules: Iterable[str]) -> dict[str, str]:
        placed = self._placements(modules)
        sources = {name: name for name in self.names if not _UNUSED.fullmatch(name)} | placed
        files = {place: read_named(self._folder / name) for place, name in sources.items()}
        runners = [name for name in self._code if "JSONTestRunner(" in self.texts.get(name, "")]
        self._sightings = survey(files, self.tests, runners, self._python)
        return placed

    def _placements(self, modules: Iterable[str]) -> dict[str, str]:
        """Map each module's own path to its solution, if that has another folder or name."""
        found = {self._file_of(m): self._solution_and_starter(m).get("reference") for m in modules}
        return {
            place: name
            for place, name in found.items()
            if name and name != place and name.endswith(".py") and self._has_a_role(name)
        }

    def _choose_modules(self) -> None:
        stated = _HANDED_IN.findall("\n".join(self.texts.values()))
        stems = re.findall(r"(\w+)\.py\b", " ".join(map(" ".join, stated)))
        tools = [name for name in self.seen("ran") if self._is_a_helper(name)]
        files = [*self.seen("started"), *self._imported_by_tests()]
        files = [name for name in dict.fromkeys(files) if name not in self.tests]
        packages = re.sub("gradescope.utils", "", self.texts.get(_PACKAGES, "").lower())
        lacked = self.seen("lacked", [*self.tests, *tools])
        absent = [
            module
            for module in lacked
            if module.partition(".")[0].lower() not in packages
            and not any(other.startswith(f"{module}.") for other in lacked)
        ]
        absent += [self._module_of(name) for name in self.seen("started") if name not in self.names]
        used = [*map(self._module_of, files), *absent]
        solved = [m for m in used if any(is_solved(name, m) for name in self._copies(m))]
        by_file_name = {module.rpartition(".")[2]: module for module in used}
        named = [by_file_name.get(stem, stem) for stem in stems]
        self._are_stated = bool(named or solved)
        plain = [name for name in files if name not in tools]
        # A solution may itself import unittest, or be called `utils.py`.
        unlikely = [name for name in files if not self._is_among_the_tests(name)]
        unlikely = unlikely or [name for name in files if name not in self.seen("tool")]
        written = [self._module_of(name) for name in plain or ([] if absent else unlikely)]
        oracles = [m for m in written if is_solved(m) and len({*written, *absent}) > 1]
        written = [module for module in written if module not in oracles]
        self.modules = list(dict.fromkeys(named or solved or written or absent))

    def _is_a_helper(self, name: str) -> bool:
        if name in self.seen("tool") or self._is_among_the_tests(name):
            return True
        return bool(_HELPER.fullmatch(Path(name).stem)) and not self._is_tested_alone(name)

    def _is_tested_alone(self, name: str) -> bool:
        """Return whether some test uses this file and no other code, and so is a test of it."""
        if any(self.seen(kind, [name]) for kind in ("ran", "started", "lacked")):
            return False
        others = {Path(other).stem for other in self.seen("ran") if other not in self.tests}
        others |= {module.rpartition(".")[2] for module in self.seen("lacked")}
        sources = (
            self.texts[test]
            for test in self.tests
            if test.endswith(".py") and not self.seen("started", None, test)
        )
        return any(
            used & others == {Path(name).stem}
            for source in sources
            for used in modules_used_by_each_test(source)
        )

    def _is_among_the_tests(self, name: str) -> bool:
        folder = Path(name).parent
        is_for_tests = any(Path(test).parent == folder for test in self.tests) and folder.name
        return bool(is_for_tests) or Path(name).stem in ("conftest", "__init__")

    def _module_of(self, file: str) -> str:
        """Return the name by which a file was imported, dotted if the tests spell it so."""
        parts = Path(file).with_suffix("").parts
        texts = "\n".join(self.texts[name] for name in self.tests)
        for start in range(len(parts) - 1):
            package = re.escape(".".join(parts[start:-1]))
            if re.search(rf"\b{package}(\.| +import .*\b){parts[-1]}\b", texts):
                return ".".join(parts[start:])
        return parts[-1]

    def _file_of(self, module: str) -> str:
        """Return the path at which the tests found a module, or else would find it."""
        found = (name for name in self.seen("ran") if self._module_of(name) == module)
        return next(found, module.replace(".", "/") + ".py")

    def _imported_by_tests(self) -> list[str]:
        helpers = filter(self._is_a_helper, self.seen("ran"))
        return self.seen("ran", [*self.tests, *helpers])

    def _modules_used(self, test_file: str) -> list[str]:
        files = [*self.seen("ran", None, test_file), *self.seen("started", None, test_file)]
        return [*map(self._module_of, files), *self.seen("lacked", None, test_file)]

    def _run_by(self, files: Iterable[str]) -> list[str]:
        """Return these files, and the folder's other files that they import, directly or not."""
        found = list(files)
        for name in found:
            uses = (other for other in self.seen("ran") if self._imports(name, other))
            found += [other for other in uses if other not in found and other not in self.tests]
        return found

    def _imports(self, name: str, other: str) -> bool:
        """Return whether the file `name` imports the file `other`.

        A module runs only for its first importer, so the solution's text is searched as well.
        """
        module = self._module_of(name)
        solution = self._solution_and_starter(module).get("reference", name)
        statement = rf"(?m)^\s*(from|import) .*\b{re.escape(Path(other).stem)}\b"
        is_spelt = re.search(statement, self.texts.get(solution, ""))
        return bool(is_spelt) or other in self.seen("ran", [name])

    def _parts_of_the_solution(self, module: str) -> list[str]:
        """Return the other files that a module's solution imports, and students must write too."""
        own = set(map(self._file_of, self.modules))
        is_apart = self._are_stated or "starter" in self._solution_and_starter(module)
        parts = []
        for name in self._run_by([self._file_of(module)]):
            if name not in own and Path(name).stem != "__init__":
                solved = self._placements([self._module_of(name)]).get(name)
                if solved or not is_apart or self._has_a_role(name):
                    parts.append(solved or name)
        return parts

    def _beside_the_module(self, name: str, module: str) -> str:
        package = module.rpartition(".")[0].replace(".", "/")
        file = f"{without_role(Path(name).stem) or Path(name).stem}.py"
        return f"{package}/{file}" if package and f"{package}/" in name else file

    def _given(self, tests: list[str]) -> list[str]:
        """Return the files that the solution used in these tests, and no student writes."""
        own = list(map(self._file_of, self.modules))
        solution = self._run_by(own)
        parts = {Path(name).name for m in self.modules for name in self._parts_of_the_solution(m)}
        given = []
        for test in tests:
            written = self.seen("wrote", None, test)
            read = [name for name in self.seen("read", solution, test) if name not in written]
            read += self.seen("passed", None, test)
            given += [*(name for name in self.seen("ran", None, test) if name in solution), *read]
        return [
            name
            for name in dict.fromkeys(given)
            if name in self.names
            and name not in own
            and Path(name).name not in {*parts, "__init__.py"}
            and not (name in self._code and self._has_a_role(name))
        ]

    def _oracles(self, test_file: str = "") -> list[str]:
        """Return the solutions that tests import by their own names, to compare answers with."""
        own = set(map(self._file_of, self.modules))
        ran = self.seen("ran", None, test_file)
        return [
            name
            for name in self._imported_by_tests()
            if name in ran and name not in own and is_solved(name)
        ]

    # What names say.

    def _has_a_role(self, name: str) -> bool:
        stem = Path(name).stem
        module = stem if stem in self.modules else without_role(stem)
        return is_solved(name, module) or is_unsolved(name, module)

    def _copies(self, module: str) -> list[str]:
        return copies_of(module, self._code)

    def _solution_and_starter(self, module: str) -> dict[str, str]:
        return solution_and_starter(module, self._code, is_alone=self.modules == [module])
