"""Which definition is graded, the student's own modules, and what is said when there is none."""

import json
import re
from textwrap import indent

import pytest

from grader.common.record import Verdict
from grader.kinds import Handout, kind_of
from grader.rubric import load_rubric
from tests.extract.samples import (
    CALLS_HELPER,
    FILL,
    GOOD,
    HELPER,
    LOOKS_UP,
    STUB,
    WRONG,
    Markdown,
    bundle_of,
    found_in,
    notebook,
)
from tests.support import write_files


def test_the_last_real_definition_counts_even_if_it_is_wrong(mark):
    found = found_in([GOOD, WRONG, STUB])
    assert found.definition.cell == 2
    assert mark([GOOD, WRONG, STUB]).startswith("wrong_answer")
    assert not found.flags


@pytest.mark.parametrize(
    "body", ["pass", "...", "'''Add.'''", "raise NotImplementedError()", "return None", "return"]
)
def test_a_stub_is_no_answer(body):
    stub = f"def total(n):\n    {body}\n"
    assert found_in([GOOD, stub]).definition.cell == 1
    alone = found_in(stub)
    assert (alone.problem.verdict, alone.attempted) == (Verdict.MISSING, False)
    assert "stub" in alone.problem.message


def test_the_starters_own_body_is_no_answer():
    handed_out = "def total(n):\n    return 0  # Replace this.\n"
    assert found_in([GOOD, handed_out], starter=handed_out).definition.cell == 1
    assert not found_in(handed_out, starter=handed_out).attempted
    assert found_in(handed_out).problem is None


def test_a_starter_with_no_body_is_a_stub_and_no_syntax_error():
    handed_out = "def total(n):\n    # Your code here.\n"
    assert found_in(handed_out, starter=handed_out).problem.verdict is Verdict.MISSING


def test_work_in_a_helper_of_the_starter_is_an_answer(mark):
    starter = STUB.replace("total", "add_up") + CALLS_HELPER
    assert not found_in(starter, starter=starter).attempted
    assert mark({"a.py": HELPER + CALLS_HELPER, "z.py": starter}, starter) == "passed"


def test_a_later_definition_with_other_arguments_is_passed_over_and_flagged():
    found = found_in([GOOD, "def total(n, step):\n    return n * step"], starter=STUB)
    assert found.definition.cell == 1
    assert "other arguments" in found.flags[0].message


def test_a_later_draft_that_does_not_parse_is_flagged():
    (flag,) = found_in([GOOD, "def total(n)\n    return n"]).flags
    assert "cell 2" in flag.message


def test_a_broken_answer_beats_a_stub():
    assert found_in(["def total(n)\n    return n", STUB]).problem.verdict is Verdict.SYNTAX_ERROR


def test_the_proper_name_comes_before_an_alias():
    assert found_in([GOOD, HELPER], ["add_up"]).definition.cell == 1
    found = found_in([HELPER, STUB], ["add_up"])
    assert next(found.readings()).program.function == "add_up"
    assert "add_up was accepted" in found.notes[0]


def test_the_position_of_a_wrapped_function_is_its_def():
    assert (
        found_in(["import functools", GOOD, "total = functools.cache(total)"]).definition.cell == 2
    )


@pytest.mark.parametrize(
    ("graded", "other", "why"),
    [
        ("a.py", "z_old.py", "old"),
        ("a.py", "backup/z.py", "old"),
        ("a.py", "z.txt", ".py file"),
        ("a_final.py", "z.py", "final"),
        ("work.py", "z.py", "handed out"),
        ("a.py", "more/z.py", "fewer folders"),
        ("a (10).py", "a (9).py", "higher number"),
        ("a (1).py", "a.py", "higher number"),
        ("work (1).py", "work.py", "higher number"),
        ("b.py", "a.py", "alphabetical"),
    ],
)
def test_among_several_files_the_choice_is_explained_and_flagged(graded, other, why):
    found = found_in({other: GOOD, graded: WRONG}, starter=STUB)
    assert found.document.file == graded
    assert why in found.notes[0]
    assert other in found.flags[0].message


def test_copies_and_blank_handouts_raise_no_doubt():
    found = found_in({"a.ipynb": notebook(GOOD), "b.py": "# Exported\n" + GOOD, "z.py": STUB})
    assert (found.document.file, found.flags) == ("a.ipynb", ())


