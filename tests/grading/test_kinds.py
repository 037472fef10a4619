"""Exercises that are more than one function on plain data: file in, verdict and feedback out."""

import pytest
import yaml

from grader import grade_file
from grader.common.errors import GraderError
from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.fixtures.assignments import command, generated
from tests.support import assess, write_files

TALLY = """\
class Tally:
    def __init__(self):
        self.total = 0
    def add(self, n):
        if n < 0:
            raise ValueError("negative")
        self.total += n
        return self.total
"""


def test_steps_are_shown_up_to_the_first_that_differs(exercise):
    steps = "t = Tally()\nt.add(2)\nt.add(-1)\nt.add(3)\nt.add(4)"
    grade = exercise(TALLY, {"steps": [steps]}, names=["Tally"], raises=["ValueError"])
    assert grade(TALLY + "len = print('noise')\n").verdict == "passed"
    assert grade(TALLY.replace("+=", "=")).message.split("\n")[:7] == [
        "After these steps:",
        "    >>> t = Tally()",
        "    >>> t.add(2)",
        "    2",
        "    >>> t.add(-1)",
        "    ValueError: negative",
        "t.add(3) returned 3; expected 5.",
    ]


def test_a_message_is_compared_only_when_asked(exercise):
    cases, other = {"steps": ["Tally().add(-1)"]}, TALLY.replace("negative", "oops")
    keys = {"names": ["Tally"], "raises": ["ValueError"]}
    assert exercise(TALLY, cases, **keys)(other).verdict == "passed"
    finding = exercise(TALLY, cases, compare={"message": True}, **keys)(other)
    assert finding.verdict == "wrong_answer"
    assert "with the message 'oops'; expected 'negative'" in finding.message


LINK = """\
class Link:
    def __init__(self, first, rest=None):
        assert rest is None or isinstance(rest, Link)
        self.first, self.rest = first, rest
    def __repr__(self):
        return f"Link({self.first}, {self.rest})"
"""
PUSH = "def f(link, first=0):\n    return Link(first, link)\n"


def test_a_copy_of_a_given_class_is_that_class(exercise):
    grade = exercise(PUSH, {"calls": ["f(Link(1), first=2)"]}, {"g.py": LINK}, setup="g.py")
    commented = LINK.replace("Link:\n", 'Link:\n    """Given."""  # as handed out\n')
    for given in ("", commented, "from g import *\n"):
        assert grade(given + PUSH).verdict == "passed"
    assert "expected Link(2, Link(1, None))" in grade("def f(link, first): return link").message


@pytest.mark.parametrize(
    ("how", "right", "wrong"),
    [
        ("lines", "Sum: 1.50  \nof 2\n\n", " Sum: 1.50\nof 2"),
        ("words", "Sum:   1.50 of\n2", "sum: 1.50 of 2"),
        ("numbers", "1.5, from 2 items.", "Sum: -1.50 of 2"),
        ("last_line", "thinking\nof 2", "of 2\ndone"),
    ],
)
def test_printed_text_is_compared_as_the_rubric_says(exercise, how, right, wrong):
    def printing(text):
        return f"def f():\n    print({text!r})\n"

    grade = exercise(printing("Sum: 1.50\nof 2"), {"calls": [[]]}, compare={"printed": how})
    assert [grade(printing(one)).verdict for one in (right, wrong)] == ["passed", "wrong_answer"]


def test_printing_is_compared_only_where_the_reference_prints(exercise):
    noisy, quiet = "def f(n):\n    print(n)\n    return n\n", "def f(n):\n    return n\n"
    assert exercise(noisy, {"calls": ["f(n=1)"]})(quiet).verdict == "wrong_answer"
    assert exercise(quiet, {"steps": ["f(1)"]})(noisy).verdict == "passed"
    assert "printed nothing" in exercise(noisy, {"steps": ["f(1)"]})(quiet).message


def test_arguments_must_be_left_as_the_reference_leaves_them(exercise):
    reference = "def f(items):\n    return sorted(items)\n"
    grade = exercise(reference, {"values": [[2, 1]]}, compare={"arguments": True})
    assert grade(reference).verdict == "passed"
    spoilt = grade("def f(items):\n    items.sort()\n    return items\n")
    assert "left its argument 1 as [1, 2]; expected [2, 1]" in spoilt.message


def test_only_an_argument_that_was_left_alone_gets_the_hint_to_change_it(exercise):
    grade = exercise(
        "def f(x):\n    x.sort()\n", {"values": [[2, 3, 1]]}, compare={"arguments": True}
    )
    assert "Change the object" in grade("def f(x):\n    x = sorted(x)\n").message
    assert "Change the object" not in grade("def f(x):\n    x.reverse()\n").message


