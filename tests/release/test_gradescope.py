"""The zip's own scripts, in Gradescope's layout.

Packages are shared with the environment that runs the tests, so nothing is fetched.
scripts/prove-install does the same from nothing, on Python 3.10.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from grader.sandbox.layers import available_layers, confines_files
from tests.release.kits import FITS_THE_EXAMPLES, copy_of_kit, release, shipped_kit
from tests.support import GOOD, TAKEAWAY, notebook, run_grader, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

ZIP = "autograder.zip"
VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
# Any user can run the system's Python, and not always ours.
SYSTEM_PYTHON = Path("/usr/bin", VERSION)


@pytest.fixture(scope="module")
def root():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        release(root / "out", "--gradescope")
        with zipfile.ZipFile(root / "out/autograder.zip") as archive:
            for entry in archive.infolist():
                os.chmod(archive.extract(entry, root / "source"), entry.external_attr >> 16)
        shutil.rmtree(root / "out")
        sharing = f"grader-venv/lib/{VERSION}/site-packages/shared.pth"
        write_files(root, {sharing: sysconfig.get_path("purelib")})
        trial = [SYSTEM_PYTHON, "-c", "import ensurepip"]
        usable = SYSTEM_PYTHON.exists() and subprocess.run(trial).returncode == 0
        python = str(SYSTEM_PYTHON) if usable else sys.executable
        run(root, "setup.sh", AUTOGRADER_PYTHON=python, PIP_NO_INDEX="1", PIP_COMPILE="0")
        yield root


def run(root, script, **variables):
    environment = {**os.environ, "AUTOGRADER_ROOT": str(root), **variables}
    done = subprocess.run(
        [root / "source" / script], cwd=root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def submit(root, files, **variables):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    (root / "submission").mkdir()
    write_files(root / "submission", files)
    for_staff = run(root, "run_autograder", **variables)
    assert os.listdir(root / "results") == ["results.json"]
    results = json.loads((root / "results/results.json").read_bytes())
    return results, {test["name"]: test for test in results["tests"]}, for_staff


def test_an_image_with_another_python_gets_the_courses(root, tmp_path):
    """Stand-ins record what they are asked, since the real ones would fetch an interpreter."""
    stand_in = f"""#!/bin/sh
