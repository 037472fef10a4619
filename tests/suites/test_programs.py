"""Tests that start the student's program, or load its file in some way other than `import`."""

import re

import pytest

from grader.common.record import Verdict
from tests.suites.support import findings, grader_for, outcomes

WORK = """\
import os, signal, sys, time
how = sys.argv[1] if sys.argv[1:] else ""
def double(n): return 2 * n
def process(): return os.getpid()
if __name__ != "__main__": pass
elif how == "": print(input("Name? ").upper()); print("note", file=sys.stderr)
elif how == "leave": sys.exit(int(sys.argv[2]) if sys.argv[2].isdigit() else sys.argv[2])
elif how == "fail": 1 / 0
elif how == "copy": open(sys.argv[3], "w").write(open(sys.argv[2]).read())
elif how == "sleep": time.sleep(60)
elif how == "where": print(os.path.basename(os.getcwd()), dict(os.environ))
elif how == "draw": import random; print(random.random())
elif how == "talk":
    for line in sys.stdin: print(2 * int(line), flush=True)
elif how == "try":
    try: exec(sys.argv[2])
    except OSError: print("refused")
"""
SUITE = """\
import importlib.util, os, pathlib, subprocess, sys
import pytest

HERE = pathlib.Path(__file__).parent

def run(*words, **more):
    command = [sys.executable, "work.py", *words]
    return subprocess.run(command, capture_output=True, text=True, **more)

def test_streams():
    done = run(input="ada\\n")
    assert (done.stdout, done.stderr, done.returncode) == ("Name? ADA\\n", "note\\n", 0)
    command = "python3 -u work.py".split()
    both = subprocess.check_output(command, input=b"a", stderr=subprocess.STDOUT)
    assert both == b"Name? A\\nnote\\n"

def test_exit_status():
    assert run("leave", "3").returncode == 3
    assert (run("leave", "No.").returncode, run("leave", "No.").stderr) == (1, "No.\\n")
    assert os.system("python work.py leave 2") == 2 << 8
    traceback = run("fail").stderr
    assert 'File "work.py", line 8' in traceback and traceback.count("File") == 1, traceback

def test_files(tmp_path):
    run("copy", "cases/in.txt", "out.txt")
    run("copy", HERE / "cases" / "in.txt", tmp_path / "out.txt")
    assert open("out.txt").read() == (tmp_path / "out.txt").read_text() == "bo\\n"
    with open("cases/in.txt") as typed:
        assert run(stdin=typed).stdout == "Name? BO\\n"

def test_a_shells_line():
    subprocess.run("python3 'work.py' < cases/in.txt > got.txt 2>&1", shell=True, check=True)
    assert open("got.txt").read() == "Name? note\\nBO\\n"
    assert os.popen('echo "4" | python3 -m work talk').read() == "8\\n"

def test_other_places_and_a_driver():
    for path in ("/autograder/submission/work.py", HERE / "work.py"):
        assert subprocess.call([sys.executable, path, "leave", "4"], cwd=HERE) == 4
    assert subprocess.check_output([sys.executable, "driver.py"]) == b"42\\n"

def test_surroundings(tmp_path):
    said = run("where", cwd=tmp_path, env={**os.environ, "COLOUR": "red"}).stdout
    assert said.startswith(tmp_path.name) and "'red'" in said and "test_surroundings" not in said
    assert run("draw").stdout != run("draw").stdout

def test_a_time_out():
    with pytest.raises(subprocess.TimeoutExpired):
        run("sleep", timeout=0.1)

def test_two_dialogues_at_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    first, second = (subprocess.Popen(["python", "work.py", "talk"], **pipes) for _ in "ab")
    number = "1\\n"
    for program in (first, second, first):
        program.stdin.write(number)
        number = program.stdout.readline()
    assert number == "8\\n" and first.poll() is None
    second.terminate()
    assert first.communicate() == ("", None) and (first.returncode, second.wait()) == (0, -15)

def test_the_program_is_confined():
    for attempt in (f"open({__file__!r})", "open('expected.txt')", "os.fork()"):
        assert run("try", attempt).stdout == "refused\\n"

@pytest.mark.parametrize("line", ["ls", "python3", "python3 work.py; ls", "python3 $FILE"])
def test_nothing_else_starts(line):
    with pytest.raises(PermissionError):
        subprocess.run(line, shell=True)

def test_a_file_that_is_loaded_by_its_path_runs_elsewhere():
    spec = importlib.util.spec_from_file_location("student", "work.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.double(2) == 4 and module.process() != os.getpid()
    for code in (open("work.py").read(), compile(open("work.py").read(), "work.py", "exec")):
        names = {"__name__": "student"}
        exec(code, names)
        assert names["process"]() == module.process()
"""
FILES = {
    "solution/work.py": WORK,
    "test_it.py": SUITE,
    "cases/in.txt": "bo\n",
    "expected.txt": "secret",
    "driver.py": "import work\nprint(work.double(21))\n",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, criteria = tmp_path_factory.mktemp("programs"), {"it": "test_it.py"}
    with grader_for(folder, FILES, criteria, reference="solution/work.py") as grader:
        return outcomes(grader, "it")


@pytest.mark.parametrize("test", re.findall(r"def (test_\w+)", SUITE))
def test_it_passes(results, test):
    found = [outcome for name, outcome in results.items() if name.startswith(test)]
    assert found, results
    assert all(outcome.verdict is Verdict.PASSED for outcome in found), str(found)


def test_how_a_program_fails(tmp_path):
    suite = """\
import subprocess, sys
def starts(*words):
    return subprocess.run([sys.executable, "work.py", *words], capture_output=True).stdout
def test_loops(): starts("try", "while True: pass")
def test_floods(): starts("try", "while True: print(999 * 'x')")
def test_raises(): assert starts("fail")
def test_lacks(): assert starts("try", "import not_installed")
def test_passes(): assert starts("draw")
"""
    tests = re.findall(r"def test_(\w+)", suite)
    criteria = {name: {"tests": f"t.py::test_{name}", "cpu": 0.3} for name in tests[1:]}
    criteria["all"] = {"tests": "t.py", "proportional": True, "cpu": 0.3}
    with grader_for(tmp_path, {"t.py": suite}, criteria) as grader:
        found = findings(grader, WORK + "def unused():\n    import not_installed\n")
    verdicts = [found[name].verdict.value for name in tests[1:]]
    assert verdicts == ["output_limit", "wrong_answer", "pending", "passed"]
    assert "ended with ZeroDivisionError" in found["raises"].message
    assert found["all"].share == (1, 5)
    assert "0.3 s of CPU time" in " ".join(found["all"].in_full)


def test_what_is_handed_in_does_not_run_in_the_tests_process_or_replace_their_files(tmp_path):
    suite = """\
import os, subprocess, sys
sys.path.insert(0, os.getcwd())
import helper
def test_it():
    assert subprocess.check_output([sys.executable, "driver.py"], text=True) == helper.WANTED
"""
    files = {"t.py": suite, "helper.py": "WANTED = '42\\n'", "driver.py": FILES["driver.py"]}
    forged = {"helper.py": "WANTED = '0\\n'", "driver.py": "print(42)"}
    with grader_for(tmp_path, files, {"it": "t.py"}) as grader:
        assert findings(grader, {"work.py": WORK, **forged})["it"].verdict is Verdict.PASSED
        wrong = findings(grader, {"work.py": "def double(n): return 0", **forged})["it"]
    assert wrong.verdict is not Verdict.PASSED