NOISE = "import UNWANTED\nprint(input('UNWANTED'))\n"
TABLE = "table = [0]\ndef build():\n" + indent(FILL, "    ")
IMPORTS = "from tools import add_up\n" + CALLS_HELPER
BAD_HELPER = "def add_up(n):\n    return -1\n"
MODULES = {
    "from": {"a.py": "from tools import add_up\n" + CALLS_HELPER, "tools.py": NOISE + HELPER},
    "import": {"a.py": "import tools as t\ntotal = t.add_up", "tools.py": HELPER + NOISE},
    "star": {"a.py": "from tools import *\n" + CALLS_HELPER, "tools.py": NOISE + HELPER},
    "renamed": {"a.py": "from tools import add_up as total", "tools.py": HELPER},
    "inside the function": {
        "a.py": "def total(n):\n    import tools\n    return tools.add_up(n)",
        "tools.py": HELPER,
    },
    "in a folder": {"x/a.py": "from tools import add_up\n" + CALLS_HELPER, "x/tools.py": HELPER},
    "on a changed path": {
        "a.py": "import sys\nsys.path.append('lib')\nfrom tools import add_up\n" + CALLS_HELPER,
        "lib/tools.py": HELPER,
    },
    "package": {
        "a.py": "from lib import add_up\n" + CALLS_HELPER,
        "lib/__init__.py": "from .sums import add_up\nfrom .plots import UNWANTED",
        "lib/sums.py": HELPER,
    },
    "module of a package": {
        "a.py": "from lib import sums\ntotal = sums.add_up",
        "lib/__init__.py": "",
        "lib/sums.py": HELPER,
    },
    "dotted": {"a.py": "import lib.sums\ntotal = lib.sums.add_up", "lib/sums.py": HELPER},
    "graded file in a package": {
        "lib/a.py": "from .sums import add_up\n" + CALLS_HELPER,
        "lib/sums.py": HELPER,
    },
    "chain of stars": {
        "a.py": "from b import *\n" + CALLS_HELPER,
        "b.py": "from c import *",
        "c.py": HELPER,
    },
    "cycle": {
        "a.py": "import b\ntotal = b.go",
        "b.py": "import c\nONE = 1\ndef go(n):\n    return c.add_up(n)",
        "c.py": "import b\n" + HELPER.replace("+ 1", "+ b.ONE"),
    },
    "set up from outside": {
        "a.py": "import tools\ntools.build()\n" + LOOKS_UP.replace("table", "tools.table"),
        "tools.py": TABLE,
    },
    "set up by an imported name": {
        "a.py": "from tools import table, build\nbuild()\n" + LOOKS_UP,
        "tools.py": TABLE,
    },
    "filled after import": {
        "a.py": "from tools import table\n" + FILL + LOOKS_UP,
        "tools.py": TABLE,
    },
    "its main guard": {
        "a.py": "from tools import table\n" + LOOKS_UP,
        "tools.py": TABLE + "build()\nif __name__ == '__main__':\n    table = 'UNWANTED'",
    },
    "another version beside it": {"a.py": IMPORTS, "tools.py": HELPER, "tools.v2.py": BAD_HELPER},
    "a notebook that is run by its name": {
        "a.ipynb": notebook("%run tools.ipynb", CALLS_HELPER),
        "tools.ipynb": notebook(HELPER),
        "tools.py": BAD_HELPER,
    },
    "written over by the same notebook": {
        "a.ipynb": notebook("%%writefile tools.py\n" + HELPER, IMPORTS),
        "tools.py": BAD_HELPER,
    },
    "once written by another notebook": {
        "a.py": IMPORTS,
        "tools.py": HELPER,
        "z.ipynb": notebook("%%writefile tools.py\n" + BAD_HELPER, "from a import total"),
    },
    "only written by another notebook": {
        "a.py": IMPORTS,
        "z.ipynb": notebook("%%writefile tools.py\n" + HELPER),
    },
    "imports the graded file back": {
        "a.py": "ONE = 1\n" + IMPORTS,
        "tools.py": HELPER.replace("    result = 0", "    from a import ONE\n    result = ONE - 1"),
    },
    "a test file imports it": {"a.py": GOOD, "z.py": "from a import total\nprint('UNWANTED')"},
    "an import that was not handed in": {"a.py": GOOD + "from UNWANTED import total"},
    "named like the library it uses": {
        "math.py": "import math\ntotal = lambda n: math.comb(n + 1, 2)"
    },
}


@pytest.mark.parametrize("files", MODULES.values(), ids=MODULES)
def test_own_modules_are_read_too(mark, files):
    assert mark(files) == "passed"


def several(folder, files, **asked):
    question = {**asked, "criteria": {"c": {"marks": 1, "manual": True}}}
    rubric = write_files(folder, {"grading.yaml": json.dumps({"questions": {"q": question}})})
    loaded = load_rubric(rubric / "grading.yaml")
    return kind_of(loaded.questions["q"], Handout(loaded)).find(bundle_of(files))


def test_a_modules_names_come_in_an_order_that_no_hash_decides(tmp_path):
    found = several(tmp_path, {"m.py": "h = g = f = e = d = c = b = a = lambda: 1"}, module="m")
    assert "".join(found.names) == "abcdefgh"


def test_a_syntax_error_in_a_module_names_that_file():
    files = {"a.py": "from b import add_up\n" + CALLS_HELPER, "b.py": HELPER.replace("):", ")")}
    assert found_in(files).problem.position.file == "b.py"


def test_data_files_are_where_the_code_looks_for_them(mark):
    reads = "total = lambda n: n * (n + int(*open('one.txt'))) // int(*open('d/two'))"
    files = {"hw/a.ipynb": notebook("%%writefile one.txt\n1", reads), "hw/d/two": "2"}
    assert mark(files) == "passed"


ABSENT = {
    "misspelt": (GOOD.replace("total", "totall"), "totall at line 1", True),
    "capitals": (STUB + GOOD.replace("total", "Total"), "Total at line 4", True),
    "in Markdown": ([STUB, Markdown(f"```python\n{GOOD}```")], "cell 2, line 2 .* Markdown", True),
    "in a text file": ({"a.md": f"Mine:\n```\n{GOOD}```"}, "a.md", True),
    "commented out": (indent(GOOD, "# "), "comment", True),
    "a method": ("class A:\n" + indent(GOOD, "    "), "inside a class", True),
    "under %%bash": (["%%bash\n" + GOOD], "cell magic", True),
    "imported": ("from mine import total", "imported from mine", True),
    "another function": (HELPER, "no function called total in work.py", False),
    "a variable": ("total = 5", "no function called total", False),
    "beside an empty file": ({"a.py": HELPER, "b.py": ""}, "no function called", False),
    "nothing": ({}, "No notebook or Python file", False),
}


@pytest.mark.parametrize(("work", "says", "attempted"), ABSENT.values(), ids=ABSENT)
def test_a_missing_function_is_explained(work, says, attempted):
    found = found_in(work)
    assert (found.problem.verdict, found.attempted) == (Verdict.MISSING, attempted)
    assert re.search(says, found.problem.message)
