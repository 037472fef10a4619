"""IPython's syntax, exported scripts, and source that is not Python."""

import subprocess
import sys
from textwrap import indent

import pytest

from grader.common.record import Verdict
from tests.extract.samples import (
    CALLS_HELPER,
    FILL,
    GOOD,
    HELPER,
    LOOKS_UP,
    WRONG,
    found_in,
    notebook,
)

HALF = "def total(n):\n    return n * (n + 1) // TWO\n"
COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"


def within(line):
    return GOOD.replace("    return", f"    {line}\n    return")


READABLE = {
    "%%time": ["\n%%time\n" + GOOD],
    "%%time under a comment": ["# Q1\n%%time\n" + GOOD],
    "two cell magics": ["%%capture out\n%%time\n" + GOOD],
    "%%timeit alone": ["%%timeit -n 1\n" + GOOD],
    "%%timeit keeps no definitions": [GOOD, "%%timeit\n" + WRONG],
    "%%bash": [GOOD, "%%bash\ncat <<E\n" + WRONG + "E"],
    "switched off by %%script": [GOOD, "%%script false --no-raise-error\n" + WRONG],
    "%time on an assignment": ["%time TWO = 2", HALF],
    "%time on a value": ["TWO = %time 1 + 1", HALF],
    "%time on a call": [
        "table = [0]\ndef fill():\n" + indent(FILL, "    "),
        "%time fill()",
        LOOKS_UP,
    ],
    "shell lines": ["!echo it's (\nTWO = 2\nfiles = !ls\n%cd 'x\n" + HALF + "total??"],
    "shell line continued": ["!pip install a \\\nb\n" + GOOD],
    "magics without their sign": ["pip install numpy\ncd work\n" + GOOD],
    "shell line in the function": [within("!echo hello")],
    "%time in the function": [
        within("%time other = 0").replace("return result", "return result + other")
    ],
    "percent starts a line": ["%ls\n" + GOOD.replace("n + 1", "n\n% 9999 + 1")],
    "prompts": [">>> " + GOOD.rstrip().replace("\n", "\n... ") + "\n...\n>>> total(3)\n6"],
    "prompts on every line": [indent(GOOD, ">>> ")],
    "IPython's prompts": ["In [1]: " + GOOD.rstrip().replace("\n", "\n   ...: ") + "\nOut[1]: 6"],
    "indented cell": [indent("TWO = 2\n" + HALF, "  ")],
    "await": ["import asyncio\nTWO = await asyncio.sleep(0, 2)", HALF],
    "written file": ["%%writefile answer.py\n" + GOOD, "from answer import total"],
    "written module": ["%%writefile tools.py\n" + HELPER, "import tools\ntotal = tools.add_up"],
    "written in two parts": [
        "%%writefile tools.py\nTWO = 2",
        "%%writefile -a tools.py\n" + HALF.replace("total", "half"),
        "from tools import half as total",
    ],
    "%run": {"a.ipynb": notebook("%run -i ./tools.py", CALLS_HELPER), "tools.py": HELPER},
    "%run of itself": {"a.ipynb": notebook("%run a.ipynb", GOOD)},
    "Jupyter's export": f"# In[1]:\nget_ipython().run_cell_magic('time', '', {GOOD!r})\n"
    "get_ipython().system('ls')\n",
    "Jupyter's export of a timed value": "TWO = get_ipython().run_line_magic('time', '2')\n" + HALF,
    "Jupyter's older export": "get_ipython().magic('time TWO = 2')\n" + HALF,
    "Colab's export": '"""a.ipynb\n"""\n\n' + COLAB + indent("%%time\n" + GOOD, "# ") + "\n!ls\n",
    "Colab's line magic": COLAB + "# %time TWO = 2\n" + HALF,
    "VS Code's export": "# %% [markdown]\n# Q1\n\n# %%\n%%bash\nls\n\n# %%\n%%time\n" + GOOD,
    "a cell marker in the function": GOOD.replace("    return", "# %%\n    return"),
    "a cell marker in a string": 'TEXT = """\n# %%\nx\n"""\nTWO = len(TEXT) // 4\n' + HALF,
    "Jupytext's Markdown": {"a.md": f"---\njupyter:\n  x: 1\n---\nText\n```python\n{GOOD}```\n"},
    "code fences": f"```python\n{GOOD}```\n",
    "prose": "My answer isn't long (I hope:\n" + GOOD + "That's all.\n",
    "open bracket above": "xs = [1, 2,\nTWO = 2\n" + HALF,
    "open brackets above": "print((1)\n" * 30 + "TWO = 2\n" + HALF,
    "open string above": "print('hello)\nTWO = 2\n" + HALF,
    "open docstring below": GOOD + '"""never closed\n',
    "open docstring above": 'def other():\n    """never closed\n\n' + GOOD,
    "empty function above": "def other():\n\n" + GOOD,
    "broken function below": GOOD + "def other(x)\n    return x\n",
    "stray indented line below": GOOD + "\n print(total(3))\n",
    "stray indented line above": "TWO = 2\n   print(TWO)\n" + HALF,
    "no-break space below": GOOD + "\xa0\n",
    "return outside": GOOD + "return 5\n",
    "null character elsewhere": "x = '\0'\n" + GOOD,
    "decorated, beside an error": "print 1\nimport functools\n@functools.cache\n\n" + GOOD,
    "a form feed": "print 1\n\f" + GOOD,
    "line separator in a comment": "# a\u2028b\x0cc\n" + GOOD,
    "broken draft below": [GOOD, "def total(n)\n    return n"],
    "draft that does not compile": [GOOD, "def total(n):\n    break"],
}