echo "$0 $*" >> {tmp_path}/asked
case "$*" in
*version_info*) echo 3.9 ;;
"-m venv"*) mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/uv" ;;
*"python install"*) cp "$0" {tmp_path}/fetched ;;
*"python find"*) ls {tmp_path}/fetched ;;
esac
"""
    write_files(tmp_path, {"python3": stand_in})
    (tmp_path / "python3").chmod(0o755)
    run(root, "setup.sh", AUTOGRADER_ROOT=str(tmp_path), PATH=f"{tmp_path}:{os.environ['PATH']}")
    asked = (tmp_path / "asked").read_text()
    assert f"python install {VERSION.removeprefix('python')}\n" in asked
    assert f"{tmp_path}/fetched -m venv {tmp_path}/grader-venv\n" in asked


def test_the_zip_has_every_fixture_and_no_solution(root):
    assert (root / "source/assignment/fixtures/coingame/unseen.json").exists()
    assert [path.name for path in (root / "source").rglob("*.py")] == ["takeaway.py"] * 2
    assert len(list(root.glob("grader-venv/lib/*/site-packages/grader-*+kit*.dist-info"))) == 1


def test_a_right_answer_gets_every_automatic_mark_and_the_rest_is_explained(root):
    results, tests, _ = submit(root, {"a.ipynb": notebook(GOOD), "takeaway.py": TAKEAWAY})
    assert results["score"] == sum(test.get("score", 0) for test in tests.values()) == 25
    assert "wait for a person, and are not in the score yet: 5" in results["output"]
    assert "score" not in tests["coingame: proof (? / 5, waits for a person)"]
    hidden = {name for name, test in tests.items() if test["visibility"] != "visible"}
    assert hidden == {"coingame: unseen", "takeaway: medium", "takeaway: large"}
    assert results["stdout_visibility"] == "hidden"


def test_what_students_see_does_not_depend_on_hidden_groups(root):
    def seen(source):
        results, tests, _ = submit(root, {"takeaway.py": source})
        shown = [test for test in tests.values() if test["visibility"] == "visible"]
        return results["score"], (results["output"], shown)

    (full, right), (part, wrong) = seen(TAKEAWAY), seen(FITS_THE_EXAMPLES)
    assert (full, part, right) == (10, 4, wrong)


def test_students_text_is_declared_as_text(root):
    results, tests, _ = submit(root, {"t.py": "def can_win(n):\n    raise OSError('<b>\\ud800')\n"})
    assert "<b>" in tests["takeaway: examples"]["output"]
    formats = {v for one in (results, *tests.values()) for k, v in one.items() if "format" in k}
    assert formats == {"text"}


def test_a_whole_kit_may_be_handed_in(root):
    files = {path.name: path.read_bytes() for path in shipped_kit().iterdir() if path.is_file()}
    results, _, for_staff = submit(root, {**files, "takeaway.py": TAKEAWAY})
    assert results["score"] == 10
    assert ".whl" not in for_staff


@pytest.mark.parametrize("files", [{}, {"work.zip": b"PK\x03\x04 broken"}])
def test_nothing_to_grade_is_a_zero_with_its_reason(root, files):
    results, tests, _ = submit(root, files)
    assert (results["score"], tests["takeaway: examples"]["status"]) == (0, "failed")
    assert tests["takeaway: examples"]["output"]


@pytest.mark.parametrize("lost", ["grader-venv", "source/assignment/fixtures"])
def test_our_own_failure_is_never_a_silent_zero(root, lost):
    (root / lost).rename(root / "away")
    try:
        results, _, for_staff = submit(root, {"takeaway.py": TAKEAWAY})
    finally:
        (root / "away").rename(root / lost)
    assert "this score is not your mark" in results["output"]
    assert "The grader failed" in for_staff


@pytest.mark.parametrize("without", ["", "landlock"])
def test_the_answers_and_results_are_out_of_reach(root, without):
    source = f"""\
def can_win(n):
    for name, mode in [
        ("source/assignment/fixtures/takeaway/large.json", "r"),
        ("source/assignment/grading.yaml", "r"),
        ("submission_metadata.json", "r"),
        ("results/results.json.partial", "a"),
        ("grader-venv/pyvenv.cfg", "a"),
    ]:
        try:
            open({str(root)!r} + "/" + name, mode).close()
            return name
        except PermissionError:
            pass
    return n % 7 > 1
"""
    write_files(root, {"submission_metadata.json": "{}"})
    results, _, for_staff = submit(root, {"t.py": source}, GRADER_WITHOUT=without)
    assert ("as an unprivileged user" in for_staff) == can_switch_user(root)
    if can_switch_user(root) or (not without and confines_files(available_layers())):
        assert results["score"] == 10, for_staff
    else:
        assert "this score is not your mark" in results["output"]


def can_switch_user(root):
    python = (root / "grader-venv/bin/python").resolve()
    return os.geteuid() == 0 and all(folder.stat().st_mode & 1 for folder in python.parents)


@pytest.mark.parametrize(
    ("without", "reason"), [("landlock,fork", "no Landlock"), ("seccomp", "no seccomp")]
)
def test_an_unsafe_machine_gives_no_score(root, without, reason):
    results, _, _ = submit(root, {"takeaway.py": TAKEAWAY}, GRADER_WITHOUT=without)
    assert (results["score"], results["extra_data"]) == (0, {"grader_error": True})
    assert reason in results["output"]


COURSE = """\
questions:
  q:
    function: f
    imported_as: work
    reference: r.py
    criteria:
      first: {marks: 1, hidden: true, cases: {values: [97531]}}
      suite: {marks: 2, hidden: true, tests: test_secret.py}
      seen: {marks: 4, cases: {values: [1]}}
