"""Reading a folder of test files, such as a Gradescope autograder's source."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

from grader.authoring.scaffold.moving.imported import Imported, Json, files_in, unused_name
from grader.common.errors import GraderError
from grader.common.text import listing
from grader.rubric.files import read_named, read_text

_TEST_FILE = re.compile(r"(test.*|.*_tests?)\.py|.*test.*\.(txt|rst|md)|.*\.doctest")
_A_TEST = re.compile(r"^\s*(async )?def test|^\s*>>> |\bTestCase\b|\bmetaclass=", re.M)
_IMPORT = re.compile(r"^[ \t>.]*(?:from +([\w.]+) +import +\(?\s*(\w*)|import +([\w., ]+))", re.M)
_SOLVED = re.compile(
    r"(?<![a-z])(solutions?|soln?|reference|ref|answers?|model|example|exemplar)(?![a-z])"
)
_UNSOLVED = re.compile(r"(?<![a-z])(starter|skeleton|template|stubs?|handout|student)(?![a-z])")
_HELPER = re.compile(r"helper|util|conftest|fixture|support|test")
_HIDDEN = re.compile(r"hidden|private|secret")
_HANDED_IN = re.compile(r"submission/[\w/]+\.py|check_submitted_files\(\[.*?\]", re.S)
_PACKAGES = "requirements.txt"
_UNUSED = re.compile(r"run_autograder|Pipfile.*|Makefile|[A-Z]+\.md|[^/]*\.(sh|zip)")
_SCRIPTS = {
    "setup.sh": "is not run: give `--python` an environment that has what it installs",
    "run_autograder": "is not run, so nothing that it does but run the tests is done",
}


def read_suites(folder: Path, title: str) -> Imported:
    """A question for each module, and a criterion for each file of tests. Their marks are unset."""
    source = _Folder(folder)
    if not source.tests:
        raise GraderError(
            f"{title}: has no file of tests, such as test_a.py, and no notebook of nbgrader's or "
            "Otter's. Give such a folder, or the solution's own file."
        )
    if not source.modules:
        raise GraderError(
            f"{title}: its tests import no module that students write, and only Python modules "
            "can be carried over. For a program, start from `grader init --from SOLUTION.py`."
        )
    imported = Imported(title)
    for module in source.modules:
        question = source.question(module, imported)
        if question["criteria"]:
            imported.questions[unused_name(module, imported.questions)] = question
    imported.add_data(folder, (folder / name for name in source.for_the_tests()))
    imported.lost += [f"{name} {_SCRIPTS[name]}." for name in _SCRIPTS if name in source.texts]
    if ranked := [name for name in source.tests if "@leaderboard" in source.texts[name]]:
        imported.lost.append(f"{listing(ranked)}: there is no leaderboard.")
    return imported


class _Folder:
    """Files go by their paths within it. `stated` modules are plainly all that students write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        paths = [*files_in(folder), *sorted(folder.glob(".meta/*.py"))]
        self.names = [path.relative_to(folder).as_posix() for path in paths]
        tests = [name for name in self.names if _TEST_FILE.fullmatch(Path(name).name)]
        read = (n for n in self.names if n.endswith(".py") or n in (*_SCRIPTS, *tests, _PACKAGES))
        self.texts = {name: read_text(folder / name) for name in read}
        self.tests = [name for name in tests if _A_TEST.search(self.texts[name])]
        self.code = [n for n in self.names if n.endswith((".py", ".ipynb")) and n not in self.tests]
        named = _imports(
            "\n".join(self.texts[n] for n in self.texts if n in self.tests or "conftest" in n)
        )
        self.stated = self._handed_in() or [
            one for one in named if any(_is(_SOLVED, name, one) for name in self._copies(one))
        ]
        named = [one for one in named if not _HELPER.search(one) or len(named) == 1]
        packages = self.texts.get(_PACKAGES, "")
        absent = (
            one for one in named if "." not in one and one not in packages and not find_spec(one)
        )
        self.modules = self.stated or list(filter(self._copies, named)) or list(absent)
        if self.modules and not self.stated:
            self.modules = list(dict.fromkeys(map(self._module_tested_by, self.tests)))
        self.private = {name for one in self.modules for name in self._copies(one)}
        self.private |= {
            n for n in self.code if _is(_SOLVED, n, Path(n).stem) or _is(_UNSOLVED, n, Path(n).stem)
        }

    def question(self, module: str, imported: Imported) -> Json:
        question: Json = {"module": module}
        for key, name in self._solution_and_starter(module).items():
            place = f"{key}/{module.replace('.', '/')}{Path(name).suffix}"
            question[key] = imported.add_file(place, read_named(self.folder / name))
        if "reference" not in question:
            imported.lost.append(f"`{module}`: no solution was found, so its tests were not tried.")
        solution = imported.files.get(question.get("reference", ""), b"").decode(errors="replace")
        used = {f"{one}.py" for one in _imports(solution) if one not in self.modules}
        is_apart = self.stated or "starter" in question
        for name in self.names:
            file = Path(name).name
            if file in used and (name in self.private or not is_apart):
                imported.add_file(f"reference/{file}", read_named(self.folder / name))
                imported.lost.append(
                    f"{name}: is taken for part of the solution. If it is given, list it in `data`."
                )
            elif name in used or (
                name not in self.texts and name not in self.private and file in solution
            ):
                question.setdefault("data", []).append(
                    imported.add_file(name, read_named(self.folder / name))
                )
        criteria: Json = {}
        for name in (one for one in self.tests if self._module_tested_by(one) == module):
            key = unused_name(re.sub(r"^tests?_|_tests?$", "", Path(name).stem), criteria)
            hidden = {"hidden": True} if _HIDDEN.search(name.lower()) else {}
            criteria[key] = {"marks": None, "tests": name, "proportional": True, **hidden}
        return {**question, "criteria": criteria}

    def for_the_tests(self) -> list[str]:
        """The tests, the code that they may import, and all that may be their data."""
        kept = [
            name for name in self.names if name not in self.private and not _UNUSED.fullmatch(name)
        ]
        words = set(re.findall(r"\w+", " ".join(self.texts.get(name, "") for name in kept)))
        words |= {"conftest", "__init__"}
        return [name for name in kept if name not in self.code or Path(name).stem in words]

    def _handed_in(self) -> list[str]:
        found = _HANDED_IN.findall("\n".join(self.texts.values()))
        return list(dict.fromkeys(re.findall(r"(\w+)\.py\b", " ".join(found))))

    def _copies(self, module: str) -> list[str]:
        """The files that may be `module`: `a.py` in any folder, `a_solution.py`, `solution.py`."""
        *packages, last = module.split(".")

        def is_copy(path: Path) -> bool:
            left = _UNSOLVED.sub("", _SOLVED.sub("", path.stem.lower())).strip("_-. ")
            return (path.stem == last or left == last.lower()) and {*packages} <= {*path.parts}

        return sorted(
            (name for name in self.code if is_copy(Path(name))), key=lambda n: n.count("/")
        )

    def _solution_and_starter(self, module: str) -> dict[str, str]:
        copies = self._copies(module)
        starters = [name for name in copies if _is(_UNSOLVED, name, module)]
        solved = [name for name in copies if _is(_SOLVED, name, module) and name not in starters]
        if len(self.modules) == 1:
            solved += [
                n for n in self.code if _SOLVED.fullmatch(Path(n).stem.lower()) and n not in copies
            ]
            self.private.update(solved)
        plain = [name for name in copies if name not in {*starters, *solved}]
        # Beside a file that is called the solution, the module's own is what students start from.
        starters += [name for name in plain if solved and "/" not in name]
        found = {"reference": solved or plain, "starter": starters}
        return {key: names[0] for key, names in found.items() if names}

    def _module_tested_by(self, name: str) -> str:
        text = self.texts[name]
        return max(
            self.modules, key=lambda one: (one in _imports(text), one in name, text.count(one))
        )


def _is(kind: re.Pattern[str], name: str, module: str) -> bool:
    """Whether a file's path has a word of this kind, other than in its module's own name."""
    folder, _, file = name.lower().rpartition("/")
    return bool(kind.search(f"{folder}/{file.replace(module.rpartition('.')[2].lower(), '', 1)}"))


def _imports(text: str) -> list[str]:
    """The modules outside the standard library that code or a doctest may import."""
    found: list[str] = []
    for package, first, plain in _IMPORT.findall(text):
        found += (
            [package, f"{package}.{first}"] if package else re.findall(r"(?:^|,) *([\w.]+)", plain)
        )
    known = {"", *sys.stdlib_module_names}
    return [name for name in dict.fromkeys(found) if name.partition(".")[0] not in known]