DOUBLE = "print(2 * int(input('Number? ')))\n"
TWO_RUNS = {"runs": [{"stdin": "2\n"}, {"stdin": "5"}]}


def test_steps_see_a_variable_that_a_function_has_given_a_new_value(exercise):
    counts = "total = 0\ndef add(n):\n    global total\n    total += n\n"
    steps = "add(2)\ntotal\ntotal = 'mine'\nadd(1)\ntotal"
    grade = exercise(counts, {"steps": [steps]}, names=["add", "total"])
    assert grade(counts).verdict == "passed"
    assert "total is -2; expected 2." in grade(counts.replace("+=", "-=")).message


def test_printed_numbers_may_have_units_and_commas(exercise):
    reference = "print(1234567.5, 2e-05, 1, 234)"
    grade = exercise(reference, {"runs": [{}]}, program="p.py", compare={"printed": "numbers"})
    assert grade("print('$1,234,567.50 for 2e-05km in 1 or 234')").verdict == "passed"
    assert grade("print('1234567.5, 0.00002, 1,234')").verdict == "passed"
    assert grade("print('1,234,567.5 2e-05 1234')").verdict == "wrong_answer"


def test_a_bare_seed_leaves_the_draws_as_the_references_are(exercise):
    draws = "import random\nfor _ in 'ab':\n    print(random.random())\n"
    grade = exercise(draws, {"runs": [{}]}, program="p.py")
    assert grade(draws.replace("print", "random.seed(); print")).verdict == "passed"


def test_a_step_has_pythons_own_builtins(exercise):
    grade = exercise(TALLY, {"steps": ["abs(Tally().add(2))"]}, names=["Tally"])
    rigged = "import builtins\n" + TALLY.replace("self.total += n", "builtins.abs = lambda _: 2")
    assert grade(rigged).verdict == "wrong_answer"


def test_no_run_of_a_program_pays_for_what_an_earlier_one_left_behind(exercise):
    # Its own second answer would be wrong after the first.
    reference = (
        "import decimal\nprint(decimal.getcontext().prec * int(input()) // 14)\n"
        "decimal.getcontext().prec = 3\n"
    )
    runs = {"runs": [{"stdin": f"{n}\n"} for n in range(1, 7)]}
    grade = exercise(reference, runs, group={"proportional": True}, program="double.py")
    logs = (
        "import logging, sys\nlog = logging.getLogger()\n"
        "log.addHandler(logging.StreamHandler(sys.stdout))\nlog.error(2 * int(input()))\n"
    )
    leaves = "import os\ntry:\n    print(2 * int(input()))\n    os._exit(0)\nexcept:\n    print()\n"
    for source in (
        reference,
        logs,
        leaves,
        "import fileinput\nprint(2 * int(next(fileinput.input())))\n",
        "import getpass\ngetpass.getuser()\nprint(2 * int(input()))\n",
    ):
        assert grade(source).verdict == "passed", source
    for source in (logs, leaves):
        finding = grade(source.replace("2 * int(input())", "2 * int(input()) % 10"))
        assert (finding.verdict, finding.share) == ("wrong_answer", (4, 6))
    assert grade(leaves.replace("_exit(0)", "_exit(1)")).share == (0, 6)
    finding = grade("import os\nn = int(input())\nn == 3 and os.abort()\nprint(2 * n)\n")
    assert (finding.verdict, finding.share) == ("crashed", (2, 6))


def test_a_program_that_leaves_early_is_charged_for_every_run(exercise):
    grade = exercise(DOUBLE, TWO_RUNS, group={"cpu": 1}, program="double.py")
    slow = (
        "import os, time\nend = time.process_time() + 0.1\nwhile time.process_time() < end: pass\n"
    )
    slow += "print(2 * int(input()), flush=True)\nos._exit(0)\n"
    finding = grade(slow)
    assert (finding.verdict, finding.evidence["cpu"] > 0.15) == ("passed", True)
    assert grade(slow.replace("0.1", "0.6")).verdict == "time_limit"


def test_a_file_that_a_program_leaves_open_is_written_wherever_it_is_held(exercise):
    runs = {"runs": [{"writes": ["out.txt"]}]}
    grade = exercise("print(1, file=open('out.txt', 'w'))", runs, program="p.py")
    held = "class Log:\n    file = open('out.txt', 'w')\nLog.file.write('1\\n')\n"
    assert grade(held).verdict == "passed"


