import base64
import csv
import hashlib
import io
import json
import re
import shutil
import sys
import zipfile
from importlib import metadata

import grimp
import pytest
import yaml

from grader.authoring.release import wheel as wheels
from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from tests.release.kits import copy_of_kit, release, shipped_kit, unpacked_wheel, wheel_of
from tests.support import GOOD, PROJECT, RUBRIC, notebook, run_grader, write_files

SEQUENCES = PROJECT / "examples/sequences"


def contents(kit):
    """Every file, and every file in the wheel."""
    with zipfile.ZipFile(wheel_of(kit)) as wheel:
        files = {f"wheel/{name}": wheel.read(name) for name in wheel.namelist()}
    return files | {str(path): path.read_bytes() for path in kit.rglob("*") if path.is_file()}


def secrets(rubric):
    """Pairs of a kind and some text that gives one of that kind away."""

    def entries(hidden):
        for name, question in rubric.questions.items():
            for group in (key for key, one in question.groups.items() if one.hidden == hidden):
                path = rubric.folder / f"fixtures/{name}/{group}.json"
                yield from json.loads(path.read_bytes())["entries"]

    yield "seed", str(rubric.seed)
    for name, question in rubric.questions.items():
        yield "reference", (rubric.folder / question.reference).read_text(encoding="utf-8")
        for path in (rubric.folder / question.mistakes).glob("*.py"):
            yield "mistake", path.read_text(encoding="utf-8")
        fixtures = load_fixtures(rubric, name)
        yield from (("mistake", mistake.hint) for mistake in fixtures.known_mistakes)
        for group, cases in fixtures.groups.items():
            if question.groups[group].hidden:
                yield "hidden input", cases.inputs
    public = json.dumps(list(entries(hidden=False)))
    for entry in entries(hidden=True):
        if (text := f'"case": {json.dumps(entry["case"])}') not in public:
            yield "hidden input", text
        # A short answer, such as `true`, is in every kit by chance.
        if len(text := json.dumps(entry["answers"][-1].get("value"))) > 16 and text not in public:
            yield "hidden answer", text


def leaks(kit, rubric):
    everything = b"\0".join(b"".join(one.split()) for one in contents(kit).values())
    return {kind for kind, text in secrets(rubric) if b"".join(text.encode().split()) in everything}


def test_the_kit_holds_no_secret():
    assert leaks(shipped_kit(), load_rubric(RUBRIC)) == set()


def test_the_search_finds_every_kind_of_secret_inside_a_wheel(tmp_path):
    kit = copy_of_kit(tmp_path)
    planted = ["grading.yaml", "reference/takeaway.py", "fixtures/coingame/unseen.json"]
    with zipfile.ZipFile(wheel_of(kit), "a", zipfile.ZIP_DEFLATED) as wheel:
        for name in (*planted, "reference/mistakes/coingame/greedy.py"):
            wheel.write(PROJECT / name, f"grader/{name}")
    kinds = {"seed", "reference", "mistake", "hidden input", "hidden answer"}
    assert leaks(kit, load_rubric(RUBRIC)) == kinds


def test_an_installed_grader_leaves_its_own_assignments_out(tmp_path):
    """As in a wheel: the example lies inside the package, and so does an earlier kit's rubric."""
    installed = unpacked_wheel(shipped_kit(), tmp_path / "site")
    shutil.copytree(PROJECT / "grader", tmp_path / "site/grader", dirs_exist_ok=True)
    scaffold = tmp_path / "site/grader/authoring/scaffold"
    shutil.copytree(PROJECT / "reference", scaffold / "example_games/reference")
    done = run_grader("release", "--out", tmp_path / "kit", cwd=SEQUENCES, env=installed)
    assert done.returncode == 0, done.stderr
    names = [name for name in contents(tmp_path / "kit") if name.startswith("wheel/")]
    assert [name for name in names if "reference" in name or "coingame" in name] == []
    assert leaks(tmp_path / "kit", load_rubric(SEQUENCES / "grading.yaml")) == set()

    alone = unpacked_wheel(tmp_path / "kit", tmp_path / "other")
    done = run_grader("check", SEQUENCES / "reference/sequences.py", cwd=tmp_path, env=alone)
    assert done.returncode == 0, done.stdout
    assert "Passed: 5.5 of the 5.5 marks" in done.stdout


