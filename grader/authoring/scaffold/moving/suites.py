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
    r"(?<![a-z])(solutions?|soln?|reference|ref|answers?|model|exe?ampl[ea]r?)(?![a-z])"
)
_UNSOLVED = re.compile(r"(?<![a-z])(starter|skeleton|template|stubs?|handout|student)(?![a-z])")
_HELPER = re.compile(r"helper|util|conftest|fixture|support|test")
_HIDDEN = re.compile(r"hidden|private|secret")
_HANDED_IN = re.compile(r"submission/(?:[\w/]+/)?(\w+)\.py|check_submitted_files\((\[.*?\])", re.S)
_SCRIPTS = {
    "setup.sh": "is not run: give `--python` an environment that has what it installs",
    "run_autograder": "is not run, so nothing that it does but run the tests is done",
}


def read_suites(folder: Path, title: str) -> Imported:
    """A question for each module, and a criterion for each file of tests. Their marks are unset."""
    files = [*files_in(folder), *sorted(folder.glob(".meta/*.py"))]
    names = [path.relative_to(folder).as_posix() for path in files]
    texts = {
        name: read_text(folder / name)
        for name in names
        if name.endswith(".py") or name in _SCRIPTS or _TEST_FILE.fullmatch(Path(name).name)
    }
    tests = [n for n in texts if _TEST_FILE.fullmatch(Path(n).name) and _A_TEST.search(texts[n])]
    if not tests:
        raise GraderError(
            f"{title}: has no file of tests, such as test_a.py, and no notebook of nbgrader's or "
            "Otter's. Give such a folder, or the solution's own file."
        )
    code = [name for name in names if name.endswith((".py", ".ipynb")) and name not in tests]
    modules, is_certain = _students_modules(texts, tests, code)
    if not modules:
        raise GraderError(
            f"{title}: its tests import no module that students write, and only Python modules "
            "can be carried over. For a program, start from `grader init --from SOLUTION.py`."
        )
    imported = Imported(Path(title).stem)
    owners = {name: _module_under_test(name, texts[name], modules) for name in tests}
    private = {
        name for name in code if _SOLVED.search(name.lower()) or _UNSOLVED.search(name.lower())
    }
    private |= {name for one in modules for name in _copies(one, code)}
    others = [n for n in names if n not in private and n not in _SCRIPTS and not n.endswith(".zip")]
    for module in modules:
        question: Json = {"module": module}
        for key, name in _solution_and_starter(module, code, len(modules) == 1).items():
            place = f"{key}/{module.replace('.', '/')}{Path(name).suffix}"
            question[key] = imported.add_file(place, read_named(folder / name))
        if "reference" not in question:
            imported.lost.append(f"`{module}`: no solution was found, so its tests were not tried.")
        else:
            solution = imported.files[question["reference"]].decode(errors="replace")
            used = {f"{one.replace('.', '/')}.py" for one in _imports(solution)}
            data = [n for n in others if n not in tests and (n in used or Path(n).name in solution)]
            # Unless it is plain that students are given a module, it is part of the solution.
            for name in [
                n
                for n in code
                if (n in data and not is_certain) or (n in private and Path(n).name in used)
            ]:
                imported.files.setdefault(f"reference/{Path(name).name}", read_named(folder / name))
            if data := [name for name in data if is_certain or name not in code]:
                question["data"] = imported.add_data(folder, (folder / name for name in data))
        criteria: Json = {}
        for name in (name for name in tests if owners[name] == module):
            key = unused_name(re.sub(r"^tests?_|_tests?$", "", Path(name).stem), criteria)
            hidden = {"hidden": True} if _HIDDEN.search(name.lower()) else {}
            criteria[key] = {"marks": None, "tests": name, "proportional": True, **hidden}
        if criteria:
            imported.questions[unused_name(module, imported.questions)] = {
                **question,
                "criteria": criteria,
            }
    words = set(
        re.findall(r"\w+", "\n".join(texts[n] for n in texts if n not in private | {*_SCRIPTS}))
    )
    for name in others:
        stem = Path(name).stem
        if name not in code or stem in {*words, "conftest", "__init__"}:
            imported.add_file(name, read_named(folder / name))
    imported.lost += [f"{name} {_SCRIPTS[name]}." for name in _SCRIPTS if name in texts]
    if ranked := [name for name in tests if "@leaderboard" in texts[name]]:
        imported.lost.append(f"{listing(ranked)}: there is no leaderboard.")
    return imported


def _imports(text: str) -> list[str]:
    found: list[str] = []
    for package, first, plain in _IMPORT.findall(text):
        found += (
            [package, f"{package}.{first}"] if package else re.findall(r"(?:^|,) *([\w.]+)", plain)
        )
    return [name for name in dict.fromkeys(found) if not name.startswith(".")]


def _copies(module: str, code: list[str]) -> list[str]:
    """The files that may be `module`: `a.py` in any folder, `a_solution.py`, and so on."""

    def plain(name: str) -> str:
        return _UNSOLVED.sub("", _SOLVED.sub("", Path(name).stem.lower())).strip("_-. ")

    last = module.rpartition(".")[2]
    within = [
        name for name in code if "." not in module or module.split(".")[-2] in Path(name).parts
    ]
    return [name for name in within if Path(name).stem == last or plain(name) == last.lower()]


def _students_modules(
    texts: dict[str, str], tests: list[str], code: list[str]
) -> tuple[list[str], bool]:
    """What the tests import that students write, and whether all other code is surely given."""
    named = [one for name in tests for one in _imports(texts[name])]
    named = [
        one for one in dict.fromkeys(named) if one.partition(".")[0] not in sys.stdlib_module_names
    ]
    declared = [
        name
        for copied, checked in _HANDED_IN.findall("\n".join(texts.values()))
        for name in ([copied] if copied else re.findall(r"(\w+)\.py", checked))
    ]
    solved = [one for one in named if any(_SOLVED.search(n.lower()) for n in _copies(one, code))]
    if declared or solved:
        return list(dict.fromkeys(declared or solved)), True
    named = [one for one in named if not _HELPER.search(one) or len(named) == 1]
    absent = [one for one in named if "." not in one and not find_spec(one)]
    return [one for one in named if _copies(one, code)] or absent, False


def _module_under_test(name: str, text: str, modules: list[str]) -> str:
    imports = _imports(text)
    return max(
        modules, key=lambda one: (one in imports, one.rpartition(".")[2] in name, text.count(one))
    )


def _solution_and_starter(module: str, code: list[str], is_alone: bool) -> dict[str, str]:
    copies = sorted(_copies(module, code), key=lambda name: name.count("/"))
    starters = [name for name in copies if _UNSOLVED.search(name.lower())]
    solved = [name for name in copies if _SOLVED.search(name.lower()) and name not in starters]
    solved += [name for name in code if is_alone and _SOLVED.fullmatch(Path(name).stem.lower())]
    plain = [name for name in copies if name not in {*starters, *solved}]
    # Beside a file that is called the solution, the module's own file is what students start from.
    starters += [name for name in plain if solved and "/" not in name]
    found = {"reference": solved or plain, "starter": starters}
    return {key: names[0] for key, names in found.items() if names}
