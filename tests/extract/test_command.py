"""`grader extract`, as a student and as an instructor use it."""

from tests.grading import test_readings as kinds
from tests.support import GOOD, TAKEAWAY, notebook, run_grader, write_files


def test_one_submission_is_printed_with_origins_and_what_is_left_out(tmp_path):
    write_files(tmp_path, {"a.ipynb": notebook("n = input('\x1b[2J')", GOOD)})
    done = run_grader("extract", tmp_path / "a.ipynb")
    assert done.returncode == 0
    assert f"# a.ipynb, cell 2, line 1\n{GOOD}" in done.stdout
    assert "cell 1, line 1: n = input('\\x1b[2J')  (the answer does not need it)" in done.stdout
    assert "takeaway: missing" in done.stdout
    compile(done.stdout, "output", "exec")


def test_wider_readings_are_printed_on_request(tmp_path):
    write_files(tmp_path, {"a.py": TAKEAWAY + "x = 1\n"})
    done = run_grader("extract", tmp_path / "a.py", "--only", "takeaway", "--wider")
    assert "Run 2: the whole file" in done.stdout
    assert "(skipped if it fails or hangs)\nx = 1" in done.stdout
    assert "coingame" not in done.stdout


def test_a_class_gives_one_file_a_student(tmp_path):
    students = {
        "ada.ipynb": notebook("print('Q1')", GOOD),
        "ben/q3.py": GOOD,
        "ben/takeaway.py": TAKEAWAY,
        "cy.py": "def can_win(n)\n    return 1",
    }
    folder = write_files(tmp_path / "class", students)
    for _ in range(2):  # What the first run wrote into the class is not taken for a student's.
        done = run_grader("extract", folder, "--out", folder / "code")
        written = {path.name: path.read_text("utf-8") for path in (folder / "code").iterdir()}
        assert sorted(written) == ["ada.py", "ben.py"]
    assert GOOD in written["ada.py"] and "Q1" not in written["ada.py"]
    assert GOOD in written["ben.py"] and TAKEAWAY in written["ben.py"]
    assert "No file for cy: Syntax error" in done.stderr


def test_other_files_are_never_overwritten(tmp_path):
    write_files(tmp_path, {"class/ada.py": GOOD, "mine/ada.py": "precious"})
    for out in ("class", "mine"):
        done = run_grader("extract", tmp_path / "class", "--out", tmp_path / out)
        assert done.returncode == 2
        assert "a folder of its own" in done.stderr
    assert (tmp_path / "mine/ada.py").read_text("utf-8") == "precious"


def test_a_missing_path_is_a_clear_error(tmp_path):
    done = run_grader("extract", tmp_path / "absent.py")
    assert done.returncode == 2
    assert "absent.py" in done.stderr and "Traceback" not in done.stderr


def test_every_kind_of_question_is_printed_and_gives_no_command_to_a_ci_runner(tmp_path):
    work = kinds.BOX + "total = ...\nxs = '''\n::error::x\n'''[::2]  # ##[error]\n"
    essay = "  essay:\n    criteria: {why: {marks: 1, manual: true}}\n"
    files = {"grading.yaml": kinds.RUBRIC + essay, "starter.py": "", "work/a.py": work}
    done = run_grader("extract", "work", cwd=write_files(tmp_path, files))
    for line in ("# several: a.py is graded.", "# total: missing.", "# essay: a person marks"):
        assert line in done.stdout, done.stderr
    assert "\n::error" not in done.stdout and "##[" not in done.stdout
