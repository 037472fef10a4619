"""What the grading machine does to a run is never held against the student."""

import os
import signal
import subprocess
import sys
import sysconfig
import time

import pytest

import grader as api
from grader.extract import documents
from grader.grading import Grader, limits
from grader.sandbox import Sandbox, watch
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Job
from grader.sandbox.layers import Layer, available_layers
from grader.sandbox.process import Process
from tests.grading.toy import RIGHT, TWO_GROUPS, burning, toy_rubric
from tests.sandbox.jobs import program
from tests.support import assess, read_submissions, run_grader, verdicts, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's layers and limits")
needs_all_layers = pytest.mark.skipif(
    not {Layer.LANDLOCK, Layer.SECCOMP} <= available_layers(), reason="needs every layer"
)
PASSED = {"low": "passed", "high": "passed"}


def reading(expression):
    return f"import os, pathlib\ndef double(n):\n    return n * int({expression})\n"


@pytest.fixture
def rubric(tmp_path):
    write_files(tmp_path, {"data/k.txt": "2", "course/ann.py": reading("open('k.txt').read()")})
    return toy_rubric(tmp_path / "course", question="data: [../data/k.txt]")


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("files"), {"data/k.txt": "2"})
    with Grader(toy_rubric(folder / "course", question="data: [../data/k.txt]")) as grader:
        yield grader


def grant_nothing_under(monkeypatch, folder):
    from landlock import Ruleset

    allow = Ruleset.allow

    def pretend(self, path, rules):
        if not path.startswith(os.path.realpath(folder)):
            allow(self, path, rules=rules)

    monkeypatch.setattr(Ruleset, "allow", pretend)


@needs_all_layers
def test_data_where_rules_grant_nothing_is_served_from_a_copy(rubric, monkeypatch):
    grant_nothing_under(monkeypatch, rubric.folder.parent)
    question = api.grade_file(rubric, rubric.folder / "ann.py").questions["double"]
    assert (question.score, question.provenance.confinement) == (3, "landlock+seccomp+rlimits")


@needs_all_layers
def test_packages_where_rules_grant_nothing_cost_the_layer_and_no_marks(rubric, monkeypatch):
    grant_nothing_under(monkeypatch, sysconfig.get_path("purelib"))
    with pytest.raises(api.GraderError, match=r"told to allow.*site-packages.*/mnt/c"):
        api.grade_file(rubric, rubric.folder / "ann.py")
    result = api.grade_file(rubric, rubric.folder / "ann.py", allow_unconfined=True)
    assert (result.score, result.questions["double"].provenance.confinement) == (
        3,
        "seccomp+rlimits",
    )


@needs_all_layers
@pytest.mark.parametrize(
    ("program", "cause"),
    [(b"\xff" * 8, "Invalid argument"), (b"\6\0\0\0\0\0\xff\x7f", "does not shut")],
    ids=["refused", "allows-everything"],
)
def test_a_filter_that_does_not_work_is_reported_and_done_without(monkeypatch, program, cause):
    monkeypatch.setattr("grader.sandbox.seccomp_filter.compile_filter", lambda: program)
    with Sandbox() as sandbox:
        assert sandbox.layers == available_layers() - {Layer.SECCOMP}
        assert cause in sandbox.why_missing(Layer.SECCOMP)


def test_the_graders_environment_is_shut_without_landlock(rubric):
    peeks = (
        "import os\ndef double(n):\n"
        "    grader = open(f'/proc/{os.getppid()}/stat').read().rpartition(')')[2].split()[1]\n"
        "    return open(f'/proc/{grader}/environ').read().count('CANARY_SECRET')\n"
    )
    write_files(rubric.folder, {"peeks.py": peeks})
    # With root's capabilities, the grader would be shut off from its children anyway.
    as_a_user = (
        "from grader.sandbox.child.confine import LinuxCalls; LinuxCalls().prepare(None, b'')\n"
        "from grader.cli import main; main(['check', 'peeks.py'])"
    )
    env = {**os.environ, "GRADER_WITHOUT": "landlock", "CANARY_SECRET": "1"}
    done = subprocess.run(
        [sys.executable, "-c", as_a_user],
        cwd=rubric.folder,
        env=env,
        capture_output=True,
        text=True,
    )
    assert "raised PermissionError" in done.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize(("kills", "first_score"), [(1, 3), (3, 2)])
