"""This module reads a folder of check50's checks as one question, with a mark for each check."""

import re
import subprocess
from pathlib import Path
from typing import Any

import yaml

from grader.authoring.scaffold.moving.imported import Imported, files_in, unused_name
from grader.common.errors import GraderError
from grader.common.text import listing
from grader.rubric.files import read_named, read_text
from grader.sandbox.interpreter import find_interpreter

_SETTINGS = (".cs50.yml", ".cs50.yaml")
_CHECKS = "__init__.py"
# Its name here. As a package, the folder would be imported under the name of the student's program.
_RENAMED = "checks.py"
_OTHER_CHECKS = re.compile(r"""import_checks\(\s*["']([^"']+)""")
_LOOKED_FOR = re.compile(r"""(?:exists\(\s*["']|python3? +)([\w/-]+\.py)\b""")


class _SettingsLoader(yaml.SafeLoader):
    """This loader reads `!require a.py` as ("require", "a.py"), and likewise the other tags."""


_SettingsLoader.add_multi_constructor("!", lambda _, tag, node: (tag, node.value))


def is_check50(folder: Path) -> bool:
    checks = folder / _CHECKS
    has_checks = checks.is_file() and re.search(r"(?m)^import check50\b", read_text(checks))
    return bool(has_checks or _settings(folder))


def read_check50(folder: Path, python: str | None) -> Imported:
    _require_compiled_for(python, folder)
    folder, imported = folder.resolve(), Imported(folder.name)
    settings, place = _settings(folder), f"checks/{folder.name}"
    checks = settings.get("checks", _CHECKS)
    _copy(folder, imported)
    if isinstance(checks, dict):
        file = imported.add_file(f"{place}/{_RENAMED}", _as_python(checks, folder))
    elif (file := f"{place}/{_name_here(str(checks))}") not in imported.files:
        raise GraderError(f"{folder / str(checks)}: is not there. Give the folder with the checks.")
    rules = [rule for rule in settings.get("files") or () if isinstance(rule, tuple)]
    required = [name for tag, name in rules if tag == "require" and name.endswith(".py")]
    code = "\n".join(read_text(path) for path in folder.glob("*.py")) + str(checks)
    programs = required or _LOOKED_FOR.findall(code)
    if not programs:
        raise GraderError(f"{folder}: its checks ask for no .py file, and only Python is graded.")
    criterion = {"marks": None, "tests": file, "proportional": True}
    question = {"program": Path(programs[0]).name, "criteria": {"checks": criterion}}
    imported.questions[unused_name(folder.name)] = question
    if packages := settings.get("dependencies"):
        names = listing(map(str, packages))
        imported.lost.append(f"The checks need {names}. Give `--python` an environment with that.")
    return imported


def _require_compiled_for(python: str | None, folder: Path) -> None:
    """Refuse checks that come with another Python's bytecode, on which every answer would crash."""
    asking = "import importlib.util; print(importlib.util.MAGIC_NUMBER.hex())"
    for path in sorted(folder.glob("*.pyc"))[:1]:
        command = [find_interpreter(python).executable, "-I", "-c", asking]
        if read_named(path)[:4].hex() != subprocess.check_output(command, text=True).strip():
            raise GraderError(
                f"{path}: was compiled by another version of Python, so no answer could pass. "
                "Give that version with `--python`. If students write the tests, you can instead "
                "start from the source files, with `--student-tests`."
            )


def _settings(folder: Path) -> dict[str, Any]:
    """Return the `check50` section of the folder's settings, which is empty if there is none."""
    for path in filter(Path.is_file, (folder / name for name in _SETTINGS)):
        try:
            content = yaml.load(read_text(path), _SettingsLoader)
        except yaml.YAMLError as error:
            cause = " ".join(str(error).split())
            raise GraderError(f"{path}: is not valid YAML: {cause}. Fix it.") from None
        section = content.get("check50") if isinstance(content, dict) else None
        if section:
            return {"checks": _CHECKS, **(section if isinstance(section, dict) else {})}
    return {}


def _copy(folder: Path, imported: Imported) -> None:
    """Copy a folder of checks, and any folder beside it whose checks it imports."""
    for path in files_in(folder):
        name = f"checks/{folder.name}/{_name_here(path.relative_to(folder).as_posix())}"
        if name in imported.files:
            return
        imported.add_file(name, read_named(path))
    for path in folder.glob("*.py"):
        for other in _OTHER_CHECKS.findall(read_text(path)):
            _copy((folder / other).resolve(), imported)


def _name_here(name: str) -> str:
    return _RENAMED if name == _CHECKS else name


def _as_python(checks: dict[Any, Any], folder: Path) -> str:
    """Write the checks that check50 lets a course give in YAML as the Python that they mean."""
    lines = ["import check50"]
    for number, (title, runs) in enumerate(checks.items(), 1):
        if not (isinstance(runs, list) and all(isinstance(r, dict) and "run" in r for r in runs)):
            raise GraderError(f"{folder}: the check {title!r} is no list of `- run:`. Fix it.")
        lines += ["", "", "@check50.check()", f"def check_{number}():", f"    {str(title)!r}"]
        for run in runs:
            line = f"    check50.run({str(run['run'])!r})"
            for step, option in (("stdin", "prompt=False"), ("stdout", "regex=False")):
                if step in run:
                    parts = run[step] if isinstance(run[step], list) else [run[step]]
                    text = "\n".join(map(str, parts))
                    line += f".{step}({text!r}, {option})"
            lines.append(f"{line}.exit({run.get('exit')!r})")
    return "\n".join(lines) + "\n"