def test_a_program_is_run_afresh_however_it_reads_and_writes(exercise):
    grade = exercise(DOUBLE, TWO_RUNS, program="double.py")
    for source in (
        "import os\nos.write(1, b'%d' % (2 * int(open(0).read())))",
        "import sys\nsys.stdout.write(str(2 * int(sys.stdin.buffer.read())))\nsys.stdout.close()",
        "import atexit\natexit.register(print, 2 * int(input()))\nexit()",
        "import os\nassert not os.path.exists('x')\nopen('x', 'w')\n" + DOUBLE,
        "import sys\nprint('thinking', file=sys.stderr)\n" + DOUBLE,
    ):
        assert grade(source).verdict == "passed", source
    assert "exit status 3" in grade(DOUBLE + "raise SystemExit(3)").message
    assert "never calls it" in grade(f"def main():\n    {DOUBLE}").message
    flood = grade("while True: print('x' * 10**5)")
    assert (flood.verdict, "loop that never ends" in flood.message) == ("output_limit", True)


def test_a_file_that_was_handed_in_does_not_pass_for_one_that_is_written(exercise):
    reference = "open('out.txt', 'w').write(open('in.txt').read().upper())"
    run = {"files": {"in.txt": "a\nb\n"}, "writes": ["out.txt"]}
    grade = exercise(reference, {"runs": [run]}, program="up.py")
    assert grade({"up.py": reference, "in.txt": "mine"}).verdict == "passed"
    assert "did not write out.txt" in grade({"up.py": "x = 1", "out.txt": "A\nB\n"}).message


def test_steps_may_be_given_input_and_draw_the_same_random_numbers(exercise):
    reference = "import random\ndef f():\n    return input(), random.random()\n"
    grade = exercise(reference, {"runs": [{"steps": "f()", "stdin": "hi\n"}]})
    assert grade("import random\nrandom.random()\n" + reference).verdict == "passed"


def test_a_modules_names_cannot_hide_a_builtin_from_its_cases(exercise):
    reference = "def pair():\n    return [1, 2]\n"
    grade = exercise(reference, {"steps": ["len(pair())", "lib.pairs.pair()"]}, module="lib.pairs")
    assert grade(reference + "def len(x):\n    return 0\n").verdict == "passed"


def test_generated_arguments_keep_their_types_or_are_refused(exercise):
    def yielding(value):
        imports = "import collections, numpy as np\n"
        return f"{imports}def f(v):\n    return v * 2\ndef g(rng):\n    yield {value}\n"

    grade = exercise(yielding("np.array([1, 2, 3])"), {"generator": "g"})
    assert grade("def f(v):\n    return v + v.copy()\n").verdict == "passed"
    with pytest.raises(GraderError, match="`function` object, which is not plain data"):
        exercise(yielding("lambda: 1"), {"generator": "g"})


def test_verify_fails_a_group_with_no_answers(tmp_path):
    criteria = {"a": {"marks": 1, "cases": {"values": [[2, 1]]}}}
    generated(tmp_path, "def f(items):\n    sorted(items)\n", criteria=criteria)
    result = command("verify", "--rubric", tmp_path / "grading.yaml")
    assert (result.exit_code, "no case has an answer" in result.output) == (1, True)


def test_fixtures_are_stale_once_another_channel_is_compared(tmp_path):
    path = generated(tmp_path).path
    path.write_text(path.read_text() + "    compare: {arguments: true}\n")
    with pytest.raises(GraderError, match="what `compare` looks at changed"):
        Grader(load_rubric(path))


def test_up_to_three_failures_that_differ_in_kind_are_shown(exercise):
    grade = exercise("def f(n):\n    return n\n", {"range": [0, 9]})
    finding = grade("def f(n):\n    return [1 // n, None, None, 7, 7][n] if n < 5 else n\n")
    shown = [line.split()[0] for line in finding.message.split("\n") if line.startswith("f(")]
    assert shown == ["f(0)", "f(1)", "f(3)"]


@pytest.mark.parametrize(
    "leak",
    [
        "def f(n):\n    raise ValueError(n)",
        "def f(n):\n    raise type(f'E{n}', (KeyError,), {})()",
        "def f(n):\n    raise ModuleNotFoundError(name=f'm{n}')",
        "def f(n):\n    print(n)",
        "def f(n):\n    return type(f'T{n}', (), {})()",
        "import sys\nK = int(sys._getframe(1).f_locals['self']._request['inputs'])\n"
        "def f(n):\n    return K",
    ],
    ids=range(6),
)
def test_no_text_of_the_students_carries_a_hidden_input_out(exercise, leak):
    group = {"hidden": True, "show_input": False}
    finding = exercise("def f(n):\n    return n\n", {"values": [31337]}, group=group)(leak)
    assert finding.verdict != "passed"
    assert "31337" not in f"{finding.message} {finding.evidence}"


def test_staff_still_see_what_a_hidden_group_raised(exercise):
    grade = exercise("def f(n):\n    return n\n", {"values": [5]}, group={"hidden": True})
    finding = grade("class Mine(KeyError): pass\ndef f(n):\n    raise Mine('why')")
    assert finding.message.split("\n")[:2] == [
        "The code raised KeyError (a hidden case).",
        "At line 3.",
    ]
    assert "Mine: 'why'" in finding.revealed