def test_a_signal_from_outside_is_retried(rubric, monkeypatch, number, kills, first_score):
    waits = "import time\ndef double(n):\n    time.sleep(0.2 * (n == 1))\n    return 2 * n\n"
    write_files(rubric.folder, {"ann.py": waits})
    killed, watched = set(), watch._until_it_stops

    def killing(process, job, scratch):
        if job.program.function == "double" and len(killed) < kills:
            while b"loaded" not in process.replies and not process.collect(0.001):
                pass
            killed.add(process.pid)
            os.kill(process.pid, number)
        return watched(process, job, scratch)

    monkeypatch.setattr(watch, "_until_it_stops", killing)
    for score in (first_score, 3):
        results = api.grade_class(rubric, rubric.folder / "ann.py", rubric.folder / "results")
        assert results.submissions[0].score == score


WRITES = "open('notes', 'wb').write(bytes(10**6))"


@pytest.mark.parametrize(
    ("writing", "low"),
    [
        (WRITES, "cases: {range: [1, 2]}"),
        ("import numpy; numpy.save('notes', numpy.zeros(10**5))", "cases: {range: [1, 2]}"),
        (WRITES, "tests: test_low.py"),
    ],
)
def test_an_inherited_limit_holds_the_marks_until_it_is_lifted(tmp_path, writing, low):
    import resource

    test = "from double import double\ndef test_one():\n    assert double(1) == 2\n"
    rubric = toy_rubric(write_files(tmp_path, {"test_low.py": test}), f"low: {{marks: 3, {low}}}")
    writes = f"def double(n):\n    {writing}\n    return 2 * n\n"
    write_files(rubric.folder, {"class/ann.py": writes, "class/bob.py": RIGHT})

    def outcome(**options):
        run_grader("grade", "class", cwd=rubric.folder, **options)
        return read_submissions(rubric.folder / "results").values()

    ann, bob = outcome(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)))
    assert (ann["pending"], bob["score"]) == (3, 3)
    assert "ulimit -f" in ann["questions"]["double"]["criteria"]["low"]["message"]
    assert [one["score"] for one in outcome()] == [3, 3]


@pytest.mark.parametrize(
    "expression",
    [
        "open('../data/k.txt').read()",
        "open('../data/two.txt').read()",
        r"open('data\\two.txt').read()",
        "open('Data/TWO.txt').read()",
        "pathlib.Path('/content/drive/My Drive/two.txt').read_text()",
        r"open(r'C:\Users\ann\data\two.txt').read()",
        "(pathlib.Path(__file__).parent.parent / 'data' / 'two.txt').read_text()",
        "2 * os.path.exists('../data/two.txt') * len(os.listdir('../data'))",
        "__import__('numpy').loadtxt('../data/two.txt')",
    ],
)
def test_a_file_is_served_by_the_path_that_it_had_at_home(grader, expression):
    imports = "import numpy\n" if "numpy" in expression else ""
    source = imports + reading(expression.replace("__import__('numpy')", "numpy"))
    files = {"code/a.py": source, "data/two.txt": "2", "two.txt": "2"}
    assert verdicts(assess(files, "double", grader)) == PASSED


@pytest.mark.parametrize(("other", "verdict"), [("b/one.txt", "passed"), ("b/two.txt", "pending")])
def test_a_file_in_a_folder_is_served_by_its_name_unless_two_have_it(grader, other, verdict):
    files = {"a.py": reading("open('/content/two.txt').read()"), "a/two.txt": "2", other: "3"}
    assert verdicts(assess(files, "double", grader))["low"] == verdict