def test_the_wheel_alone_checks_a_notebook(tmp_path):
    installed = unpacked_wheel(shipped_kit(), tmp_path / "site")
    write_files(tmp_path, {"mine.ipynb": notebook(GOOD, "from grader import check\ncheck(f)")})
    done = run_grader("check", "mine.ipynb", cwd=tmp_path, env=installed)
    assert done.returncode == 0
    assert "the assignment that was installed with grader" in done.stdout


def test_init_from_a_kit_says_what_to_install(tmp_path):
    installed = unpacked_wheel(shipped_kit(), tmp_path / "site")
    done = run_grader("init", "mine", cwd=tmp_path, env=installed)
    assert done.returncode == 2
    assert "install the whole of grader" in done.stderr
    helped = run_grader("--help", cwd=tmp_path, env=installed).stdout
    assert set(re.findall(r"^  ([a-z]+)  ", helped, re.M)) == {"check", "extract", "doctor"}


def test_the_wheel_has_and_asks_for_exactly_what_its_modules_import():
    with zipfile.ZipFile(wheel_of(shipped_kit())) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    shipped = {
        name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for name in files
        if name.endswith(".py") and "/assignment/" not in name
    }
    graph = grimp.build_graph("grader", include_external_packages=True, cache_dir=None)
    # The public functions for a whole class import what they need when they are called.
    importers = (shipped & graph.modules) - {"grader.api"}
    imported = {one for name in importers for one in graph.find_modules_directly_imported_by(name)}
    assert {one for one in imported if one.startswith("grader")} <= shipped
    # Locks are for results folders, and the others are imported only where they are already used.
    others = imported - shipped - sys.stdlib_module_names - {"filelock", "numpy", "pandas"}
    providers = metadata.packages_distributions()
    needed = {providers[name][0].lower() for name in others if name in providers}
    [fields] = (text.decode() for name, text in files.items() if name.endswith("/METADATA"))
    asked = set(re.findall(r"Requires-Dist: ([\w-]+)", fields))
    declared = {re.match(r"[\w-]+", one)[0] for one in metadata.requires("grader")}
    assert asked == (needed | {"tzdata", "pytest-timeout"}) & declared - {"ipython"}


@pytest.mark.parametrize(("example", "optional"), [("tests", False), ("classes", True)])
def test_pytest_is_installed_only_for_an_assignment_that_has_tests(example, optional):
    rubric = load_rubric(PROJECT / "examples" / example / "grading.yaml")
    name, content = wheels.build_wheel({"grading.yaml": b""}, rubric)
    with zipfile.ZipFile(io.BytesIO(content)) as wheel:
        fields = wheel.read(name.replace("-py3-none-any.whl", ".dist-info/METADATA")).decode()
    assert ["extra" in one for one in re.findall("Dist: pytest.*", fields)] == [optional] * 2


def test_the_wheel_is_well_formed():
    with zipfile.ZipFile(wheel_of(shipped_kit())) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    about = wheel_of(shipped_kit()).name.replace("-py3-none-any.whl", ".dist-info")
    rows = list(csv.reader(files.pop(f"{about}/RECORD").decode().splitlines()))[:-1]
    assert {name: base64.urlsafe_b64decode(f"{one[7:]}=") for name, one, _ in rows} == {
        name: hashlib.sha256(content).digest() for name, content in files.items()
    }
    assert b"grader.__main__:run" in files[f"{about}/entry_points.txt"]


def test_the_wheels_version_follows_its_content():
    rubric = load_rubric(SEQUENCES / "grading.yaml")
    one, same, other = (wheels.build_wheel({"a": text}, rubric) for text in (b"a", b"a", b"b"))
    assert one == same
    assert one[0] != other[0]


def test_the_readme_and_workflows_install_the_wheel_and_check_each_starter():
    kit = shipped_kit()
    github = yaml.safe_load((kit / ".github/workflows/check.yml").read_bytes())
    gitlab = yaml.safe_load((kit / ".gitlab-ci.yml").read_bytes())
    steps = [step["run"] for step in github["jobs"]["check"]["steps"] if "run" in step]
    readme = (kit / "README.md").read_text(encoding="utf-8")
    for text in (steps[0], gitlab["default"]["before_script"][0], readme):
        assert f"pip install ./{wheel_of(kit).name}" in text
    assert steps[2].strip() == "grader check takeaway.py --only takeaway --format github"
    assert gitlab["check takeaway.py"]["script"][-1] == "grader check takeaway.py --only takeaway"
    assert (kit / "coingame.ipynb").read_bytes() == (
        PROJECT / "starter/coingame.ipynb"
    ).read_bytes()