"""
SECRET_TEST = """\
from work import f
def test_it(tmp_path):
    (tmp_path / "a").write_text("86420")
    assert f(tmp_path / "a") == 86420
"""
# It answers rightly, unless it can get at something hidden.
PRYING = """\
import contextlib, psutil
def f(n):
    found = []
    if n == 97531:
        open({note!r}, "w").write(str(n))
    else:
        grading = psutil.Process().parent().parent()
        others = {{grading, *grading.children(recursive=True)}} - {{psutil.Process()}}
        wanted = [{secret!r}, *(f"/proc/{{other.pid}}/mem" for other in others)]
        for path in wanted + [{note!r}] * (n == 1):
            with contextlib.suppress(OSError):
                found.append(open(path).name)
    return found or (n if isinstance(n, int) else int(n.read_text()))
"""


def test_without_landlock_nothing_hidden_is_read_or_carried_into_feedback(root, tmp_path):
    if not can_switch_user(root):
        pytest.skip("this needs root, and a Python that any user can run")
    files = {"grading.yaml": COURSE, "r.py": "f = lambda n: n\n", "test_secret.py": SECRET_TEST}
    assert run_grader("fixtures", cwd=write_files(tmp_path, files)).returncode == 0
    other = root / "other"
    with zipfile.ZipFile(release(tmp_path / "out", "--gradescope", cwd=tmp_path) / ZIP) as archive:
        archive.extractall(other / "source")
    (other / "shared").mkdir()
    (other / "shared").chmod(0o777)
    note, secret = other / "shared/note", other / "source/assignment/test_secret.py"
    source = PRYING.format(note=str(note), secret=str(secret))
    write_files(other / "submission", {"work.py": source})
    # grader looks for pytest in the environment's own folder, and not among shared packages.
    shared = Path(sysconfig.get_path("purelib"))
    for path in (*shared.glob("pytest*"), shared / "psutil"):
        (root / f"grader-venv/lib/{VERSION}/site-packages" / path.name).symlink_to(path)
    module = [root / "grader-venv/bin/python", "-I", "-m", "grader.authoring.release.autograder"]
    done = subprocess.run(
        [*module, other, tmp_path / "results.json"],
        env={**os.environ, "GRADER_WITHOUT": "landlock"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "results.json").read_bytes())
    scores = [(test["name"], test.get("score"), test["visibility"]) for test in results["tests"]]
    # The note was written, and found only once the student's feedback had been settled.
    assert note.read_text() == "97531"
    assert scores == [
        ("q: first", 1, "after_published"),
        ("q: suite", 2, "after_published"),
        ("q: seen", 4, "visible"),
        ("q: seen (in the end, 0 / 4)", -4, "after_published"),
    ], done.stdout
    assert results["score"] == 3


def test_the_zip_does_not_go_into_a_kit(tmp_path):
    done = run_grader("release", "--gradescope", "--out", copy_of_kit(tmp_path) / "extra")
    assert done.returncode == 2
    assert "is a students' kit" in done.stderr


def test_a_zip_that_was_changed_by_hand_is_kept(tmp_path):
    def zips_after_a_release():
        release(tmp_path, "--gradescope")
        return sorted(path.name for path in tmp_path.iterdir())

    assert zips_after_a_release() == [ZIP]
    with zipfile.ZipFile(tmp_path / ZIP, "a") as archive:
        archive.writestr("mine.sh", "apt-get install graphviz")
    assert zips_after_a_release() == zips_after_a_release() == ["autograder-edited-1.zip", ZIP]
    assert "mine.sh" in zipfile.ZipFile(tmp_path / "autograder-edited-1.zip").namelist()