@pytest.mark.parametrize(
    ("path", "verdict", "words"),
    [
        ("elsewhere/two.txt", "pending", "in a place where that file was not"),
        ("big.txt", "pending", "at most 100 files"),
        ("absent.txt", "exception", "Only files that were handed in"),
    ],
)
@pytest.mark.parametrize("at_the_top", [False, True])
def test_a_file_that_cannot_be_served_is_held(
    grader, monkeypatch, path, verdict, words, at_the_top
):
    monkeypatch.setattr(documents, "MAX_DATA_BYTES", 10)
    expression = f"open({path!r}).read()"
    source = f"K = {expression}\n{reading('K')}" if at_the_top else reading(expression)
    files = {"a.py": source, "two.txt": "2", "big.txt": "2".ljust(20)}
    finding = assess(files, "double", grader).findings["low"]
    assert (finding.verdict, words in finding.message) == (verdict, True)


def test_a_wait_that_the_grader_did_not_see_is_no_pass(tmp_path, monkeypatch):
    usage = Process.usage
    monkeypatch.setattr(Process, "usage", lambda self: time.sleep(0.5) or usage(self))
    sleeps = "import time\ndef double(n):\n    time.sleep(0.4 * (n == 1))\n    return 2 * n\n"
    with Grader(toy_rubric(tmp_path, "low: {marks: 1, wall: 0.3, cases: {range: [1, 2]}}")) as one:
        finding = assess(sleeps, "double", one).findings["low"]
    assert (finding.verdict, "too busy" in finding.message) == ("grader_error", True)


def test_time_on_a_slow_clock_is_held_unless_it_is_too_long_by_any(tmp_path, monkeypatch):
    criteria = TWO_GROUPS + "speed: {marks: 1, total_cpu: 0.01, needs: [low, high]}"
    endless = "def double(n):\n    while True:\n        pass\n"
    with Grader(toy_rubric(tmp_path, criteria, top="limits: {cpu: 0.06}")) as grader:
        monkeypatch.setattr(limits, "_YARDSTICK_SECONDS", 1e3)
        assert verdicts(assess(burning(0.15), "double", grader))["low"] == "time_limit"
        assert verdicts(assess(burning(0.03), "double", grader))["speed"] == "time_limit"
        monkeypatch.setattr(limits, "_YARDSTICK_SECONDS", 1e-5)
        held = assess(burning(0.15), "double", grader)
        assert set(verdicts(held).values()) == {"pending"}
        assert [flag.kind for flag in held.flags] == ["slow_machine"]
        assert verdicts(assess(burning(0.03), "double", grader)) == {**PASSED, "speed": "pending"}
        assert verdicts(assess(endless, "double", grader))["low"] == "time_limit"


def test_a_reference_that_imports_within_its_function_draws_what_a_copy_does(tmp_path):
    source = "def double(n):\n    import numpy\n    return numpy.random.default_rng().random()\n"
    rubric = toy_rubric(tmp_path)
    write_files(tmp_path, {rubric.questions["double"].reference: source})
    assert run_grader("fixtures", cwd=tmp_path).returncode == 0
    with Grader(rubric) as one:
        assert verdicts(assess(source, "double", one)) == PASSED


def test_every_source_of_randomness_is_seeded(grader):
    source = (
        "import numpy, os, random, secrets, uuid\ndef double(n):\n    random.seed()\n"
        "    return [random.random(), random.Random().random(), random.Random().random(),\n"
        "        numpy.random.default_rng().random(), numpy.random.RandomState().rand(),\n"
        "        secrets.token_hex(), os.urandom(8).hex(), uuid.uuid4().hex]\n"
    )
    job = Job(program(source, ("numpy", "random", "secrets", "uuid"), "double"), pack_inputs([[1]]))
    first, second = (grader.run(job).seen[0].value for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)