@pytest.mark.parametrize("work", READABLE.values(), ids=READABLE)
def test_the_function_is_found(mark, work):
    assert mark(work) == "passed"


BROKEN = {
    "missing colon": ("x = 1\n" + GOOD.replace("1):", "1)"), 4, "must end with a colon"),
    "curly quotes": (within("print(“a”)"), 5, "curly quote"),
    "one curly quote": (within('print("a”)'), 5, "curly quote"),
    "no-break spaces": (GOOD.replace("    ", "\xa0" * 4), 2, "no-break space"),
    "zero-width space": (GOOD.replace("= 0", "=\u200b0"), 2, "invisible"),
    "en dash": (within("n = n – 1"), 5, "en dash"),
    "tabs among spaces": (GOOD.replace("    return", "\treturn"), 5, "tabs and spaces"),
    "open bracket": (GOOD.replace("1):", "1:") + "x = 1", 3, ""),
    "line at the margin": (GOOD.replace("    for", "for"), 3, "margin"),
    "return at the margin": (GOOD.replace("    return", "return"), 5, "margin"),
    "no body": ("\n\ndef total(n):\n    # later\n", 3, "followed by an indented line"),
    "capital D": (GOOD.replace("def", "Def"), 1, ""),
    "no def": (GOOD.replace("def ", ""), 1, ""),
    "only the compiler sees it": (within("nonlocal x"), 5, "nonlocal"),
    "null character": (within("x = 1\0"), 5, "null"),
    "in a helper": (CALLS_HELPER + HELPER.replace("= 0", "= 0 +"), 4, "needed by"),
    "in a constant": ("TWO = 2 2\n" + HALF, 1, "needed by"),
    "in the loop that fills it": ("table = [0]\n" + FILL.replace("):", ")") + LOOKS_UP, 2, ":"),
    "after a magic": (["%%time\n\n%ls\n" + within("!ls\n    x = = 1")], 9, ""),
    "after prompts": ([">>> def total(n):\n...     return n +\n"], 2, ""),
}


@pytest.mark.parametrize(("work", "line", "cause"), BROKEN.values(), ids=BROKEN)
def test_an_error_in_the_answer_is_reported_and_never_repaired(work, line, cause):
    found = found_in(work)
    assert found.problem.verdict is Verdict.SYNTAX_ERROR
    assert found.problem.position.line == line
    assert f"line {line} " in found.problem.message
    assert cause in found.problem.message
    assert list(found.readings()) == []


NEWER = {
    "quotes in an f-string": within('print(f"{names["a"]}")'),
    "a backslash in an f-string": within("print(f\"{'\\n'.join(names)}\")"),
    "type parameters": GOOD.replace("total(n)", "total[T: (int, float)](n: T)"),
    "a type alias": "type Count = int\n" + GOOD.replace("(n):", "(n: Count):"),
    "after a draft": ["def total(n):\n    return n", GOOD.replace("total(n)", "total[T](n)")],
}


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python reads it")
@pytest.mark.parametrize("work", NEWER.values(), ids=NEWER)
def test_syntax_from_a_newer_python_waits_for_a_person(work):
    found = found_in(work)
    assert found.problem.verdict is Verdict.PENDING
    assert "3.12" in found.problem.message
    assert found.flags


@pytest.mark.parametrize(
    "line", ['print(f"{n}", "a"', 'print(f"a "b" {n}")', 'print(f"{n")', 'print f"{d["a"]}"']
)
def test_a_mistake_in_every_python_does_not(line):
    assert found_in(within(line)).problem.verdict is Verdict.SYNTAX_ERROR


def test_pieces_keep_the_lines_of_the_file():
    cells = ["x = 1", "\n%%time\n!ls\n\nif __name__ == '__main__':\n    TWO = 2\n\n@abs\n" + HALF]
    found = found_in(cells)
    pieces = next(found.readings()).program.pieces
    assert [str(piece.origin) for piece in pieces] == ["cell 2, line 6", "cell 2, line 8"]
    assert str(found.definition) == "cell 2, line 9"


def test_ipython_and_nbformat_are_not_imported_for_an_ordinary_notebook():
    text = notebook("%matplotlib inline\n!pip install x", "%%time\n" + GOOD, "print 1")
    code = (
        "import sys; from grader.extract import extract, read_documents\n"
        f"bundle = read_documents({{'a.ipynb': {text.encode()!r}}})\n"
        "assert list(extract(bundle, 'total').readings())\n"
        "print({'IPython', 'nbformat'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