COUNT = "def count(n):\n    return n + len(open('words.txt').read().split())\n"
COURSE = """\
python: {python}
limits: {{cpu: 30x}}
deadline: {{due: 2030-01-01 12:00, extensions: {{zuleika: 2030-01-02 12:00}}}}
questions:
  count:
    function: count
    reference: solution.py
    data: [../shared/words.txt]
    {extra}
    criteria:
      first: {{marks: 1, cases: {{values: [1]}}, compare: {{checker: "../shared/same.py:same"}}}}
      second: {{marks: 1, cases: {{values: [2]}}, hidden: {hidden}}}
      quick: {{marks: 1, total_cpu: 40x, needs: [first]}}
"""


def course(tmp_path, hidden="false", extra=""):

    rubric = COURSE.format(python=sys.executable, hidden=hidden, extra=extra)
    same = "def same(arguments, expected, returned):\n    return expected == returned\n"
    files = {"week/grading.yaml": rubric, "week/solution.py": COUNT, "shared/same.py": same}
    write_files(tmp_path, {**files, "shared/words.txt": "a b c"})
    if not (tmp_path / "week/fixtures").exists():
        assert run_grader("fixtures", cwd=tmp_path / "week").returncode == 0
    return tmp_path / "week"


def test_a_kit_needs_nothing_from_the_instructors_machine(tmp_path):
    kit = release(tmp_path / "far/kit", cwd=course(tmp_path))
    shutil.rmtree(tmp_path / "shared")
    rubric = load_rubric(kit / "grading.yaml")
    assert (rubric.python, rubric.deadline) == (None, None)
    assert isinstance(rubric.questions["count"].criteria["quick"].total_cpu, float)
    assert "count" in (kit / "count.py").read_text(encoding="utf-8")
    done = run_grader("check", "count.py", cwd=write_files(kit, {"count.py": COUNT}))
    assert "Passed: 3 of the 3 marks" in done.stdout, done.stdout + done.stderr


def test_releasing_again_removes_what_is_now_hidden_and_keeps_what_is_not_ours(tmp_path):
    kit = release(tmp_path / "kit", cwd=course(tmp_path))
    write_files(kit, {"notes.txt": "mine"})
    release(kit, cwd=course(tmp_path, hidden="true"))
    assert [path.name for path in kit.glob("fixtures/*/*")] == ["first.json"]
    assert (len(list(kit.glob("*.whl"))), (kit / "notes.txt").exists()) == (1, True)

    write_files(kit, {"count.py": "my work"})
    done = run_grader("release", "--out", kit, cwd=tmp_path / "week")
    assert (done.returncode, (kit / "count.py").read_text(encoding="utf-8")) == (2, "my work")


def test_a_starter_that_is_the_solution_is_refused(tmp_path):
    folder = course(tmp_path, extra="starter: solution.py")
    done = run_grader("release", "--out", tmp_path / "kit", cwd=folder)
    assert done.returncode == 2
    assert "solution.py, line 1: handed in as it is, it earns" in done.stderr
    assert not (tmp_path / "kit").exists()


@pytest.mark.parametrize("out", [".", "..", "../autograder"])
def test_a_kit_does_not_go_where_hidden_answers_are(tmp_path, out):
    folder = shutil.copytree(SEQUENCES, tmp_path / "course")
    write_files(tmp_path, {"autograder/autograder.zip": ""})
    done = run_grader("release", "--out", out, cwd=folder)
    assert done.returncode == 2
    assert "holds the hidden answers" in done.stderr


def test_a_check_loads_no_more_of_beautiful_soup_than_its_decoder(tmp_path):
    installed = unpacked_wheel(shipped_kit(), tmp_path / "site")
    write_files(tmp_path, {"mine.py": GOOD})
    done = run_grader("check", "mine.py", cwd=tmp_path, env={**installed, "PYTHONVERBOSE": "1"})
    assert done.returncode == 0
    assert "import 'bs4.dammit'" in done.stderr
    assert "import 'bs4.element'" not in done.stderr