def test_the_right_answer_is_never_too_large(exercise):
    reference = "def f(n):\n    return [k / 7 for k in range(n)]\n"
    assert (
        exercise(reference, {"values": [300_000]}, group={"cpu": 9})(reference).verdict == "passed"
    )


def test_a_hint_is_shown_on_failure_and_bonus_marks_pass_the_maximum(tmp_path):
    cases = {"values": [1]}
    criteria = {
        "a": {"marks": 2, "cases": cases, "hint": "Twice."},
        "b": {"marks": 1, "cases": cases, "bonus": True},
    }
    rubric = generated(tmp_path, criteria=criteria, files={"w.py": "def f(n):\n    return 0\n"})
    right, wrong = (grade_file(rubric, tmp_path / name) for name in ("ref.py", "w.py"))
    assert (right.score, right.max_score) == (3, 2)
    assert wrong.questions["q"].criteria["a"].message.endswith("Hint: Twice.")
    assert right.questions["q"].criteria["a"].message == ""


LAMP = """\
class Lamp:
    def __init__(self):
        self._watts = 40
    @property
    def watts(self):
        return self._watts
    def log(self, *, into):
        into.append(self._watts)
    def __repr__(self):
        return "Lamp()"
class Dimmer(Lamp):
    def __init__(self):
        Lamp.__init__(self)
"""


def test_slips_in_a_class_are_named(exercise):
    steps = ["lamp = Dimmer()\nlamp.watts\nlamp.log(into=[])\nLamp()\nlamp.watts = 1"]
    keys = {"raises": ["AttributeError"], "compare": {"arguments": True}}
    grade = exercise(LAMP, {"steps": steps}, names=["Lamp", "Dimmer"], **keys)
    setter = "    @watts.setter\n    def watts(self, value): pass\n    def log"
    for right, wrong, words in (
        ("    @property\n", "", "make it a `@property`"),
        ("__repr__", "describe", "Define `__repr__`"),
        ("into.append", "[].append", "left its argument `into` as []"),
        ("    def log", setter, "lamp.watts = 1 raised nothing; it should raise AttributeError"),
        ("Lamp.__init__(self)", "Lamp.__init__()", "or pass `self`"),
        ("*, into", "", "unexpected keyword"),
    ):
        assert words in grade(LAMP.replace(right, wrong)).message


def test_slips_in_a_program_are_named(exercise):
    reference = "import sys\nif not input():\n    sys.exit('empty')\nprint('a b')\n"
    grade = exercise(reference, {"runs": [{"stdin": "x\n"}, {"stdin": "\n"}]}, program="p.py")
    for right, wrong, words in (
        ("'a b'", "'\\na  b'", "Only spaces or empty lines differ"),
        ("print('a b')", "while True: input()", "more input than this case types in"),
    ):
        assert words in grade(reference.replace(right, wrong)).message
    assert "Hint" not in grade(reference.replace("a b", "a c")).message


def test_numpy_in_a_case_needs_setup_and_an_array_of_integers_is_pointed_out(exercise):
    reference, cases = (
        "import numpy as np\ndef f(v):\n    return v / 2\n",
        {"calls": ["f(np.arange(2))"]},
    )
    with pytest.raises(GraderError, match="question's names and those of its `setup` file"):
        exercise(reference, cases)
    grade = exercise(reference, cases, {"given.py": "import numpy as np\n"}, setup="given.py")
    assert "`dtype=float`" in grade("def f(v):\n    v[:] = v / 2\n    return v\n").message


def test_one_questions_file_does_not_stand_in_for_anothers(tmp_path):
    question = {"reference": "ref.py", "criteria": {"a": {"marks": 1, "cases": TWO_RUNS}}}
    questions = {name: {**question, "program": f"{name}.py"} for name in ("twice", "other")}
    text = yaml.safe_dump({"questions": questions})
    rubric = load_rubric(
        write_files(tmp_path, {"grading.yaml": text, "ref.py": DOUBLE}) / "grading.yaml"
    )
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        for names, verdict in (("Twice", "missing"), ("twice mine", "passed"), ("a b", "pending")):
            files = {f"{name}.py": DOUBLE for name in names.split()}
            assert assess(files, "other", grader).findings["a"].verdict == verdict


def test_a_hidden_table_with_other_labels_is_told_so(exercise):
    source = "import pandas as pd\ntable = pd.DataFrame({'x': [1, 2]}, index=[5, 6])\n"
    grade = exercise(source, {"steps": ["table"]}, group={"hidden": True}, names=["table"])
    assert "Look at `.index`" in grade(source.replace("6", "7")).message
    assert "Look at `.columns`" in grade(source.replace("'x'", "'y'")).message
    assert "Hint" not in grade(source.replace("2", "3")).message
